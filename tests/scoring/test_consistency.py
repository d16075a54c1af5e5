"""Properties that hold for every record, checked on the packaged model-written reviews."""

import pytest

from reviewpulse import Scorer
from reviewpulse.model.output_layout import TOPIC_LAYOUT
from reviewpulse.schema.records import TOPICS
from reviewpulse_training.data.reviews import flatten_datasets
from reviewpulse_training.data.synthetic.loader import load_synthetic_datasets


@pytest.fixture(scope="module")
def records():
    reviews = flatten_datasets(load_synthetic_datasets(["en", "zh"], 0, TOPIC_LAYOUT)[0])[::12]
    return Scorer.load().score(
        {"text": review.text, "domain": review.domain, "language": review.language} for review in reviews
    )


def test_stars_are_within_label(records):
    pairs = {(record["stars"]["value"], record["sentiment"]["label"]) for record in records}
    assert pairs == {(1, "negative"), (2, "negative"), (3, "neutral"), (4, "positive"), (5, "positive")}


def test_library_mentions_have_a_topic_of_their_aspect_and_movie_mentions_have_none(records):
    mentions = {
        (record["domain"], mention["topic"], mention["aspect"])
        for record in records
        for mention in record["aspects"]
    }
    assert {(topic, aspect) for domain, topic, aspect in mentions if domain == "library"} == set(
        TOPICS.items()
    )
    assert {topic for domain, topic, _ in mentions if domain == "movie"} == {None}


def test_request_mention_is_negative_and_marks_its_review(records):
    requests = [
        (record, mention) for record in records for mention in record["aspects"] if mention["request"]
    ]
    assert {(mention["label"], record["sentiment"]["request"]) for record, mention in requests} == {
        ("negative", True)
    }


def test_evidence_excludes_modifiers_and_is_ordered(records):
    words = {word["text"].lower() for record in records for word in record["evidence"]}
    assert "friendly" in words
    assert not words & {"很", "吧", "than", "very", "the"}
    for record in records:
        weights = [word["weight"] for word in record["evidence"]]
        assert weights == sorted(weights, reverse=True)
