"""Detects a file's format from its suffix and its first bytes or lines. Performs no I/O."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

from reviewpulse.config.input_format import FileFormat
from reviewpulse.files.readers.delimited import detect_delimiter, parse_header, parse_leading_rows

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")

_JSON_SUFFIXES = (".json", *JSON_LINES_SUFFIXES)
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
_GZIP_MAGIC = b"\x1f\x8b"
_PARQUET_MAGIC = b"PAR1"
_WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1")
# Matches UTF-8 and UTF-16, with or without a byte order mark.
_JSON_START = re.compile(rb'[\s\0\xef\xbb\xbf\xfe\xff]*(\{|"\{\\"|\[[\s\0]*([{"\]]|$))')
_ARRAY_START = re.compile(rb"\s*\[")
_WRAPPED_ARRAY_START = re.compile(rb'\s*\{\s*"[^"]*"\s*:\s*\[\s*\{')
_INDENTED_OBJECT_START = re.compile(rb"\s*\{\s*\n\s+\"")


class FileType(Enum):
    PARQUET = auto()
    WORKBOOK = auto()
    JSON = auto()
    TEXT = auto()


class JsonLayout(Enum):
    LINES = auto()
    ARRAY = auto()
    INDENTED_OBJECTS = auto()
    WRAPPED_ARRAY = auto()


class TextLayout(Enum):
    """The layouts of a text file that has no delimiter."""

    PLAIN_TEXT = auto()
    JSON_LINES = auto()


def get_format_suffix(path: Path) -> str:
    """Return the lowercase suffix of `path`, ignoring a final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_gzip(prefix: bytes) -> bool:
    return prefix.startswith(_GZIP_MAGIC)


def is_schema_framed(prefix: bytes) -> bool:
    """Whether the file starts with a Schema Registry prefix and a JSON object."""
    return prefix.startswith(b"\0") and prefix[5:7] == b'{"'


def detect_file_type(prefix: bytes, suffix: str, file_format: FileFormat) -> FileType:
    """`prefix` is the start of the file after decompression and before transcoding."""
    if prefix.startswith(_PARQUET_MAGIC):
        return FileType.PARQUET
    if prefix.startswith(_WORKBOOK_MAGICS):
        return FileType.WORKBOOK
    if file_format.plain_text or suffix == ".txt":
        return FileType.TEXT
    return FileType.JSON if suffix in _JSON_SUFFIXES or _JSON_START.match(prefix) else FileType.TEXT


def detect_json_layout(first_chunk: bytes, suffix: str) -> JsonLayout:
    """`first_chunk` is the start of the file as UTF-8."""
    if _ARRAY_START.match(first_chunk) and (suffix == ".json" or _JSON_START.match(first_chunk)):
        return JsonLayout.ARRAY
    if suffix == ".json" and _WRAPPED_ARRAY_START.match(first_chunk):
        return JsonLayout.WRAPPED_ARRAY
    return JsonLayout.INDENTED_OBJECTS if _INDENTED_OBJECT_START.match(first_chunk) else JsonLayout.LINES


def detect_text_layout(lines: Sequence[bytes], suffix: str, file_format: FileFormat) -> TextLayout | str:
    """Return the delimiter if the leading `lines` are a table, and otherwise their layout."""
    if file_format.plain_text:
        return TextLayout.PLAIN_TEXT
    delimiter = detect_delimiter(lines, file_format)
    column_count = len(parse_header(lines, delimiter, file_format))
    if suffix == ".txt":
        # Prose contains commas, but rarely a tab on every line.
        rows = parse_leading_rows(lines, "\t", file_format)
        is_tab_separated = len(rows) > 1 and all(any(row[1:]) for row in rows)
        has_tab_header = column_count > 1 and delimiter == "\t"
        return "\t" if is_tab_separated or has_tab_header else TextLayout.PLAIN_TEXT
    if suffix not in _DELIMITED_SUFFIXES and not column_count:
        has_json = any(line.startswith(b"{") for line in lines)
        if has_json or all(len(row) == 1 for row in parse_leading_rows(lines, delimiter, file_format)):
            return TextLayout.JSON_LINES
    return delimiter
