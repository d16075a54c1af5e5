import json
from datetime import date

import openpyxl
import pytest

from reviewpulse.config.input_format import InputFormat
from reviewpulse.errors import UserError
from reviewpulse.report import entries
from reviewpulse.report.dates import EPOCH
from reviewpulse.report.record_reader import EmbeddedReviewDecoder, decode_stored_record
from tests.report.pages import make_record, read_page_data
from tests.support.cli_runner import run_cli
from tests.support.kafka_client import Record

MARCH_5_EPOCH_DAY = (date(2024, 3, 5) - EPOCH).days


def make_kafka_record(key, offset, label, **review):
    source = {"topic": "in", "partition": 0, "offset": offset, "timestamp": 1_709_640_000_000}
    return Record(
        json.dumps(make_record(key, label, overrides={"source": source}, **review)).encode(), key.encode()
    )


def test_topic_report_excludes_aborted_duplicate_and_erased_records(kafka, deployment, tmp_path):
    topic, page_path = deployment.output_topic, tmp_path / "page.html"
    flags = ("--brokers", kafka.address, "--output-topic", topic, "--output", page_path)
    assert f"There is no topic {topic}." in run_cli("report", *flags).stderr

    kafka.create_topic(topic)
    kafka.produce_records(topic, [make_kafka_record("aborted", 0, "positive")], abort=True)
    kafka.produce_records(
        topic, [make_kafka_record("twice", 1, "positive"), make_kafka_record("erased", 2, "positive")]
    )
    kafka.produce_records(
        topic, [make_kafka_record("dated", 3, "neutral", date="2024/3/6"), Record(b"noise")]
    )
    kafka.produce_records(topic, [Record(None, b"erased"), make_kafka_record("twice", 1, "negative")])
    result = run_cli("report", *flags)
    assert result.returncode == 0, result.stderr
    columns = read_page_data(page_path)["columns"]
    rows = sorted(zip(columns["id"], columns["label"], columns["day"], strict=True))
    assert rows == [("dated", 1, MARCH_5_EPOCH_DAY + 1), ("twice", 0, MARCH_5_EPOCH_DAY)]
    assert "Not scored, and so in none of the figures: 1 review." in result.stderr


def test_file_report_counts_records_without_text_and_applies_tombstones(generate_report):
    rows = [
        make_record("a", text=None, item="Central", date=1709640000),
        make_record("b"),
        {"id": "b", "erased": True},
    ]
    page_data = read_page_data(generate_report(rows))
    assert (page_data["columns"]["id"], page_data["columns"]["day"]) == (["a"], [MARCH_5_EPOCH_DAY])
    assert page_data["names"]["item"] == ["Central"]
    assert "not quoted" in page_data["warnings"][0]


def test_ambiguous_dates_produce_warning_unless_date_order_is_set(generate_report):
    rows = [make_record("a", date="05/03/2024"), make_record("b", date="last week")]
    ambiguous_data = read_page_data(generate_report(rows))
    assert ambiguous_data["columns"]["day"] == [None, None]
    assert "the day or the month" in ambiguous_data["warnings"][0]
    assert "unreadable" in ambiguous_data["warnings"][1]
    assert read_page_data(generate_report(rows, "--date-order", "dmy"))["columns"]["day"] == [
        MARCH_5_EPOCH_DAY,
        None,
    ]


@pytest.mark.parametrize(
    ("output_name", "expected_error"),
    [
        ("link.html", "is the input"),
        ("other.csv", "in .html"),
        ("no/page.html", "Cannot write"),
    ],
)
def test_invalid_output_path_is_rejected_and_input_is_preserved(tmp_path, output_name, expected_error):
    input_path = tmp_path / "reviews.jsonl"
    input_path.write_text('{"text": "Fine."}\n')
    (tmp_path / "link.html").symlink_to(input_path)
    result = run_cli("report", input_path, "--output", tmp_path / output_name)
    assert (result.returncode, expected_error in result.stderr) == (1, True)
    assert input_path.read_text() == '{"text": "Fine."}\n'


def test_input_without_valid_reviews_writes_no_page_and_prints_reason(tmp_path):
    result = run_cli("report", "-", "--output", tmp_path / "page.html", stdin='{"id": 1, "text": 5}\n')
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "Make `text` a string." in result.stderr


@pytest.mark.parametrize("limit_name", ["MAX_REVIEWS", "MAX_CHARACTERS"])
def test_input_above_size_limit_is_rejected(monkeypatch, limit_name):
    monkeypatch.setattr(entries, limit_name, 1)
    stored_record = decode_stored_record(json.dumps(make_record(1, text="A")).encode())
    review = EmbeddedReviewDecoder(InputFormat()).decode_review(bytes(stored_record.review))
    collection = entries.EntryCollection()
    collection.add_record(stored_record, review, entries.OutputPosition())
    with pytest.raises(UserError, match="A report is limited to"):
        collection.add_record(stored_record, review, entries.OutputPosition())


def test_csv_and_its_scored_records_produce_identical_page_data(tmp_path):
    csv_path, scored_path = tmp_path / "survey.csv", tmp_path / "scored.jsonl"
    csv_path.write_text(
        "Branch;Date;Comment\nCentral;5/3/2024;Rude staff\n东区;25/3/2024;环境很好\n", "utf-8-sig"
    )
    assert run_cli("score", csv_path, "--output", scored_path).returncode == 0
    for input_path in (csv_path, scored_path):
        assert run_cli("report", input_path, "--output", input_path.with_suffix(".html")).returncode == 0
    page_data = read_page_data(tmp_path / "survey.html")
    assert page_data == read_page_data(tmp_path / "scored.html")
    assert (page_data["names"]["item"], min(page_data["columns"]["day"])) == (
        ["Central", "东区"],
        MARCH_5_EPOCH_DAY,
    )


def test_json_item_and_date_fields_are_detected_and_item_names_are_canonicalized(generate_report):
    rows = [{"text": "Fine.", "Branch": name, "Date": "2024-03-05"} for name in ("MAIN", "Main", "Main ")]
    page_data = read_page_data(
        generate_report([*rows, make_record("a", branch="main", Timestamp="2024-03-05")])
    )
    assert (page_data["names"]["item"], page_data["columns"]["day"]) == (["Main"], [MARCH_5_EPOCH_DAY] * 4)


@pytest.mark.parametrize("flag", ["--item-field", "--date-field"])
def test_field_flag_without_matching_field_is_rejected(tmp_path, flag):
    result = run_cli(
        "report", "-", "--output", tmp_path / "a.html", flag, "Nope", stdin=json.dumps(make_record(1))
    )
    assert (result.returncode, flag in result.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_records_scored_without_text_are_counted(tmp_path):
    score_result = run_cli(
        "score", "-", "--keep", "id,item", stdin='{"id": 1, "item": "A", "text": "Rude staff."}\n'
    )
    result = run_cli("report", "-", "--output", tmp_path / "page.html", stdin=score_result.stdout)
    page_data = read_page_data(tmp_path / "page.html")
    assert (page_data["columns"]["text"], page_data["names"]["item"]) == ([""], ["A"])
    assert "--text-field" in result.stderr
    assert "--" not in str(page_data["warnings"])


def test_scored_workbook_is_read_with_its_domain_and_edits(tmp_path):
    csv_path, workbook_path, page_path = tmp_path / "in.csv", tmp_path / "scored.xlsx", tmp_path / "page.html"
    csv_path.write_text(
        "Date,Comment\n2024-03-05,A wonderful film with great acting\n2024-03-05,I loved it\n2024-03-05,\n"
    )
    assert run_cli("score", csv_path, "--domain", "library", "--output", workbook_path).returncode == 0
    workbook = openpyxl.load_workbook(workbook_path)
    cells = {
        heading.value: cell for heading, cell in zip(workbook.active[1], workbook.active[3], strict=True)
    }
    cells["pulse_sentiment"].value, cells["pulse_requested_topics"].value = "negative", "toilets"
    workbook.save(workbook_path)
    # With a nonexistent --model, the command fails if it rescores a row.
    result = run_cli("report", workbook_path, "--output", page_path, "--model", tmp_path / "nonexistent")
    assert result.returncode == 0, result.stderr
    page_data = read_page_data(page_path)
    columns, names = page_data["columns"], page_data["names"]
    assert [names["domain"][domain] for domain in columns["domain"]] == ["library"] * 2
    assert (columns["id"], columns["label"], columns["day"]) == (["2", "3"], [2, 0], [MARCH_5_EPOCH_DAY] * 2)
    requests = [names["topic"][topic] for _, topic, *_, is_request in columns["mentions"][1] if is_request]
    assert requests == ["toilets"]
    assert page_data["refusals"] == [["There is no text", 1, ["4"]]]
    assert "Corrected in the spreadsheet after scoring: 1 review." in page_data["notes"]
