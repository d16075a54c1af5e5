"""An offset together with the identity of the log that it refers to, stored as the offset's metadata."""

from zlib import crc32

import msgspec
from kafka.structs import OffsetAndMetadata

from reviewpulse.kafka.types import ConsumerRecord, TopicPartition

_FINGERPRINT_BYTES = 256


class RecordFingerprint(msgspec.Struct, frozen=True, array_like=True):
    offset: int
    timestamp: int
    checksum: int


class BoundOffset(msgspec.Struct, frozen=True, omit_defaults=True):
    """The field names are stored in Kafka."""

    offset: int
    cluster_id: str
    topic_id: str
    last_record: RecordFingerprint | None = None
    """The last record below `offset`. Any other record from there to `offset` shows a truncation."""
    truncated_at: int | None = None
    """Set once a truncation is detected, so that the group stays stopped when the log grows past `offset`."""

    def is_for_topic(self, topic_id: str) -> bool:
        """A broker older than Kafka 2.8 reports an empty id, which matches any other."""
        return self.topic_id == topic_id or not (self.topic_id and topic_id)

    def to_committed_offset(self) -> OffsetAndMetadata:
        return OffsetAndMetadata(self.offset, msgspec.json.encode(self).decode(), -1)


def compute_fingerprint(record: ConsumerRecord) -> RecordFingerprint:
    prefix = (record.key or b"")[:_FINGERPRINT_BYTES] + (record.value or b"")[:_FINGERPRINT_BYTES]
    return RecordFingerprint(record.offset, record.timestamp, crc32(prefix))


def decode_bound_offset(data: bytes | str | None, cluster_id: str) -> BoundOffset | None:
    """Return None unless this service wrote `data` on `cluster_id`. A mirrored topic has another id."""
    try:
        bound_offset = msgspec.json.decode(data or b"", type=BoundOffset)
    except msgspec.DecodeError:
        return None
    return bound_offset if bound_offset.cluster_id == cluster_id else None


def parse_committed_offset(committed: OffsetAndMetadata, cluster_id: str) -> BoundOffset | None:
    """Return None for an offset that an operator, a mirroring tool or release 0.1.0 committed."""
    # A tool that copies offsets with confluent-kafka appends a NUL.
    bound_offset = decode_bound_offset((committed.metadata or "").rstrip("\0"), cluster_id)
    return bound_offset if bound_offset and bound_offset.offset == committed.offset else None


def describe_truncation(group: str, partition: TopicPartition, offset: int, truncated_at: int) -> str:
    topic, index = partition
    return (
        f"The group {group} committed offset {offset} of {topic}-{index}, but that log was truncated to "
        f"offset {truncated_at} or below, as after a restore or an unclean leader election. Resuming would "
        "skip the reviews written since. Stop all workers, and set the offset to the first of those reviews: "
        f"kafka-consumer-groups.sh --group {group} --topic {topic}:{index} --reset-offsets --execute, with "
        "--to-datetime and the time of the truncation, --to-offset, or --to-earliest to score all again."
    )
