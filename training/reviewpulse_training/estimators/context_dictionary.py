"""Fitting of the PLTS context dictionary (CSWD): by counting, as in the paper, or by logistic regression."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.plts import NO_TERM, TAU, Floats, TermSetDictionary, score_to_term
from reviewpulse.schema.records import DOMAINS
from reviewpulse.text.ragged import Indices
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.features import AnnotatedCorpus
from reviewpulse_training.estimators.word_polarities import Doubles, PolarityRegression, compute_csw

FOLD_COUNT = 5
_OUT_OF_DOMAIN_WEIGHT = 0.1
"""The weight of an occurrence in another domain. It matters only for words that are rare in the domain."""
_BASE_PSEUDO_COUNT = 40
"""In fine-tuning, the base model's context term of a word counts as this many occurrences."""
_COEFFICIENT_SCALE = 1.5
_TERM_EXPONENT = 0.5
"""A coefficient `c` has the score `tanh(c / scale)` to this power, so that the filter retains weak words."""


@dataclass(frozen=True)
class Lexicon:
    """The result of PLTS steps 1 and 2, indexed by token id."""

    sense_sets: Floats
    is_content: NDArray[np.bool_]
    """A noun, verb, adjective, adverb or emoticon that is not a stop word."""
    is_word: NDArray[np.bool_]
    """Any word, as opposed to punctuation."""
    word_ids: Indices
    """The word that a token id is counted under. It differs only if each part of speech has its own id."""


def get_fold_indices(review_count: int, fold: int) -> Indices:
    return np.arange(fold, review_count, FOLD_COUNT)


def create_dictionary_fitter(
    train: AnnotatedCorpus, lexicon: Lexicon, config: TrainingConfig
) -> Callable[[int | None], TermSetDictionary]:
    """Return a function that fits a dictionary on `train` without the given fold, if there is one."""
    if config.context_estimator == "counts":
        fold_counts = _count_occurrences(train, lexicon)

        def fit_by_counting(fold: int | None) -> TermSetDictionary:
            counts = fold_counts.sum(axis=0)
            if fold is not None:
                counts = (counts - fold_counts[fold]).clip(0).round(6)
            return _convert_counts(_mix_domains(counts), lexicon, config)

        return fit_by_counting

    regression = PolarityRegression.from_corpus(train, _select_eligible_words(lexicon, config))

    def fit_by_regression(fold: int | None) -> TermSetDictionary:
        excluded_indices = None if fold is None else get_fold_indices(len(train.corpus), fold)
        return _convert_coefficients(
            regression.fit_coefficients(config.smoothing, excluded_indices), lexicon, config
        )

    return fit_by_regression


def adapt_dictionary(
    base_dictionary: TermSetDictionary, train: AnnotatedCorpus, lexicon: Lexicon, config: TrainingConfig
) -> TermSetDictionary:
    """Refit on `train` by the estimator of `base_dictionary`, with that dictionary as the prior."""
    if base_dictionary.word_weights is not None:
        base = base_dictionary.compute_expected_terms().astype(np.float64) * base_dictionary.word_weights
        regression = PolarityRegression.from_corpus(train, _select_eligible_words(lexicon, config))
        return _convert_coefficients(
            regression.fit_coefficients(config.smoothing, base=base), lexicon, config
        )

    # The pseudo-counts reproduce the context terms of `base_dictionary`.
    has_term = base_dictionary.context_terms != NO_TERM
    signed_csw = np.array([-1, 1])[:, None] * base_dictionary.context_terms[:, None] / TAU
    pseudo_counts = (
        has_term[:, None] * (_BASE_PSEUDO_COUNT + signed_csw * (_BASE_PSEUDO_COUNT + config.smoothing)) / 2
    )
    new_counts = _count_occurrences(train, lexicon).sum(axis=0)
    return _convert_counts(pseudo_counts + _mix_domains(new_counts), lexicon, config)


def _convert_coefficients(
    coefficients: Doubles, lexicon: Lexicon, config: TrainingConfig
) -> TermSetDictionary:
    """Choose terms and weights such that a word's weight times its mean term equals its coefficient."""
    signs = np.sign(coefficients)
    terms = score_to_term(signs * np.tanh(np.abs(coefficients) / _COEFFICIENT_SCALE) ** _TERM_EXPONENT)
    dictionary = replace(_build_dictionary(terms[:, 0], lexicon, config), negated_terms=-terms[:, 1])
    # A word whose senses outweigh the opposite sign of its context term gets weight 0.
    aligned_terms = signs * dictionary.compute_expected_terms()
    weights = np.abs(coefficients) / np.maximum(aligned_terms, 1) * (aligned_terms > 0)
    return replace(dictionary, word_weights=weights.astype(np.float16))


def _count_occurrences(annotated: AnnotatedCorpus, lexicon: Lexicon) -> NDArray[Any]:
    """Return weighted counts by fold, domain, polarity (negative, positive) and word.

    The two classes of each dataset and language get equal total weight. Negation swaps a token's polarity.
    """
    corpus = annotated.corpus
    reviews, polarities = corpus.encoded.reviews, corpus.polarities
    word_count = int(lexicon.word_ids.max()) + 1
    strata = (corpus.dataset_indices * 2 + corpus.languages) * 3 + polarities + 1
    token_totals = np.bincount(strata, reviews.lengths, minlength=len(corpus.dataset_names) * 6).reshape(
        -1, 3
    )
    polar_totals = token_totals[:, 0] + token_totals[:, 2]
    stratum_weights = polar_totals[:, None] * [0.5, 0, 0.5] / np.maximum(token_totals, 1)
    token_weights = stratum_weights.ravel()[strata][reviews.row_indices]

    shape = (FOLD_COUNT, len(DOMAINS) + 1, 2, word_count)
    review_groups = (np.arange(len(corpus)) % FOLD_COUNT * shape[1] + corpus.domains) * 2 + (polarities > 0)
    token_groups = review_groups[reviews.row_indices] ^ annotated.is_negated
    flat_indices = token_groups * word_count + lexicon.word_ids[corpus.encoded.ids]
    return np.bincount(flat_indices, token_weights, math.prod(shape)).reshape(shape)


def _mix_domains(counts: Doubles) -> Doubles:
    mixed_counts: Doubles = (
        counts[: len(DOMAINS)] * (1 - _OUT_OF_DOMAIN_WEIGHT) + counts.sum(axis=0) * _OUT_OF_DOMAIN_WEIGHT
    )
    return mixed_counts


def _convert_counts(counts: Doubles, lexicon: Lexicon, config: TrainingConfig) -> TermSetDictionary:
    """`counts` is indexed by domain, polarity and word."""
    context_terms = score_to_term(compute_csw(counts[:, 1], counts[:, 0], config.smoothing))
    context_terms[counts.sum(axis=1) == 0] = NO_TERM
    context_terms = context_terms[:, lexicon.word_ids]
    return _build_dictionary(context_terms, lexicon, config)


def _select_eligible_words(lexicon: Lexicon, config: TrainingConfig) -> NDArray[np.bool_]:
    # A stop word has no senses, so the neutral filter still drops it unless its context term is polar.
    return lexicon.is_content | lexicon.is_word & config.keep_polar_stop_words


def _build_dictionary(
    context_terms: NDArray[np.int8], lexicon: Lexicon, config: TrainingConfig
) -> TermSetDictionary:
    context_terms[:, ~_select_eligible_words(lexicon, config)] = NO_TERM
    return TermSetDictionary.from_sense_sets(
        lexicon.sense_sets * lexicon.is_content[:, None], context_terms, config.m, config.neutral_threshold
    )
