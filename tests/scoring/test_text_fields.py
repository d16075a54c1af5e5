import pytest

from reviewpulse import Scorer

IMPROVE, LIKE = "What could we improve?", "What did you like most?"


@pytest.fixture(scope="module")
def scorer():
    return Scorer.load()


def get_verdict(record):
    return record["sentiment"]["label"], record["sentiment"]["request"]


def test_title_is_scored_with_the_text_and_spans_index_their_field(scorer):
    reviews = [
        {"head": "Total waste of money :(", "text": "I saw it on Friday. The acting was dull 😡"},
        {"head": "剧情太烂了", "text": None},
        {"head": " ", "text": "A superb plot"},
    ]
    *records, refusal = scorer.score([*reviews, {"head": ""}], title_field="head")
    assert [record["sentiment"]["label"] for record in records] == ["negative", "negative", "positive"]
    assert refusal["error"]["reason"] == "missing_text"
    assert [(span["field"], span["text"]) for span in records[0]["emoticons"]] == [
        ("head", ":("),
        ("text", "😡"),
    ]
    for review, record in zip(reviews, records, strict=True):
        assert (record["review"], record["text_fields"]) == (review, ["head", "text"])
        for span in record["evidence"] + record["emoticons"]:
            assert review[span["field"]][span["start"] : span["end"]] == span["text"]
        assert record["aspects"]
        for span in record["aspects"]:
            assert 0 <= span["start"] < span["end"] <= len(review[span["field"]])


def test_plain_review_is_unaffected_by_its_batch(scorer):
    review = {"title": "Awful", "text": "Clean toilets and kind staff"}
    (expected,) = scorer.score([review])
    record, _ = scorer.score([review, {"text": "Parking", "question": IMPROVE}])
    assert record == expected
    assert not {"question", "question_kind", "text_fields"} & record.keys()


@pytest.mark.parametrize(
    ("question", "answers", "expected"),
    [
        (IMPROVE, "Parking|Better wifi|Clean toilets|Friendlier staff|Nothing works", ("negative", True)),
        (IMPROVE, "Nothing|Nothing really|No complaints|N/A", ("neutral", False)),
        (IMPROVE, "Nothing, everything is great!|Honestly, it is perfect", ("positive", False)),
        ("您认为哪些方面需要改进？", "停车|空调|座位多一点|没有停车位", ("negative", True)),
        ("您认为哪些方面需要改进？", "无|暂时没有", ("neutral", False)),
        (LIKE, "Parking|Air conditioning|No noise", ("positive", False)),
        (LIKE, "Nothing, it was awful|Staff were rude", ("negative", False)),
        ("What did you dislike?", "The music|The ending", ("negative", False)),
    ],
)
def test_question_informs_the_reading(scorer, question, answers, expected):
    answers = answers.split("|")
    records = scorer.score(answers, question=question)
    assert dict(zip(answers, map(get_verdict, records), strict=True)) == dict.fromkeys(answers, expected)
    for record in records:
        assert record["question"] == question
        assert sum(record["stars"]["probabilities"]) == pytest.approx(1)
        assert all(mention["label"] == "negative" for mention in record["aspects"] if mention["request"])


def test_praise_beside_a_request_is_retained(scorer):
    (record,) = scorer.score(["The staff are lovely. Parking."], question=IMPROVE)
    assert {(mention["aspect"], mention["label"], mention["request"]) for mention in record["aspects"]} == {
        ("staff", "positive", False),
        ("access", "negative", True),
    }


def test_question_kinds_override_the_inferred_kind(scorer):
    reviews = [{"text": "Parking", "question": question} for question in (IMPROVE, "Q2")]
    records = scorer.score(reviews, question_kinds={"improve": "praise", "Q2": "improvement"})
    assert [record["question_kind"] for record in records] == ["praise", "improvement"]
    assert list(map(get_verdict, records)) == [("positive", False), ("negative", True)]


def test_survey_has_one_result_per_answer_with_the_respondent_id(scorer):
    responses = [
        {"id": "a", "text": "other", LIKE: "The staff", IMPROVE: "More books"},
        {LIKE: float("nan"), IMPROVE: "Parking"},
        {"id": "c", LIKE: "", IMPROVE: None},
    ]
    *records, refusal = scorer.score(responses, answer_fields=[LIKE, IMPROVE])
    assert [(record["id"], record["question"]) for record in records] == [
        ("a", LIKE),
        ("a", IMPROVE),
        (2, IMPROVE),
    ]
    assert records[1]["review"] == {
        "id": "a",
        "text (input)": "other",
        "question": IMPROVE,
        "text": "More books",
    }
    assert {record["domain"] for record in records} == {"library"}
    assert (refusal["id"], refusal["error"]["reason"]) == ("c", "missing_text")


def test_prefix_separates_the_columns_of_two_questions(scorer):
    columns = scorer.score_columns(["Parking"], question=LIKE)
    columns |= scorer.score_columns(["Parking"], question=IMPROVE, prefix="improve_")
    assert (columns["sentiment_label"], columns["improve_label"]) == (["positive"], ["negative"])
