"""Topic names, and the mapping between topics and domains."""

import re
from dataclasses import dataclass
from typing import Literal

from reviewpulse.errors import UserError
from reviewpulse.schema.records import DOMAINS, Domain

INPUT_TOPIC = "reviews.{domain}"
OUTPUT_TOPIC = "reviews.sentiment"

Partitioner = Literal["murmur2", "crc32"]

_MAX_PURGE_SECONDS = 30 * 86_400


def expand_topic_pattern(pattern: str) -> dict[Domain, str]:
    """Return the topic of each domain. `pattern` may contain the placeholder `{domain}`."""
    topics_by_domain = {domain: pattern.replace("{domain}", domain) for domain in DOMAINS}
    for topic in topics_by_domain.values():
        _validate_topic_name(topic)
    return topics_by_domain


def get_erasure_log_topic(dead_letter_topic: str) -> str:
    return f"{dead_letter_topic}.erased"


@dataclass(frozen=True, kw_only=True)
class TopicConfig:
    """The topics that the service consumes and produces.

    Parameters
    ----------
    topics
        Topics to read reviews from.
    output_topic
        Topic for sentiment records. With {domain} in the name, each domain has a separate topic.
    dead_letter_topic
        Topic for inputs that cannot be scored.
    domain
        Default domain, for a review without one on a topic whose name contains neither movie nor library.
    partitions
        Partition count of each topic that the service creates.
    partitioner
        Hash from a key to its partition: murmur2 as in Java and kafka-python, or crc32 as in librdkafka.
    purge_seconds
        Interval at which the dead letters of erased reviews are deleted.
    """

    topics: tuple[str, ...] = ("reviews.movie", "reviews.library")
    output_topic: str = OUTPUT_TOPIC
    dead_letter_topic: str = "reviews.dead-letter"
    domain: Domain | None = None
    partitions: int = 6
    partitioner: Partitioner = "murmur2"
    purge_seconds: int = 3600

    def __post_init__(self) -> None:
        if not self.topics:
            raise UserError("--topics is empty. The service needs at least one topic.")
        if self.partitions < 1:
            raise UserError(f"--partitions must be at least 1, but is {self.partitions}.")
        if not 1 <= self.purge_seconds <= _MAX_PURGE_SECONDS:
            raise UserError(
                f"--purge-seconds must be from 1 to {_MAX_PURGE_SECONDS}, but is {self.purge_seconds}."
            )
        if self.erasure_log_topic in (*self.topics, *self.output_topics):
            raise UserError(
                f"{self.erasure_log_topic} is reserved for the erasure log of --dead-letter-topic."
            )
        topic_names = [*set(self.topics), *self.output_topics, self.dead_letter_topic, self.erasure_log_topic]
        for topic in topic_names:
            _validate_topic_name(topic)
            if topic_names.count(topic) > 1:
                raise UserError(
                    f"{topic} can be only one of --topics, --output-topic and --dead-letter-topic."
                )

    @property
    def output_topics(self) -> list[str]:
        return sorted(set(expand_topic_pattern(self.output_topic).values()))

    @property
    def erasure_log_topic(self) -> str:
        return get_erasure_log_topic(self.dead_letter_topic)

    def get_domain(self, topic: str) -> Domain | None:
        """Return the only domain in the name of `topic`, or else the default domain."""
        name_parts = re.split(r"[._-]", topic.lower())
        matching_domains = [domain for domain in DOMAINS if domain in name_parts]
        return matching_domains[0] if len(matching_domains) == 1 else self.domain


def _validate_topic_name(topic: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", topic):
        raise UserError(f"{topic!r} is not a topic name. Use letters, digits, dots, hyphens and underscores.")
