"""The dead-letter format: the original record, with headers for its source and the rejection reason."""

from hashlib import sha256

from msgspec import Struct

from reviewpulse.errors import UserError
from reviewpulse.kafka.types import (
    MAX_RECORD_BYTES,
    ConsumerRecord,
    Message,
    TopicInfo,
    compute_record_size,
    get_forwarded_headers,
    get_truncated_parts,
)
from reviewpulse.schema.records import Problem, Source

FORMAT_VERSION = 1

_FORMAT_HEADER = "reviewpulse.dead-letter.format"
_TOPIC_HEADER = "reviewpulse.source.topic"
_PARTITION_HEADER = "reviewpulse.source.partition"
_OFFSET_HEADER = "reviewpulse.source.offset"
_TIMESTAMP_HEADER = "reviewpulse.source.timestamp"
_REASON_HEADER = "reason"
_DETAIL_HEADER = "detail"
_TRUNCATED_HEADER = "reviewpulse.truncated"
_NULL_VALUE_HEADER = "reviewpulse.null-value"
_KEY_DIGEST_HEADER = "reviewpulse.key-sha256"
_PARTS = ("key", "headers", "value")

MIN_TOPIC_BYTES = 1024
"""The max.message.bytes that fits the metadata headers of any dead letter, with a truncated detail."""


class DeadLetter(Struct, frozen=True, gc=False):
    source: Source
    reason: str
    detail: str
    original: Message
    """The input record, addressed to its source partition."""
    is_truncated: bool
    key_digest: str | None
    """The digest of the input's complete key, or None if it has no key."""
    write_timestamp: int


def compute_key_digest(key: bytes) -> str:
    return sha256(key).hexdigest()


def get_source(record: ConsumerRecord) -> Source:
    return Source(record.topic, record.partition, record.offset, record.timestamp)


def validate_dead_letter_topic(topic_info: TopicInfo) -> None:
    """Raise `UserError` if the topic would reject or discard dead letters."""
    if topic_info.max_message_bytes < MIN_TOPIC_BYTES:
        raise UserError(
            f"The topic {topic_info.name} has max.message.bytes={topic_info.max_message_bytes}, "
            f"and a dead letter needs at least {MIN_TOPIC_BYTES}. Raise the limit."
        )
    if topic_info.is_compacted:
        raise UserError(
            f"The topic {topic_info.name} is compacted, so it would discard dead letters that share a key, "
            "and reject those without one. Set cleanup.policy=delete."
        )


def encode_dead_letter(
    record: ConsumerRecord, key_hash: int, problem: Problem, topic_info: TopicInfo
) -> Message:
    """Return a dead letter truncated to the limit of `topic_info`, so no input can block its partition."""
    # A consumer must be able to read the dead letter without truncating it again.
    max_bytes = min(topic_info.max_payload_bytes, MAX_RECORD_BYTES // 2)
    metadata = {
        _FORMAT_HEADER: FORMAT_VERSION,
        _TOPIC_HEADER: record.topic,
        _PARTITION_HEADER: record.partition,
        _OFFSET_HEADER: record.offset,
        _TIMESTAMP_HEADER: record.timestamp,
        _REASON_HEADER: problem.reason,
        _DETAIL_HEADER: problem.detail.encode()[: max_bytes // 6].decode(errors="ignore"),
    }
    metadata_headers = [(name, str(value).encode()) for name, value in metadata.items()]
    key, value, input_headers = record.key, record.value, get_forwarded_headers(record.headers)
    if value is None:
        value = b""
        metadata_headers.append((_NULL_VALUE_HEADER, b"true"))

    truncated_parts = list(get_truncated_parts(record))
    if truncated_parts or compute_record_size(key, value, input_headers + metadata_headers) > max_bytes:
        if key is not None:  # An erasure must find this dead letter even if its key is truncated.
            metadata_headers.append((_KEY_DIGEST_HEADER, compute_key_digest(key).encode()))
        reserved_headers = [*metadata_headers, (_TRUNCATED_HEADER, ",".join(_PARTS).encode())]
        available_bytes = max(max_bytes - compute_record_size(None, None, reserved_headers), 0)
        if compute_record_size(key, None, []) > available_bytes:
            key = key[:available_bytes]
            truncated_parts.append("key")
        if compute_record_size(key, None, input_headers) > available_bytes:
            input_headers = []
            truncated_parts.append("headers")
        if compute_record_size(key, value, input_headers) > available_bytes:
            value = value[: available_bytes - compute_record_size(key, None, input_headers)]
            truncated_parts.append("value")
        metadata_headers.append(
            (_TRUNCATED_HEADER, ",".join(part for part in _PARTS if part in truncated_parts).encode())
        )
    partition = key_hash % topic_info.partition_count
    return Message(topic_info.name, partition, key, value, input_headers + metadata_headers)


def decode_dead_letter(record: ConsumerRecord) -> DeadLetter | None:
    """Return None if `record` is not a dead letter, or has another format version."""
    # Input headers can have the same names. The metadata headers start at the last format header.
    metadata_index = max(
        (index for index, (name, _) in enumerate(record.headers) if name == _FORMAT_HEADER), default=0
    )
    try:
        metadata = {name: (value or b"").decode() for name, value in record.headers[metadata_index:]}
        if int(metadata[_FORMAT_HEADER]) != FORMAT_VERSION:
            return None
        source = Source(
            topic=metadata[_TOPIC_HEADER],
            partition=int(metadata[_PARTITION_HEADER]),
            offset=int(metadata[_OFFSET_HEADER]),
            timestamp=int(metadata[_TIMESTAMP_HEADER]),
        )
        value = None if _NULL_VALUE_HEADER in metadata else record.value
        original = Message(source.topic, source.partition, record.key, value, record.headers[:metadata_index])
        return DeadLetter(
            source,
            metadata[_REASON_HEADER],
            metadata[_DETAIL_HEADER],
            original,
            _TRUNCATED_HEADER in metadata,
            None
            if record.key is None
            else metadata.get(_KEY_DIGEST_HEADER) or compute_key_digest(record.key),
            record.timestamp,
        )
    except KeyError, ValueError:
        return None
