"""Bounds the memory of a Parquet batch, which compression makes independent of the file's size."""

from typing import IO, Any

from reviewpulse.config.input_format import UnreadableFileError

# pyarrow holds about three copies of a page.
MAX_PAGE_BYTES = 110_000_000

_MAX_BATCH_BYTES = 16 << 20
# Rows in plain encoding may be far larger than their mean, which is all that the metadata gives.
_MAX_BATCH_ROW_COUNT = 64
_INT32_FIELD_HEADER = b"\x15"


def compute_batch_size(file: IO[bytes], row_group: Any) -> int:
    """Return the number of rows of `row_group` to decode at once. Raise if a column's page is oversized."""
    row_bytes = 1.0
    for column in map(row_group.column, range(row_group.num_columns)):
        dictionary_bytes = _read_page_size(file, column.dictionary_page_offset)
        if max(dictionary_bytes, _read_page_size(file, column.data_page_offset)) > MAX_PAGE_BYTES:
            raise UnreadableFileError(
                f"The column {column.path_in_schema!r} has a page over {MAX_PAGE_BYTES:,} bytes. "
                "Write the file without that column, with smaller row groups, or as JSON Lines."
            )
        # Every value may repeat one string that fills the dictionary.
        repeated_bytes = dictionary_bytes * column.num_values if column.physical_type == "BYTE_ARRAY" else 0
        row_bytes += (repeated_bytes + column.total_uncompressed_size) / max(row_group.num_rows, 1)
    return max(1, min(int(_MAX_BATCH_BYTES / row_bytes), _MAX_BATCH_ROW_COUNT))


def _read_page_size(file: IO[bytes], offset: int | None) -> int:
    """Return `uncompressed_page_size`, which pyarrow does not expose, or 0 if no page is at `offset`.

    A `PageHeader` starts with `type` and this field, as zigzag varints in Thrift's compact protocol.
    """
    if not offset:
        return 0
    file.seek(offset)
    header = file.read(8)
    if header[0:3:2] != 2 * _INT32_FIELD_HEADER:
        return 0
    zigzag_value = 0
    for index, byte in enumerate(header[3:]):
        zigzag_value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            break
    return zigzag_value >> 1
