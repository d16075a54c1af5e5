"""Behavioural tests of the default model, on model-written cases that are not in its training data."""

from pathlib import Path

import pytest

from benchmarks.cases import find_failed_cases, read_cases
from reviewpulse import Scorer

CASES = read_cases(Path(__file__).with_name("behaviour.jsonl"))


@pytest.fixture(scope="module")
def scorer():
    return Scorer.load()


@pytest.mark.parametrize("category", sorted({case["kind"] for case in CASES}))
def test_failure_rate_per_category_is_at_most_15_percent(scorer, category):
    cases = [case for case in CASES if case["kind"] == category]
    failed_cases = find_failed_cases(scorer, cases)
    assert len(failed_cases) <= 0.15 * len(cases), failed_cases


@pytest.mark.parametrize("text", ["xqzt vrrk jjwp", "?!"])
def test_out_of_vocabulary_text_is_neutral_with_low_confidence(scorer, text):
    assert scorer.score([text])[0]["sentiment"] == {
        "label": "neutral",
        "score": 0,
        "confidence": 0.36,
        "mixed": False,
        "request": False,
    }


@pytest.mark.parametrize(
    "text",
    [
        *("Le personnel est très sympa", "Der Film war langweilig", "Gostei muito do filme"),
        *("Bellissimo, da vedere", "Mooie bibliotheek", "Çok güzel bir film", "Phim rất hay", "Sehr gut"),
        *("Maktaba hii ni nzuri sana na wafanyakazi wote ni wakarimu kabisa", "映画館で見た最高傑作"),
        *("정말 재미있어요", "No me gusta nada", "отлично", "فيلم رائع", "बहुत अच्छा"),
    ],
)  # fmt: skip
def test_unsupported_language_is_refused(scorer, text):
    assert scorer.score([text])[0]["error"]["reason"] == "unsupported_language"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        *((text, "en") for text in ("ok", "10/10", "👍", "ಠ_ಠ", "La La Land")),
        *((text, "en") for text in ("Penélope Cruz shines", "naïve cliché")),
        *((text, "zh") for text in ("赞", "这个app太slow了", "奈雪の茶就在楼下", "IMAX 3D 效果好")),
    ],
)  # fmt: skip
def test_language_is_detected_for_short_and_mixed_language_texts(scorer, text, language):
    assert scorer.score([text])[0]["language"] == language
