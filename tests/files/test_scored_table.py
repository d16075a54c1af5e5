import csv
from pathlib import Path

import openpyxl
import pytest
from msgspec.structs import replace

from reviewpulse import Scorer
from reviewpulse.cli.commands.score import score_file
from reviewpulse.config.input_format import FileFormat
from reviewpulse.errors import UserError
from reviewpulse.files import ReviewFile, Row
from reviewpulse.files.readers.scored_cells import Annotation
from reviewpulse.files.writers.output import open_result_writer
from reviewpulse.schema.records import Aspect, Review, Sentiment
from reviewpulse.schema.typed_dicts import to_columns
from tests.files.scored_tables import parse_table

RELEASE_TABLE = Path(__file__).parents[1] / "compatibility/data/release-0.1.0/scored.csv"
TEXT = "-_- Kind staff, but noisy. Add printers. Good coffee."
PREDICTION = Annotation(
    *("negative", 2, True, True, "library", "en"),
    aspects=frozenset(
        {("staff", "positive"), ("space", "negative"), ("technology", "negative"), ("cafe", "positive")}
    ),
    topics=frozenset({("staff", "positive"), ("noise", "negative"), ("printing", "negative")}),
    requested_topics=frozenset({"printing"}),
)


@pytest.fixture(scope="module")
def record():
    (scored_record,) = Scorer.load().score_reviews([Review(1, TEXT, {"text": TEXT}, "library", "en")])
    return replace(
        scored_record,
        sentiment=Sentiment("negative", -0.5, 0.6, mixed=True, request=True),
        stars=replace(scored_record.stars, value=2),
        aspects=[
            Aspect("staff", "positive", 0.9, 4, 15, "staff"),
            Aspect("space", "negative", -0.9, 16, 26, "noise"),
            Aspect("technology", "negative", -0.9, 27, 40, "printing", request=True),
            Aspect("cafe", "positive", 0.9, 41, 53),
        ],
    )


def write_table(path, record):
    with open_result_writer(path, ReviewFile(path, FileFormat()), ["cafe"]) as write_results:
        write_results([Row(7, b"{}")], [record])
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows, **options):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **options)
        writer.writeheader()
        writer.writerows(rows)
    return path


def parse_edited_row(directory, record, **edits):
    (row,) = read_csv(path := write_table(directory / "scored.csv", record))
    edited_cells = {f"pulse_{column}": cell for column, cell in edits.items()}
    return parse_table(write_csv(path, [row | edited_cells], delimiter=";"))[0]


def test_table_and_data_frame_columns_show_topics_and_requests(tmp_path, record):
    (row,) = read_csv(write_table(tmp_path / "scored.csv", record))
    assert (row["pulse_negative_topics"], row["pulse_positive_topics"]) == ("noise, printing", "staff")
    assert (row["pulse_request"], row["pulse_requested_topics"]) == ("True", "printing")
    columns = to_columns([record])
    assert columns["sentiment_blamed_topics"] == [["noise", "printing"]]
    assert columns["sentiment_praised_topics"] == [["staff"]]
    assert (columns["sentiment_request"], columns["sentiment_requested"]) == ([True], [["printing"]])


@pytest.mark.parametrize("name", ["scored.csv", "scored.xlsx"])
def test_unedited_table_gives_the_prediction(tmp_path, record, name):
    (result,) = parse_table(write_table(tmp_path / name, record))
    assert (result.text, result.annotation, result.edited_fields) == (TEXT, PREDICTION, frozenset())
    assert (result.line_number, result.input_line_number, result.score) == (2, 7, -0.5)


def test_workbook_saved_by_another_program_shows_its_edit(tmp_path, record):
    workbook = openpyxl.load_workbook(path := write_table(tmp_path / "scored.xlsx", record))
    header, row = workbook.active.rows
    row[[cell.value for cell in header].index("pulse_stars")].value = 1
    workbook.save(path)
    (result,) = parse_table(path)
    assert (result.annotation, result.edited_fields) == (replace(PREDICTION, stars=1), {"stars"})


@pytest.mark.parametrize(
    ("edits", "expected_changes"),
    [
        ({"mixed": "TRUE", "stars": "2.0", "negative_topics": "Printing；noise", "score": "-0,5"}, {}),
        ({"sentiment": " Positive"}, {"label": "positive", "stars": None}),
        ({"sentiment": "中性", "stars": "3"}, {"label": "neutral", "stars": 3}),
        ({"sentiment": ""}, {"label": None, "stars": None}),
        ({"stars": "5"}, {"label": "positive", "stars": 5}),
        ({"mixed": "no", "language": "ZH"}, {"mixed": False, "language": "zh"}),
        ({"request": "0"}, {"request": False, "requested_topics": set()}),
        ({"requested_topics": ""}, {"request": False, "requested_topics": set()}),
        (
            {"requested_topics": "printing, hours"},
            {
                "requested_topics": {"printing", "hours"},
                "aspects": PREDICTION.aspects | {("access", "negative")},
                "topics": PREDICTION.topics | {("hours", "negative")},
            },
        ),
        (
            {"negative_topics": "printing, Power outlets"},
            {"topics": PREDICTION.topics ^ {("noise", "negative"), ("power_outlets", "negative")}},
        ),
        (
            {"negative_topics": "noise"},
            {
                "aspects": PREDICTION.aspects - {("technology", "negative")},
                "topics": PREDICTION.topics - {("printing", "negative")},
                "requested_topics": set(),
            },
        ),
        (
            {"negative_aspects": "technology", "neutral_aspects": "space"},
            {
                "aspects": PREDICTION.aspects ^ {("space", "negative"), ("space", "neutral")},
                "topics": PREDICTION.topics ^ {("noise", "negative"), ("noise", "neutral")},
            },
        ),
    ],
    ids=lambda value: ",".join(value),
)
def test_edit_updates_the_values_that_it_contradicts(tmp_path, record, edits, expected_changes):
    result = parse_edited_row(tmp_path, record, **edits)
    assert result.annotation == replace(PREDICTION, **expected_changes)
    assert result.edited_fields == set(expected_changes)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"sentiment": "postive"}, "pulse_sentiment has the invalid value 'postive'. Use 'negative', "),
        ({"stars": "6"}, "pulse_stars has the invalid value '6'"),
        ({"request": "maybe"}, "pulse_request has the invalid value 'maybe'"),
        ({"positive_aspects": "staf"}, "pulse_positive_aspects has the invalid value 'staf'.*'cafe'"),
        ({"neutral_topics": "space"}, "pulse_neutral_topics has the invalid value 'space'.*'seating'"),
        ({"sentiment": "neutral", "stars": "5"}, "pulse_stars is 5, which is positive"),
        ({"request": "no", "requested_topics": "wifi"}, "pulse_requested_topics is not empty"),
        ({"original": "negative"}, "pulse_original was changed"),
    ],
)
def test_invalid_edit_raises_with_its_line_and_column(tmp_path, record, edits, message):
    with pytest.raises(UserError, match=f"Line 2 .*{message}"):
        parse_edited_row(tmp_path, record, **edits)


def test_deleted_column_is_not_an_edit(tmp_path, record):
    (row,) = read_csv(path := write_table(tmp_path / "scored.csv", record))
    del row["pulse_negative_topics"], row["pulse_stars"]
    assert parse_table(write_csv(path, [row]))[0].annotation == PREDICTION


def test_refused_row_has_no_label_until_one_is_entered(tmp_path):
    reviews = [{"text": "Très bien", "language": "fr"}] * 2
    score_file(write_csv(tmp_path / "a.csv", reviews), output_path=(path := tmp_path / "scored.csv"))
    rows = read_csv(path)
    refused_row, labelled_row = parse_table(
        write_csv(path, [rows[0], rows[1] | {"pulse_sentiment": "positive"}])
    )
    assert (refused_row.annotation.label, refused_row.edited_fields) == (None, set())
    assert refused_row.error.startswith("unsupported_language")
    assert (labelled_row.annotation.label, labelled_row.edited_fields) == ("positive", {"label"})


def test_unscored_table_has_no_results(tmp_path):
    assert parse_table(write_csv(tmp_path / "a.csv", [{"text": "Fine", "my_sentiment": "good"}])) == []


def test_release_table_shows_a_label_that_contradicts_its_score(tmp_path):
    rows, results = read_csv(RELEASE_TABLE), parse_table(RELEASE_TABLE)
    assert [result.text.strip() for result in results] == [row["text"].strip() for row in rows]
    assert {result.edited_fields for result in results} == {None}
    assert results[1].annotation.aspects == {("plot", "negative"), ("acting", "negative")}
    assert results[1].annotation.request is None

    edited_rows = [rows[0] | {"pulse_sentiment": "neutral"}, rows[2] | {"pulse_sentiment": "negative"}]
    for result in parse_table(write_csv(tmp_path / "edited.csv", edited_rows)):
        assert (result.edited_fields, result.annotation.stars) == ({"label"}, None)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_scoring_a_second_column_keeps_the_results_of_the_first(tmp_path, suffix):
    answers = {"=Q1": "The staff were wonderful to us", "Q2": "The wifi is terrible and slow"}
    path = write_csv(tmp_path / "survey.csv", [answers])
    for index, column in enumerate(["=Q1", "Q2", "Q2"]):
        output_path = tmp_path / f"scored{index}{suffix}"
        score_file(path, output_path=output_path, input_format=FileFormat(text_field=column))
        path = output_path
    assert [(result.text, result.annotation.label) for result in parse_table(path)] == [
        (answers["=Q1"], "positive"),
        (answers["Q2"], "negative"),
    ]


def test_rescoring_a_release_table_replaces_its_results(tmp_path):
    score_file(RELEASE_TABLE, output_path=tmp_path / "scored.csv")
    assert len(parse_table(tmp_path / "scored.csv")) == len(read_csv(RELEASE_TABLE))


def test_text_is_read_from_a_nested_field(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"body": {"comment": "A superb film"}}')
    score_file(path, output_path=tmp_path / "out.csv", input_format=FileFormat(text_field="body.comment"))
    assert parse_table(tmp_path / "out.csv")[0].text == "A superb film"
