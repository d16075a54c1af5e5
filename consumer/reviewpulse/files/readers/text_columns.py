"""Selects the column that holds the reviews, from the columns' names and content."""

import re
from collections.abc import Mapping

from reviewpulse.config.input_format import InputFormat
from reviewpulse.files.readers.column_content import ColumnProfile
from reviewpulse.files.readers.column_names import find_candidate_columns, split_name

_REVIEW_NAME = re.compile(r"\b(?:reviews?|comments?|feedback|text)\b|评论|评价|短评|影评|評論")
_QUESTION_NAME = re.compile(
    r"[?？]|^\W*(?:q?\d+\W*)?(?:what|how|why|which|any|anything|is there|do you|tell us|describe"
    r"|please (?:tell|describe|share|give|explain|let us|leave|provide|write|comment|use this|enter))\b"
    r"|您|请(?:问|留下|填写|写下|描述|说明|提出|输入)",
    re.IGNORECASE,
)
# Prose that is not the author's review: a reply, a translation, or a description of the item or the author.
_METADATA_NAME = re.compile(
    r"\b(?:reply|replies|owner|developer|translated|translation|synopsis|overview|tagline|address|hours|url"
    r"|name|username|nickname|author|user|reviewer|bio|location|tags|genres?|cast|actors|categories)\b"
    r"|^plot$|回复|翻译|简介|地址|用户|昵称|作者|评论[者人]|姓名|名称|标签|演员|主演"
)
_AUTHORED_TEXT_NAME = re.compile(
    r"^(?:user|author|reviewer) ?s? (?:reviews?|comments?|feedback|text)$|^用户评[论价]"
)
_TITLE_NAME = re.compile(r"\b(?:title|headline|summary|subject)\b|标题|標題")
_DOMINANT_LENGTH_RATIO = 2.5


def is_question(name: str) -> bool:
    return bool(_QUESTION_NAME.search(name))


def is_title_column(name: str) -> bool:
    return not is_question(name) and bool(_TITLE_NAME.search(split_name(name)))


def _is_metadata_column(name: str) -> bool:
    words = split_name(name)
    is_phrase = is_question(name) or len(words.split()) > 4
    return not is_phrase and bool(_METADATA_NAME.search(words)) and not _AUTHORED_TEXT_NAME.search(words)


def find_prose_columns(profiles: Mapping[str, ColumnProfile]) -> list[str]:
    """Return every column of free text in table order, including titles.

    Multiple-choice answers and metadata, such as an owner's reply, count only if there is no other prose.
    """
    columns = [column for column, profile in profiles.items() if profile.has_prose]
    columns = [column for column in columns if not _is_metadata_column(column)] or columns
    return [column for column in columns if profiles[column].has_varied_prose] or columns


def find_text_candidates(profiles: Mapping[str, ColumnProfile], input_format: InputFormat) -> list[str]:
    """Return the columns that could be the text. More than one means that the table is ambiguous."""
    named_columns = find_candidate_columns(profiles, "text", input_format)
    if input_format.text_field != "text" or [split_name(column) for column in named_columns] == ["text"]:
        return named_columns
    if named_prose_columns := [column for column in named_columns if profiles[column].prose_values]:
        return [column for column in named_prose_columns if profiles[column].has_prose] or named_prose_columns
    prose_columns = find_prose_columns(profiles)
    body_columns = [
        column for column in prose_columns if not is_title_column(column) and not _is_metadata_column(column)
    ]
    if open_columns := [column for column in named_columns if not profiles[column].has_closed_answers]:
        return open_columns + body_columns
    if candidates := body_columns or prose_columns:
        return _narrow_prose_columns(candidates, profiles)
    if named_columns:
        return named_columns
    return [column for column in profiles if len(profiles) == 1 and not profiles[column].has_scalars]


def _narrow_prose_columns(columns: list[str], profiles: Mapping[str, ColumnProfile]) -> list[str]:
    if any(map(is_question, columns)):
        return columns  # Each question's answers are reviews, whatever their length.
    if review_columns := [column for column in columns if _REVIEW_NAME.search(split_name(column))]:
        return review_columns
    max_length = max(profiles[column].mean_byte_length for column in columns)
    return [
        column
        for column in columns
        if _DOMINANT_LENGTH_RATIO * profiles[column].mean_byte_length > max_length
    ]
