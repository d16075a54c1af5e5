"""Stacking of the methods' logits into calibrated probabilities for 1 to 5 stars."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.plts import Floats
from reviewpulse.schema.records import DOMAINS, LANGUAGES
from reviewpulse.text.ragged import Indices

STAR_COUNT = 5
CALIBRATION_GROUP_COUNT = len(LANGUAGES) * len(DOMAINS)
_UNINFORMATIVE_PROBABILITIES = np.array([0.16, 0.16, 0.36, 0.16, 0.16], np.float32)
_NO_OPINION_OFFSETS = np.log(np.array([1, 1, 2, 1, 1], np.float32))
_BARE_REQUEST_OFFSETS = np.array([0, 0, -1, -20, -20], np.float32)
_MARGIN_TO_LOGITS = np.linspace(-1, 1, STAR_COUNT, dtype=np.float32)


def get_calibration_groups(languages: Indices, domains: Indices) -> Indices:
    """Return the index of each (language, domain) pair. Each group has a separate SVM and calibration."""
    return languages * len(DOMAINS) + domains


def softmax(logits: Floats) -> Floats:
    probabilities: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities


def to_label_probabilities(star_probabilities: Floats) -> Floats:
    """Sum the five star probabilities into negative (1–2), neutral (3) and positive (4–5)."""
    return np.add.reduceat(star_probabilities, [0, 2, 3], axis=1)


def compute_length_weights(lengths: Indices) -> Floats:
    """Map token counts to [0, 1). Word order matters more in short reviews, and word counts in long ones."""
    weights: Floats = (lengths / (lengths + 20)).astype(np.float32)
    return weights


def stack_method_logits(network_logits: Floats, ngram_logits: Floats, svm_margins: Floats) -> Floats:
    """Return logits with shape (review, method, star)."""
    return np.stack([network_logits, ngram_logits, svm_margins[:, None] * _MARGIN_TO_LOGITS], axis=1)


def compute_prior_offsets(has_no_opinion: NDArray[np.bool_], is_bare_request: NDArray[np.bool_]) -> Floats:
    """Return logits, by review and star, for two kinds of review that the authors' ratings mislabel.

    A purely factual review occurs with every rating, and is shifted toward 3 stars. A request without any
    praise is never positive.
    """
    return has_no_opinion[:, None] * _NO_OPINION_OFFSETS + is_bare_request[:, None] * _BARE_REQUEST_OFFSETS


class EnsembleInput(NamedTuple):
    """What the star probabilities depend on, by review. Calibration is fitted to the same values."""

    method_logits: Floats
    """Shape (review, method, star)."""
    calibration_groups: Indices
    lengths: Indices
    prior_offsets: Floats
    is_uninformative: NDArray[np.bool_]


@dataclass(frozen=True)
class StackingEnsemble:
    """A linear combination of logits, interpolated between parameters for short and for long reviews."""

    weights: Floats
    """Shape (calibration group, short or long, method)."""
    bias: Floats
    """Shape (calibration group, short or long, star)."""

    def predict_stars(self, inputs: EnsembleInput) -> Floats:
        """Return probabilities by review and star."""
        calibration_groups, length_weights = (
            inputs.calibration_groups,
            compute_length_weights(inputs.lengths)[:, None],
        )
        weights, bias = (
            array[calibration_groups, 0] * (1 - length_weights)
            + array[calibration_groups, 1] * length_weights
            for array in (self.weights, self.bias)
        )
        logits = np.einsum("rms,rm->rs", inputs.method_logits, weights) + bias + inputs.prior_offsets
        probabilities = softmax(logits)
        probabilities[inputs.is_uninformative] = _UNINFORMATIVE_PROBABILITIES
        return probabilities
