"""Separates a table's header from its data rows, and encodes each row as a JSON object."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import msgspec

from reviewpulse.config.input_format import InputFormat, UnreadableFileError
from reviewpulse.files.readers.column_mapping import SAMPLE_ROW_COUNT, map_columns
from reviewpulse.files.readers.column_names import deduplicate_column_names, get_nonblank_cells
from reviewpulse.files.readers.header_detection import (
    HEADER_SEARCH_ROWS,
    count_subheader_rows,
    estimate_header_index,
    find_header_index,
    is_data_row,
)
from reviewpulse.progress import print_status

type CellBatch = list[tuple[int, Sequence[object]]]
"""A batch of rows, each with its line number."""

BATCH_ROW_COUNT = 1000

_BATCH_CHARACTER_COUNT = 1 << 20


@dataclass(frozen=True)
class Table:
    header: Sequence[object]
    batches: Iterable[CellBatch]
    allows_extra_cells: bool = False
    """True for a sheet. In a delimited file, a cell beyond the header indicates an unquoted delimiter."""


def batch_rows(rows: Iterable[tuple[int, Sequence[object]]]) -> Iterator[CellBatch]:
    """Group `rows` into batches that are bounded in both row count and size."""
    batch: CellBatch = []
    character_count = 0
    for row in rows:
        batch.append(row)
        character_count += sum(map(len, map(str, row[1]))) + len(row[1])
        if len(batch) == BATCH_ROW_COUNT or character_count >= _BATCH_CHARACTER_COUNT:
            yield batch
            batch, character_count = [], 0
    yield batch


def build_table(batches: Iterator[CellBatch], input_format: InputFormat) -> Table:
    """Find the header, and drop blank rows, title rows and a survey tool's subheaders."""
    batches = ([row for row in batch if _has_content(row[1])] for batch in batches)
    leading_rows: CellBatch = []
    header_index = None
    while (
        header_index is None
        and len(leading_rows) < HEADER_SEARCH_ROWS
        and (batch := next(batches, None)) is not None
    ):
        leading_rows += batch
        rows = [cells for _, cells in leading_rows[:HEADER_SEARCH_ROWS]]
        header_index = find_header_index(rows, input_format)
    if not leading_rows:
        return Table([input_format.text_field], [])
    if header_index is None:
        header_index = estimate_header_index(rows, input_format)
        if is_data_row(rows[header_index], rows[header_index + 1 :], input_format):
            print_status(f"The table has no header. Its first row is line {leading_rows[header_index][0]}.")
            column_count = max(len(cells) for cells in rows[header_index:])
            return Table([""] * column_count, chain([leading_rows[header_index:]], batches))
    if header_index:
        print_status(f"The header is on line {leading_rows[header_index][0]}. The rows above it are skipped.")
    last_header_index = header_index + count_subheader_rows(
        [cells for _, cells in leading_rows[header_index + 1 : header_index + 3]]
    )
    if last_header_index > header_index:
        print_status(f"The header continues to line {leading_rows[last_header_index][0]}, which is skipped.")
    return Table(leading_rows[header_index][1], chain([leading_rows[last_header_index + 1 :]], batches))


def _has_content(cells: Sequence[object]) -> bool:
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


class RowEncoder:
    """Encodes rows as JSON objects, with review fields under the names that the decoder reads."""

    def __init__(self, table: Table, sample: CellBatch, input_format: InputFormat) -> None:
        header, self._allows_extra_cells = table.header, table.allows_extra_cells
        columns = deduplicate_column_names(header)
        sample_rows = [dict(zip(columns, cells, strict=False)) for _, cells in sample[:SAMPLE_ROW_COUNT]]
        self.mapping = map_columns(columns, sample_rows, input_format)
        self.renamed_keys = field_by_column = self.mapping.get_renamed_keys(columns, input_format)
        for column, name in field_by_column.items():
            if column != name and column in (input_format.keep or ()):
                raise UnreadableFileError(
                    f"The column {column!r} is read as {name}. Pass that name to --keep."
                )
        self._keys = [field_by_column.get(column, column) for column in columns]
        self._unnamed_keys = [
            key
            for key, cell in zip(self._keys, header, strict=True)
            if not get_nonblank_cells([cell]) and key != input_format.text_field
        ]
        self._text_field = input_format.text_field
        self._encode_json = msgspec.json.Encoder(enc_hook=str).encode

    def encode_row(self, line_number: int, cells: Sequence[object]) -> bytes:
        column_count = len(self._keys)
        if len(cells) > column_count and not self._allows_extra_cells and _has_content(cells[column_count:]):
            raise UnreadableFileError(
                f"Line {line_number} has {len(cells)} cells, but the header has {column_count}. "
                "Put quotation marks around a cell that contains the delimiter."
            )
        row = dict(zip_longest(self._keys, cells[:column_count], fillvalue=""))
        if len(cells) > column_count:
            extra_cells = enumerate(cells[column_count:], column_count + 1)
            row |= {f"column ({number})": cell for number, cell in extra_cells if _has_content([cell])}
        for key in self._unnamed_keys:
            if row[key] == "":
                del row[key]
        if isinstance(text := row.get(self._text_field), int | float) and text == text:
            row[self._text_field] = str(text)  # A spreadsheet stores the answer "10" as a number.
        return self._encode_json(row)
