"""Converts scalar values from spreadsheets, data frames and forms to the types of a review's fields."""

import re
import unicodedata
from numbers import Integral, Real
from typing import Any

_RATING_PATTERN = re.compile(
    r"(?:rated )?(\d+(?:[.,]\d+)?) ?(?:stars?|颗?星|分)? ?"
    r"(?:(?:/|of|out of) ?(\d+(?:\.\d+)?) ?(?:stars?|bubbles|星|分)?)?"
    r"(?: ?[-–—:=(] ?[^\W\d]\D*)?"  # A form's caption, as in `5 - Excellent`.
)
# NFKC expands `½` to `1⁄2`.
_STAR_SYMBOLS_PATTERN = re.compile(r"([★⭐]{0,5}) ?(1⁄2)?☆{0,4}")
# The CSS classes of Douban and TripAdvisor, which scrapers copy: `allstar40` is 4 stars.
_STAR_CLASS_PATTERN = re.compile(r"(?:allstar|(?:ui_bubble_rating )?bubble_)([0-5][05])(?: rating)?")
_STARS_BY_WORD = {
    word: stars
    for stars, words in enumerate(
        (
            "很差 一星 one",
            "较差 較差 二星 两星 two",
            "还行 還行 三星 three",
            "推荐 推薦 四星 four",
            "力荐 力薦 五星 five",
        ),
        1,
    )
    for word in words.split()
}
_PLACEHOLDERS = {"n/a", "#n/a", "na", "n.a.", "not applicable", "nan", "null", "none", "-"}
_PLACEHOLDERS |= {"无", "不适用", "(空)", "(跳过)", "未评分", "无评分", "暂无评分"}


def is_placeholder(text: str) -> bool:
    """Whether `text` is an export's marker for a missing value, such as `N/A`."""
    return text.strip().casefold() in _PLACEHOLDERS


def is_missing(value: object) -> bool:
    """Whether `value` is None, a blank string (spreadsheets) or NaN (data frames)."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, Real) and value != value)


def to_integer(value: object) -> int | None:
    """Return `value` as an int, or None if it is not exactly an integer."""
    if type(value) is int:
        return value
    if isinstance(value, float):
        # pandas casts an integer column with missing values to float, which loses digits from 2**53 on.
        return int(value) if value.is_integer() and abs(value) < 2**53 else None
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None


def to_name(value: object) -> str | None:
    """Return a string or an integer as a stripped string, or None if `value` is blank or of another type."""
    if isinstance(value, str):
        return value.strip() or None
    integer = to_integer(value)
    return None if integer is None else str(integer)


def parse_rating(value: Any) -> tuple[float, float | None] | None:
    """Return a rating and, if `value` specifies it, its scale's maximum. Return None if it is invalid."""
    try:
        return None if value is True or value is False else (float(value), None)
    except TypeError, OverflowError:
        return None
    except ValueError:
        text = unicodedata.normalize("NFKC", str(value)[:40]).strip().lower().replace("\ufe0f", "")
    if match := _RATING_PATTERN.fullmatch(text):
        return float(match[1].replace(",", ".")), float(match[2]) if match[2] else None
    if stars := _STARS_BY_WORD.get(text):
        return stars, 5
    if (match := _STAR_SYMBOLS_PATTERN.fullmatch(text)) and (match[1] or match[2]):
        return len(match[1]) + bool(match[2]) / 2, 5
    if match := _STAR_CLASS_PATTERN.fullmatch(text):
        return int(match[1]) / 10, 5
    return None


def to_stars(value: Any, rating_min: float, rating_max: float) -> float | None:
    """Rescale a rating from [`rating_min`, `rating_max`] to [1, 5]. Return None if it is invalid.

    The denominator of a value such as `8/10` overrides `rating_max`. On a scale of 1 to 5, half a
    star is valid too, and stays 0.5.
    """
    if (parsed_rating := parse_rating(value)) is None:
        return None
    rating, scale_max = parsed_rating
    if scale_max is not None:
        rating_max = scale_max
    if rating_min <= rating <= rating_max and rating_min != rating_max:
        return 1 + 4 * (rating - rating_min) / (rating_max - rating_min)
    return rating if (rating, rating_min, rating_max) == (0.5, 1, 5) else None
