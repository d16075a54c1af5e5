from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from reviewpulse import Scorer
from reviewpulse.model.parameters import ModelParameters
from reviewpulse.model.plts import NO_TERM, adapt_term_sets
from reviewpulse.schema.records import DOMAINS
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.corpus import Corpus, TokenizedTexts
from reviewpulse_training.data.features import AnnotatedCorpus
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.estimators.context_dictionary import adapt_dictionary
from reviewpulse_training.estimators.plts import KERNEL_CONFIGS, fit_plts, fit_svm
from reviewpulse_training.lexicons.word_table import WordTable

TERMS = np.arange(-8, 9)


def annotate_texts(positive_texts, negative_texts, vocabulary=None):
    reviews = [
        LabelledReview(text, "en", "movie", label=label)
        for label, texts in {"positive": positive_texts, "negative": negative_texts}.items()
        for text in texts
    ]
    tokenized_texts = TokenizedTexts.from_datasets({"": reviews})
    vocabulary = vocabulary or tokenized_texts.build_vocabulary(100, 1)
    corpus = Corpus.from_datasets({"": reviews}, tokenized_texts, vocabulary)
    return AnnotatedCorpus(corpus, vocabulary.detect_negation(corpus.encoded.ids), corpus.domains), vocabulary


def fit_context_terms(positive_texts, negative_texts, **config_overrides):
    annotated, vocabulary = annotate_texts(positive_texts, negative_texts)
    config = TrainingConfig(smoothing=4, context_estimator="counts", **config_overrides)
    dictionary, _ = fit_plts(annotated, annotated, WordTable.load().build_lexicon(vocabulary), config)
    return dict(zip(vocabulary.entries, dictionary.context_terms[0].tolist(), strict=True))


@pytest.fixture(scope="module")
def regression_model():
    """Every review with "popcorn" also has "fun", so only counting gives the two words a similar weight."""
    annotated, vocabulary = annotate_texts(
        ["fun film", "scary film", "fun popcorn", "fun", "film not dull", "quiet film"] * 40,
        ["dull film", "slow film", "dull", "film not fun", "not scary", "slow"] * 40,
    )
    lexicon = WordTable.load().build_lexicon(vocabulary)
    return vocabulary, lexicon, *fit_plts(annotated, annotated, lexicon, TrainingConfig())


def test_regression_gives_low_weight_to_redundant_word(regression_model):
    vocabulary, _, dictionary, _ = regression_model
    weights = dictionary.word_weights[0, 0]
    assert weights[vocabulary.ids["popcorn"]] < 0.7 * weights[vocabulary.ids["fun"]]


def test_regression_model_handles_repeated_and_double_negation(regression_model):
    vocabulary, _, dictionary, svm = regression_model
    expected_terms, slow_id = dictionary.compute_expected_terms(), vocabulary.ids["slow"]
    assert expected_terms[0, 0, slow_id] < 0 < expected_terms[0, 1, slow_id]  # It never occurs negated.
    annotated, _ = annotate_texts(
        ["not dull", "not dull not slow", "never not fun"], ["not fun not scary", "slow"], vocabulary
    )
    assert np.sign(annotated.compute_svm_margins(dictionary, svm)).tolist() == [1, 1, 1, -1, -1]


def test_adaptation_changes_contradicted_word_and_retains_others(regression_model):
    vocabulary, lexicon, dictionary, _ = regression_model
    annotated, _ = annotate_texts(["film"] * 200, ["quiet film"] * 200, vocabulary)
    adapted = adapt_dictionary(dictionary, annotated, lexicon, TrainingConfig())
    before, after = (
        (each.compute_expected_terms() * each.word_weights)[0, 0] for each in (dictionary, adapted)
    )
    assert before[vocabulary.ids["quiet"]] > 0 > after[vocabulary.ids["quiet"]]
    assert after[vocabulary.ids["dull"]] == pytest.approx(before[vocabulary.ids["dull"]], rel=0.01)


def test_regression_dictionary_survives_serialization(regression_model):
    vocabulary, _, dictionary, _ = regression_model
    parameters = replace(Scorer.load().parameters, vocabulary=vocabulary, dictionary=dictionary)
    loaded = ModelParameters.from_files(parameters.to_files()).dictionary
    np.testing.assert_array_equal(loaded.word_weights, dictionary.word_weights)
    np.testing.assert_array_equal(loaded.negated_terms, dictionary.negated_terms)


def test_context_term_is_smoothed_csw():
    terms = fit_context_terms(["fun"] * 9 + ["slow"] * 2 + ["gem"], ["fun"] * 3 + ["slow"] * 9)
    # 8 × (9 − 3) / (12 + 4) = 3, 8 × (2 − 9) / (11 + 4) = −3.7, and 8 × 1 / (1 + 4) = 1.6
    assert (terms["fun"], terms["slow"], terms["gem"]) == (3, -4, 2)


def test_class_imbalance_does_not_bias_context_term():
    assert fit_context_terms(["fun film"] * 90, ["slow film"] * 10)["film"] == 0


def test_negated_word_counts_for_opposite_polarity():
    assert fit_context_terms(["fun film"] * 20, ["not fun"] * 20)["fun"] == 7  # 8 × 40 / 44


def test_polar_stop_word_is_kept_by_default_and_dropped_as_published():
    texts = ["fun film"] * 20, ["too slow"] * 20
    assert fit_context_terms(*texts, keep_polar_stop_words=False)["too"] == NO_TERM
    assert fit_context_terms(*texts)["too"] == -7


def test_approximate_svm_matches_exact_rbf_svm_on_nonlinear_boundary():
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], 1500).astype(np.float32)
    term_sets = probabilities @ np.eye(17, dtype=np.float32)[::8]
    polarities = np.where(np.linalg.norm(probabilities - 1 / 3, axis=1) < 0.36, 1, -1)
    groups = np.zeros(len(term_sets), np.intp)
    margins = fit_svm(term_sets, polarities, groups, KERNEL_CONFIGS["counts"], seed=0).compute_margins(
        term_sets, groups
    )
    assert np.mean(np.sign(margins) == SVC().fit(term_sets, polarities).predict(term_sets)) > 0.95


def test_word_table_covers_english_chinese_and_emoticons():
    word_table = WordTable.load()
    assert np.mean(word_table.senses["wonderful"]) > 2 > -2 > np.mean(word_table.senses["糟糕"])
    assert word_table.compute_emoticon_distribution(":(") @ TERMS < 0
    assert word_table.compute_emoticon_distribution(":)") @ TERMS > 0
    assert {"the", "的"} <= word_table.excluded_words


@pytest.mark.parametrize(
    ("word", "domain", "expected_sign"),
    [("ridiculous", "movie", -1), ("predictable", "movie", -1), ("quiet", "library", 1)],
)
def test_default_model_adapts_words_to_domain(word, domain, expected_sign):
    parameters = Scorer.load().parameters
    dictionary, word_ids = parameters.dictionary, [parameters.vocabulary.ids[word]]
    context_terms = dictionary.context_terms[DOMAINS.index(domain), word_ids]
    adapted_sets = adapt_term_sets(dictionary.get_sense_sets(word_ids), context_terms, dictionary.m)
    assert expected_sign * (adapted_sets[0] @ TERMS) > 1
