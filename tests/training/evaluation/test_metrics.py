import numpy as np
import pytest
from sklearn import metrics

from reviewpulse_training.evaluation.metrics import ConfusionMatrix, compute_polarity_confusion


def test_metrics_match_scikit_learn():
    targets, predictions = np.random.default_rng(0).integers(0, 5, (2, 300))
    matrix = ConfusionMatrix.from_predictions(targets, predictions, 5)
    expected = metrics.precision_recall_fscore_support(targets, predictions, average="macro")[:3]
    assert (matrix.precision, matrix.recall, matrix.f1) == pytest.approx(expected)
    assert matrix.accuracy == pytest.approx(metrics.accuracy_score(targets, predictions))
    assert matrix.mean_absolute_error == pytest.approx(metrics.mean_absolute_error(targets, predictions))


def test_polarity_excludes_neutral_reviews_and_counts_refusals_as_errors():
    matrix = compute_polarity_confusion(np.array([-1, 0, 1, 1]), np.array([-0.2, 0.9, 0.4, np.nan]))
    assert matrix.counts.tolist() == [[1, 0, 0], [0, 1, 1]]
    assert matrix.accuracy == pytest.approx(2 / 3)


def test_bootstrap_has_binomial_standard_deviation():
    matrix = ConfusionMatrix(np.array([[160, 40, 0], [40, 160, 0]]))
    assert matrix.draw_bootstrap_samples().accuracy.std() == pytest.approx((0.8 * 0.2 / 400) ** 0.5, rel=0.1)
