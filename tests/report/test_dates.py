from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.report.dates import ParsedDates, parse_dates


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-05", "2024-03-05T23:30:00-08:00", "2024-03-05 08:00", "20240305", "20240305T101500Z"),
        *("2024/3/5", "2024.3.5", "2024年3月5日", "2024 年 3 月 5 日 下午3:00", "２０２４／３／５"),
        *("1709640000", "1709640000.25", "1709640000000", "1709640000000000000"),
        *("5 March 2024", "Mar 5th, 2024", "05-Mar-24", "Tue, 05 Mar 2024 10:00:00 GMT"),
    ],
)
def test_common_date_formats_are_parsed(value):
    assert parse_dates([value]).dates == {value: date(2024, 3, 5)}


@pytest.mark.parametrize("value", ["2024-03", "2024年3月", "March 2024"])
def test_month_without_day_is_parsed_as_first_day(value):
    assert parse_dates([value]).dates == {value: date(2024, 3, 1)}


@pytest.mark.parametrize(
    "value", ["2024", "0", "45356", "March 5", "maybe", "2024-02-30", "0001-01-01", "31/31/2024", "9" * 999]
)
def test_invalid_value_is_neither_parsed_nor_ambiguous(value):
    result = parse_dates([value])
    assert (result.dates, result.ambiguous_values) == ({}, set())


@pytest.mark.parametrize(
    ("unambiguous_value", "expected_month"),
    [("25/04/2024 10:00", 4), ("4/25/2024 1:00 PM", 3), ("4/25/24", 3), ("25.04.2024", 4)],
)
def test_one_unambiguous_value_determines_column_order(unambiguous_value, expected_month):
    assert (
        parse_dates(["03/04/2024", unambiguous_value, "99/99/2024"]).dates["03/04/2024"].month
        == expected_month
    )


@pytest.mark.parametrize(
    "column", [["03/04/2024", "05/06/2024"], ["25/04/2024", "04/25/2024", "03/04/2024"], ["24/03/05"]]
)
def test_ambiguous_or_inconsistent_order_is_reported(column):
    result = parse_dates([*column, "2024-01-01"])
    assert (list(result.dates), result.ambiguous_values) == (["2024-01-01"], set(column))


def test_explicit_date_order_overrides_inference():
    assert parse_dates(["03/04/2024", "25/04/2024"], "mdy").dates == {"03/04/2024": date(2024, 3, 4)}


DATE_LISTS = st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1)), min_size=1, max_size=6)
ORDER_BY_FORMAT = {
    "%d/%m/%Y": "dmy",
    "%m/%d/%Y": "mdy",
    "%d.%m.%y": "dmy",
    "%m-%d-%y": "mdy",
    "%y/%m/%d": "ymd",
}
# Day 25 is not a valid month, and the year 99 is not a valid day, so only one order parses this date.
UNAMBIGUOUS_DATE = date(1999, 4, 25)


def format_column(dates, date_format):
    return {value.strftime(date_format): value for value in dates}


@pytest.mark.parametrize("date_format", ["%Y%m%d", "%d %b %Y"])
@given(dates=DATE_LISTS)
def test_unambiguous_format_always_round_trips(date_format, dates):
    expected = format_column(dates, date_format)
    assert parse_dates(expected) == ParsedDates(expected, None, set())


@pytest.mark.parametrize(("date_format", "date_order"), ORDER_BY_FORMAT.items())
@given(dates=DATE_LISTS)
def test_column_round_trips_with_explicit_order(date_format, date_order, dates):
    expected = format_column(dates, date_format)
    assert parse_dates(expected, date_order) == ParsedDates(expected, date_order, set())


@pytest.mark.parametrize(("date_format", "date_order"), ORDER_BY_FORMAT.items())
@given(dates=DATE_LISTS)
def test_column_with_one_unambiguous_date_round_trips(date_format, date_order, dates):
    expected = format_column([*dates, UNAMBIGUOUS_DATE], date_format)
    assert parse_dates(expected) == ParsedDates(expected, date_order, set())


def parse_with_strptime(column, date_format):
    """Return the date of every value, or None if `date_format` does not match the whole column."""
    try:
        return {value: date.strptime(value, date_format) for value in column}
    except ValueError:
        return None


@pytest.mark.parametrize("date_format", ORDER_BY_FORMAT)
@given(dates=DATE_LISTS)
def test_column_is_ambiguous_only_if_another_order_yields_different_dates(date_format, dates):
    expected = format_column(dates, date_format)
    separator, year = date_format[2], "%Y" if "%Y" in date_format else "%y"
    alternatives = [
        parse_with_strptime(expected, separator.join(directives))
        for directives in [("%d", "%m", year), ("%m", "%d", year), (year, "%m", "%d")]
    ]
    is_ambiguous = any(alternative not in (None, expected) for alternative in alternatives)
    result = parse_dates(expected)
    assert (result.dates, result.ambiguous_values) == (
        ({}, set(expected)) if is_ambiguous else (expected, set())
    )


@given(st.lists(st.text("0123456789/-.:+ 年月日TZ٣", max_size=14) | st.just("mar")))
def test_arbitrary_text_never_parses_outside_valid_years(fragments):
    assert all(
        1900 <= value.year < 2100 for value in parse_dates([*fragments, "".join(fragments)]).dates.values()
    )
