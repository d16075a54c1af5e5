"""Classifies a column from a sample of its cells: prose, numbers, dates, ratings or repeated values."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import cached_property
from itertools import islice

from reviewpulse.decoding.coercion import is_missing, is_placeholder, parse_rating

_MAX_CELL_COUNT, _MAX_CELL_LENGTH = 200, 300
_WORD = re.compile(r"(?<!\S)[\"'“(]?([^\W\d_]+)(?:['’-][^\W\d_]+)*[^\w\s]*(?!\S)")
_CHINESE_CHARACTER = re.compile(r"[\u4e00-\u9fff]")
_SENTENCE_END = re.compile(r"[.!?。！？…]$")
# The lowercase words of a name in title case, such as `The Lord of the Rings`.
_TITLE_PARTICLES = frozenset("a an and at by de for from in la of on or the to upon with".split())
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?%?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?"
    r"(?:(?:19|20)\d\d ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?|(?:19|20)\d\d[-/年]\d\d?月?$"
    r"|\d\d?([-/.])\d\d?\1\d{2,4}"
    rf"|\d\d?(?:st|nd|rd|th)?[ -]{_MONTH},?[ -]\d{{2,4}}|{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})"
    r"(?:[^a-z\u4e00-\u9fff]|[日上下午时分秒tz]|[ap]m|utc|gmt|[a-z]{1,2}[sd]t)*",
    re.IGNORECASE,
)
_EPOCH_TIME = re.compile(r"1\d{9}(?:\d{3})?(?:\.\d+)?")
_CLOSED_ANSWERS = frozenset("yes no y n true false maybe 是 否 有 没有".split())


def is_prose(text: str) -> bool:
    """Whether `text` is a phrase or a sentence, as opposed to a name, a URL or a value."""
    text = text[:_MAX_CELL_LENGTH]
    if text.startswith(("http://", "https://", '{"', "{'", '["', "['", "[{")) or is_date(text):
        return False
    has_sentence_end = bool(_SENTENCE_END.search(text))
    if len(_CHINESE_CHARACTER.findall(text)) >= (3 if has_sentence_end or "，" in text else 6):
        return True
    words = _WORD.findall(text)
    is_title_case = all(word.istitle() or word in _TITLE_PARTICLES for word in words)
    return len(words) >= (7 if is_title_case else 2 if has_sentence_end else 3)


def is_date(text: str) -> bool:
    return len(text) <= 50 and bool(_DATE.fullmatch(text))


def is_scalar(text: str) -> bool:
    """Whether `text` is a number, a date or a rating, which a column name rarely is."""
    is_rating = not (text.isascii() and text.isalpha()) and parse_rating(text) is not None
    return is_rating or bool(_NUMBER.fullmatch(text)) or is_date(text)


class ColumnProfile:
    """Statistics of a column's first non-missing cells. Each is computed on first use."""

    def __init__(self, cells: Iterable[object]) -> None:
        texts = (
            str(cell)[:_MAX_CELL_LENGTH].strip()
            for cell in cells
            if isinstance(cell, str | int | float | date) or hasattr(cell, "as_integer_ratio")
            if not is_missing(cell)
        )
        self.values = list(islice((text for text in texts if not is_placeholder(text)), _MAX_CELL_COUNT))

    def has_majority(self, predicate: Callable[[str], object]) -> bool:
        return 2 * sum(bool(predicate(value)) for value in self.values) > len(self.values)

    @cached_property
    def prose_values(self) -> list[str]:
        return [value for value in self.values if is_prose(value) and parse_rating(value) is None]

    @property
    def has_prose(self) -> bool:
        """A third of the cells suffices, because many answers to a survey are one word."""
        return 3 * len(self.prose_values) >= len(self.values) > 0

    @property
    def has_varied_prose(self) -> bool:
        """False for the options of a multiple-choice question, such as `Neither agree nor disagree`."""
        return self.has_prose and 2 * len(set(self.prose_values)) > len(self.prose_values)

    @property
    def mean_byte_length(self) -> float:
        return len("".join(self.values).encode(errors="replace")) / max(len(self.values), 1)

    @property
    def has_repeated_values(self) -> bool:
        return 0 < 2 * len(set(self.values)) <= len(self.values)

    @cached_property
    def has_scalars(self) -> bool:
        return self.has_majority(is_scalar)

    @property
    def has_closed_answers(self) -> bool:
        return self.has_scalars or self.has_majority(lambda value: value.casefold() in _CLOSED_ANSWERS)

    @property
    def has_dates(self) -> bool:
        return self.has_majority(is_date)

    @property
    def has_timestamps(self) -> bool:
        return self.has_dates or self.has_majority(_EPOCH_TIME.fullmatch)

    @property
    def has_ratings(self) -> bool:
        return self.has_majority(lambda value: (rating := parse_rating(value)) and 0 <= rating[0] <= 100)

    @property
    def has_explicit_ratings(self) -> bool:
        """Whether the cells identify themselves as ratings, as `4 stars` and `力荐` do."""
        return self.has_ratings and self.has_majority(re.compile(r"star|[星★⭐]|力荐|较差|^还行$").search)
