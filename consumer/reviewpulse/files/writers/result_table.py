"""Formats results as a table: the input columns, followed by the result columns."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import IO

import msgspec
from msgspec import UNSET

from reviewpulse.decoding.field_paths import decode_members
from reviewpulse.files.readers.column_names import deduplicate_column_names
from reviewpulse.files.readers.review_file import ReviewFile, Row
from reviewpulse.files.result_columns import (
    ASPECT_COLUMNS,
    EDITABLE_COLUMNS,
    OPTIONAL_COLUMNS,
    ORIGINAL_SEPARATOR,
    RESULT_COLUMNS,
    TOPIC_COLUMNS,
    Cell,
    find_result_prefixes,
    find_text_column,
    format_prefix,
    get_result_prefix,
    unescape_formula,
)
from reviewpulse.schema.records import Refusal, SentimentRecord

_EMPTY_LIST_CELLS = dict.fromkeys((*ASPECT_COLUMNS, *TOPIC_COLUMNS, "requested_topics"), "")
_decode_scalar = msgspec.json.Decoder(Cell).decode
_decode_scalar_members = msgspec.json.Decoder(dict[str, Cell]).decode


class ResultTable:
    """Buffers rows in `spool_file`, because the last JSON row may add a column to the header."""

    def __init__(self, spool_file: IO[bytes], review_file: ReviewFile, custom_aspects: Sequence[str]) -> None:
        self._spool_file, self._review_file, self._custom_aspects = spool_file, review_file, custom_aspects
        self._input_columns: dict[str, None] = {}
        self._previous_text_columns: dict[str, Counter[str]] = {}
        """For each group of result columns in the input, the number of rows that name each text column."""
        self._has_question = False
        self.row_count = 0

    def add_row(self, row: Row, result: SentimentRecord | Refusal) -> None:
        input_cells = self._get_input_cells(row, result)
        if not input_cells.keys() <= self._input_columns.keys():
            self._input_columns |= dict.fromkeys(input_cells)
            for prefix in find_result_prefixes(input_cells):
                self._previous_text_columns.setdefault(prefix, Counter())
        for prefix, row_counts in self._previous_text_columns.items():
            if column := find_text_column(input_cells, prefix):
                row_counts[column] += 1
        result_cells = _get_result_cells(result)
        result_cells["line"] = row.line_number
        self._has_question |= "question" in result_cells
        self._spool_file.write(msgspec.json.encode((input_cells, result_cells)) + b"\n")
        self.row_count += 1

    def build_rows(self) -> tuple[list[str], Iterator[list[Cell]]]:
        """Return the header and the rows."""
        column_names, row_format = self._review_file.column_names, self._review_file.row_format
        text_field, title_field = row_format.text_field, row_format.title_field or ""
        constant_cells = {
            "text_column": column_names.get(text_field, text_field),
            "title_column": column_names.get(title_field, title_field),
            "custom_aspects": ", ".join(self._custom_aspects),
        }
        prefix = self._select_prefix(constant_cells["text_column"], column_names)
        input_keys = [key for key in self._input_columns if get_result_prefix(key) != prefix]
        has_values = constant_cells | {"question": self._has_question}
        result_keys = [key for key in RESULT_COLUMNS if key not in OPTIONAL_COLUMNS or has_values.get(key)]

        def iterate_rows() -> Iterator[list[Cell]]:
            self._spool_file.seek(0)
            for input_cells, result_cells in map(msgspec.json.decode, self._spool_file):
                result_cells |= constant_cells
                yield [*map(input_cells.get, input_keys), *map(result_cells.get, result_keys)]

        header = [*(column_names.get(key, key) for key in input_keys), *(prefix + key for key in result_keys)]
        return header if len(set(header)) == len(header) else deduplicate_column_names(header), iterate_rows()

    def _select_prefix(self, text_column: str, column_names: Mapping[str, str]) -> str:
        """Return the prefix of the previous results for `text_column`, or else the first unused prefix."""
        for prefix, row_counts in self._previous_text_columns.items():
            for key, _ in row_counts.most_common(1):
                if unescape_formula(column_names.get(key, key)) == unescape_formula(text_column):
                    return prefix
        used_prefixes = set(map(get_result_prefix, self._input_columns))
        return next(prefix for prefix in map(format_prefix, count(1)) if prefix not in used_prefixes)

    def _get_input_cells(self, row: Row, result: SentimentRecord | Refusal) -> dict[str, Cell]:
        try:
            # The decoder has already applied --keep to a record's `review`.
            if isinstance(result, SentimentRecord):
                return _decode_cells(msgspec.json.encode(result.review))
            keep_fields = self._review_file.row_format.keep
            return {
                key: cell
                for key, cell in _decode_cells(row.value).items()
                if keep_fields is None or key in keep_fields
            }
        except msgspec.DecodeError, UnicodeError, RecursionError:
            return {}


def _decode_cells(value: bytes) -> dict[str, Cell]:
    try:
        return _decode_scalar_members(value)
    except msgspec.ValidationError:
        return {key: _to_cell(member) for key, member in decode_members(value).items()}


def _to_cell(value: msgspec.Raw) -> Cell:
    try:
        cell: Cell = _decode_scalar(value)
    except msgspec.ValidationError:
        return bytes(value).decode()
    return cell


def _get_result_cells(result: SentimentRecord | Refusal) -> dict[str, Cell]:
    if isinstance(result, Refusal):
        return {"error": f"{result.error.reason}: {result.error.detail}"}
    names: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for mention in result.aspects:
        names[f"{mention.label}_aspects"][mention.aspect] = None
        if mention.topic:
            names[f"{mention.label}_topics"][mention.topic] = None
        if mention.request:
            names["requested_topics"][mention.topic or mention.aspect] = None
    sentiment = result.sentiment
    cells: dict[str, Cell] = {
        "sentiment": sentiment.label,
        "score": sentiment.score,
        "confidence": sentiment.confidence,
        "stars": result.stars.value,
        "mixed": sentiment.mixed,
        "request": sentiment.request,
        "evidence": ", ".join([word.text for word in result.evidence if word.text is not UNSET]),
        "domain": result.domain,
        "language": result.language,
        "model": result.model,
        **_EMPTY_LIST_CELLS,
    }
    if result.question:
        cells["question"] = result.question
    for column, column_names in names.items():
        cells[column] = ", ".join(column_names)
    cells["original"] = ORIGINAL_SEPARATOR.join([str(cells[column]) for column in EDITABLE_COLUMNS])
    return cells
