"""Which records count: repeats, recreated topics, updates and the answers of one response."""

import pytest

from reviewpulse.report.messages import Messages
from reviewpulse.report.page_data import build_page_data
from tests.report.pages import collect_records, make_record


def make_sourced_record(review_id, offset, text, *, timestamp=1, update=False, question=None, **review):
    source = {"topic": "in", "partition": 0, "offset": offset, "timestamp": timestamp, "update": update}
    overrides = {"source": source} | ({"question": question} if question else {})
    return make_record(review_id, text=text, overrides=overrides, **review)


def list_texts(records):
    return [entry.text for entry in collect_records(records).entries.values()]


@pytest.mark.parametrize(
    ("review_id", "text", "timestamp"), [("a", "First", 2), ("b", "First", 1), ("a", "Second", 1)]
)
def test_reused_offset_of_recreated_topic_counts_but_repeat_does_not(review_id, text, timestamp):
    old_record = make_sourced_record("a", 0, "First", id="a")
    new_record = make_sourced_record(review_id, 0, text, timestamp=timestamp, id=review_id)
    assert list_texts([old_record, old_record, new_record, new_record]) == ["First", text]


def test_unmarked_record_replaces_only_review_with_same_own_id_item_and_date():
    def list_texts_after(first_fields, second_fields):
        first, second = (
            make_sourced_record(1, 0, "Old", **first_fields),
            make_sourced_record(1, 1, "New", **second_fields),
        )
        return list_texts([first, second, first])

    assert list_texts_after({"id": 1}, {"id": 1}) == ["New"]
    assert list_texts_after({}, {}) == ["Old", "New"]
    assert list_texts_after({"id": 1, "item": "A"}, {"id": 1, "item": "B"}) == ["Old", "New"]
    assert list_texts_after({"id": 1, "date": "2024-01"}, {"id": 1, "date": "2025-01"}) == ["Old", "New"]


def test_only_columns_with_few_repeated_values_are_embedded():
    records = [
        make_record(
            index,
            Branch=["A", "B"][index % 2],
            Floor=["10", "9 ", 9, None][index % 4],
            Email=f"{index}@example.org" if index < 5 else "",
            Postcode=index % 40,
            Country="UK",
        )
        for index in range(200)
    ]
    (attribute,) = build_page_data(collect_records(records), None, Messages()).attributes
    assert (attribute.name, attribute.values, attribute.column[:4]) == (
        "Floor",
        ["", "9", "10"],
        [2, 1, 1, 0],
    )


def test_update_replaces_earlier_versions_even_if_they_are_repeated():
    versions = [
        make_sourced_record("a", offset, text, update=offset > 0, item=text)
        for offset, text in enumerate(["First", "Second", "Third"])
    ]
    other_review = make_sourced_record("b", 3, "Other")
    assert list_texts([*versions, other_review, *versions[:2]]) == ["Third", "Other"]
