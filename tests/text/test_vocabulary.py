import numpy as np
import pytest

from reviewpulse.text import grammar
from reviewpulse.text.tokenizer import tokenize_texts
from reviewpulse.text.vocabulary import Vocabulary

WORDS = "good cheap wonderful boring it is was at all a film and 好 精彩".split()
VOCABULARY = Vocabulary([":)"], [*WORDS, *grammar.REQUIRED_WORDS])


def encode_texts(*texts):
    tokens = tokenize_texts(texts)
    return VOCABULARY.resolve_unknown_ids(VOCABULARY.lookup_ids(tokens.words), tokens.words, tokens.classes)


@pytest.mark.parametrize(
    ("unknown_word", "expected_entry"),
    [
        ("wonderfull", "wonderful"),
        ("wonedrful", "wonderful"),
        ("booooring", "boring"),
        ("film's", "film"),
        ("精彩绝伦", "精彩"),
        ("zxqv", "<unknown>"),
        ("🦄", "<emoticon>"),
    ],
)
def test_unknown_word_resolves_to_nearest_entry(unknown_word, expected_entry):
    assert VOCABULARY.entries[encode_texts(unknown_word)[1]] == expected_entry


@pytest.mark.parametrize(
    ("texts", "expected_words"),
    [
        (["not cheap, but wonderful"], ["cheap"]),
        (["not cheap but wonderful"], ["cheap"]),
        (["never not good"], []),
        (["not it is at all good"], []),
        (["not cheap and not good"], ["cheap", "good"]),
        (["not cheap not good not wonderful"], ["cheap", "good", "wonderful"]),
        (["neither it nor good"], ["good"]),
        (["no no good"], ["good"]),
        (["never is it not good"], []),
        (["never not never good"], ["good"]),
        (["不是不好"], []),
        (["not", "never good"], ["good"]),
        (["不是很好"], ["好"]),
        (["it is not", "good"], []),
    ],
)
def test_negation_is_limited_to_window_and_clause(texts, expected_words):
    ids = encode_texts(*texts)
    words = np.array(VOCABULARY.entries)[ids[VOCABULARY.detect_negation(ids)]]
    assert [word for word in words if word in ("good", "cheap", "wonderful", "好")] == expected_words
