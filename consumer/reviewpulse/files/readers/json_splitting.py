"""Splits a JSON array, or concatenated indented objects, into its entries incrementally."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from reviewpulse.config.input_format import UnreadableFileError
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES

# Indentation makes an entry longer than its compact form, which is what the row size limit applies to.
_MAX_ENTRY_LENGTH = 8 * MAX_REVIEW_BYTES
_MAX_PARTIAL_TOKEN_LENGTH = len("-Infinity")
_WHITESPACE = re.compile(r"[ \t\r\n]*")
_NUMBER_CHARACTERS = re.compile(r"[-+.\deE]*")
# Only an entry's end offset is used. `len` avoids converting numbers, which can overflow.
_parse_entry = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode


class OversizedEntryError(UnreadableFileError):
    def __init__(self, entry_number: int) -> None:
        super().__init__(f"Entry {entry_number} is over the limit of {MAX_REVIEW_BYTES:,} bytes. Shorten it.")
        self.entry_number = entry_number


def split_entries(chunks: Iterable[bytes], *, is_array: bool) -> Iterator[list[bytes]]:
    """Yield the source of the entries that each chunk completes, with every escape sequence unchanged."""
    decode_utf8 = codecs.getincrementaldecoder("utf-8")().decode
    buffer, entry_count = "", 0
    # The punctuation that may come next, where `v` is a value.
    expected = "[" if is_array else "v"
    try:
        for chunk in chain(filter(None, chunks), [b""]):
            buffer += decode_utf8(chunk, not chunk)
            entries, offset = [], 0
            while (offset := _skip(_WHITESPACE, buffer, offset)) < len(buffer):
                if (character := buffer[offset]) in "[,]" and character in expected:
                    expected, offset = {"[": "v]", ",": "v", "]": ""}[character], offset + 1
                elif "v" not in expected:
                    raise ValueError
                elif end := _find_entry_end(buffer, offset):
                    entries.append(buffer[offset:end].encode())
                    expected, offset, entry_count = ",]" if is_array else "v", end, entry_count + 1
                else:
                    break
            yield entries
            if len(buffer := buffer[offset:]) > _MAX_ENTRY_LENGTH:
                raise OversizedEntryError(entry_count + 1)
        if buffer or (is_array and expected):
            raise ValueError
    except ValueError, RecursionError:
        raise UnreadableFileError(
            f"Its JSON is malformed, truncated or not UTF-8 after entry {entry_count}. "
            "Correct it, or set --encoding."
        ) from None


def _skip(pattern: re.Pattern[str], buffer: str, offset: int) -> int:
    match = pattern.match(buffer, offset)
    return match.end() if match else offset


def _find_entry_end(buffer: str, offset: int) -> int | None:
    """Return None if the entry at `offset` may continue in the next chunk."""
    if _skip(_NUMBER_CHARACTERS, buffer, offset) == len(buffer):
        return None
    try:
        return _parse_entry(buffer, offset)[1]
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or len(buffer) - error.pos <= _MAX_PARTIAL_TOKEN_LENGTH:
            return None
        raise
