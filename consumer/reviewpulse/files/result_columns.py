"""The result columns of a scored table, shared by its writer and its parser."""

import re
from collections.abc import Iterable, Mapping

from reviewpulse.schema.records import LABELS

Cell = str | int | float | bool | None

ASPECT_COLUMNS = tuple(f"{label}_aspects" for label in LABELS)
TOPIC_COLUMNS = tuple(f"{label}_topics" for label in LABELS)
EDITABLE_COLUMNS = (
    *("sentiment", "stars", "mixed", "request", "domain", "language"),
    *(*ASPECT_COLUMNS, *TOPIC_COLUMNS, "requested_topics"),
)
"""The columns that `original` copies, in this order. Stored tables depend on the order."""
ORIGINAL_SEPARATOR = "|"
# New columns are appended, so that programs that select columns by index keep working.
RESULT_COLUMNS = (
    *("line", "sentiment", "score", "confidence", "stars", "mixed", *ASPECT_COLUMNS),
    *("evidence", "domain", "language", "model", "error"),
    *("request", *TOPIC_COLUMNS, "requested_topics", "original"),
    *("question", "text_column", "title_column", "custom_aspects"),
)
OPTIONAL_COLUMNS = ("question", "title_column", "custom_aspects")
"""Omitted from a table in which they would be empty."""

_RESULT_COLUMN_PATTERN = re.compile(rf"(pulse(?:[1-9][0-9]*)?_)(?:{'|'.join(RESULT_COLUMNS)})")
_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
NUMBER_PATTERN = re.compile(r"(0|-?[1-9][0-9]{0,9}|-0(?=\.))(\.[0-9]{0,3}[1-9])?")
"""Numbers that a spreadsheet displays unchanged: no leading zero, and too short for scientific notation."""


def format_prefix(group_number: int) -> str:
    """Return the prefix of a group of result columns. A table has one group per scored text column."""
    return "pulse_" if group_number == 1 else f"pulse{group_number}_"


def get_result_prefix(column: str) -> str | None:
    """Return the prefix of a result column, or None for an input column."""
    match = _RESULT_COLUMN_PATTERN.fullmatch(column)
    return match[1] if match else None


def find_result_prefixes(columns: Iterable[str]) -> list[str]:
    """Return the prefix of each group of result columns that has a `sentiment` column."""
    return [
        prefix
        for column in columns
        if column.endswith("_sentiment") and (prefix := get_result_prefix(column))
    ]


def find_text_column(cells: Mapping[str, object], prefix: str) -> str | None:
    """Return the column that the results under `prefix` describe, or None if the row does not identify it.

    Release 0.1.0 wrote no `text_column`. There it is the only input cell that contains every evidence word.
    """
    if column := cells.get(f"{prefix}text_column"):
        return str(column)
    if not (evidence := cells.get(f"{prefix}evidence")):
        return None
    words = unescape_formula(str(evidence)).split(", ")
    matches = [
        column
        for column, cell in cells.items()
        if isinstance(cell, str) and all(word in cell for word in words) and not get_result_prefix(column)
    ]
    return matches[0] if len(matches) == 1 else None


def escape_formula(cell: Cell) -> Cell:
    """Prefix a CSV cell with an apostrophe if a spreadsheet would evaluate it."""
    if isinstance(cell, str) and _FORMULA_START.match(cell) and not NUMBER_PATTERN.fullmatch(cell):
        return f"'{cell}"
    return cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA_START.match(cell, 1) else cell
