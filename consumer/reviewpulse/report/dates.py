"""Parses a column of dates in common formats, and reports an ambiguous day and month order."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal, get_args
from unicodedata import normalize

from dateutil import parser

DateOrder = Literal["dmy", "mdy", "ymd"]

EPOCH = date(1970, 1, 1)
_VALID_YEARS = range(1900, 2100)
_MAX_DATE_LENGTH = 100
_COMPACT_PATTERN = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T.*|\d{6}|\.0)?")
_TIMESTAMP_PATTERN = re.compile(r"\d+(\.\d+)?")
_YEAR_FIRST_PATTERN = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?)(?:月?$| ?[-/.月] ?(\d\d?)(?!\d))")
_AMBIGUOUS_PATTERN = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d?)(?!\d)")
_MONTH_NAME_PATTERN = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


@dataclass(frozen=True)
class ParsedDates:
    dates: dict[str, date]
    """The date of each value that was parsed."""
    date_order: DateOrder | None
    """The order that was applied to values such as 03/04/2024, or None if none was."""
    ambiguous_values: set[str]
    """The values left unparsed because the column matches several conflicting orders, or no single order."""


def parse_dates(column: Iterable[str], date_order: DateOrder | None = None) -> ParsedDates:
    """Parse each distinct value of `column`. If `date_order` is None, infer it from the whole column."""
    dates: dict[str, date] = {}
    candidate_orders: tuple[DateOrder, ...] = (date_order,) if date_order else get_args(DateOrder)
    dates_by_order: dict[DateOrder, dict[str, date]] = {order: {} for order in candidate_orders}
    for value in set(column):
        text = normalize("NFKC", value[:_MAX_DATE_LENGTH]).strip()
        if match := _AMBIGUOUS_PATTERN.match(text):
            for order, candidate_dates in dates_by_order.items():
                components = dict(zip(order, match.groups(), strict=True))
                if parsed_date := _build_date(components["y"], components["m"], components["d"]):
                    candidate_dates[value] = parsed_date
        elif parsed_date := _parse_unambiguous_date(text):
            dates[value] = parsed_date

    # A value such as 31/31/2024 is invalid in every order, so it eliminates no order.
    parsable_values = set[str]().union(*dates_by_order.values())
    valid_orders = [
        order
        for order, candidate_dates in dates_by_order.items()
        if parsable_values and len(candidate_dates) == len(parsable_values)
    ]
    if valid_orders and all(
        dates_by_order[order] == dates_by_order[valid_orders[0]] for order in valid_orders
    ):
        return ParsedDates(dates | dates_by_order[valid_orders[0]], valid_orders[0], set())
    return ParsedDates(dates, None, parsable_values)


def _parse_unambiguous_date(text: str) -> date | None:
    """Parse a year-first date, a Unix timestamp or a date with an English month name."""
    if match := _COMPACT_PATTERN.fullmatch(text) or _YEAR_FIRST_PATTERN.match(text):
        return _build_date(match[1], match[2], match[3] or "1")
    if _TIMESTAMP_PATTERN.fullmatch(text):
        # Seconds, milli-, micro- or nanoseconds: between 1973 and 2096 their ranges do not overlap.
        candidates = (float(text) / 1000**exponent for exponent in range(4))
        return next(
            (
                EPOCH + timedelta(seconds=epoch_seconds)
                for epoch_seconds in candidates
                if 1e8 <= epoch_seconds < 4e9
            ),
            None,
        )
    if not _MONTH_NAME_PATTERN.search(text):
        return None
    try:
        # dateutil copies a missing year from `default`, and the year 4 fails the range check below.
        parsed_date = parser.parse(text, default=datetime(4, 1, 1), ignoretz=True).date()
    except ValueError, ArithmeticError:
        return None
    return parsed_date if parsed_date.year in _VALID_YEARS else None


def _build_date(year: str, month: str, day: str) -> date | None:
    date_format = "%y %m %d" if len(year) == 2 else "%Y %m %d"
    try:
        parsed_date = datetime.strptime(f"{year} {month} {day}", date_format).date()
    except ValueError:
        return None
    return parsed_date if parsed_date.year in _VALID_YEARS else None
