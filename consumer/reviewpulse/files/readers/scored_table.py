"""Parses a CSV or XLSX table that `score` wrote, with the edits made to it since.

parser = ScoredTableParser(review_file)
for rows in review_file.read_batches():
    for row in rows:
        for scored_row in parser.parse_row(row):  # Empty if the file is not a scored table.
            ...
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reviewpulse.decoding.field_paths import get_field
from reviewpulse.errors import UserError
from reviewpulse.files.readers.review_file import ReviewFile, Row
from reviewpulse.files.readers.scored_cells import (
    Annotation,
    InvalidCellError,
    list_changed_fields,
    parse_annotation,
    reconcile_edits,
)
from reviewpulse.files.result_columns import (
    EDITABLE_COLUMNS,
    ORIGINAL_SEPARATOR,
    RESULT_COLUMNS,
    find_result_prefixes,
    find_text_column,
    unescape_formula,
)
from reviewpulse.schema.records import Label
from reviewpulse.schema.text_fields import join_title

_ROUNDING_TOLERANCE = 0.003
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


class ScoredRow(Struct, frozen=True):
    """One result of a scored table."""

    line_number: int
    """The row's line in this table."""
    input_line_number: int | None
    """The row's line in the file that was scored, which is the default id of its review."""
    text: str
    """With the title, if one was scored. Empty if the review had none, or if --keep excluded it."""
    question: str | None
    annotation: Annotation
    """The values after the edits. `label` is None if the row was refused, or if the cell was cleared."""
    edited_fields: frozenset[str] | None
    """The fields of `annotation` that differ from the prediction, or None if the table does not show that.

    A table of release 0.1.0 shows only an edited label, and only if it contradicts `score` and `confidence`.
    """
    score: float | None
    """The predicted polarity, like `confidence` and `evidence` unaffected by edits."""
    confidence: float | None
    evidence: list[str]
    model: str | None
    error: str | None
    """`reason: detail`, if the row was refused."""


class ScoredTableParser:
    def __init__(self, review_file: ReviewFile) -> None:
        self._review_file = review_file
        # Few combinations of the editable cells occur, so most rows hit the cache.
        self._parse_edits = lru_cache(4096)(_parse_edits)

    def parse_row(self, row: Row) -> list[ScoredRow]:
        """Return one result per scored text column, or none if `row` has no result columns.

        Raises `UserError`, with the line and the column, for an invalid cell.
        """
        if b'_sentiment"' not in row.value:
            return []
        try:
            members = _decode_object(row.value)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            return []
        column_names = self._review_file.column_names
        cells = {column_names.get(key, key): _format_cell(value) for key, value in members.items()}
        return [self._parse_result(row.line_number, cells, prefix) for prefix in find_result_prefixes(cells)]

    def _parse_result(self, line_number: int, cells: Mapping[str, str], prefix: str) -> ScoredRow:
        result = {name: cells[prefix + name].strip() for name in RESULT_COLUMNS if prefix + name in cells}
        try:
            annotation, edited_fields = self._parse_edits(
                tuple(map(result.get, EDITABLE_COLUMNS)), result.get("original"), result.get("custom_aspects")
            )
        except InvalidCellError as error:
            raise UserError(f"Line {line_number} of the scored table: {prefix}{error}") from None
        score, confidence, input_line = map(_parse_number, map(result.get, ("score", "confidence", "line")))
        label = annotation.label
        if edited_fields is None and label and _contradicts_label(label, score, confidence, result):
            predicted_annotation = replace(annotation, label=None)
            annotation, edited_fields = (
                reconcile_edits(annotation, predicted_annotation),
                frozenset({"label"}),
            )
        text_field = self._review_file.row_format.text_field
        text_column = find_text_column(cells, prefix) or self._review_file.column_names.get(
            text_field, text_field
        )
        title = _get_text(cells, result["title_column"]) if result.get("title_column") else ""
        return ScoredRow(
            line_number=line_number,
            input_line_number=None if input_line is None else int(input_line),
            text=join_title(title, _get_text(cells, text_column)),
            question=unescape_formula(result.get("question", "")) or None,
            annotation=annotation,
            edited_fields=edited_fields,
            score=score,
            confidence=confidence,
            evidence=[word for word in unescape_formula(result.get("evidence", "")).split(", ") if word],
            model=result.get("model") or None,
            error=result.get("error") or None,
        )


def _format_cell(value: object) -> str:
    return "" if value is None else str(value)


def _parse_number(cell: str | None) -> float | None:
    """Return None for an invalid value, because these cells are informative only."""
    with suppress(ValueError):
        if cell and abs(number := float(unescape_formula(cell).replace(",", "."))) < 2**53:
            return number
    return None


def _get_text(cells: Mapping[str, str], column: str) -> str:
    if column in cells:
        return unescape_formula(cells[column])
    # The table stores a nested field's top-level object as JSON.
    name, _, subpath = column.partition(".")
    with suppress(msgspec.DecodeError, RecursionError):
        return _format_cell(get_field(_decode_object(cells.get(name, "")), subpath))
    return ""


def _parse_edits(
    editable_cells: tuple[str | None, ...], original_cell: str | None, custom_aspects_cell: str | None
) -> tuple[Annotation, frozenset[str] | None]:
    """Return the reconciled values and the edited fields. A cell of None is a column that is absent."""
    cells = {
        column: cell
        for column, cell in zip(EDITABLE_COLUMNS, editable_cells, strict=True)
        if cell is not None
    }
    if original_cell is None:
        return parse_annotation(cells, None), None
    original_values = original_cell.split(ORIGINAL_SEPARATOR) if original_cell else [""] * len(editable_cells)
    custom_aspects = unescape_formula(custom_aspects_cell).split(", ") if custom_aspects_cell else []
    try:
        original_cells = dict(zip(EDITABLE_COLUMNS, original_values, strict=True))
        original_annotation = parse_annotation(original_cells, custom_aspects)
    except ValueError, InvalidCellError:
        raise InvalidCellError("original was changed. Restore it, or delete that column.") from None
    # Deleting a column is not an edit of its values.
    annotation = reconcile_edits(
        parse_annotation(original_cells | cells, custom_aspects), original_annotation
    )
    return annotation, list_changed_fields(annotation, original_annotation)


def _contradicts_label(
    label: Label, score: float | None, confidence: float | None, result: Mapping[str, str]
) -> bool:
    """Whether no distribution with this `score` has its maximum, `confidence`, at `label`."""
    if score is None or confidence is None:
        return bool(result.get("error"))
    if label == "neutral":
        negative = (1 - confidence - score) / 2
    else:
        negative = confidence if label == "negative" else confidence - score
    probabilities = (negative, 1 - 2 * negative - score, negative + score)
    return not all(
        -_ROUNDING_TOLERANCE <= value <= confidence + _ROUNDING_TOLERANCE for value in probabilities
    )
