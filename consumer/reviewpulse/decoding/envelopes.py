"""Extracts a review's JSON from the formats that connectors and serializers put around it.

The rules follow Kafka Connect's `JsonConverter`, Debezium's `Envelope` and `ExtractNewRecordState`, and
Confluent's wire format. docs/change-feeds.md lists them.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec
from msgspec import Raw, Struct, field

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.decoding.field_paths import decode_members, get_field
from reviewpulse.schema.records import Problem

MAX_ENVELOPE_BYTES = 3 * MAX_REVIEW_BYTES
"""An update contains the old row, the new row and their schema."""

type Members = Mapping[str, Raw]
type Operation = Literal["create", "update", "delete"]

OPERATIONS: dict[bytes, Operation] = {b"c": "create", b"r": "create", b"u": "update", b"d": "delete"}
"""By Debezium's code. `r` is a row of a snapshot."""

_PREFIX_BYTES_BY_MAGIC = {b"\0": 5, b"\1": 17}  # The magic byte is followed by a schema ID or a GUID.
_MAX_STRING_ENCODINGS = 3
# The closing quote is optional, so that an unterminated string is scanned only once.
_STRING_OR_NON_FINITE_NUMBER = re.compile(rb'("[^"\\]*+(?:\\.[^"\\]*+)*+"?)|NaN|-?Infinity', re.DOTALL)
_UNAVAILABLE_VALUE = b'"__debezium_unavailable_value"'
_JSON_NULL = Raw(b"null")
_JSON_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)
_decode_string = msgspec.json.Decoder(str).decode

_TEXT_UNAVAILABLE_PROBLEM = Problem(
    "missing_text", "The update omits the unchanged text. Set REPLICA IDENTITY FULL on the table."
)
_PROBLEMS_BY_CODE = {
    b"t": Problem("missing_text", "The table was truncated, which erases no review. Delete rows instead."),
    b"m": Problem("missing_text", "The event is a logical decoding message. Route it to another topic."),
}


class Payload(Struct, frozen=True, gc=False):
    """The content of a value."""

    value: bytes
    """The decoder's input. For a delete, it is the deleted row, which must not be copied to any output."""
    row: Members | None = None
    """The members of the innermost object, or None if the value is not a JSON object."""
    operation: Operation | None = None
    """None unless the value is a change event."""
    problem: Problem | None = None
    """Set for a change event that can be neither scored nor applied."""


class _PlainObject(Struct, gc=False):
    """Decoding fails if an object has a member that marks an envelope, since none has the value 0."""

    payload: Literal[0] = 0
    op: Literal[0] = 0
    deleted: Literal[0] = field(default=0, name="__deleted")
    flattened_op: Literal[0] = field(default=0, name="__op")


_decode_plain_object = msgspec.json.Decoder(_PlainObject).decode


class EnvelopeReader:
    def __init__(self, input_format: InputFormat) -> None:
        self._is_plain_text = input_format.plain_text
        self._scored_paths = input_format.answer_fields or (input_format.text_field,)
        self._text_path, self._id_path = self._scored_paths[0], input_format.id_field
        if input_format.title_field:
            self._scored_paths += (input_format.title_field,)

    def is_plain_batch(self, values: Iterable[object]) -> bool:
        """Whether no value needs `unwrap`. This runs no Python code per value."""
        try:
            return self._is_plain_text or all(map(_decode_plain_object, values))  # type: ignore[arg-type]
        except (*_JSON_ERRORS, TypeError):
            return False

    def unwrap(self, value: bytes) -> Payload:
        """Remove every envelope. Any other value, including an invalid one, is returned unchanged."""
        if self._is_plain_text or not (parsed_object := parse_object(value)):
            return Payload(value)
        layers = [parsed_object]
        if is_connect_wrapper(members := parsed_object[1]):
            if members["payload"] == _JSON_NULL:
                return Payload(value, {}, "delete")
            if parsed_object := parse_object(bytes(members["payload"])):
                layers.append(parsed_object)
                members = parsed_object[1]
        operation = None
        if "op" in members and not self._is_review(members):
            code = bytes(members["op"]).strip(b'"')
            if code in _PROBLEMS_BY_CODE and "source" in members and "ts_ms" in members:
                return Payload(value, members, problem=_PROBLEMS_BY_CODE[code])
            if code in OPERATIONS and (parsed_object := _parse_changed_row(members, is_delete=code == b"d")):
                layers.append(parsed_object)
                members, operation = parsed_object[1], OPERATIONS[code]
        operation = operation or _get_flattened_operation(members)
        # A path such as payload.after.text addresses an outer layer, which is then the review.
        root_name = self._text_path.partition(".")[0]
        value = next((json for json, layer in reversed(layers) if root_name in layer), layers[-1][0])
        texts = (_get_row_field(members, path) for path in self._scored_paths)
        if operation != "delete" and Raw(_UNAVAILABLE_VALUE) in texts:
            return Payload(value, members, operation, _TEXT_UNAVAILABLE_PROBLEM)
        return Payload(value, members, operation)

    def get_text(self, row: Members) -> Raw | None:
        return _get_row_field(row, self._text_path)

    def get_id(self, row: Members) -> str | int | None:
        return parse_id(_get_row_field(row, self._id_path))

    def _is_review(self, members: Members) -> bool:
        """Whether an object has the text as its own member, even if other members resemble an envelope's."""
        return self._text_path in members and self._text_path != "after"


def parse_object(value: bytes) -> tuple[bytes, Members] | None:
    """Return the JSON object in `value` and its members, or None if there is none.

    It may follow a Schema Registry prefix, be encoded in a JSON string, or contain NaN and Infinity.
    """
    if len(value) > MAX_ENVELOPE_BYTES:
        return None
    value = strip_schema_prefix(value).removeprefix(b"\xef\xbb\xbf")
    try:
        for _ in range(_MAX_STRING_ENCODINGS):
            if value.lstrip().startswith(b'"'):
                value = _decode_string(value).encode()
        try:
            return value, decode_members(value)
        except msgspec.DecodeError:
            if b"NaN" not in value and b"Infinity" not in value:
                return None
        value = _STRING_OR_NON_FINITE_NUMBER.sub(lambda match: match[1] or b"null", value)
        return value, decode_members(value)
    except _JSON_ERRORS:
        return None


def strip_schema_prefix(value: bytes) -> bytes:
    return value[_PREFIX_BYTES_BY_MAGIC.get(value[:1], 0) :]


def is_connect_wrapper(members: Members) -> bool:
    """`JsonConverter` accepts these two members and no other."""
    return len(members) == 2 and "schema" in members and "payload" in members


def parse_id(value: Raw | bytes | None) -> str | int | None:
    """Return the JSON `value` if it is an integer or a non-empty string."""
    try:
        review_id: str | int = msgspec.json.decode(value or b"", type=str | int)
    except _JSON_ERRORS:
        return None
    return None if review_id == "" else review_id


def _parse_changed_row(event: Members, *, is_delete: bool) -> tuple[bytes, Members] | None:
    if not is_delete:
        return parse_object(bytes(event.get("after", _JSON_NULL)))
    if event.get("after", _JSON_NULL) != _JSON_NULL or event.keys().isdisjoint(("before", "after")):
        return None
    # MongoDB, and a table without a replica identity, have no old row.
    return parse_object(bytes(event.get("before", _JSON_NULL))) or (b"{}", {})


def _get_flattened_operation(row: Members) -> Operation | None:
    is_deleted = bytes(row.get("__deleted", b"")).strip(b'"')
    if is_deleted == b"true":
        return "delete"
    return OPERATIONS.get(bytes(row.get("__op", b"")).strip(b'"'), "create" if is_deleted else None)


def _get_row_field(row: Members, path: str) -> Raw | None:
    value: Raw | None = get_field(row, path) or get_field(
        row, path.removeprefix("payload.").removeprefix("after.")
    )
    return value
