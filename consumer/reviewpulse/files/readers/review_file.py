"""Opens a review file, and dispatches to the reader for its format."""

import gzip
import os
import shutil
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from io import BufferedReader
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import msgspec

from reviewpulse.config.input_format import FileFormat, InputFormat, UnreadableFileError
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES, Decoder
from reviewpulse.decoding.surveys import SurveySplitter
from reviewpulse.errors import UserError
from reviewpulse.files.readers.change_events import unwrap_lines
from reviewpulse.files.readers.column_mapping import SAMPLE_ROW_COUNT, ColumnMapping
from reviewpulse.files.readers.column_names import FIELDS
from reviewpulse.files.readers.delimited import read_delimited
from reviewpulse.files.readers.encoding import transcode_to_utf8
from reviewpulse.files.readers.format_detection import (
    JSON_LINES_SUFFIXES,
    FileType,
    JsonLayout,
    TextLayout,
    detect_file_type,
    detect_json_layout,
    detect_text_layout,
    get_format_suffix,
    is_gzip,
    is_schema_framed,
)
from reviewpulse.files.readers.header_detection import HEADER_SEARCH_ROWS
from reviewpulse.files.readers.json_documents import (
    WRAPPER_OBJECT_MESSAGE,
    decode_objects,
    map_json_keys,
    read_document,
    reject_wrapper_object,
    rename_keys,
)
from reviewpulse.files.readers.lines import split_lines
from reviewpulse.files.readers.mapping_decoder import MappingDecoder
from reviewpulse.files.readers.row_encoder import RowEncoder, Table, build_table
from reviewpulse.files.readers.survey_columns import describe_question
from reviewpulse.progress import print_status
from reviewpulse.schema.records import Domain, Refusal, Review

STDIN_PATH = Path("-")

_CHUNK_BYTES = 1 << 18


class Row(msgspec.Struct, frozen=True, gc=False):
    line_number: int
    """1-based: the row's first line in a text file, its row in a sheet, or its position in an array."""
    value: bytes
    """JSON, unless the line is malformed. An oversized line is truncated, but remains over the limit."""


class ReviewFile:
    """A file in any of the formats of docs/files.md. The path `-` is standard input."""

    def __init__(self, path: Path, input_format: InputFormat) -> None:
        self._path = path
        self._suffix = get_format_suffix(path)
        self._file_format = FileFormat.from_input_format(input_format)
        self.row_format = replace(input_format, plain_text=False)
        """Names the key of each field in this file's rows. Replaced when the first batch is read."""
        self.domain: Domain | None = None
        """The domain that the columns imply. Set when the first batch is read."""
        self.decoder = Decoder(self.row_format)
        """Decodes the values of this file's rows. Replaced when the first batch is read."""
        self._splitter: SurveySplitter | None = None
        self._object_decoder: MappingDecoder | None = None
        self.mapping: ColumnMapping | None = None
        """Set when the first batch is read, unless the file has no columns."""
        self.column_names: dict[str, str] = {}
        """Maps each field name to the file's column name. Set when the first batch is read."""
        self.fraction_read: float | None = None
        """The fraction of the file that has been read, or None for a pipe."""

    def read_batches(self) -> Iterator[list[Row]]:
        """Yield the rows in order. A batch holds the rows available so far, so a pipe is not buffered."""
        display_name = "standard input" if self._path == STDIN_PATH else self._path
        try:
            with self._open_file() as file, ExitStack() as exit_stack:
                for rows in filter(None, self._read_file(file, exit_stack)):
                    yield _split_answers(rows, self._splitter) if self._splitter else rows
        except (UnreadableFileError, EOFError, zlib.error) as error:
            raise UserError(f"Cannot read {display_name}: {error}") from None
        except OSError as error:
            raise UserError(f"Cannot read {display_name}: {error.strerror or error}.") from error

    def decode_row(self, row: Row, default_domain: Domain | None) -> Review | Refusal:
        """`default_domain` takes precedence over the domain that the columns imply."""
        decoder = self._object_decoder or self.decoder
        return decoder.decode(row.value, row.line_number, default_domain or self.domain)

    def _apply_mapping(self, mapping: ColumnMapping, renamed_keys: dict[str, str]) -> None:
        self.mapping, self.domain = mapping, mapping.domain
        self.column_names = {key: column for column, key in renamed_keys.items()}
        self.row_format = mapping.apply_to_format(self.row_format, renamed_keys)
        if self.row_format.answer_fields:
            self._splitter = SurveySplitter(self.row_format)
            self.row_format = self._splitter.answer_format
        self.decoder = Decoder(self.row_format)
        for question in mapping.answer_columns or filter(None, [self.row_format.question]):
            print_status(describe_question(question, self.row_format))

    def _open_file(self) -> BufferedReader:
        if self._path == STDIN_PATH:
            return open(sys.stdin.fileno(), "rb", closefd=False)
        return self._path.open("rb")

    def _read_file(self, file: BufferedReader, exit_stack: ExitStack) -> Iterator[list[Row]]:
        gzip_file = gzip.GzipFile(fileobj=file) if is_gzip(file.peek()) else None
        prefix = (gzip_file or file).peek(8)
        file_type = detect_file_type(prefix, self._suffix, self._file_format)
        if file_type in (FileType.JSON, FileType.TEXT):
            chunks, encoding = self._read_chunks(file, gzip_file), self._file_format.encoding
            if is_schema_framed(prefix):
                return self._map_json_keys(unwrap_lines(split_lines(chunks), self._file_format))
            if file_type is FileType.JSON:
                return self._read_json(transcode_to_utf8(chunks, encoding, json_prefix=prefix))
            return self._read_text(transcode_to_utf8(chunks, encoding))
        seekable_file: IO[bytes] = file
        if gzip_file or not file.seekable():
            # Parquet and ZIP store their index at the end of the file.
            seekable_file = exit_stack.enter_context(TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(gzip_file or file, seekable_file)
        if file_type is FileType.PARQUET:
            from reviewpulse.files.readers.parquet import read_parquet

            return self._encode_table(read_parquet(seekable_file, self._set_fraction_read))
        from reviewpulse.files.readers.workbook import read_workbook

        return self._encode_table(read_workbook(seekable_file, self._file_format, self._set_fraction_read))

    def _set_fraction_read(self, fraction: float) -> None:
        self.fraction_read = fraction

    def _read_chunks(self, file: BufferedReader, gzip_file: gzip.GzipFile | None) -> Iterator[bytes]:
        file_size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        # After `peek`, `read1` returns only the buffered bytes, but `read` would block on a pipe.
        read_chunk = gzip_file.read if gzip_file else file.read if file_size else file.read1
        while chunk := read_chunk(_CHUNK_BYTES):
            if file_size:
                self._set_fraction_read(file.tell() / file_size)
            yield chunk

    def _read_json(self, chunks: Iterator[bytes]) -> Iterator[list[Row]]:
        first_chunk = next(chunks, b"")
        chunks = chain([first_chunk], chunks)
        layout = detect_json_layout(first_chunk, self._suffix)
        if layout is JsonLayout.WRAPPED_ARRAY:
            raise UnreadableFileError(WRAPPER_OBJECT_MESSAGE)
        is_array = layout is JsonLayout.ARRAY
        if layout is JsonLayout.LINES:
            batches = split_lines(chunks)
        else:
            batches = read_document(chunks, is_array=is_array, text_field=self._file_format.text_field)
        batches = unwrap_lines(batches, self._file_format)
        if not is_array and self._suffix not in JSON_LINES_SUFFIXES:
            batches = reject_wrapper_object(batches, self._file_format)
        return self._map_json_keys(batches)

    def _read_text(self, chunks: Iterator[bytes]) -> Iterator[list[Row]]:
        batches = split_lines(chunks)
        first_batch = next(batches, [])
        batches = chain([first_batch], batches)
        match detect_text_layout(first_batch, self._suffix, self._file_format):
            case TextLayout.PLAIN_TEXT:
                return self._encode_plain_text(batches)
            case TextLayout.JSON_LINES:
                return self._map_json_keys(unwrap_lines(batches, self._file_format))
            case delimiter:
                cell_batches = read_delimited(batches, delimiter, self._file_format)
                return self._encode_table(build_table(cell_batches, self._file_format))

    def _encode_table(self, table: Table) -> Iterator[list[Row]]:
        batches = filter(None, table.batches)
        first_batch = next(batches, [])
        if len(first_batch) < HEADER_SEARCH_ROWS and self.fraction_read is not None:
            # A last line without a line break is a batch of its own. A pipe is not buffered.
            first_batch += next(batches, [])
        encoder = RowEncoder(table, first_batch, self._file_format)
        self._apply_mapping(encoder.mapping, encoder.renamed_keys)
        if first_batch:
            print_status(encoder.mapping.format_summary())
        for batch in chain([first_batch], batches):
            yield [Row(line_number, encoder.encode_row(line_number, cells)) for line_number, cells in batch]

    def _map_json_keys(self, batches: Iterator[list[bytes]]) -> Iterator[list[Row]]:
        key_mapping: dict[str, str] | None = None
        for rows in _number_rows(batches):
            if key_mapping is None and (
                sample := list(decode_objects(row.value for row in rows[:SAMPLE_ROW_COUNT]))
            ):
                key_mapping = {}
                if result := map_json_keys(sample, self._file_format):
                    mapping, key_mapping = result
                    self._apply_mapping(mapping, key_mapping)
                    keys = {key for members in sample for key in members}
                    decided_keys = keys.difference(*mapping.ambiguous_columns.values())
                    self._object_decoder = MappingDecoder(self.row_format, excluded_keys=decided_keys)
                    # Objects that have only the standard fields involve no decision.
                    if mapping.domain or mapping.rating_scale or not keys <= set(FIELDS):
                        print_status(mapping.format_summary())
            if key_mapping:
                rows = [Row(row.line_number, rename_keys(row.value, key_mapping)) for row in rows]
            yield rows

    def _encode_plain_text(self, batches: Iterator[list[bytes]]) -> Iterator[list[Row]]:
        text_field = self._file_format.text_field

        def encode_line(line: bytes) -> bytes:
            if len(line) > MAX_REVIEW_BYTES:
                return line
            try:
                return msgspec.json.encode({text_field: line.decode()})
            except UnicodeDecodeError:
                return line  # The decoder refuses it, and reports the byte offset.

        for rows in _number_rows(batches):
            yield [Row(row.line_number, encode_line(row.value)) for row in rows]


def _split_answers(rows: list[Row], splitter: SurveySplitter) -> list[Row]:
    """Return one row per answer, with the line number of its response."""
    return [Row(row.line_number, answer) for row in rows for _, answer in splitter.split_json(row.value)]


def _number_rows(batches: Iterator[list[bytes]]) -> Iterator[list[Row]]:
    """Count and skip blank lines, and strip the byte order marks that concatenated files contain."""
    line_count = 0
    for lines in batches:
        yield [
            Row(line_number, value)
            for line_number, line in enumerate(lines, line_count + 1)
            if (value := line.removeprefix(BOM_UTF8)).strip() or len(line) > MAX_REVIEW_BYTES
        ]
        line_count += len(lines)
