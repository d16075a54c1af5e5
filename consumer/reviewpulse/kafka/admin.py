"""The admin client: checks access to topics, creates missing ones, and reads their limits."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.errors import UserError
from reviewpulse.kafka.connection_probe import build_verified_options
from reviewpulse.kafka.types import TopicInfo

log = logging.getLogger(__name__)

# No topic of reviews is compacted, because two inputs may have the same key. Output topics have a higher
# size limit, because an output contains its input.
INPUT_TOPIC_CONFIG = {"cleanup.policy": "delete", "max.message.bytes": str(2 * MAX_REVIEW_BYTES)}
OUTPUT_TOPIC_CONFIG = {"cleanup.policy": "delete", "max.message.bytes": str(4 * MAX_REVIEW_BYTES)}
DEAD_LETTER_TOPIC_CONFIG = OUTPUT_TOPIC_CONFIG | {"retention.ms": "-1", "retention.bytes": "-1"}
ERASURE_LOG_TOPIC_CONFIG = {"cleanup.policy": "compact"}

_KAFKA_DEFAULT_MAX_MESSAGE_BYTES = 1 << 20


@contextmanager
def open_admin(connection: ConnectionConfig) -> Iterator[KafkaAdminClient]:
    admin = KafkaAdminClient(**build_verified_options(connection))
    try:
        yield admin
    finally:
        admin.close()


def check_connection(connection: ConnectionConfig) -> None:
    """Raise `UserError` or `KafkaError` unless a client can bootstrap with these settings."""
    with open_admin(connection):
        pass


def check_topic_access(admin: KafkaAdminClient, topics: Iterable[str]) -> None:
    """Raise if this user may not describe one of `topics`. A topic listing omits such topics silently."""
    error_code = errors.TopicAuthorizationFailedError.errno
    if denied_topics := {
        topic["name"] for topic in admin.describe_topics(list(topics)) if topic["error_code"] == error_code
    }:
        raise errors.TopicAuthorizationFailedError(denied_topics)


def build_topic_configs(topics: TopicConfig) -> dict[str, dict[str, str]]:
    """Map each of the service's topics to the configuration that it is created with."""
    return (
        dict.fromkeys(topics.topics, INPUT_TOPIC_CONFIG)
        | dict.fromkeys(topics.output_topics, OUTPUT_TOPIC_CONFIG)
        | {topics.dead_letter_topic: DEAD_LETTER_TOPIC_CONFIG}
        | {topics.erasure_log_topic: ERASURE_LOG_TOPIC_CONFIG}
    )


def ensure_topics(
    connection: ConnectionConfig,
    topic_configs: Mapping[str, Mapping[str, str]],
    partition_count: int,
    *,
    warn_on_create: bool = False,
) -> dict[str, TopicInfo]:
    """Create the missing topics of `topic_configs` with `partition_count` partitions, and describe all."""
    with open_admin(connection) as admin:
        check_topic_access(admin, topic_configs)
        existing_topics = set(admin.list_topics())
        missing_topics = {
            name: config for name, config in topic_configs.items() if name not in existing_topics
        }
        if missing_topics:
            _create_topics(admin, missing_topics, partition_count)
            if warn_on_create:
                log.warning(
                    "Recreated the deleted topics %s. Their earlier records are lost",
                    ", ".join(missing_topics),
                )
        admin.wait_for_topics(list(topic_configs))
        return _describe_topics(admin, list(topic_configs))


def _create_topics(
    admin: KafkaAdminClient, topic_configs: Mapping[str, Mapping[str, str]], partition_count: int
) -> None:
    requests = {
        name: {"num_partitions": partition_count, "configs": config} for name, config in topic_configs.items()
    }
    error_messages = {}
    for result in admin.create_topics(requests, raise_errors=False)["topics"]:
        error_class = errors.for_code(result["error_code"])
        if issubclass(error_class, errors.RetriableError):
            raise error_class(result["name"])
        # Another replica may have created the topic concurrently.
        if error_class not in (errors.NoError, errors.TopicAlreadyExistsError):
            error_messages[result["name"]] = result["error_message"] or error_class.__name__
    if error_messages:
        details = "".join(f"\n  {name}: {message}" for name, message in sorted(error_messages.items()))
        raise UserError(f"These topics are missing and could not be created. Create them manually:{details}")


def _describe_topics(admin: KafkaAdminClient, names: list[str]) -> dict[str, TopicInfo]:
    resources = [ConfigResource("topic", name) for name in names]
    configs = admin.describe_configs(resources, config_filter="all")["topic"]
    # A user without the DescribeConfigs permission receives an empty configuration.
    default_entry = {"value": _KAFKA_DEFAULT_MAX_MESSAGE_BYTES}
    byte_limits = {
        name: int(configs[name].get("max.message.bytes", default_entry)["value"]) for name in names
    }
    partition_counts = {topic["name"]: len(topic["partitions"]) for topic in admin.describe_topics(names)}
    if unknown_topics := [name for name in names if not partition_counts.get(name)]:
        # Metadata propagates asynchronously, and each request may go to a different broker.
        raise errors.UnknownTopicOrPartitionError(", ".join(unknown_topics))
    return {
        name: TopicInfo(
            name,
            partition_counts[name],
            byte_limits[name],
            is_compacted="compact" in configs[name].get("cleanup.policy", {}).get("value", ""),
        )
        for name in names
    }
