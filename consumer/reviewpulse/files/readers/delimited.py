"""Reads CSV, TSV and other delimiter-separated files."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode
from typing import Any

from reviewpulse.config.input_format import FileFormat, UnreadableFileError
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.files.readers.column_content import is_scalar
from reviewpulse.files.readers.column_names import find_candidate_columns, get_nonblank_cells
from reviewpulse.files.readers.header_detection import (
    HEADER_SEARCH_ROWS,
    estimate_header_index,
    find_header_index,
)
from reviewpulse.files.readers.lines import decode_line
from reviewpulse.files.readers.row_encoder import BATCH_ROW_COUNT, CellBatch

# Ties resolve to the tab, so that the text of a single-column file is not split at commas.
_DELIMITERS = "\t,;|"


def _create_csv_reader(lines: Iterable[str], delimiter: str, file_format: FileFormat, *, strict: bool) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_REVIEW_BYTES))
    return csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if file_format.literal_quotes else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=strict,
    )


def parse_leading_rows(lines: Sequence[bytes], delimiter: str, file_format: FileFormat) -> list[list[str]]:
    nonblank_lines = [line[:65536].decode(errors="replace") for line in lines if line.strip()]
    return list(_create_csv_reader(nonblank_lines[:HEADER_SEARCH_ROWS], delimiter, file_format, strict=False))


def parse_header(lines: Sequence[bytes], delimiter: str, file_format: FileFormat) -> list[str]:
    rows = parse_leading_rows(lines, delimiter, file_format)
    header_index = find_header_index(rows, file_format)
    return [] if header_index is None else rows[header_index]


def detect_delimiter(lines: Sequence[bytes], file_format: FileFormat) -> str:
    """Return the delimiter that gives the widest header. `csv.Sniffer` fails on title rows and prose."""

    def score_delimiter(delimiter: str) -> tuple[int, bool, int, int]:
        rows = parse_leading_rows(lines, delimiter, file_format) or [[]]
        table = rows[estimate_header_index(rows, file_format) :]
        header = table[0] if find_candidate_columns(get_nonblank_cells(table[0]), "text", file_format) else []
        # In prose, a space follows the comma.
        delimiter_bytes = delimiter.encode()
        unspaced_line_count = sum(
            line.count(delimiter_bytes) > line.count(delimiter_bytes + b" ")
            for line in lines[:HEADER_SEARCH_ROWS]
        )
        is_rectangular = unspaced_line_count > 2 and all(len(row) == len(table[0]) > 1 for row in table)
        widths = [len(row) for row in table]
        has_equal_widths = mode(widths) > 1 and 3 * widths.count(mode(widths)) >= 2 * len(widths)
        has_scalars = any(is_scalar(cell) for cell in table[-1][:100])
        is_table = has_equal_widths and (unspaced_line_count > 0 or has_scalars)
        return (
            len(get_nonblank_cells(header)[1:]),
            is_rectangular,
            len(header),
            unspaced_line_count + len(table[0]) if is_table and not header else 0,
        )

    return max(_DELIMITERS, key=score_delimiter)


def read_delimited(
    batches: Iterator[list[bytes]], delimiter: str, file_format: FileFormat
) -> Iterator[CellBatch]:
    pending_lines: deque[bytes] = deque()

    def iterate_lines() -> Iterator[str]:
        for batch in batches:
            pending_lines.extend(batch)
            while pending_lines:
                yield decode_line(pending_lines.popleft(), reader.line_num + 1) + "\n"

    # Without `strict`, an unclosed quotation mark consumes all subsequent rows.
    reader = _create_csv_reader(iterate_lines(), delimiter, file_format, strict=True)
    rows: CellBatch = []
    line_number = 1
    try:
        for cells in reader:
            rows.append((line_number, cells))
            line_number = reader.line_num + 1
            if not pending_lines or len(rows) == BATCH_ROW_COUNT:
                yield rows
                rows = []
    except csv.Error:
        raise UnreadableFileError(
            f"The row on line {line_number} opens a quotation mark that does not close at the end of a cell. "
            "Correct it, or set --literal-quotes if this file does not quote its cells."
        ) from None
    yield rows
