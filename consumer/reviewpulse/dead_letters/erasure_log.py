"""The log of forwarded tombstones. It outlives the input topics' retention, and holds no key or text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Literal

import msgspec

from reviewpulse.config.topics import get_erasure_log_topic
from reviewpulse.dead_letters.codec import DeadLetter, compute_key_digest, get_source
from reviewpulse.errors import UserError
from reviewpulse.kafka.consumer import get_beginning_offsets, scan_to_end
from reviewpulse.kafka.types import ConsumerRecord, KafkaConsumer, Message, TopicInfo
from reviewpulse.schema.records import Source


class _LogEntry(msgspec.Struct):
    """The value of an erasure log record. The JSON keys are a stored format."""

    format_version: Literal[1] = msgspec.field(name="format")
    key_digest: str = msgspec.field(name="key_sha256")
    source: Source = msgspec.field(name="source")


def encode_erasure(tombstone: ConsumerRecord, key_hash: int, topic_info: TopicInfo) -> Message:
    """Return the log entry of `tombstone`. Compaction keeps the last one per key and input partition."""
    key_digest = compute_key_digest(tombstone.key)
    key = f"{key_digest}:{tombstone.topic}:{tombstone.partition}".encode()
    value = msgspec.json.encode(_LogEntry(1, key_digest, get_source(tombstone)))
    return Message(topic_info.name, key_hash % topic_info.partition_count, key, value, [])


class ErasureIndex:
    """The tombstones of the keys whose digests are in `key_digests`."""

    def __init__(self, key_digests: Collection[str | None]) -> None:
        self._key_digests = key_digests
        self._tombstones: dict[str | None, list[tuple[Source, int | None]]] = defaultdict(list)

    def read_log(self, consumer: KafkaConsumer, dead_letter_topic: str) -> None:
        log_topic = get_erasure_log_topic(dead_letter_topic)
        for record in scan_to_end(consumer, get_beginning_offsets(consumer, [log_topic])):
            try:
                entry = msgspec.json.decode(record.value or b"", type=_LogEntry)
            except msgspec.DecodeError, UnicodeDecodeError:
                raise UserError(
                    f"This version cannot read offset {record.offset} of {log_topic}-{record.partition}."
                ) from None
            self._add_tombstone(entry.key_digest, entry.source, record.timestamp)

    def add_inputs(self, input_records: Iterable[ConsumerRecord]) -> None:
        """Add the tombstones among `input_records`, for those that were consumed before the log existed."""
        for record in input_records:
            if record.value is None and record.key is not None:
                self._add_tombstone(compute_key_digest(record.key), get_source(record), None)

    def is_erased(self, dead_letter: DeadLetter) -> bool:
        """Return whether its own input topic has a later tombstone. Topics can use one key independently."""
        return dead_letter.source.topic in self._find_later_tombstone_topics(dead_letter)

    def has_later_tombstone(self, dead_letter: DeadLetter) -> bool:
        """Return whether any input topic has one, which supersedes `dead_letter` without deleting it."""
        return any(self._find_later_tombstone_topics(dead_letter))

    def _find_later_tombstone_topics(self, dead_letter: DeadLetter) -> Iterator[str]:
        for source, write_timestamp in self._tombstones.get(dead_letter.key_digest, ()):
            if _is_later(source, write_timestamp or dead_letter.write_timestamp, dead_letter):
                yield source.topic

    def _add_tombstone(self, key_digest: str, source: Source, write_timestamp: int | None) -> None:
        if key_digest in self._key_digests:
            self._tombstones[key_digest].append((source, write_timestamp))


def _is_later(tombstone: Source, write_timestamp: int, dead_letter: DeadLetter) -> bool:
    """Return whether `tombstone`, forwarded at `write_timestamp`, follows the input of `dead_letter`."""
    review = dead_letter.source
    input_delay, write_delay = (
        tombstone.timestamp - review.timestamp,
        write_timestamp - dead_letter.write_timestamp,
    )
    if (tombstone.topic, tombstone.partition) != (review.topic, review.partition):
        # A tombstone that is forwarded later erases the review's result too, whatever its timestamp.
        return input_delay >= 0 or write_delay > 0
    # Offsets restart when a topic is recreated, so they are overruled if both clocks contradict them.
    if tombstone.offset > review.offset:
        return input_delay >= 0 or write_delay >= 0
    return input_delay > 0 and write_delay > 0
