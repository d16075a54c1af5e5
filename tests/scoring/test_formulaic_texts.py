import pytest

from reviewpulse import Scorer
from reviewpulse.scoring.formulaic_texts import detect_formulaic_texts
from reviewpulse.text.tokenizer import tokenize_texts

STARS_BY_TEXT = {
    "★☆☆☆☆": 1,
    "★★★½": 4,
    "★★★★☆☆☆☆☆☆": 2,
    "⭐️ ⭐️": 2,
    "0/10": 1,
    "6 / 10": 3,
    "11/10!": 5,
    "Rating: 3,5/5": 4,
    "two stars out of five.": 2,
    "half a star": 1,
    "打三颗星": 3,
}


def test_bare_rating_determines_stars_and_has_no_aspects():
    records = Scorer.load().score(list(STARS_BY_TEXT))
    assert [record["stars"]["value"] for record in records] == list(STARS_BY_TEXT.values())
    assert not any(record["aspects"] for record in records)


@pytest.mark.parametrize(
    "text",
    [
        *("9/11", "24/7", "-5 stars", ".5 stars", "7 stars", "⭐", "☆☆☆☆☆", "5/0", "42", "Not 5 stars"),
        *("5 stars for the cast only", "Nothing works", "No thanks", "No staff", "没有内容", "没有空调"),
    ],
)  # fmt: skip
def test_other_text_is_left_to_the_model(text):
    assert not detect_formulaic_texts(tokenize_texts([text])).is_formulaic.any()
