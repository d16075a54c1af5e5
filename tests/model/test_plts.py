"""Term sets compared with values derived from the paper's formulas."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.model import plts
from reviewpulse.text import grammar
from reviewpulse.text.tokenizer import tokenize_texts
from reviewpulse.text.vocabulary import EncodedReviews, Vocabulary
from reviewpulse_training.lexicons.word_table import compute_term_distribution

# Per word: PosScore − NegScore of each sense, the movie context term and the library context term.
WORDS = {
    "ridiculous": ([0.625, 0.25, -0.625], -6, -6),
    "quiet": ([0, 0, 0.125, -0.25], -3, 5),
    "good": ([0.75, 0.5], 4, 4),
    "table": ([0, 0, 0], 1, 0),
    "meh": ([], -4, -4),
}
VOCABULARY = Vocabulary([], [*WORDS, *grammar.REQUIRED_WORDS])


def build_dictionary(m=1.0, threshold=0.8):
    sense_sets = np.zeros((len(VOCABULARY), plts.TERM_COUNT), np.float32)
    context_terms = np.full((2, len(VOCABULARY)), plts.NO_TERM, np.int8)
    for word, (scores, *domain_terms) in WORDS.items():
        sense_sets[VOCABULARY.ids[word]] = compute_term_distribution(
            plts.score_to_term(np.array(scores)).tolist()
        )
        context_terms[:, VOCABULARY.ids[word]] = domain_terms
    return plts.TermSetDictionary.from_sense_sets(sense_sets, context_terms, m, threshold)


def compute_review_set(text, domain=0, **settings):
    tokens = tokenize_texts([text])
    ids = VOCABULARY.lookup_ids(tokens.words)
    encoded_reviews = EncodedReviews(ids, tokens.reviews)
    return build_dictionary(**settings).compute_review_sets(
        encoded_reviews, VOCABULARY.detect_negation(ids), np.array([domain])
    )[0]


def to_term_dict(term_set):
    return {term: probability for term, probability in enumerate(term_set.tolist(), -8) if probability}


def test_word_set_is_distribution_of_senses_over_terms():
    # 8 × 0.625 = 5, 8 × 0.25 = 2 and 8 × −0.625 = −5
    actual = to_term_dict(build_dictionary().get_sense_sets(VOCABULARY.ids["ridiculous"]))
    assert actual == pytest.approx({-5: 1 / 3, 2: 1 / 3, 5: 1 / 3})


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        # (0 + 1) / 2 at S-6, and (1/3) / 2 elsewhere
        ("ridiculous", {}, {-6: 1 / 2, -5: 1 / 6, 2: 1 / 6, 5: 1 / 6}),
        # (1/2 + 3) / 4 at S4, and (1/2) / 4 at S6
        ("good", {"m": 3}, {4: 7 / 8, 6: 1 / 8}),
        ("quiet", {"domain": 0}, {-3: 1 / 2, -2: 1 / 8, 0: 1 / 4, 1: 1 / 8}),
        ("quiet", {"domain": 1}, {-2: 1 / 8, 0: 1 / 4, 1: 1 / 8, 5: 1 / 2}),
        ("meh", {}, {-4: 1}),
        # "table" is all S0 and S1, so the filter drops it
        ("good table", {}, {4: 3 / 4, 6: 1 / 4}),
        ("table", {}, {0: 1}),
        # 3/8 of "quiet" is neutral
        ("quiet meh", {"threshold": 0.375}, {-4: 1}),
        ("not good", {}, {-6: 1 / 4, -4: 3 / 4}),
        # The mean of the mirrored S-4(1), and S4(3/4) S6(1/4), which is outside the negated clause
        ("not meh, but good", {}, {4: 7 / 8, 6: 1 / 8}),
        ("good. meh. meh.", {}, {-4: 2 / 3, 4: 1 / 4, 6: 1 / 12}),
    ],
)
def test_review_set_matches_formulas(text, settings, expected):
    assert to_term_dict(compute_review_set(text, **settings)) == pytest.approx(expected)


@given(st.lists(st.sampled_from([*WORDS, "not", "but", ",", "xyz"]), max_size=12), st.floats(0.1, 10))
def test_review_set_sums_to_one(words, m):
    term_set = compute_review_set(" ".join(words), m=m)
    assert term_set.min() >= 0
    assert term_set.sum() == pytest.approx(1)


@given(st.lists(st.sampled_from(list(WORDS)), min_size=1, max_size=3).map(" ".join))
def test_negation_mirrors_set_and_double_negation_restores_it(text):
    assert compute_review_set(f"not {text}") == pytest.approx(compute_review_set(text)[::-1])
    assert compute_review_set(f"never not {text}") == pytest.approx(compute_review_set(text))


def test_weighted_mean_uses_separate_term_and_weight_for_negated_word():
    dictionary, meh_id = build_dictionary(), VOCABULARY.ids["meh"]
    negated_terms, weights = dictionary.context_terms.copy(), np.zeros((2, 2, len(VOCABULARY)), np.float16)
    negated_terms[0, meh_id], weights[0, :, meh_id] = -2, (0.75, 0.2)
    dictionary = replace(dictionary, negated_terms=negated_terms, word_weights=weights)
    tokens = tokenize_texts(["meh, good, not meh"])
    ids = VOCABULARY.lookup_ids(tokens.words)
    [term_set] = dictionary.compute_review_sets(
        EncodedReviews(ids, tokens.reviews), VOCABULARY.detect_negation(ids), np.array([0])
    )
    # "good" has weight 0, and S0 has the constant weight 0.05.
    assert to_term_dict(term_set) == pytest.approx({-4: 0.75, 0: 0.05, 2: 0.2}, abs=1e-3)
