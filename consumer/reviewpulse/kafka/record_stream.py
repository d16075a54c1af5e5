"""Reads one serialized record at a time from a decompressed batch, and truncates an oversized one.

A record is its length, attributes, timestamp delta, offset delta, key, value, header count and headers.
Integers are zigzag varints, and a key or value starts with its length, which is -1 for null.
"""

from io import BufferedIOBase

from kafka.errors import CorruptRecordError
from kafka.record.util import encode_varint, size_of_varint

from reviewpulse.kafka.decompression import read_unsigned_varint
from reviewpulse.kafka.types import MAX_RECORD_BYTES

MAX_HEADER_COUNT = 1 << 17
"""An empty header has 2 bytes on the wire, and 64 in memory."""
SMALL_RECORD_BYTES = 2 * MAX_HEADER_COUNT
"""Data of up to this size cannot exceed a limit."""

_TRUNCATED_PART_BYTES = 1 << 20
_SKIP_CHUNK_BYTES = 1 << 20


def read_record(stream: BufferedIOBase) -> tuple[bytearray, list[str]]:
    """Return the next record, and which of its key, value and headers were truncated."""
    length = _read_varint(stream)
    if length <= SMALL_RECORD_BYTES:
        return _prefix_length(_read_exactly(stream, length)), []

    part_limit = length if length <= MAX_RECORD_BYTES else _TRUNCATED_PART_BYTES
    body, truncated_parts = bytearray(_read_exactly(stream, 1)), []
    for _ in ("timestamp delta", "offset delta"):
        encode_varint(_read_varint(stream), body.append)
    remaining_bytes = length - len(body)
    for part in ("key", "value"):
        part_length = _read_varint(stream)
        remaining_bytes -= size_of_varint(part_length) + max(part_length, 0)
        encode_varint(min(part_length, part_limit), body.append)
        if part_length > 0:
            body += _read_exactly(stream, min(part_length, part_limit))
        if part_length > part_limit:
            _skip_bytes(stream, part_length - part_limit)
            truncated_parts.append(part)

    header_count = _read_varint(stream)
    remaining_bytes -= size_of_varint(header_count)
    if header_count > MAX_HEADER_COUNT or remaining_bytes > part_limit:
        _skip_bytes(stream, remaining_bytes)
        header_count = remaining_bytes = 0
        truncated_parts.append("headers")
    encode_varint(header_count, body.append)
    return _prefix_length(body + _read_exactly(stream, remaining_bytes)), truncated_parts


def _read_varint(stream: BufferedIOBase) -> int:
    value = read_unsigned_varint(stream)
    return (value >> 1) ^ -(value & 1)


def _read_exactly(stream: BufferedIOBase, byte_count: int) -> bytes:
    if byte_count < 0 or len(data := stream.read(byte_count)) != byte_count:
        raise CorruptRecordError(f"A compressed record batch does not contain a field of {byte_count} bytes.")
    return data


def _skip_bytes(stream: BufferedIOBase, byte_count: int) -> None:
    for start in range(0, byte_count, _SKIP_CHUNK_BYTES):
        _read_exactly(stream, min(_SKIP_CHUNK_BYTES, byte_count - start))


def _prefix_length(body: bytes | bytearray) -> bytearray:
    record = bytearray()
    encode_varint(len(body), record.append)
    record += body
    return record
