"""The Confluent wire format: a zero byte and a four-byte big-endian schema ID, or a one and a 16-byte GUID.

That reference precedes the payload, or is in a header. This module uses no library, because Avro values must
also be detected without the avro extra.
"""

from collections.abc import Sequence
from uuid import UUID

HEADER_BYTES = 5
_GUID_HEADER_BYTES = 17

type SchemaId = int | str
"""A number, or a GUID in its canonical form."""


def parse_schema_id(value: bytes | None) -> int | None:
    """Return the schema ID of `value`, or None for another format. JSON never starts with a zero byte."""
    if value and value[0] == 0 and len(value) >= HEADER_BYTES:
        return int.from_bytes(value[1:HEADER_BYTES])
    return None


def find_schema_reference(
    data: bytes, headers: Sequence[tuple[str, bytes | None]], header_name: str
) -> tuple[SchemaId, bytes] | None:
    """Return the schema ID and the payload of a key or a value, or None for another format.

    As in Confluent's deserializers, the last header named `header_name` takes precedence over a prefix.
    """
    if headers and (header := dict(headers).get(header_name)) and (reference := _split_prefix(header)):
        return reference[0], data
    return _split_prefix(data)


def encode_header(schema_id: int) -> bytes:
    return schema_id.to_bytes(HEADER_BYTES)


def _split_prefix(data: bytes) -> tuple[SchemaId, bytes] | None:
    if (schema_id := parse_schema_id(data)) is not None:
        return schema_id, data[HEADER_BYTES:]
    if data.startswith(b"\1") and len(data) >= _GUID_HEADER_BYTES:
        return str(UUID(bytes=data[1:_GUID_HEADER_BYTES])), data[_GUID_HEADER_BYTES:]
    return None
