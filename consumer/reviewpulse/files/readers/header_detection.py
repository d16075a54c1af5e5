"""Distinguishes a table's header from title rows above it and from a survey tool's subheaders below it."""

import re
from collections.abc import Sequence
from functools import cache
from math import inf

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.coercion import is_placeholder
from reviewpulse.files.readers.column_content import ColumnProfile, is_prose, is_scalar
from reviewpulse.files.readers.column_names import FIELDS, find_candidate_columns, get_nonblank_cells
from reviewpulse.files.readers.text_columns import is_question

HEADER_SEARCH_ROWS = 30
"""The number of leading rows that are searched for the header."""

type Rows = Sequence[Sequence[object]]

# The markers of SurveyMonkey and Qualtrics.
_SUBHEADER_MARKER = re.compile(r'Open-Ended Response$|\{"ImportId":')
_HEADING_WORD = re.compile(
    r"\b(?:comments?|feedback|suggestions?|remarks?|reviews?|thoughts|answers?|responses?|reasons?)\b"
    r"|意见|建议$|评论|评价|留言|反馈|内容$",
    re.IGNORECASE,
)
_OPINION_WORD = re.compile(
    r"\b(?:i|my|very|too|so|not|good|great|bad|nice|excellent|amazing|awesome|awful|terrible|boring|poor|fine"
    r"|ok|okay|loved?|hated|wonderful|perfect|brilliant|slow|dull|friendly|helpful|noisy|quiet)\b|[.!。！~]$"
    r"|[我很太真挺好差烂棒赞]|不错|一般|喜欢|无聊|失望",
    re.IGNORECASE,
)
_YEAR_OR_NUMBERED_QUESTION = re.compile(r"20\d\d$|\d+[.、)] ?[^\d]")
# A rhetorical question, or one that follows another clause and does not address the respondent.
_REVIEW_QUESTION = re.compile(
    r"(?i:^what (?:if|an?)\b)|\b(?:I|my)\b|[!！]$|你们|^[^您你请]*[，。…][^您你请]*$|[?？].{12,}[.。]$"
)
_SECOND_PERSON = re.compile(r"\b(?:you|your|we|our|us)\b|[您你]|我们", re.IGNORECASE)


def estimate_header_index(rows: Rows, input_format: InputFormat) -> int:
    """Return the index of the first row that is not a title, preferring rows that contain --text-field."""
    # Truncate the cells: a long one is not a column name, and is slow to match.
    cells = [[cell[:1000] for cell in get_nonblank_cells(row)] for row in rows]
    matched_fields = [
        {field for field in FIELDS if find_candidate_columns(row, field, input_format)} for row in cells
    ]
    # Exclude the first column, because a data frame's index column has no name.
    widths = [len(get_nonblank_cells(row[1:])) for row in rows]

    extents = [
        max((index + 1 for index, cell in enumerate(row) if get_nonblank_cells([cell])), default=0)
        for row in rows
    ]

    @cache
    def starts_table(index: int) -> bool:
        """Whether the row is a complete row of names, above data that it does not resemble."""
        names = cells[index]
        if len(names) < max(2, extents[index] - 1) or extents[index] < max(extents[index + 1 :], default=inf):
            return False
        if any(is_scalar(name) or _is_review(name) for name in names):
            return False
        profiles = _profile_columns(rows[index + 1 :], extents[index])
        return any(
            profile.has_scalars or (profile.has_prose and "text" in matched_fields[index])
            for profile in profiles
        )

    def is_title(index: int) -> bool:
        later_indices, field_count = range(index + 1, len(rows)), len(matched_fields[index])
        wider_indices = [later_index for later_index in later_indices if widths[later_index] > widths[index]]
        if any(len(matched_fields[wider_index]) >= max(field_count, 1) for wider_index in wider_indices):
            return True
        # A preamble may be wider than the table, as a cast list is.
        table_index = next(
            (later for later in later_indices if field_count < 2 and starts_table(later)), None
        )
        if table_index is not None and (
            len(matched_fields[table_index]) >= field_count + 2
            or (
                extents[table_index] not in extents[index:table_index] and "text" not in matched_fields[index]
            )
        ):
            return True
        is_partial_row = not widths[index] or not get_nonblank_cells(rows[index][-1:])
        if field_count < 2 and is_partial_row and 2 * len(wider_indices) > len(later_indices):
            return True
        # In a next row of equal width, `Feedback` is probably a value, unless every cell matches a field.
        return any(
            len(cells[next_index]) == len(matched_fields[next_index]) > max(field_count, bool(widths[index]))
            for next_index in later_indices[:1]
        )

    has_custom_text_field = input_format.text_field != "text"
    preferred_indices = [
        index for index, fields in enumerate(matched_fields) if has_custom_text_field and "text" in fields
    ]
    candidate_indices = preferred_indices or range(len(rows))
    default_index = preferred_indices[0] if preferred_indices else 0
    return next((index for index in candidate_indices if not is_title(index)), default_index)


def find_header_index(rows: Rows, input_format: InputFormat) -> int | None:
    """Return the estimated header index, or None if that row has no text column."""
    index = estimate_header_index(rows, input_format)
    has_text_column = rows and find_candidate_columns(get_nonblank_cells(rows[index]), "text", input_format)
    return index if has_text_column else None


def is_data_row(row: Sequence[object], later_rows: Rows, input_format: InputFormat) -> bool:
    """Whether a table's first row holds a review, which means that the table has no header."""
    names = [name[:1000] for name in get_nonblank_cells(row)]
    if find_candidate_columns(names, "text", input_format):
        return False
    first_cells = ["".join(get_nonblank_cells([cell]))[:1000] for cell in row]
    if first_cells[-2:] == [str(len(row) - 2), str(len(row) - 1)] or names == ["0"]:
        return False  # pandas numbers unnamed columns from 0.
    pairs = list(zip(first_cells, _profile_columns(later_rows, len(row)), strict=True))
    scalar_flags = [
        is_scalar(cell)
        for cell, profile in pairs
        if cell and profile.has_scalars and not is_placeholder(cell)
    ]
    if scalar_flags:
        # A survey's header may have years or question numbers as names, beside a question.
        is_survey_header = any(map(_is_prompt, names)) and any(map(_YEAR_OR_NUMBERED_QUESTION.match, names))
        return 2 * sum(scalar_flags) > len(scalar_flags) and not is_survey_header
    if any(find_candidate_columns(names, field, input_format) for field in FIELDS) and not any(
        map(is_prose, names)
    ):
        return False
    return not any(map(_is_prompt, names)) and any(
        _is_review(cell) for cell, profile in pairs if profile.has_prose or len(names) == 1
    )


def _profile_columns(rows: Rows, column_count: int) -> list[ColumnProfile]:
    return [ColumnProfile([row[index] for row in rows if index < len(row)]) for index in range(column_count)]


def _is_prompt(text: str) -> bool:
    """Whether `text` is a survey's question, as opposed to a review such as `Why is it so slow?`."""
    if not is_question(text) or _REVIEW_QUESTION.search(text):
        return False
    return bool(_SECOND_PERSON.search(text) or not _OPINION_WORD.search(text))


def _is_review(text: str) -> bool:
    if _is_prompt(text):
        return False
    return bool(_OPINION_WORD.search(text)) or (is_prose(text) and not _HEADING_WORD.search(text))


def count_subheader_rows(rows_after_header: Rows) -> int:
    """Return how many of the rows after the header are continuations of it."""
    row_numbers = (
        row_number
        for row_number, row in enumerate(rows_after_header[:2], 1)
        if any(map(_SUBHEADER_MARKER.match, get_nonblank_cells(row)))
    )
    return max(row_numbers, default=0)
