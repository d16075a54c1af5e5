"""Reads JSON arrays and indented objects, and renames keys that are synonyms of review fields."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import msgspec

from reviewpulse.config.input_format import InputFormat, UnreadableFileError
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.decoding.field_paths import decode_members, get_field
from reviewpulse.files.readers.column_mapping import ColumnMapping, TextColumnError, map_columns
from reviewpulse.files.readers.column_names import find_candidate_columns
from reviewpulse.files.readers.json_splitting import OversizedEntryError, split_entries

WRAPPER_OBJECT_MESSAGE = (
    "It is one object, not a list of reviews. If their array is inside an object, extract it, as with "
    """jq '.reviews'. From pandas, save with orient="records". If it is one review, set --text-field."""
)
_NESTED_ARRAY_START = re.compile(rb"\[\s*[{\[]")


def read_document(chunks: Iterable[bytes], *, is_array: bool, text_field: str) -> Iterator[list[bytes]]:
    """Yield batches of an array's entries, or of concatenated indented objects, as `jq` prints them."""
    text_prefix = b"{" + msgspec.json.encode(text_field) + b":"

    def to_object(entry: bytes) -> bytes:
        if entry.startswith(b'"'):
            return text_prefix + entry + b"}"
        try:
            return msgspec.json.format(entry, indent=-1)
        except msgspec.DecodeError, RecursionError:
            return entry  # It has a lone surrogate or NaN, which the decoder handles as in JSON Lines.

    try:
        for entries in split_entries(chunks, is_array=is_array):
            yield list(map(to_object, entries))
    except OversizedEntryError as error:
        if not is_array and error.entry_number == 1:
            raise UnreadableFileError(WRAPPER_OBJECT_MESSAGE) from None
        raise


def _is_wrapper_object(value: bytes, input_format: InputFormat) -> bool:
    """Whether `value` is an object that contains reviews as rows or columns, and is not itself a review."""
    try:
        members = decode_members(value)
        text = get_field(members, input_format.text_field)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return len(value) > MAX_REVIEW_BYTES and value.startswith(b"{")
    # Only a sentiment record has `plts`.
    if "plts" in members or (text and bytes(text).startswith(b'"')):
        return False
    nested_keys = [key for key, member in members.items() if memoryview(member)[0] in b"[{"]
    has_rows = any(_NESTED_ARRAY_START.match(bytes(members[key])) for key in nested_keys)
    return (
        has_rows
        or bool(find_candidate_columns(nested_keys, "text", input_format))
        or 0 < len(nested_keys) == len(members)
    )


def decode_objects(values: Iterable[bytes]) -> Iterator[dict[str, object]]:
    for value in values:
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            yield msgspec.json.decode(value, type=dict[str, object])


def map_json_keys(
    objects: Sequence[dict[str, object]], input_format: InputFormat
) -> tuple[ColumnMapping, dict[str, str]] | None:
    """Return the mapping and the keys to rename, or None if no top-level key of `objects` is the text."""
    keys = list({key: None for members in objects for key in members})
    if input_format.text_field in keys or input_format.text_field.partition(".")[0] in keys:
        return map_columns(keys, objects, input_format, require_flagged_columns=False, infer_title=False), {}
    # Only a string can be the text: the `review` of a sentiment record is an object.
    string_keys = {key for members in objects for key, member in members.items() if isinstance(member, str)}
    text_keys = find_candidate_columns(keys, "text", input_format)
    if not string_keys or (text_keys and string_keys.isdisjoint(text_keys)):
        return None
    try:
        mapping = map_columns(keys, objects, input_format, require_flagged_columns=bool(text_keys))
    except TextColumnError as error:
        if error.candidates:
            raise
        return None  # The decoder refuses each object, or unwraps its envelope.
    if not (text_keys or mapping.prose_columns or mapping.answer_columns):
        return None
    return mapping, mapping.get_renamed_keys(keys, input_format)


def rename_keys(value: bytes, key_mapping: dict[str, str]) -> bytes:
    try:
        members = decode_members(value)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return value  # The decoder refuses it, and reports the cause.
    return msgspec.json.encode(
        {
            key
            if (name := key_mapping.get(key, key)) in members and name not in key_mapping
            else name: member
            for key, member in members.items()
        }
    )


def reject_wrapper_object(batches: Iterator[list[bytes]], input_format: InputFormat) -> Iterator[list[bytes]]:
    """Return the same JSON values, or raise if the file is a single object that wraps the reviews."""
    batches = filter(None, batches)
    first_batch = next(batches, [])
    if sum(map(bool, first_batch)) == 1 and _is_wrapper_object(b"".join(first_batch), input_format):
        if not (second_batch := next(batches, None)):
            raise UnreadableFileError(WRAPPER_OBJECT_MESSAGE)
        first_batch += second_batch
    return chain([first_batch], batches)
