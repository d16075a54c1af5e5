"""Finds the columns of free text beside a file's main text: a review's title, and a survey's questions."""

from collections import Counter
from collections.abc import Mapping, Sequence

from reviewpulse.config.input_format import InputFormat, UnreadableFileError
from reviewpulse.decoding.questions import infer_question_kind, is_question_heading, resolve_question_kind
from reviewpulse.files.readers.column_content import ColumnProfile
from reviewpulse.files.readers.column_names import format_names, match_columns, split_name
from reviewpulse.files.readers.text_columns import (
    find_prose_columns,
    find_text_candidates,
    is_question,
    is_title_column,
)
from reviewpulse.files.result_columns import find_result_prefixes, find_text_column

_DESCRIPTION_BY_KIND = {
    "improvement": "asking for an improvement: an answer is a request",
    "complaint": "asking for a complaint: an answer is negative",
    "praise": "asking for praise: an answer is positive",
    "general": "a general question: an answer is scored like a review",
}
_ITEM_WORDS = frozenset("film movie book product item place job plot original page video post".split())


def resolve_columns(flag: str, names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Return the column of each name, ignoring case and punctuation.

    The command line splits lists at commas, so consecutive names may be the parts of one heading.
    """
    resolved_columns: list[str] = []
    start = 0
    while start < len(names):
        for end in range(len(names), start, -1):
            name = ", ".join(names[start:end])
            is_nested_path = end == start + 1 and name not in columns and name.partition(".")[0] in columns
            matches = [name] if is_nested_path else match_columns(columns, "", name, ())
            if len(matches) == 1:
                break
        else:
            raise UnreadableFileError(
                f"{flag} {format_names([name])} does not name one column. "
                f"The columns are {format_names(columns)}."
            )
        resolved_columns += matches
        start = end
    return resolved_columns


def find_scored_columns(rows: Sequence[Mapping[str, object]]) -> tuple[str, str | None] | None:
    """Return the text and title columns of a scored table's last results, if its rows identify them."""
    for prefix in find_result_prefixes(rows[0] if rows else ())[-1:]:
        for column, _ in Counter(filter(None, (find_text_column(row, prefix) for row in rows))).most_common(
            1
        ):
            return column, str(rows[0].get(f"{prefix}title_column") or "") or None
    return None


def find_answer_columns(profiles: Mapping[str, ColumnProfile], input_format: InputFormat) -> list[str]:
    """Return a survey's free-text columns in table order, or none unless it has several."""
    if input_format.text_field != "text" or input_format.title_field or "text" in map(split_name, profiles):
        return []
    prose_columns = find_prose_columns(profiles)

    def has_free_answers(column: str, profile: ColumnProfile) -> bool:
        if column in prose_columns:
            return is_question(column) or is_question_heading(column)
        # The answers to "What could we improve?" may all be single words.
        is_closed = not profile.values or profile.has_closed_answers or profile.has_repeated_values
        return not is_closed and infer_question_kind(column) != "general"

    questions = [column for column, profile in profiles.items() if has_free_answers(column, profile)]
    if not questions:
        return []
    text_columns = find_text_candidates(profiles, input_format)
    columns = [column for column in profiles if column in questions or column in text_columns]
    return columns if len(columns) > 1 else []


def find_title_column(profiles: Mapping[str, ColumnProfile]) -> str | None:
    """Return the only column that is named like a review's title and holds varied phrases."""
    columns = [
        column
        for column, profile in profiles.items()
        if is_title_column(column)
        and profile.has_varied_prose
        and _ITEM_WORDS.isdisjoint(split_name(column).split())
    ]
    return columns[0] if len(columns) == 1 else None


def describe_question(question: str, input_format: InputFormat) -> str:
    kind = resolve_question_kind(question, input_format.parse_question_kinds())
    description = _DESCRIPTION_BY_KIND[kind]
    return f"{format_names([question])} is read as {description}. --question-kinds overrides this."
