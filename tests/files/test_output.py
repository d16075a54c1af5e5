import csv
import json
import os
import resource
import stat

import openpyxl
import pytest

from reviewpulse.cli.commands.score import score_file
from reviewpulse.config.input_format import FileFormat
from reviewpulse.errors import UserError
from reviewpulse.files.writers.spreadsheets import write_xlsx

TEXTS = [
    "=1+1",
    "-_- so dull",
    "@staff 很好",
    "<r></r></is></c><c><f>1+1</f><is><r></r>",
    "{=1+1}",
    "http://example.invalid",
]


@pytest.fixture
def survey_path(tmp_path):
    rows = [["编号", "评论", "=Age"], *([f"00{index}", text, "-3"] for index, text in enumerate(TEXTS))]
    with (path := tmp_path / "survey.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([*rows, ["1234567890123456789", "", "40"]])
    return path


def test_xlsx_preserves_input_columns_and_contains_no_formula(survey_path, tmp_path):
    score_file(survey_path, output_path=tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    header, *rows, blank_row = sheet.values
    assert header[:5] == ("编号", "评论", "=Age", "pulse_line", "pulse_sentiment")
    assert [(review_id, text, age) for review_id, text, age, *_ in rows] == [
        (f"00{index}", text, -3) for index, text in enumerate(TEXTS)
    ]
    error = blank_row[header.index("pulse_error")]
    assert (blank_row[0], blank_row[2], error[:12]) == ("1234567890123456789", 40, "missing_text")
    assert not [cell for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]


def test_xlsx_is_valid_xml_for_any_text(tmp_path, capsys):
    texts = ["a\x00b\x1b", "a\ufffeb\uffff", "x" * 40_000]
    reviews = [{"text": text, "count": 2**70, "": "unnamed"} for text in texts]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, reviews)))
    score_file(path, output_path=tmp_path / "out.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert [row[0] for row in rows] == ["a_x0000_b_x001B_", "a\ufffdb\ufffd", "x" * 32_767]
    assert rows[0][1:3] == (str(2**70), "unnamed")
    assert "Truncated 1 cells" in capsys.readouterr().err


def test_xlsx_of_an_empty_input_has_a_header(tmp_path):
    (path := tmp_path / "a.jsonl").touch()
    score_file(path, output_path=tmp_path / "out.xlsx")
    assert next(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[0] == "pulse_line"


def test_xlsx_write_failure_raises_os_error(tmp_path):
    rows = ([f"Review number {index}"] for index in range(50_000))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_xlsx(tmp_path / "out.xlsx", ["text"], rows)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_csv_has_a_byte_order_mark_and_escapes_formulas(survey_path, tmp_path):
    score_file(survey_path, output_path=tmp_path / "out.csv")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    assert header[:3] == ["\ufeff编号", "评论", "'=Age"]
    assert [row[:3] for row in rows[:3]] == [[f"00{index}", f"'{TEXTS[index]}", "-3"] for index in range(3)]
    assert rows[1][header.index("pulse_sentiment")] == "negative"


def test_keep_omits_the_text_of_scored_and_refused_rows(tmp_path):
    reviews = [{"id": "a", "text": "Superb"}, {"id": "b", "text": "Superb", "domain": 3, "late": [1]}]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, reviews)))
    score_file(path, output_path=tmp_path / "out.csv", input_format=FileFormat(keep=("id", "late")))
    output_text = (tmp_path / "out.csv").read_text("utf-8-sig")
    assert output_text.startswith("id,late,pulse_line")
    assert "b,[1],2," in output_text
    assert "Superb" not in output_text


@pytest.mark.parametrize("create_link", [os.link, os.symlink])
def test_input_is_not_overwritten_through_a_link(survey_path, tmp_path, create_link):
    original_content = survey_path.read_bytes()
    create_link(survey_path, tmp_path / "other.csv")
    with pytest.raises(UserError, match="is the input"):
        score_file(survey_path, output_path=tmp_path / "other.csv")
    assert survey_path.read_bytes() == original_content


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_failed_run_preserves_the_existing_output(tmp_path, name):
    (malformed_path := tmp_path / "a.csv").write_text("id,text\n" + "1,Fine.\n" * 1001 + '2,"Open')
    (tmp_path / name).write_text("earlier")
    with pytest.raises(UserError, match="quotation mark"):
        score_file(malformed_path, output_path=tmp_path / name)
    assert (tmp_path / name).read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", name}


def test_replaced_file_preserves_its_mode(survey_path, tmp_path):
    (path := tmp_path / "out.jsonl").touch(0o600)
    score_file(survey_path, output_path=path)
    assert json.loads(path.read_bytes().splitlines()[0])["review"] == {
        "id": "000",
        "text": "=1+1",
        "=Age": "-3",
    }
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(("name", "hint"), [("out.pdf", "in .jsonl, .csv or .xlsx"), ("no/a.csv", "No such")])
def test_invalid_output_path_raises_user_error(survey_path, tmp_path, name, hint):
    with pytest.raises(UserError, match=hint):
        score_file(survey_path, output_path=tmp_path / name)
