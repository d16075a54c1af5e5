import csv
import gzip
import io
import json
from datetime import date, datetime

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.errors import UserError
from tests.files.helpers import read_reviews, read_texts, write_workbook

EXPECTED_FIELDS = [
    ("007", "Quiet, and warm", "East", 4, "2024-01-31"),
    ("008", "座位太少", "West", 1, "2024-02-01"),
]


def read_fields(path, content=None, **format_options):
    return [
        (review.id, review.text, review.item, review.rating, review.date)
        for review in read_reviews(path, content, **format_options)
    ]


@pytest.mark.parametrize(
    ("name", "delimiter", "header", "rating"),
    [
        ("a.csv", ",", "id,text,item,rating,date", "4"),
        ("a.csv", ";", "Comments\n\nID;Review Text;Branch;Rating (1-5);Date", "4,0"),
        ("a.csv", ";", "sep=;\n编号;评论;分馆;评分;日期", "4星"),
        ("a.tsv", "\t", "review_id\tCOMMENT\tfilm\tstars\ttimestamp", "4/5"),
        ("a.txt", "\t", "Id\tFeedback\tLibrary\tScore\tTime", "4.0"),
        ("unnamed", "|", "id|review|item|rating|date", " 4 stars"),
    ],
)
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_delimited_variants_yield_the_same_fields(tmp_path, name, delimiter, header, rating, line_ending):
    rows = [["007", '"Quiet, and warm"', "East ", rating, "2024-01-31"], [""] * 5, []]
    rows += [["008", "座位太少", "West", "1", "2024-02-01"]]
    content = "\n".join([header, *map(delimiter.join, rows)]).replace("\n", line_ending)
    assert read_fields(tmp_path / name, content) == EXPECTED_FIELDS


@pytest.mark.parametrize("is_compressed", [False, True])
def test_workbook_yields_iso_dates_and_row_numbers_as_ids(tmp_path, is_compressed):
    rows = [[], [None, "Spring survey"], [None, "ID", "Comment", "Branch", "Stars", "Date"]]
    rows += [[None, "007", "Quiet, and warm", "East", 4, date(2024, 1, 31)], []]
    rows += [[None, None, 10, 3, 1.0, datetime(2024, 2, 1, 9, 30)]]
    path = write_workbook(tmp_path / "a.xlsx", Notes=[["Asked in May"]], Answers=rows)
    content = gzip.compress(path.read_bytes()) if is_compressed else None
    assert read_fields(path, content) == [EXPECTED_FIELDS[0], (6, "10", "3", 1, "2024-02-01T09:30:00")]


def test_multiple_candidate_sheets_require_the_sheet_flag(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", May=[["text"], ["One"]], June=[["text"], ["Two"]])
    for sheet in (None, "July"):
        with pytest.raises(UserError, match=r"'May', 'June'"):
            read_texts(path, sheet=sheet)
    assert read_texts(path, sheet="June") == [(2, "Two")]


def test_parquet_preserves_nested_fields_and_yields_iso_dates(tmp_path):
    timestamps = pyarrow.array([1706693400_000000001, None], pyarrow.timestamp("ns"))
    columns = {"Review": ["很好".encode(), None], "stars": [4.0, float("nan")], "created_at": timestamps}
    pyarrow.parquet.write_table(
        pyarrow.table(columns | {"a": [{"b": "In"}] * 2}), path := tmp_path / "a.parquet"
    )
    first, second = read_reviews(path)
    assert (first.text, first.rating, first.date) == ("很好", 4, "2024-01-31T09:30:00")
    assert second.error.reason == "missing_text"
    assert read_texts(path, text_field="a.b") == [(1, "In"), (2, "In")]


@pytest.mark.parametrize(
    ("content", "format_options", "hint"),
    [
        ("Q1;Q2\nYes;Fine.", {}, "The columns are 'Q1', 'Q2'. Choose one with --text-field"),
        ("Kind,Answer\nPraise,Fine.\nFeedback,Dull.", {}, "The columns are 'Kind', 'Answer'"),
        ("Q1;Q2", {}, "but no rows"),
        ("review,comment\nOne,Two", {}, "'review', 'comment' could each be"),
        ("text,text\nOne,Two", {}, r"'text \(1\)', 'text \(2\)' could each be"),
        ("text,mark\nOne,2", {"rating_field": "grade"}, "named as 'grade'.*--rating-field"),
        ("text,Branch\nOne,East", {"keep": ("Branch",)}, "is read as item"),
        ('id,text\n1,"Open\n2,"Shut"\n3,Fine.', {}, "line 2 opens a quotation mark"),
        ('id,text\n1,Fine.\n2,"Open\n3,Fine.', {}, "line 3 opens a quotation mark"),
        ("id,text\n1,Slow, and dull", {}, "Line 2 has 3 cells, but the header has 2"),
    ],
)
def test_ambiguous_table_error_names_the_cause_and_the_flag(tmp_path, content, format_options, hint):
    with pytest.raises(UserError, match=hint):
        read_texts(tmp_path / "a.csv", content, **format_options)


def test_flags_resolve_an_ambiguous_table(tmp_path):
    path = tmp_path / "a.csv"
    assert read_texts(path, "text,text\nOne,Two", text_field="text (2)") == [(2, "Two")]
    assert read_texts(path, "Q1,Q2\nYes,Fine.", text_field="q2") == [(2, "Fine.")]
    assert read_texts(path, 'id\ttext\n1\t"Wow" indeed', literal_quotes=True) == [("1", '"Wow" indeed')]


def test_short_rows_and_unnamed_columns_preserve_all_values(tmp_path):
    full_row, short_row = read_reviews(tmp_path / "a.csv", ",text,note,\n0,One,a,\n1,Two")
    assert json.loads(bytes(full_row.original)) == {"column (1)": "0", "text": "One", "note": "a"}
    assert (short_row.id, short_row.text) == (3, "Two")


def test_single_column_preserves_commas(tmp_path):
    assert read_texts(tmp_path / "a.csv", "review\nSlow, and dull") == [(2, "Slow, and dull")]


@given(
    st.lists(st.text('a好,;\t"\n|', max_size=8).map("x{}".format), max_size=5),
    st.sampled_from(",;\t|"),
)
def test_csv_writer_output_round_trips(tmp_path_factory, texts, delimiter):
    rows = [(f"0{index}", text) for index, text in enumerate(texts)]
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows([("id", "review"), *rows])
    assert read_texts(tmp_path_factory.getbasetemp() / "a.csv", buffer.getvalue()) == rows
