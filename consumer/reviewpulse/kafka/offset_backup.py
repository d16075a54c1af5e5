"""A compacted topic with a copy of each committed offset, because Kafka expires an idle group's offsets."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from kafka import KafkaAdminClient, errors
from kafka.structs import OffsetAndMetadata

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import ensure_topics, open_admin
from reviewpulse.kafka.bound_offsets import BoundOffset, decode_bound_offset
from reviewpulse.kafka.consumer import get_beginning_offsets, open_consumer, scan_to_end
from reviewpulse.kafka.group_inspection import fetch_committed_offsets
from reviewpulse.kafka.log_inspector import LogInspector
from reviewpulse.kafka.topic_inspection import TopicDescription, describe_topic
from reviewpulse.kafka.types import Message, TopicPartition

# Compaction skips the active segment, so its size bounds a scan. 50 MiB is Confluent Cloud's minimum.
_TOPIC_CONFIG = {"cleanup.policy": "compact", "segment.bytes": str(50 << 20)}
_OPEN_TRANSACTION_TIMEOUT_SECONDS = 25


@dataclass(frozen=True)
class OffsetBackup:
    connection: ConnectionConfig
    topic: str
    group: str

    def build_messages(self, offsets: Mapping[TopicPartition, OffsetAndMetadata]) -> list[Message]:
        return [
            Message(self.topic, 0, self._build_key(partition), offset.metadata.encode(), [])
            for partition, offset in offsets.items()
        ]

    def read_offsets(
        self, admin: KafkaAdminClient, partitions: Collection[TopicPartition]
    ) -> dict[TopicPartition, BoundOffset]:
        """Return the last committed offset of those `partitions` that this group has ever read."""
        inspector, backup_partition = LogInspector(admin, [self.topic]), TopicPartition(self.topic, 0)
        if not (high_watermark := inspector.fetch_high_watermarks()[backup_partition]):
            return {}
        partitions_by_key = {self._build_key(partition): partition for partition in partitions}
        values: dict[TopicPartition, bytes | None] = {}
        deadline = time.monotonic() + _OPEN_TRANSACTION_TIMEOUT_SECONDS
        with open_consumer(self.connection, fetch_max_wait_ms=20) as consumer:
            positions = get_beginning_offsets(consumer, [self.topic])
            while True:
                for record in scan_to_end(consumer, positions):
                    if partition := partitions_by_key.get(record.key):
                        values[partition] = record.value
                # A scan ends at the first open transaction, which may precede committed offsets.
                if positions.get(backup_partition, 0) >= high_watermark:
                    break
                if time.monotonic() > deadline:
                    raise errors.KafkaTimeoutError(f"A transaction on {self.topic} is still open.")
                time.sleep(0.05)
        return {
            partition: bound_offset
            for partition, value in values.items()
            if (bound_offset := decode_bound_offset(value, inspector.cluster_id))
        }

    def _build_key(self, partition: TopicPartition) -> bytes:
        return f"{self.group}:{partition.topic}:{partition.partition}".encode()


def get_backup_topic(topics: TopicConfig) -> str:
    return f"{topics.dead_letter_topic}.offsets"


def describe_backup_topic(admin: KafkaAdminClient, topics: TopicConfig) -> TopicDescription:
    return describe_topic(admin, get_backup_topic(topics), 1, _TOPIC_CONFIG)


def find_missing_operations(topic: TopicDescription) -> list[str]:
    operations = topic.authorized_operations
    return [name for name in ("Read", "Write") if operations is not None and name.upper() not in operations]


def find_backup_problem(topic: TopicDescription) -> str | None:
    """Return why the backup `topic` can be neither used nor created, with the remedy, or else None."""
    if find_missing_operations(topic):
        remedy = "Create it with cleanup.policy=compact, and grant this user Read and Write on it."
    elif topic.creation_error:
        remedy = f"It needs cleanup.policy=compact. {topic.creation_error}"
    elif topic.config.get("cleanup.policy", "compact") != "compact":
        remedy = "Set its cleanup.policy=compact."
    else:
        return None
    return (
        f"The topic {topic.name}, which preserves the group's offsets if they expire, is unusable. {remedy}"
    )


def create_backup(connection: ConnectionConfig, topics: TopicConfig, group: str) -> OffsetBackup:
    ensure_topics(connection, {get_backup_topic(topics): _TOPIC_CONFIG}, 1)
    return OffsetBackup(connection, get_backup_topic(topics), group)


def check_start_without_backup(
    connection: ConnectionConfig, topics: TopicConfig, group: str, backup_problem: str
) -> None:
    """Raise if `group` may have expired. Without a backup, an expired group looks like a new one."""
    with open_admin(connection) as admin:
        # A worker commits offsets before its first output, so the outputs must be checked first.
        has_outputs = any(LogInspector(admin, topics.output_topics).fetch_high_watermarks().values())
        if has_outputs and not fetch_committed_offsets(admin, group, None, connection.connect_timeout):
            raise UserError(
                f"The group {group} has no committed offsets, but {', '.join(topics.output_topics)} has "
                "records, so its offsets may have expired. Set --start-from to the time at which it stopped, "
                f"or to 1970-01-01 to score every review again. {backup_problem}"
            )
