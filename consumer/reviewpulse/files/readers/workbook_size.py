"""Estimates the memory that loading a workbook's sheets whole would take, by scanning their XML."""

import re
from array import array
from collections.abc import Iterator
from math import inf
from zipfile import ZipFile, ZipInfo

from reviewpulse.config.input_format import UnreadableFileError
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES

MAX_UNCOMPRESSED_BYTES = 500_000_000
MAX_SHARED_STRING_BYTES = 150_000_000

# calamine allocates every cell of a sheet's bounding range, and copies a shared string into each cell.
_BYTES_PER_RANGE_CELL, _BYTES_PER_STORED_CELL = 32, 80
_CHUNK_BYTES = 1 << 20
_MAX_TEXT_NODE_BYTES = 8 * MAX_REVIEW_BYTES
_CELL_TAG = re.compile(rb"<(?:\w+:)?c[\s>/]")
_CELL_REFERENCE = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"')
_SHARED_STRING_CELL = re.compile(rb"""t=["']s["'](?:[^<]*<(?:\w+:)?v>(\d{1,9}))?""")
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si\s*/>")


def estimate_loaded_bytes(archive: ZipFile) -> float:
    """Raise if the workbook is over a limit. `<dimension>` is ignored: it is optional and inexact."""
    members = [member for member in archive.infolist() if member.filename.endswith(".xml")]
    string_tables = [member for member in members if member.filename.lower().endswith("sharedstrings.xml")]
    for subject, parts, limit in (
        ("Its uncompressed size is", members, MAX_UNCOMPRESSED_BYTES),
        ("Its distinct strings take", string_tables, MAX_SHARED_STRING_BYTES),
    ):
        if sum(member.file_size for member in parts) > limit:
            raise UnreadableFileError(f"{subject} over {limit:,} bytes. Save the sheet as CSV.")
    string_sizes = array("q")
    for member in string_tables:
        string_sizes.extend(_iterate_string_sizes(archive, member))
    sheets = [member for member in members if "worksheets/" in member.filename.lower()]
    return sum(string_sizes) + sum(_estimate_sheet_bytes(archive, sheet, string_sizes) for sheet in sheets)


def _read_chunks(archive: ZipFile, member: ZipInfo) -> Iterator[bytes]:
    """Yield the XML of `member` in chunks that end before a tag."""
    remainder = b""
    with archive.open(member) as file:
        while data := file.read(_CHUNK_BYTES):
            buffer = remainder + data
            end = max(buffer.rfind(b"<"), 0)
            yield buffer[:end]
            if len(remainder := buffer[end:]) > _MAX_TEXT_NODE_BYTES:
                raise UnreadableFileError(
                    f"A cell is over the limit of {MAX_REVIEW_BYTES:,} bytes. Shorten it."
                )
    yield remainder


def _iterate_string_sizes(archive: ZipFile, member: ZipInfo) -> Iterator[int]:
    partial_size = 0
    for chunk in _read_chunks(archive, member):
        sizes = list(map(len, _SHARED_STRING_END.split(chunk)))
        sizes[0] += partial_size
        partial_size = sizes.pop()
        yield from sizes


def _estimate_sheet_bytes(archive: ZipFile, member: ZipInfo, string_sizes: array[int]) -> float:
    max_string_size = max(string_sizes, default=0)
    column_count = row_count = 0
    total_bytes: float = 0
    for chunk in _read_chunks(archive, member):
        references = _CELL_REFERENCE.findall(chunk)
        if len(references) < len(_CELL_TAG.findall(chunk)):
            total_bytes = inf  # A cell's reference is optional, so the range is unknown.
        if references:
            columns, rows = map(set, zip(*references, strict=True))
            column_count = max(column_count, *map(_parse_column_number, columns))
            row_count = max(row_count, *map(int, rows))
        total_bytes += max(len(chunk), _BYTES_PER_STORED_CELL * len(references)) + sum(
            string_sizes[int(index)] if index and int(index) < len(string_sizes) else max_string_size
            for index in _SHARED_STRING_CELL.findall(chunk)
        )
    return total_bytes + _BYTES_PER_RANGE_CELL * column_count * row_count


def _parse_column_number(column_reference: bytes) -> int:
    """Convert a column reference such as `AZ` to its 1-based number."""
    return sum((byte - 64) * 26**exponent for exponent, byte in enumerate(column_reference[::-1]))
