"""Writes rows of cells as CSV or XLSX, so that no text is evaluated as a formula."""

import csv
import errno
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from reviewpulse.errors import UserError
from reviewpulse.files.result_columns import NUMBER_PATTERN, Cell, escape_formula, find_result_prefixes
from reviewpulse.progress import print_status
from reviewpulse.schema.records import LABELS

MAX_SHEET_ROWS = 1_048_575
_MAX_SHEET_COLUMNS = 16_384
_MAX_CELL_CHARACTERS = 32_767
# XML 1.0 forbids these two characters, and the library writes them unescaped.
_NONCHARACTER_ESCAPES = {0xFFFE: "\ufffd", 0xFFFF: "\ufffd"}


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    # Excel reads a file as UTF-8 only if it has a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(escape_formula, header))
        writer.writerows(map(escape_formula, row) for row in rows)


def write_xlsx(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Stream `rows` to one sheet. The names in `header` must be unique."""
    from rustpy_xlsxwriter import write_worksheet

    if len(header) > _MAX_SHEET_COLUMNS:
        raise UserError(f"A sheet holds at most {_MAX_SHEET_COLUMNS:,} columns. Select fewer with --keep.")
    truncated_count = 0

    def fit_text(text: str) -> str:
        nonlocal truncated_count
        if len(text) > _MAX_CELL_CHARACTERS:
            truncated_count += 1
            text = text[:_MAX_CELL_CHARACTERS]
        return text.translate(_NONCHARACTER_ESCAPES) if "\ufffe" in text or "\uffff" in text else text

    def convert_cell(cell: Cell) -> Cell:
        if isinstance(cell, str):
            # Every match of the pattern starts with a character that sorts before ":".
            return float(cell) if cell < ":" and NUMBER_PATTERN.fullmatch(cell) else fit_text(cell)
        return str(cell) if type(cell) is int and not -(10**10) < cell < 10**10 else cell

    names = list(map(fit_text, header))

    def iterate_records() -> Iterator[dict[str, Cell]]:
        record = None
        for row in rows:
            yield (record := dict(zip(names, map(convert_cell, row), strict=True)))
        if record is None:
            yield dict.fromkeys(names)  # The library takes the header from the first record.

    try:
        write_worksheet(
            iterate_records(),
            str(path),
            sheet_name="Reviews",
            freeze_row=1,
            bold_headers=True,
            column_width=16,
            autofilter=True,
            data_validations={
                f"{prefix}sentiment": {"type": "list", "values": list(LABELS)}
                for prefix in find_result_prefixes(names)
            },
        )
    except BaseException as error:
        # The library panics if it cannot write its temporary file. PyO3 does not export the exception class.
        if type(error).__name__ != "PanicException":
            raise
        raise OSError(errno.EIO, str(error)) from None
    if truncated_count:
        print_status(
            f"Truncated {truncated_count:,} cells to Excel's limit of {_MAX_CELL_CHARACTERS:,} characters."
        )
