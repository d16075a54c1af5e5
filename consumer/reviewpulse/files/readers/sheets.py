"""Opens a workbook's sheets as rows of cells. A workbook that is too large to load whole is streamed."""

import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from functools import cache, partial
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from reviewpulse.config.input_format import UnreadableFileError
from reviewpulse.files.readers.workbook_size import estimate_loaded_bytes

MAX_LOADED_BYTES = 200_000_000

type SheetRows = Iterator[tuple[int, Sequence[object], float | None]]
"""Each row's number, its cells, and the fraction of the sheet that has been read."""

_CORRUPT_MESSAGE = "It is not a workbook, or is corrupt or password-protected. Save it again."


def open_sheets(file: IO[bytes]) -> dict[str, Callable[[], SheetRows]]:
    """Map each worksheet's name to a function that iterates over its rows from the start."""
    with _translate_errors(CalamineError, zipfile.BadZipFile, zlib.error):
        is_large = False
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                is_large = estimate_loaded_bytes(archive) > MAX_LOADED_BYTES
        file.seek(0)
        return _open_streamed_sheets(file) if is_large else _open_loaded_sheets(file)


@contextmanager
def _translate_errors(*error_types: type[Exception]) -> Iterator[None]:
    try:
        yield
    except error_types:
        raise UnreadableFileError(_CORRUPT_MESSAGE) from None


def _open_loaded_sheets(file: IO[bytes]) -> dict[str, Callable[[], SheetRows]]:
    """calamine is several times faster than openpyxl and reads XLS and ODS too, but cannot stream."""
    workbook = CalamineWorkbook.from_filelike(file)
    load_sheet = cache(partial(workbook.get_sheet_by_name, load_merged_cells=False))

    def iterate_rows(name: str) -> SheetRows:
        with _translate_errors(CalamineError):
            sheet = load_sheet(name)
        if end := sheet.end:
            for row_number, cells in enumerate(sheet.iter_rows(), 1):
                # A workbook stores every number as a float.
                values = [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in cells]
                yield row_number, values, row_number / (end[0] + 1)

    return {
        sheet.name: partial(iterate_rows, sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }


def _open_streamed_sheets(file: IO[bytes]) -> dict[str, Callable[[], SheetRows]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    # openpyxl has no exception type for invalid content. `SyntaxError` is the base of XML parse errors.
    error_types = (LookupError, OSError, SyntaxError, TypeError, ValueError)
    warnings.filterwarnings("ignore", module="openpyxl")  # They concern features that saving would lose.

    def convert_cell(cell: object) -> object:
        if isinstance(cell, str):
            return unescape(cell)
        if isinstance(cell, datetime) and cell.time() == time.min:
            return cell.date()
        return int(cell) if type(cell) is float and cell.is_integer() else cell

    def iterate_rows(sheet: Any, declared_row_count: int | None) -> SheetRows:
        sheet.reset_dimensions()
        with _translate_errors(*error_types):
            for row_number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
                values = {index: convert_cell(cell) for index, cell in enumerate(cells) if cell is not None}
                if values:
                    fraction = min(row_number / declared_row_count, 1) if declared_row_count else None
                    yield row_number, [values.get(index, "") for index in range(max(values) + 1)], fraction

    with _translate_errors(*error_types):
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    return {sheet.title: partial(iterate_rows, sheet, sheet.max_row) for sheet in workbook.worksheets}
