import subprocess
import sys

import pytest

from reviewpulse import Scorer

TEXTS = [
    "A warm, funny film with a superb cast :)",
    "馆员态度很差，再也不来了",
    "👍",
    "Dull. " * 700,
    "The desk staff were rude and the toilets filthy.",
    "...",
]


@pytest.fixture(scope="module")
def scorer():
    return Scorer.load()


def flatten_values(value):
    if isinstance(value, dict | list):
        return [
            leaf
            for child in (value.values() if isinstance(value, dict) else value)
            for leaf in flatten_values(child)
        ]
    return [value]


def test_record_has_expected_label_language_and_domain(scorer):
    positive, negative = scorer.score(TEXTS[:2])
    assert (positive["sentiment"]["label"], positive["language"], positive["domain"]) == (
        "positive",
        "en",
        "movie",
    )
    assert (negative["sentiment"]["label"], negative["language"]) == ("negative", "zh")
    assert negative["domain"] == "library"
    assert positive["emoticons"] == [{"text": ":)", "start": 38, "end": 40}]


def test_record_fields_are_mutually_consistent(scorer):
    for text, record in zip(TEXTS, scorer.score(TEXTS), strict=True):
        stars, plts = record["stars"]["probabilities"], record["plts"]
        labels = {"negative": sum(stars[:2]), "neutral": stars[2], "positive": sum(stars[3:])}
        sentiment = record["sentiment"]
        assert sum(stars) == pytest.approx(1) == sum(plts["terms"])
        assert sentiment["score"] == pytest.approx(labels["positive"] - labels["negative"], abs=0.003)
        assert sentiment["confidence"] == pytest.approx(labels[sentiment["label"]], abs=0.002)
        assert plts["neutral"] == pytest.approx(sum(plts["terms"][7:10]))
        assert all(text[word["start"] : word["end"]] == word["text"] for word in record["evidence"])


def test_record_is_independent_of_batch(scorer):
    reviews = [{"id": "r", "text": text} for text in TEXTS]
    for review, batch_record in zip(reviews, scorer.score(reviews), strict=True):
        assert flatten_values(scorer.score([review])[0]) == pytest.approx(
            flatten_values(batch_record), abs=0.0011
        )


def test_truncation_retains_end_of_long_review(scorer):
    neutral_prefix = "They go to the house and then to the town. " * 200
    endings = ["In the end, a wonderful masterpiece. I loved it.", "In the end, an awful waste of time."]
    positive, negative = scorer.score([neutral_prefix + ending for ending in endings])
    assert positive["truncated"] and negative["truncated"]
    assert (positive["sentiment"]["label"], negative["sentiment"]["label"]) == ("positive", "negative")


def test_input_rating_does_not_affect_prediction(scorer):
    low_rating_record, high_rating_record = scorer.score(
        [{"text": TEXTS[0], "rating": rating} for rating in (1, 5)]
    )
    assert low_rating_record["stars"] == high_rating_record["stars"]


def test_refusal_is_returned_at_input_index(scorer):
    results = scorer.score(["good", " ", "Очень скучный и длинный фильм", "bad"])
    reasons = [result.get("error", {}).get("reason") for result in results]
    assert reasons == [None, "missing_text", "unsupported_language", None]
    assert [result["id"] for result in results] == [1, 2, 3, 4]


def test_serving_imports_no_training_library():
    code = (
        "import sys, reviewpulse, reviewpulse.service.processor;"
        "reviewpulse.Scorer.load().score(['good', '好']);"
        "print({'torch', 'nltk', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_truncated_review_retains_head_and_tail_with_original_offsets():
    text = f"Good :) {'a' * 900_000} but the staff were rude :("
    (record,) = Scorer.load().score([text])
    assert record["truncated"]
    assert [text[emoticon["start"] : emoticon["end"]] for emoticon in record["emoticons"]] == [":)", ":("]
    assert record["emoticons"][1]["end"] == len(text)


def test_evidence_excludes_function_words(scorer):
    english, chinese = scorer.score(["The printer is jammed", "这是我的最爱了"])
    assert {word["text"] for word in english["evidence"]} == {"printer", "jammed"}
    assert not {word["text"] for word in chinese["evidence"]} & {"是", "我", "的", "了"}


def test_non_answer_is_neutral_and_has_no_aspects(scorer):
    *non_answers, negative = scorer.score(["无", "(空)", "N/A", "Nothing.", " No comment", "Nothing works"])
    assert [(record["sentiment"]["label"], record["aspects"]) for record in non_answers] == [
        ("neutral", [])
    ] * 5
    assert negative["sentiment"]["label"] == "negative"
