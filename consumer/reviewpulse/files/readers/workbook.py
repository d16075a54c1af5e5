"""Selects the sheet of a workbook that holds the reviews, and reads it as a table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import IO

from reviewpulse.config.input_format import FileFormat, UnreadableFileError
from reviewpulse.files.readers.column_content import is_prose
from reviewpulse.files.readers.column_names import format_names, get_nonblank_cells
from reviewpulse.files.readers.header_detection import HEADER_SEARCH_ROWS, find_header_index
from reviewpulse.files.readers.row_encoder import Table, batch_rows, build_table
from reviewpulse.files.readers.sheets import SheetRows, open_sheets
from reviewpulse.progress import print_status


def read_workbook(
    file: IO[bytes], file_format: FileFormat, report_progress: Callable[[float], None]
) -> Table:
    sheets = open_sheets(file)
    name = _select_sheet(sheets, file_format)

    def iterate_rows() -> Iterator[tuple[int, Sequence[object]]]:
        for row_number, cells, fraction in () if name is None else sheets[name]():
            if fraction:
                report_progress(fraction)
            yield row_number, cells

    return replace(build_table(batch_rows(iterate_rows()), file_format), allows_extra_cells=True)


def _select_sheet(sheets: Mapping[str, Callable[[], SheetRows]], file_format: FileFormat) -> str | None:
    """Return None if every sheet is empty."""
    if file_format.sheet is not None:
        if file_format.sheet not in sheets:
            raise UnreadableFileError(
                f"It has no sheet {file_format.sheet!r}. Set --sheet to one of {format_names(sheets)}."
            )
        return file_format.sheet
    samples = {name: rows for name, iterate_rows in sheets.items() if (rows := _sample_rows(iterate_rows()))}
    if len(samples) <= 1:
        return next(iter(samples), None)
    candidates = [name for name, rows in samples.items() if find_header_index(rows, file_format) is not None]
    candidates = candidates or [name for name, rows in samples.items() if _has_prose_rows(rows)]
    if len(candidates) != 1:
        raise UnreadableFileError(
            f"The reviews could be on any of {format_names(candidates or samples)}. Choose one with --sheet."
        )
    skipped_names = [name for name in samples if name != candidates[0]]
    print_status(
        f"Reading the sheet {candidates[0]!r}, and not {format_names(skipped_names)}. "
        "--sheet selects another."
    )
    return candidates[0]


def _sample_rows(rows: SheetRows) -> list[Sequence[object]]:
    return list(islice((cells for _, cells, _ in rows if get_nonblank_cells(cells)), HEADER_SEARCH_ROWS))


def _has_prose_rows(rows: Sequence[Sequence[object]]) -> bool:
    """One row of prose is a title or a note."""
    return sum(any(map(is_prose, get_nonblank_cells(cells))) for cells in rows) > 1
