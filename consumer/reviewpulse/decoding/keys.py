"""Derives a review's default id from its Kafka key, which Kafka Connect writes as a structure."""

import re
from collections.abc import Sequence

import msgspec

from reviewpulse.decoding.envelopes import is_connect_wrapper, parse_id, parse_object, strip_schema_prefix

ERASED_ID_HEADER = "reviewpulse.id"
"""On an output tombstone: the review's id as JSON, if it differs from the key's text."""

_STRUCTURED_KEY_FIRST_BYTES = frozenset(b'{"\0\1S')
# `StringConverter` writes `Struct.toString()`, which does not escape its values.
_STRUCT_STRING = re.compile(rb"Struct\{(\w+=.*)\}", re.DOTALL)
_STRUCT_FIELD_START = re.compile(rb"(?:^|,)(\w+)=")
_CANONICAL_INTEGER = re.compile(rb"0|-?[1-9]\d{0,18}")
# Debezium's topic routing adds this field to keep the keys of merged tables distinct.
_TABLE_FIELD = "__dbz__physicalTableIdentifier"


def decode_key_as_id(key: bytes, id_field: str = "id") -> str | int:
    """Return the id in a structured `key`, or else its UTF-8 text, or else its bytes in hexadecimal."""
    if key and key[0] in _STRUCTURED_KEY_FIRST_BYTES and (key_id := _parse_key(key, id_field)) is not None:
        return key_id
    try:
        return key.decode()
    except UnicodeDecodeError:
        return key.hex()


def decode_erased_id(key: bytes | None, headers: Sequence[tuple[str, bytes | None]]) -> str | int:
    """Return the id of the review that an output tombstone erases."""
    header_id = parse_id(dict(headers).get(ERASED_ID_HEADER))
    return decode_key_as_id(key or b"") if header_id is None else header_id


def _parse_key(key: bytes, id_field: str) -> str | int | None:
    if match := _STRUCT_STRING.fullmatch(key):
        key = _convert_struct_string(match[1])
    parsed_key = parse_object(key)
    if parsed_key and is_connect_wrapper(parsed_key[1]):
        key = bytes(parsed_key[1]["payload"])
        parsed_key = parse_object(key)
    if not parsed_key:
        return parse_id(strip_schema_prefix(key))
    columns = {name: value for name, value in parsed_key[1].items() if name != _TABLE_FIELD}
    id_value = next(iter(columns.values())) if len(columns) == 1 else columns.get(id_field.rpartition(".")[2])
    if (key_id := parse_id(id_value)) is not None:
        return key_id
    return msgspec.json.encode(columns).decode(errors="replace")


def _convert_struct_string(fields: bytes) -> bytes:
    _, *parts = _STRUCT_FIELD_START.split(fields)
    return msgspec.json.encode(
        {
            name.decode(): int(value)
            if _CANONICAL_INTEGER.fullmatch(value)
            else value.decode(errors="replace")
            for name, value in zip(parts[::2], parts[1::2], strict=True)
        }
    )
