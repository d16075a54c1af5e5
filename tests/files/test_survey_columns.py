import json

import pytest

from reviewpulse.cli.commands.score import score_file
from reviewpulse.config.input_format import FileFormat
from reviewpulse.errors import UserError
from tests.files.helpers import read_reviews
from tests.files.scored_tables import parse_table

LIKE, IMPROVE = "What did you like most?", "What, if anything, could we improve?"
SURVEY = f"""Response ID,Branch,Would you come again?,{LIKE},"{IMPROVE}",Comments
r1,East,Yes,The staff were very kind,Parking,
r2,West,No,,Nothing,I waited for a long time
r3,East,Yes,,,
"""
TITLED = """title,review
Total waste of money,I saw it on Friday with a friend
A joy from start to end,I saw it on Monday at home
"""


def score_to_records(directory, content, **format_options):
    (path := directory / "input.csv").write_text(content)
    score_file(path, output_path=directory / "out.jsonl", input_format=FileFormat(**format_options))
    return list(map(json.loads, (directory / "out.jsonl").read_text().splitlines()))


def test_survey_is_scored_per_answer_without_flags(tmp_path, capsys):
    *records, refusal = score_to_records(tmp_path, SURVEY)
    assert [(record["id"], record["question"], record["sentiment"]["request"]) for record in records[:3]] == [
        ("r1", LIKE, False),
        ("r1", IMPROVE, True),
        ("r2", IMPROVE, False),
    ]
    assert records[3]["review"] == {
        "id": "r2",
        "item": "West",
        "Would you come again?": "No",
        "question": "Comments",
        "text": "I waited for a long time",
    }
    assert (refusal["id"], refusal["error"]["reason"]) == ("r3", "missing_text")
    assert f"{IMPROVE!r} is read as asking for an improvement" in capsys.readouterr().err


def test_flags_select_the_questions_and_their_kinds(tmp_path):
    # The command line splits the heading at its commas.
    options = {"answer_fields": tuple(IMPROVE.split(", ")), "question_kinds": ("anything=praise",)}
    record, *_ = score_to_records(tmp_path, SURVEY, keep=("id",), **options)
    assert (record["question"], record["sentiment"]["label"]) == (IMPROVE, "positive")
    assert "Parking" not in json.dumps(record)
    with pytest.raises(UserError, match="--answer-fields 'Q9' does not name one column"):
        score_to_records(tmp_path, SURVEY, answer_fields=("Q9",))


@pytest.mark.parametrize("format_options", [{}, {"text_field": "Suggestions"}])
def test_heading_of_a_single_text_column_is_its_question(tmp_path, format_options):
    record, _ = score_to_records(
        tmp_path, "Suggestions\nParking\nMore seats by the windows\n", **format_options
    )
    assert (record["question"], record["sentiment"]["request"]) == ("Suggestions", True)


def test_question_field_is_not_quoted_if_keep_excludes_it(tmp_path):
    (record,) = score_to_records(tmp_path, "Question,text\nWhat could Ann improve?,Parking\n", keep=("text",))
    assert "question" not in record
    assert record["question_kind"] == "improvement"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("content", [SURVEY, TITLED], ids=["survey", "titled"])
def test_scored_table_gives_the_scored_texts_and_can_be_scored_again(tmp_path, suffix, content):
    reviews = [review for review in read_reviews(tmp_path / "a.csv", content) if hasattr(review, "text")]
    score_file(tmp_path / "a.csv", output_path=tmp_path / f"first{suffix}")
    score_file(tmp_path / f"first{suffix}", output_path=tmp_path / f"second{suffix}")
    results = parse_table(tmp_path / f"first{suffix}")
    assert [(result.text, result.question) for result in results if not result.error] == [
        (review.text, review.context.question or None) for review in reviews
    ]
    assert [result.annotation.label for result in parse_table(tmp_path / f"second{suffix}")] == [
        result.annotation.label for result in results
    ]


def test_title_column_is_scored_with_the_text(tmp_path, capsys):
    records = score_to_records(tmp_path, TITLED)
    assert [record["sentiment"]["label"] for record in records] == ["negative", "positive"]
    assert "title from 'title'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "format_options"),
    [
        ("a.csv", TITLED, {"title_field": ""}),
        ("a.csv", "title,review\nThe Lord of the Rings,I saw it on Friday with a friend\n", {}),
        ("a.jsonl", '{"title": "Total waste of money", "text": "I saw it on Friday with a friend"}', {}),
    ],
    ids=["disabled", "film title", "standard JSON"],
)
def test_title_is_not_inferred(tmp_path, name, content, format_options):
    assert (
        read_reviews(tmp_path / name, content, **format_options)[0].text == "I saw it on Friday with a friend"
    )
