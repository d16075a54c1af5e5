"""Topics, batches and outgoing messages, and the kafka-python types that other packages refer to."""

import re
from dataclasses import dataclass

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.consumer.fetcher import ConsumerRecord
from kafka.structs import ConsumerGroupMetadata, OffsetAndMetadata, TopicPartition
from msgspec import Struct

__all__ = [
    "KEY_SCHEMA_HEADER",
    "MAX_RECORD_BYTES",
    "NULL_HEADERS_NAME",
    "VALUE_SCHEMA_HEADER",
    "Batch",
    "ConsumerRecord",
    "Headers",
    "KafkaAdminClient",
    "KafkaConsumer",
    "KafkaProducer",
    "Message",
    "PartitionOffsets",
    "RecordsByPartition",
    "TopicInfo",
    "TopicPartition",
    "TruncatedHeaders",
    "build_forwarded_message",
    "compute_record_size",
    "get_forwarded_headers",
    "get_truncated_parts",
]

Headers = list[tuple[str, bytes]]
PartitionOffsets = dict[TopicPartition, int]
RecordsByPartition = dict[TopicPartition, list[ConsumerRecord]]

NULL_HEADERS_NAME = "reviewpulse.null-headers"
KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER = "__key_schema_id", "__value_schema_id"
_LENGTH_PREFIX_BYTES = 10
_FRAMING_BYTES = 128
MAX_RECORD_BYTES = 8 << 20
"""A consumer truncates a record that decompresses to more than this."""

# Headers that tell a deserializer how to read the value. Those that describe the key remain valid.
_VALUE_ENCODING_HEADER = re.compile(
    r"__value_schema_id"  # Confluent
    r"|apicurio\.value\..*"
    r"|value\.schema\.version\.id"  # Cloudera
    r"|solace\.schema\..*"
    r"|__(Content|Key)?TypeId__"  # Spring. The type of the record's key is __Key_TypeId__.
    r"|ce_data(schema|contenttype)"  # CloudEvents
    r"|content[-_]?(type|encoding|length)",
    re.IGNORECASE,
)


class TopicInfo(Struct, frozen=True, gc=False):
    name: str
    partition_count: int
    max_message_bytes: int
    is_compacted: bool = False

    @property
    def max_payload_bytes(self) -> int:
        """Size limit for key, value and headers, allowing for the expansion of incompressible data."""
        return self.max_message_bytes - _FRAMING_BYTES - self.max_message_bytes // 256


class TruncatedHeaders(Headers):
    """The headers of a record that the consumer truncated. `ConsumerRecord` has no other field for that."""

    def __init__(self, headers: Headers, truncated_parts: list[str]) -> None:
        super().__init__(headers)
        self.truncated_parts = truncated_parts


@dataclass(frozen=True)
class Batch:
    """The records of one poll, which are committed together."""

    records: list[ConsumerRecord]
    offsets: dict[TopicPartition, OffsetAndMetadata]
    group_metadata: ConsumerGroupMetadata
    """The group generation at the time of the poll. The broker rejects `offsets` in any other generation."""


class Message(Struct, frozen=True, gc=False):
    """A record to be produced."""

    topic: str
    partition: int
    key: bytes | None
    value: bytes | None
    headers: Headers


def get_truncated_parts(record: ConsumerRecord) -> list[str]:
    """Return which of "key", "value" and "headers" the consumer truncated."""
    return record.headers.truncated_parts if type(record.headers) is TruncatedHeaders else []


def get_forwarded_headers(headers: Headers) -> Headers:
    """Return the `headers` of a consumed record, in a form that kafka-python can produce.

    A null value becomes empty, and its index is listed in the header `NULL_HEADERS_NAME`.
    """
    if headers and (
        null_indices := [str(index) for index, (_, value) in enumerate(headers) if value is None]
    ):
        null_header = NULL_HEADERS_NAME, ",".join(null_indices).encode()
        return [*((name, value or b"") for name, value in headers), null_header]
    return headers


def compute_record_size(key: bytes | None, value: bytes | None, headers: Headers) -> int:
    byte_count = len(key or b"") + len(value or b"")
    for header_name, header_value in headers:
        byte_count += len(header_name.encode()) + len(header_value) + _LENGTH_PREFIX_BYTES
    return byte_count


def build_forwarded_message(
    record: ConsumerRecord, key_hash: int, value: bytes | None, topic: TopicInfo
) -> Message | None:
    """Return `value` with the key and headers of `record`, or None if that exceeds the limit of `topic`."""
    key, headers = record.key, record.headers
    if headers:
        headers = get_forwarded_headers([header for header in headers if _is_inherited(header[0])])
    if key is None and topic.is_compacted:
        # The broker requires a key. This one is unique, so compaction never removes the record.
        key = f"{record.topic}-{record.partition}-{record.offset}-{record.timestamp}".encode()
    if compute_record_size(key, value, headers) > topic.max_payload_bytes:
        return None
    return Message(topic.name, key_hash % topic.partition_count, key, value, headers)


def _is_inherited(header_name: str) -> bool:
    return not _VALUE_ENCODING_HEADER.fullmatch(header_name)
