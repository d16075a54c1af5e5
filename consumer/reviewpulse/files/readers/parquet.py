"""Reads Parquet files. Requires the `parquet` extra."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

import pyarrow
import pyarrow.parquet

from reviewpulse.config.input_format import UnreadableFileError
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.files.readers.parquet_pages import compute_batch_size
from reviewpulse.files.readers.row_encoder import Table, batch_rows

# A smaller row that is over the size limit is refused individually, by the decoder.
_MAX_CONVERTED_ROW_BYTES = 8 * MAX_REVIEW_BYTES


def read_parquet(file: IO[bytes], report_progress: Callable[[float], None]) -> Table:
    with _translate_arrow_errors():
        # Without a buffer, a whole row group is read at once, and that is often the whole file.
        parquet_file = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)

    def iterate_rows() -> Iterator[tuple[int, Sequence[object]]]:
        row_count, metadata = 0, parquet_file.metadata
        with _translate_arrow_errors():
            for index in range(metadata.num_row_groups):
                batch_size = compute_batch_size(file, metadata.row_group(index))
                for batch in parquet_file.iter_batches(batch_size, [index], use_threads=False):
                    if batch_size == 1 and batch.nbytes > _MAX_CONVERTED_ROW_BYTES:
                        raise UnreadableFileError(
                            f"Row {row_count + 1} is over the limit of {MAX_REVIEW_BYTES:,} bytes. "
                            "Shorten it."
                        )
                    yield from enumerate(
                        zip(*map(_to_python_values, batch.columns), strict=True), row_count + 1
                    )
                    row_count += len(batch)
                    report_progress(row_count / metadata.num_rows)

    return Table(parquet_file.schema_arrow.names, batch_rows(iterate_rows()))


def _to_python_values(column: Any) -> list[object]:
    if pyarrow.types.is_timestamp(column.type):
        # Python's datetime has no nanoseconds.
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    elif column.type in (pyarrow.binary(), pyarrow.large_binary()):
        # Some writers store strings as binary. Values that are not UTF-8 are encoded as base64.
        with suppress(pyarrow.ArrowInvalid):
            column = column.cast(pyarrow.string())
    values: list[object] = column.to_pylist()
    return values


@contextmanager
def _translate_arrow_errors() -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise UnreadableFileError(f"It is not valid Parquet: {error}") from None
