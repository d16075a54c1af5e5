"""Workbooks and Parquet files whose size in memory is far larger than their size on disk."""

import re
import subprocess
import sys
import zipfile
from datetime import date, datetime

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from reviewpulse.errors import UserError
from reviewpulse.files.readers import parquet_pages, sheets
from tests.files.helpers import read_reviews, read_texts, write_workbook

READ_SCRIPT = """
import re, sys
from pathlib import Path
from reviewpulse.config.input_format import FileFormat
from reviewpulse.files import ReviewFile
row_count = sum(map(len, ReviewFile(Path(sys.argv[1]), FileFormat()).read_batches()))
print(row_count, re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def assert_read_in_bounded_memory(path, expected_row_count):
    result = subprocess.run([sys.executable, "-c", READ_SCRIPT, path], capture_output=True, check=True)
    row_count, peak_kibibytes = map(int, result.stdout.split())
    assert row_count == expected_row_count
    assert peak_kibibytes < 256 * 1024


def replace_in_workbook(path, pattern, replacement):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(re.search(pattern, content) for content in members.values())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, re.sub(pattern, replacement, content))


@pytest.mark.parametrize("has_dimension", [True, False])
@pytest.mark.parametrize("far_value", [None, "stray"])
def test_workbook_with_a_far_cell_is_read(tmp_path, has_dimension, far_value):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet["A1"], sheet["A2"], sheet["A90000"], sheet["XFD90000"] = "text", "One", "Two", far_value
    sheet["XFD90000"].number_format = "0.00"
    workbook.save(path := tmp_path / "a.xlsx")
    if not has_dimension:
        replace_in_workbook(path, rb"<dimension [^>]*>", b"")
    assert read_texts(path) == [(2, "One"), (90000, "Two")]
    assert (b'"column (16384)":"stray"' in bytes(read_reviews(path)[1].original)) == bool(far_value)


def test_streamed_workbook_gives_the_same_rows_as_a_loaded_one(tmp_path, monkeypatch):
    rows = [[], ["Spring survey"], ["ID", "Comment", "Stars", "Date", "Member"], []]
    rows += [["007", "Quiet,_x000D_\nand warm", 4.5, date(2024, 1, 31), True, None, "note"]]
    rows += [[8, "座位太少", 1.0, datetime(2024, 2, 1, 9, 30)]]
    path = write_workbook(tmp_path / "a.xlsx", Notes=[["Asked in May"]], Answers=rows)
    expected = read_reviews(path)
    assert [review.text for review in expected] == ["Quiet,\r\nand warm", "座位太少"]
    monkeypatch.setattr(sheets, "MAX_LOADED_BYTES", 0)
    assert read_reviews(path) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="The peak memory is read from /proc.")
def test_repeated_shared_string_is_read_in_bounded_memory(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", Answers=[["text", "note"], *[["Fine.", "FILLER"]] * 1000])
    # openpyxl writes only inline strings.
    replace_in_workbook(path, b't="inlineStr"><is><t>FILLER</t></is>', b't="s"><v>0</v>')
    content_type = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    override = b'<Override PartName="/xl/sharedStrings.xml" ContentType="%s"/>' % content_type
    replace_in_workbook(path, b"</Types>", override + b"</Types>")
    with zipfile.ZipFile(path, "a") as archive:
        namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        archive.writestr(
            "xl/sharedStrings.xml", f'<sst xmlns="{namespace}"><si><t>{"a" * 300_000}</t></si></sst>'
        )
    assert_read_in_bounded_memory(path, 1000)


@pytest.mark.skipif(sys.platform != "linux", reason="The peak memory is read from /proc.")
def test_repeated_parquet_value_is_read_in_bounded_memory(tmp_path):
    notes = pyarrow.DictionaryArray.from_arrays([0] * 400, ["a" * 900_000])
    table = pyarrow.table({"text": ["Fine."] * 400, "note": notes})
    pyarrow.parquet.write_table(table, path := tmp_path / "a.parquet", store_schema=False)
    assert_read_in_bounded_memory(path, 400)


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_oversized_parquet_row_or_page_is_rejected(tmp_path, monkeypatch, use_dictionary):
    table = pyarrow.table({"text": ["a" * 20_000_000]})
    pyarrow.parquet.write_table(table, path := tmp_path / "a.parquet", use_dictionary=use_dictionary)
    with pytest.raises(UserError, match="Row 1 is over the limit"):
        read_texts(path)
    monkeypatch.setattr(parquet_pages, "MAX_PAGE_BYTES", 19_999_999)
    with pytest.raises(UserError, match="'text' has a page over 19,999,999 bytes"):
        read_texts(path)


def test_only_sheet_with_prose_is_selected_whatever_its_header(tmp_path):
    answers = [["Q1"], ["The staff were kind"], ["No seats at all"]]
    path = write_workbook(tmp_path / "a.xlsx", Totals=[["Count", 2]], Answers=answers)
    assert read_texts(path) == [(2, "The staff were kind"), (3, "No seats at all")]
