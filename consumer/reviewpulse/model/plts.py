"""Probabilistic linguistic term sets (doi:10.18280/ts.390133): steps 3 to 6, vectorized.

A term set is a row of 17 probabilities, for the terms S-8 to S8. The results of steps 1 and 2 are
precomputed in `TermSetDictionary`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reviewpulse.text.ragged import Indices
from reviewpulse.text.vocabulary import EncodedReviews, TokenIds

Floats = NDArray[np.float32]

TAU = 8
TERM_COUNT = 2 * TAU + 1
NEGATIVE, NEUTRAL, POSITIVE = slice(0, TAU - 1), slice(TAU - 1, TAU + 2), slice(TAU + 2, TERM_COUNT)
NO_TERM = -128
"""The context term of a word that is not in the context dictionary."""
_NEUTRAL_WEIGHT = 0.05
"""The weight of S0 in a weighted mean, which makes a review of only weak words neutral."""


def score_to_term(score: NDArray[np.floating]) -> NDArray[np.int8]:
    """Convert a score in [-1, 1] to a term in [-8, 8]."""
    return np.rint(TAU * score).astype(np.int8)


def adapt_term_sets(sense_sets: Floats, context_terms: NDArray[np.int8], m: float) -> Floats:
    """Step 3: add weight `m` at each word's context term, and renormalize.

    A word without senses has a row of zeros, so its context term gets probability 1.
    """
    term_sets = sense_sets.astype(np.float32)
    rows = np.flatnonzero(context_terms != NO_TERM)
    term_sets[rows, context_terms[rows] + TAU] += m
    term_sets /= np.maximum(term_sets.sum(axis=1, keepdims=True), 1e-9)
    return term_sets


def passes_filter(term_sets: Floats, threshold: float) -> NDArray[np.bool_]:
    """Step 4: return whether each set is non-empty and has a neutral probability below `threshold`."""
    # The tolerance rejects a probability of exactly 4/5 at threshold 0.8, regardless of rounding error.
    is_polar = term_sets[:, NEUTRAL].sum(axis=1) < threshold - 1e-3
    is_retained: NDArray[np.bool_] = term_sets.any(axis=1) & is_polar
    return is_retained


def negate_term_sets(term_sets: Floats) -> Floats:
    return term_sets[..., ::-1]


@dataclass(frozen=True)
class TermSetDictionary:
    sense_sets: Floats
    """The distinct term sets from SentiWordNet, and a row of zeros for words without senses."""
    sense_rows: NDArray[np.int32]
    """The row of `sense_sets` for each token id."""
    context_terms: NDArray[np.int8]
    """The terms of the context dictionary (CSWD), with shape (domain, token id)."""
    m: float
    neutral_threshold: float
    negated_terms: NDArray[np.int8] | None = None
    """Like `context_terms`, for a negated word before its set is mirrored. None means `context_terms`."""
    word_weights: NDArray[np.float16] | None = None
    """Each word's weight in the mean, with shape (domain, negated, token id). None means equal weights."""

    @classmethod
    def from_sense_sets(
        cls, sense_sets: Floats, context_terms: NDArray[np.int8], m: float, neutral_threshold: float
    ) -> Self:
        """Deduplicate `sense_sets`, which has one row per token id."""
        distinct_sets, rows = np.unique(sense_sets, axis=0, return_inverse=True)
        return cls(distinct_sets, rows.ravel().astype(np.int32), context_terms, m, neutral_threshold)

    def get_sense_sets(self, ids: TokenIds | int) -> Floats:
        term_sets: Floats = self.sense_sets[self.sense_rows[ids]]
        return term_sets

    def select_words(self, ids: Indices) -> Self:
        """Return the dictionary for a vocabulary whose entry `i` is the entry `ids[i]` of this one."""
        return replace(
            self,
            sense_rows=self.sense_rows[ids],
            context_terms=self.context_terms[:, ids],
            negated_terms=None if self.negated_terms is None else self.negated_terms[:, ids],
            word_weights=None if self.word_weights is None else self.word_weights[..., ids],
        )

    @cached_property
    def terms_by_negation(self) -> NDArray[np.int8]:
        """The context terms, with shape (domain, negated, token id)."""
        negated_terms = self.context_terms if self.negated_terms is None else self.negated_terms
        return np.stack([self.context_terms, negated_terms], axis=1)

    @cached_property
    def _filtered_sets(self) -> tuple[NDArray[np.int32], Floats]:
        """The result of steps 3 and 4: row indices with shape (domain, negated, token id), and the sets.

        A negated word's row holds its mirrored set. A word that the filter rejects has row 0, which is zeros.
        """
        # There are few distinct (sense set, context term) pairs, so the table fits in the CPU cache.
        keys = self.sense_rows << 8 | self.terms_by_negation.view(np.uint8)
        distinct_keys = np.flatnonzero(np.bincount(keys.ravel()))
        term_sets = adapt_term_sets(
            self.sense_sets[distinct_keys >> 8], distinct_keys.astype(np.int8), self.m
        )
        is_retained = passes_filter(term_sets, self.neutral_threshold)
        row_by_key = np.zeros(distinct_keys[-1] + 1, np.int32)
        row_by_key[distinct_keys[is_retained]] = 1 + 2 * np.arange(is_retained.sum())
        retained_sets = term_sets[is_retained]
        table = np.stack([retained_sets, negate_term_sets(retained_sets)], axis=1).reshape(-1, TERM_COUNT)
        rows = row_by_key[keys]
        rows[:, 1] += rows[:, 1] > 0
        if self.word_weights is not None:
            rows *= self.word_weights > 0
        return rows, np.concatenate([np.zeros((1, TERM_COUNT), np.float32), table])

    def compute_expected_terms(self) -> Floats:
        """Return the mean term of each word's final set, with shape (domain, negated, token id)."""
        rows, table = self._filtered_sets
        expected_terms: Floats = (table @ np.arange(-TAU, TAU + 1, dtype=np.float32))[rows]
        return expected_terms

    def compute_review_sets(
        self, encoded: EncodedReviews, is_negated: NDArray[np.bool_], domains: Indices
    ) -> Floats:
        """Step 5: average each review's filtered sets, mirrored where λ = -1. If there are none, S0 is 1."""
        row_by_word, table = self._filtered_sets
        reviews, word_count = encoded.reviews, len(self.sense_rows)
        word_indices = (2 * word_count * domains).repeat(reviews.lengths) + encoded.ids
        word_indices[is_negated] += word_count
        rows = row_by_word.take(word_indices)
        is_included = rows > 0
        is_included[reviews.starts] = True  # The start token adds zeros, and prevents empty rows.
        token_indices = np.flatnonzero(is_included)
        word_sets = table.take(rows[token_indices], axis=0)
        if self.word_weights is not None:
            word_sets *= self.word_weights.take(word_indices[token_indices]).astype(np.float32)[:, None]
        review_sets: Floats = reviews.filter_items(token_indices).sum_rows(word_sets)
        review_sets[:, TAU] += ~review_sets.any(axis=1) if self.word_weights is None else _NEUTRAL_WEIGHT
        review_sets /= review_sets.sum(axis=1, keepdims=True)
        return review_sets


@dataclass(frozen=True)
class Svm:
    """Step 6: one RBF-kernel SVM per calibration group, as weights on a fixed number of landmark sets."""

    landmarks: Floats
    """Shape (calibration group, landmark, term)."""
    weights: Floats
    bias: Floats
    gamma: Floats

    def compute_margins(self, term_sets: Floats, calibration_groups: Indices) -> Floats:
        """Return each review's decision value. A value above zero predicts the positive label."""
        margins = np.zeros(len(term_sets), np.float32)
        for group in set(calibration_groups.tolist()):
            rows = np.flatnonzero(calibration_groups == group)
            x, z = term_sets[rows], self.landmarks[group]
            # Unlike a matrix product, einsum starts no BLAS threads.
            distances = (x * x).sum(axis=1)[:, None] - 2 * np.einsum("rt,lt->rl", x, z) + (z * z).sum(axis=1)
            kernel = np.exp(-self.gamma[group] * distances)
            margins[rows] = np.einsum("rl,l->r", kernel, self.weights[group]) + self.bias[group]
        return margins
