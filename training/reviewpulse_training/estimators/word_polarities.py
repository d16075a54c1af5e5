"""Logistic regression of a review's polarity on its words. The coefficients become PLTS terms and weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from reviewpulse.model.plts import Floats
from reviewpulse.schema.records import DOMAINS
from reviewpulse.text.ragged import Indices
from reviewpulse_training.data.features import AnnotatedCorpus

type Doubles = NDArray[np.float64]

_L2_PENALTY = 6.0
_CSW_PRIOR_FACTOR = 1.0
"""The penalty shrinks a word's coefficient toward its CSW times this factor."""
_MIN_PRIOR_SCALE = 0.3
"""The prior's standard deviation grows with the magnitude of the CSW, from this value at CSW 0."""
_DOMAIN_SCALE = 0.7
"""The prior's relative standard deviation for a domain's deviation from the shared coefficient."""
_MIRROR_FACTOR = 0.5
"""Before its own deviation, a negated word has the opposite coefficient times this factor."""
_POLAR_COEFFICIENT = 0.6
"""Negation inverts a word with a larger coefficient, whatever its few negated occurrences suggest."""
_DATASET_SIZE_EXPONENT = 0.5
"""A dataset's total weight is its size to this power, so that the largest datasets do not dominate."""
_LENGTH_OFFSET = 10
_ITERATION_COUNT = 25


@dataclass(frozen=True)
class PolarityRegression:
    """The polar reviews of a corpus. Coefficients have the shape (domain, negated, token id)."""

    features: sparse.csr_array
    """One column per coefficient, with an extra domain for the reviews that have none."""
    is_positive: NDArray[np.bool_]
    review_weights: Floats
    is_eligible: NDArray[np.bool_]
    """By token id, whether the word may have a coefficient."""

    @classmethod
    def from_corpus(cls, annotated: AnnotatedCorpus, is_eligible: NDArray[np.bool_]) -> Self:
        corpus, reviews = annotated.corpus, annotated.corpus.encoded.reviews
        polarities, word_count = corpus.polarities, len(is_eligible)
        columns = (2 * corpus.domains.astype(np.int32)).repeat(reviews.lengths) + annotated.is_negated
        # The square root lies between a sum, in which long reviews dominate, and a mean.
        values = (5 / np.sqrt(reviews.lengths + _LENGTH_OFFSET, dtype=np.float32)).repeat(reviews.lengths)
        features = sparse.csr_array(
            (values, columns * word_count + corpus.encoded.ids, reviews.bounds.astype(np.int32)),
            (len(corpus), 2 * (len(DOMAINS) + 1) * word_count),
        )
        review_weights = _balance_reviews(corpus.dataset_indices * 2 + corpus.languages, polarities)
        return cls(features, polarities > 0, review_weights, is_eligible)

    def fit_coefficients(
        self, smoothing: float, excluded_indices: Indices | None = None, base: Doubles | None = None
    ) -> Doubles:
        """Fit on all reviews but `excluded_indices`. With `base`, shrink toward those coefficients."""
        review_weights = self.review_weights.copy()
        if excluded_indices is not None:
            review_weights[excluded_indices] = 0
        positive, negative = (
            self._sum_columns(review_weights * mask) for mask in (self.is_positive, ~self.is_positive)
        )
        supporting = (positive[:, 0] + negative[:, 1]).sum(axis=0)
        opposing = (negative[:, 0] + positive[:, 1]).sum(axis=0)
        csw = compute_csw(supporting, opposing, smoothing)
        if base is None:
            prior = _CSW_PRIOR_FACTOR * csw * np.array([[1], [-_MIRROR_FACTOR]]) * self.is_eligible
        else:
            prior = np.concatenate([base, base.mean(axis=0, keepdims=True)])

        # A parameter belongs to a domain or to all domains (row 0), and to a word or to its negation.
        scales = (_MIN_PRIOR_SCALE + 2 * np.abs(csw)) * self.is_eligible
        scales = scales * np.array([1, *[_DOMAIN_SCALE] * len(positive)])[:, None, None]
        # Diagonal preconditioning makes L-BFGS converge on frequent and rare words alike.
        counts = _prepend_total(positive + negative)
        counts[:, 0] += _MIRROR_FACTOR**2 * counts[:, 1]
        step_sizes = 1 / np.sqrt(_L2_PENALTY + 0.15 * counts * scales**2)

        def to_coefficients(parameters: Doubles) -> Doubles:
            deviations = parameters.reshape(step_sizes.shape) * step_sizes * scales
            coefficients: Doubles = deviations[0] + deviations[1:]
            coefficients[:, 1] -= _MIRROR_FACTOR * coefficients[:, 0]
            return coefficients + prior

        def compute_loss(parameters: Doubles) -> tuple[float, Doubles]:
            logits = self.features @ to_coefficients(parameters).ravel().astype(np.float32)
            losses = review_weights * (np.logaddexp(0, logits) - self.is_positive * logits)
            gradient = self._sum_columns(review_weights * (expit(logits) - self.is_positive))
            gradient[:, 0] -= _MIRROR_FACTOR * gradient[:, 1]
            standardized = parameters.reshape(step_sizes.shape) * step_sizes
            gradient = (_prepend_total(gradient) * scales + _L2_PENALTY * standardized) * step_sizes
            return losses.sum(dtype=float) + _L2_PENALTY / 2 * (standardized**2).sum(), gradient.ravel()

        options = {"maxiter": _ITERATION_COUNT, "maxcor": 4}
        result = minimize(
            compute_loss, np.zeros(step_sizes.size), jac=True, method="L-BFGS-B", options=options
        )
        return _enforce_inversion(to_coefficients(result.x)[: len(DOMAINS)])

    def _sum_columns(self, review_values: Floats) -> Doubles:
        sums: Doubles = (self.features.T @ review_values).astype(np.float64)
        return sums.reshape(-1, 2, len(self.is_eligible))


def compute_csw(positive_counts: Doubles, negative_counts: Doubles, smoothing: float) -> Doubles:
    return (positive_counts - negative_counts) / (positive_counts + negative_counts + smoothing)


def _enforce_inversion(coefficients: Doubles) -> Doubles:
    plain, negated = coefficients[:, 0], coefficients[:, 1]
    is_too_weak = (np.abs(plain) > _POLAR_COEFFICIENT) & (-negated * plain < _MIRROR_FACTOR * plain**2)
    negated[is_too_weak] = -_MIRROR_FACTOR * plain[is_too_weak]
    return coefficients


def _prepend_total(values_by_domain: Doubles) -> Doubles:
    return np.concatenate([values_by_domain.sum(axis=0, keepdims=True), values_by_domain])


def _balance_reviews(strata: Indices, polarities: Indices) -> Floats:
    """Return weights, with mean 1 over the polar reviews, that equalize the two classes of each stratum."""
    cells = 3 * strata + polarities + 1
    counts = np.bincount(cells, minlength=3 * (strata.max() + 1)).reshape(-1, 3)
    stratum_weights = (counts[:, 0] + counts[:, 2])[:, None] ** _DATASET_SIZE_EXPONENT
    weights = (stratum_weights * [1, 0, 1] / np.maximum(counts, 1)).ravel()[cells]
    normalized: Floats = (weights * np.count_nonzero(weights) / max(weights.sum(), 1e-9)).astype(np.float32)
    return normalized
