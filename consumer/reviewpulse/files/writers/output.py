"""Writes results to a file atomically, and never over the input file."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import msgspec

from reviewpulse.atomic_write import write_atomically
from reviewpulse.errors import UserError
from reviewpulse.files.readers.review_file import STDIN_PATH, ReviewFile, Row
from reviewpulse.files.writers.result_table import ResultTable
from reviewpulse.files.writers.spreadsheets import MAX_SHEET_ROWS, write_csv, write_xlsx
from reviewpulse.progress import iterate_with_progress
from reviewpulse.schema.records import Refusal, SentimentRecord

type ResultWriter = Callable[[Sequence[Row], Sequence[SentimentRecord | Refusal]], object]

_TABLE_WRITERS = {".csv": write_csv, ".xlsx": write_xlsx}


def validate_output_path(input_path: Path, output_path: Path) -> None:
    """Raise if both paths are the same file. Compares inodes, so links and equivalent paths are detected."""
    with suppress(OSError):
        input_stat = os.fstat(sys.stdin.fileno()) if input_path == STDIN_PATH else input_path.stat()
        if os.path.samestat(input_stat, output_path.stat()):
            raise UserError(f"--output {output_path} is the input. Choose another path.")


@contextmanager
def replace_output_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds.

    Follows symbolic links, preserves the file mode, and raises `UserError` for an `OSError`.
    """
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise UserError(f"Cannot write {path}: it is read-only, or not a regular file.")
        # A private directory hides the content from other users until the file has its final mode.
        with (
            TemporaryDirectory(prefix=".reviewpulse-", dir=target.parent) as directory,
            write_atomically(target, temporary_path=Path(directory, target.name)) as temporary_path,
        ):
            yield temporary_path
            if target.exists():
                shutil.copymode(target, temporary_path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def open_result_writer(
    path: Path,
    review_file: ReviewFile,
    custom_aspects: Sequence[str] = (),
) -> Iterator[ResultWriter]:
    """Yield a function that writes a batch of rows and results, in the format of the suffix of `path`."""
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson"):
        encode_lines = msgspec.json.Encoder().encode_lines
        with replace_output_file(path) as temporary_path, temporary_path.open("wb") as file:
            yield lambda _, results: file.write(encode_lines(results))
        return
    if suffix not in _TABLE_WRITERS:
        raise UserError(f"--output {path} must end in .jsonl, .csv or .xlsx.")

    def write_results(rows: Sequence[Row], results: Sequence[SentimentRecord | Refusal]) -> None:
        for row, result in zip(rows, results, strict=True):
            table.add_row(row, result)
        if suffix == ".xlsx" and table.row_count > MAX_SHEET_ROWS:
            raise UserError(
                f"A sheet holds at most {MAX_SHEET_ROWS:,} reviews. Write .csv or .jsonl instead."
            )

    with replace_output_file(path) as temporary_path, TemporaryFile(dir=temporary_path.parent) as spool_file:
        table = ResultTable(spool_file, review_file, custom_aspects)
        yield write_results
        header, rows = table.build_rows()
        _TABLE_WRITERS[suffix](
            temporary_path, header, iterate_with_progress(rows, "Writing", table.row_count)
        )
