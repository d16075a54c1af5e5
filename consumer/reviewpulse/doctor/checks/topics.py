"""Checks the availability, permissions, retention and size limit of each topic."""

from collections.abc import Collection, Iterator

from reviewpulse.config.service import WorkerConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.dead_letters.codec import MIN_TOPIC_BYTES
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.doctor.findings import Finding, Level
from reviewpulse.kafka.admin import INPUT_TOPIC_CONFIG, OUTPUT_TOPIC_CONFIG
from reviewpulse.kafka.topic_inspection import TopicDescription, describe_topics
from reviewpulse.kafka.types import KafkaAdminClient

_SIZE_LIMIT_KEY = "max.message.bytes"


def check_topics(admin: KafkaAdminClient, config: WorkerConfig) -> Iterator[Finding]:
    descriptions = describe_topics(admin, config.topics)
    input_topics = [descriptions[name] for name in dict.fromkeys(config.topics.topics)]
    max_input_bytes = max(
        int(topic.config.get(_SIZE_LIMIT_KEY, INPUT_TOPIC_CONFIG[_SIZE_LIMIT_KEY])) for topic in input_topics
    )
    # A review above MAX_REVIEW_BYTES is rejected regardless of the limit of its topic.
    max_review_bytes = min(MAX_REVIEW_BYTES, max_input_bytes)
    for topic in descriptions.values():
        findings = [*_check_availability(topic), *_check_permissions(topic, config.topics)]
        if topic.name == config.topics.dead_letter_topic:
            findings += _check_dead_letter_topic(topic, max_review_bytes)
        elif topic.name in config.topics.output_topics:
            findings += _check_output_topic(topic, max_review_bytes)
        state = "exists" if topic.exists else "is missing, and will be created"
        yield from findings or [
            Finding("ok", "topic", f"{topic.name} {state}. Partitions: {topic.partition_count}.")
        ]
    yield from _check_replication(descriptions.values())
    if all(topic.partition_count for topic in input_topics):
        yield _check_worker_count(
            config.service.workers, sum(topic.partition_count for topic in input_topics)
        )


def _check_availability(topic: TopicDescription) -> Iterator[Finding]:
    if topic.creation_error:
        message = f"{topic.name} is missing and cannot be created. {topic.creation_error}"
        yield Finding("problem", "topic", message)
    if topic.leaderless_partition_count:
        yield Finding(
            "problem",
            "topic",
            f"{topic.name} has no leader for {topic.leaderless_partition_count} of its partitions. "
            "Restart their brokers.",
        )


def _get_required_operations(topic_name: str, topics: TopicConfig) -> list[str]:
    if topic_name in topics.topics:
        return ["Read"]
    if topic_name == topics.dead_letter_topic:
        return ["Read", "Write", "Delete"]
    return ["Write"] if topic_name in topics.output_topics else ["Read", "Write"]


def _check_permissions(topic: TopicDescription, topics: TopicConfig) -> Iterator[Finding]:
    operations = _get_required_operations(topic.name, topics)
    if topic.authorized_operations is None:
        message = f"Kafka reports no permissions for {topic.name}. Verify that this user has "
        yield Finding("warning", "rights", f"{message}{', '.join(operations)}.")
        return
    for operation in operations:
        if operation.upper() not in topic.authorized_operations:
            message = f"Grant this user {operation} on the topic {topic.name}."
            if topic.is_existence_unknown:
                message += " Until then, Kafka does not report whether it exists."
            yield Finding("problem", "rights", message)
    has_size_limit = topic.name in (*topics.output_topics, topics.dead_letter_topic)
    if has_size_limit and "DESCRIBE_CONFIGS" not in topic.authorized_operations:
        yield Finding(
            "warning",
            "rights",
            f"Grant this user DescribeConfigs on the topic {topic.name}. "
            "Without it, the topic configuration is not checked and a size limit of 1 MiB is assumed.",
        )


def _check_output_topic(topic: TopicDescription, max_review_bytes: int) -> Iterator[Finding]:
    if _is_compacted(topic):
        yield Finding(
            "warning",
            "topic",
            f"{topic.name} is compacted: only the last result of each key is retained. "
            "Set cleanup.policy=delete to keep every result.",
        )
    # A result contains its review, and can quote the whole text again as evidence.
    yield from _check_size_limit(
        topic, 2 * max_review_bytes, "the result of a large review would become a dead letter"
    )


def _check_dead_letter_topic(topic: TopicDescription, max_review_bytes: int) -> Iterator[Finding]:
    if _is_compacted(topic):
        yield Finding(
            "problem",
            "topic",
            f"{topic.name} is compacted: dead letters that share a key would be lost, so the service does "
            "not start. Set cleanup.policy=delete.",
        )
    if (retention_ms := int(topic.config.get("retention.ms", -1))) >= 0:
        retention_hours = retention_ms / 3_600_000
        message = f"{topic.name} deletes dead letters after {retention_hours:.4g} hours. Set retention.ms=-1."
        yield Finding("warning", "topic", message)
    if (retention_bytes := int(topic.config.get("retention.bytes", -1))) >= 0:
        yield Finding(
            "warning",
            "topic",
            f"{topic.name} deletes dead letters beyond {retention_bytes:,} bytes per partition. "
            "Set retention.bytes=-1.",
        )
    if int(topic.config.get(_SIZE_LIMIT_KEY, MIN_TOPIC_BYTES)) < MIN_TOPIC_BYTES:
        yield from _check_size_limit(topic, MIN_TOPIC_BYTES, "the service does not start", "problem")
    else:
        yield from _check_size_limit(topic, 2 * max_review_bytes, "a large dead letter may be truncated")


def _is_compacted(topic: TopicDescription) -> bool:
    return "compact" in topic.config.get("cleanup.policy", "")


def _check_size_limit(
    topic: TopicDescription, required_bytes: int, consequence: str, level: Level = "warning"
) -> Iterator[Finding]:
    if (limit_bytes := int(topic.config.get(_SIZE_LIMIT_KEY, required_bytes))) < required_bytes:
        yield Finding(
            level,
            "topic",
            f"{topic.name} accepts only {limit_bytes:,} bytes per message, so {consequence}. "
            f"Set {_SIZE_LIMIT_KEY}={OUTPUT_TOPIC_CONFIG[_SIZE_LIMIT_KEY]}.",
        )


def _check_replication(topics: Collection[TopicDescription]) -> Iterator[Finding]:
    if unreplicated_names := [topic.name for topic in topics if topic.replication_factor == 1]:
        yield Finding(
            "warning",
            "replication",
            f"One disk failure can lose {', '.join(unreplicated_names)}. In production, use a replication "
            "factor of 3, and set the brokers' default.replication.factor for new topics.",
        )
    elif replication_factors := [topic.replication_factor for topic in topics if topic.replication_factor]:
        yield Finding("ok", "replication", f"At least {min(replication_factors)} replicas of each partition.")


def _check_worker_count(worker_count: int, partition_count: int) -> Finding:
    summary = f"Workers: {worker_count}. Input partitions: {partition_count}."
    if worker_count <= partition_count:
        return Finding("ok", "workers", summary)
    return Finding(
        "warning",
        "workers",
        f"{summary} {worker_count - partition_count} would be idle. "
        f"Lower --workers to {partition_count}, or add partitions.",
    )
