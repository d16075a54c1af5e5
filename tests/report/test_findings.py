"""The ranked topics, the changes between periods, and the groups that differ."""

import json
import math
import random
from datetime import date, timedelta

import pytest

from reviewpulse.report import accuracy
from reviewpulse.report.messages import Messages
from reviewpulse.report.page_data import build_page_data
from reviewpulse.schema.records import TOPICS
from tests.report.pages import collect_records, download_csv, get_table_cells, make_record

BRANCHES = ["Central", "Riverside", "Harbour", "Old Town", "Hill Street", "East", "North", "Campus"]
YEAR_SIZE = 2000
COMPLAINT_COUNTS = {"printing": (78, 201), "wifi": (201, 64), "seating": (300, 300)}


def generate_planted_survey():
    """Printing rises, wifi falls, Harbour has four times the toilet complaints, and ages differ on noise."""
    rng, records = random.Random(3), []
    for year_index, year in enumerate((2024, 2025)):
        indices_by_topic = {
            topic: set(rng.sample(range(YEAR_SIZE), counts[year_index]))
            for topic, counts in COMPLAINT_COUNTS.items()
        }
        for index in range(YEAR_SIZE):
            branch, age_group = rng.choice(BRANCHES), rng.choice(["18-24", "25-64", "65+"])
            rates = {topic: 0.02 for topic in TOPICS if topic not in COMPLAINT_COUNTS}
            rates["toilets"] *= 4 if branch == "Harbour" else 1
            rates["noise"] *= 4 if age_group == "65+" else 1
            topics = [topic for topic, indices in indices_by_topic.items() if index in indices]
            topics += [topic for topic, rate in rates.items() if rng.random() < rate]
            mentions = [(topic, "negative", 0, 0, -0.9, topic == "seating") for topic in topics]
            day = date(year, 1, 1) + timedelta(rng.randrange(365))
            fields = {
                "item": branch,
                "date": str(day),
                "Age group": age_group,
                "Email": f"{index}@example.org",
            }
            label = "negative" if topics else "positive"
            records.append(make_record(index, label, "Text.", aspects=mentions, **fields))
    return records


@pytest.fixture(scope="module")
def planted_report(generate_report):
    return generate_report(generate_planted_survey())


def test_planted_differences_are_found_and_no_others(open_report, planted_report):
    page = open_report(planted_report)
    assert get_table_cells(page, "complaints")[0][:3] == ["Seating", "600", "15.0%"]
    assert [row[:3] for row in get_table_cells(page, "requests")] == [["Seating", "600", "15.0%"]]
    assert download_csv(page, "download-changes")[1:] == [
        ["Wifi", "10.1%", "201", "2000", "3.2%", "64", "2000", "-6.9"],
        ["Printing", "3.9%", "78", "2000", "10.1%", "201", "2000", "6.2"],
    ]
    assert [row[:2] for row in get_table_cells(page, "outliers")] == [["▲\xa0Harbour", "Toilets"]]
    assert [row[5].split(" ")[0] for row in get_table_cells(page, "breakdown")] == [
        *("Nothing", "Nothing", "▲\xa0Noise")
    ]
    assert page.locator("[name=breakdown] option").all_text_contents() == ["Age group"]
    findings = page.inner_text("#findings")
    assert "Printing: complaints rose from 3.9% to 10.1%" in findings
    assert "Harbour: more complaints on Toilets" in findings
    assert len(download_csv(page, "download-complaints")) == 1 + len(TOPICS)

    page.get_by_label("Earlier period").select_option(label="Q1 2025")
    assert "must end before" in page.inner_text("#changes")
    page.get_by_label("Later period").select_option(label="Q2 2025")
    assert "No topic's complaints changed" in page.inner_text("#changes")


def test_shuffled_survey_has_no_differences(open_report, generate_report):
    records = generate_planted_survey()
    reviews = random.Random(4).sample([record["review"] for record in records], len(records))
    page = open_report(
        generate_report(
            [record | {"review": review} for record, review in zip(records, reviews, strict=True)]
        )
    )
    assert get_table_cells(page, "changes") == get_table_cells(page, "outliers") == []
    assert [row[5] for row in get_table_cells(page, "breakdown")] == ["Nothing"] * 3


def test_p_value_matches_exact_hypergeometric_tail(browser):
    assets = accuracy.ACCURACY_PATH.parents[1] / "report" / "assets"
    cases = [(9, 10, 1, 10), (201, 2000, 78, 2000), (3, 12, 0, 5000), (10, 10, 5, 400), (40, 500, 70, 3500)]
    with browser.new_page() as page:
        page.add_script_tag(path=assets / "significance.js")
        for count, size, other_count, other_size in cases:
            total = count + other_count
            tail = sum(math.comb(size, k) * math.comb(other_size, total - k) for k in range(count, total + 1))
            expected = pytest.approx(math.log(2 * tail / math.comb(size + other_size, total)))
            for arguments in ([count, size, other_count, other_size], [other_count, other_size, count, size]):
                assert page.evaluate("values => computeLogPValue(...values)", arguments) == expected


def test_recurring_phrases_surface_complaints_without_topic(open_report, generate_report):
    texts = [
        "The bike racks are full",
        "Why no Bike racks?",
        "I hate the bike  racks",
        "储物柜太少",
        "储物柜坏了",
    ]
    records = [make_record(index, "negative", text) for index, text in enumerate(texts)]
    records += [
        make_record(index, "positive", f"😀 Lovely view. {text}", aspects=[("printing", "negative", 15, 40)])
        for index, text in enumerate(["A paper jam again", "Paper jam, twice"])
    ]
    page = open_report(generate_report(records))
    printing_row, unclassified_row = download_csv(page, "download-complaints")[1:]
    assert printing_row[:4] == ["Printing", "2", "28.6%", "paper jam (2)"]
    assert unclassified_row[:4] == ["No topic", "5", "71.4%", "bike racks (3), 储物柜 (2)"]
    page.get_by_role("button", name="bike racks").click()
    assert page.inner_text("#status") == "Showing 3 of 7 reviews"


def test_accuracy_is_stated_only_for_measured_model_and_domain(monkeypatch, tmp_path):
    scores = {
        "en-library": {"aspect_f1": 0.5, "topic_f1": 0.25, "review_count": 1200},
        "movie": {"aspect_f1": 0.75, "review_count": 9},
    }
    monkeypatch.setattr(accuracy, "ACCURACY_PATH", tmp_path / "accuracy.json")
    accuracy.ACCURACY_PATH.write_text(json.dumps({"model": "test-model", "scores": scores}))

    def describe_accuracy(**overrides):
        collection = collect_records([make_record(1, overrides=overrides)])
        (sentence,) = build_page_data(collection, None, Messages()).accuracy[1:]
        return sentence

    assert describe_accuracy().endswith(
        "is 50% for aspects, 25% for topics on 1,200 English library reviews."
    )
    assert describe_accuracy(domain="movie").endswith("is 75% for aspects on 9 film reviews.")
    assert describe_accuracy(language="zh") == "Its accuracy on Chinese library reviews is not measured."
    assert describe_accuracy(model="custom") == "The accuracy of the model custom is not measured."


def test_answers_of_one_response_count_as_one_respondent(open_report, generate_report):
    answers = [(1, "Worst?", "wifi"), (2, "Worst?", "noise"), (1, "Improve?", "wifi")]
    result_cells = {"pulse_sentiment": "negative", "pulse_model": "test-model"}
    rows = [
        result_cells
        | {"id": review_id, "text": "Bad.", "pulse_question": question, "pulse_negative_topics": topic}
        for review_id, question, topic in answers
    ]
    page = open_report(generate_report(rows))
    assert page.locator("#summary dd").first.text_content() == "2 with 3 answers"
    assert [row[:3] for row in get_table_cells(page, "complaints")] == [
        ["Noise", "1", "50.0%"],
        ["Wifi", "1", "50.0%"],
    ]
    assert [row[:2] for row in get_table_cells(page, "breakdown")] == [["Improve?", "1"], ["Worst?", "2"]]
