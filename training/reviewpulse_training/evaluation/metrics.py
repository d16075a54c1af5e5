"""Classification metrics from a confusion matrix, shared by `train`, `evaluate` and the experiments."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.ensemble import to_label_probabilities
from reviewpulse.model.plts import Floats
from reviewpulse.text.ragged import Indices

_BOOTSTRAP_SAMPLE_COUNT = 1000


@dataclass(frozen=True)
class ConfusionMatrix:
    """Each metric is a scalar for one matrix, and an array for a stack of matrices."""

    counts: NDArray[Any]
    """The last two axes are the true and the predicted class. An extra last column counts refusals."""

    @classmethod
    def from_predictions(cls, targets: NDArray[Any], predictions: NDArray[Any], class_count: int) -> Self:
        column_count = class_count + 1
        flat_indices = targets.astype(np.intp) * column_count + predictions
        counts = np.bincount(flat_indices, minlength=class_count * column_count)
        return cls(counts.reshape(class_count, column_count))

    @property
    def _correct_counts(self) -> Any:
        return np.diagonal(self.counts, axis1=-2, axis2=-1)

    @property
    def _target_counts(self) -> Any:
        return self.counts.sum(axis=-1)

    @property
    def _predicted_counts(self) -> Any:
        return self.counts.sum(axis=-2)[..., :-1]

    def _average_classes(self, class_values: Any) -> Any:
        """Return the macro average over the classes that occur in the targets."""
        is_present = self._target_counts > 0
        return (class_values * is_present).sum(axis=-1) / is_present.sum(axis=-1)

    @property
    def accuracy(self) -> Any:
        return self._correct_counts.sum(axis=-1) / self._target_counts.sum(axis=-1)

    @property
    def precision(self) -> Any:
        return self._average_classes(self._correct_counts / np.maximum(self._predicted_counts, 1))

    @property
    def recall(self) -> Any:
        return self._average_classes(self._correct_counts / np.maximum(self._target_counts, 1))

    @property
    def f1(self) -> Any:
        denominators = np.maximum(self._target_counts + self._predicted_counts, 1)
        return self._average_classes(2 * self._correct_counts / denominators)

    @property
    def mean_absolute_error(self) -> Any:
        """The mean distance between the true and the predicted class index, excluding refusals."""
        counts = self.counts[..., :-1]
        class_indices = np.arange(counts.shape[-1])
        total_error = (counts * abs(class_indices[:, None] - class_indices)).sum(axis=(-2, -1))
        return total_error / np.maximum(counts.sum(axis=(-2, -1)), 1)

    def draw_bootstrap_samples(self) -> ConfusionMatrix:
        """Return a stack of matrices. A multinomial draw of the cells is equivalent to resampling reviews."""
        total = self.counts.sum()
        rng = np.random.default_rng(0)
        samples = rng.multinomial(total, self.counts.ravel() / total, _BOOTSTRAP_SAMPLE_COUNT)
        return ConfusionMatrix(samples.reshape(-1, *self.counts.shape))


def compute_polarity_confusion(polarities: Indices, scores: NDArray[Any]) -> ConfusionMatrix:
    """Predict by the sign of `scores`, and exclude neutral reviews. A score of NaN is a refusal."""
    predictions = np.where(np.isnan(scores), 2, scores > 0)
    is_polar = polarities != 0
    return ConfusionMatrix.from_predictions(polarities[is_polar] > 0, predictions[is_polar], 2)


def compute_polarity_scores(star_probabilities: Floats) -> Floats:
    """Return P(positive) − P(negative)."""
    label_probabilities = to_label_probabilities(star_probabilities)
    return label_probabilities[:, 2] - label_probabilities[:, 0]
