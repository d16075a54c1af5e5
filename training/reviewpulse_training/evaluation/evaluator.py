"""Evaluation of a `Scorer` on labelled reviews, with bootstrap confidence intervals. It needs no torch.

The `name=` of each struct field is its key in the output of `evaluate --json`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from reviewpulse.decoding.decoder import decode_object
from reviewpulse.model.ensemble import STAR_COUNT
from reviewpulse.progress import iterate_with_progress
from reviewpulse.schema.records import LABELS, SentimentRecord
from reviewpulse.scoring.merging import score_decoded
from reviewpulse.scoring.scorer import Scorer
from reviewpulse_training.data.reviews import Datasets, LabelledReview
from reviewpulse_training.evaluation.aspect_metrics import compute_aspect_scores
from reviewpulse_training.evaluation.metrics import ConfusionMatrix, compute_polarity_confusion

_CHUNK_SIZE = 2000

type Prediction = tuple[LabelledReview, SentimentRecord | None]
"""A review and its record, or None for a refusal, which counts as an error."""


class Estimate(Struct, frozen=True):
    """A metric and its 95% confidence interval."""

    value: float = field(name="value")
    low: float = field(name="low")
    high: float = field(name="high")


class TaskMetrics(Struct, frozen=True):
    review_count: int = field(name="reviews")
    accuracy: Estimate = field(name="accuracy")
    precision: Estimate = field(name="precision")
    recall: Estimate = field(name="recall")
    f1: Estimate = field(name="f1")
    classes: list[str] = field(name="classes")
    confusion: list[list[int]] = field(name="confusion")
    """One row per true class. One column per predicted class, and a last one for refusals."""


class Calibration(Struct, frozen=True):
    """The expected calibration error and the non-empty of ten confidence bins, with equal weight per star."""

    error: float = field(name="error")
    confidence: list[float] = field(name="confidence")
    accuracy: list[float] = field(name="accuracy")


class GroupEvaluation(Struct, frozen=True):
    dataset_name: str = field(name="set")
    language: str = field(name="language")
    domain: str = field(name="domain")
    review_count: int = field(name="reviews")
    refusal_count: int = field(name="refused")
    tasks: dict[str, TaskMetrics] = field(name="tasks")
    star_error: Estimate | None = field(name="star_error")
    calibration: Calibration | None = field(name="reliability")
    aspect_scores: dict[str, Estimate] = field(name="aspect_scores", default_factory=dict)
    """The scores of `compute_aspect_scores`."""


def evaluate_datasets(scorer: Scorer, datasets: Datasets) -> list[GroupEvaluation]:
    """Return one evaluation per dataset, language and domain."""
    groups: dict[tuple[str, str, str], list[Prediction]] = {}
    for dataset_name, reviews in datasets.items():
        for review, record in predict_reviews(scorer, reviews, dataset_name):
            language = review.language or (record.language if record else "other")
            groups.setdefault((dataset_name, language, review.domain or "any"), []).append((review, record))
    return [evaluate_group(*key, predictions) for key, predictions in sorted(groups.items())]


def predict_reviews(scorer: Scorer, reviews: Sequence[LabelledReview], title: str) -> Iterator[Prediction]:
    """The model receives the domain, as it would from a topic, but must detect the language."""
    for start in iterate_with_progress(range(0, len(reviews), _CHUNK_SIZE), f"Scoring {title}"):
        chunk = reviews[start : start + _CHUNK_SIZE]
        decoded_reviews = [
            decode_object({"text": review.text, "domain": review.domain}, 0) for review in chunk
        ]
        for review, result in zip(chunk, score_decoded(scorer.score_reviews, decoded_reviews), strict=True):
            yield review, result if isinstance(result, SentimentRecord) else None


def evaluate_group(
    dataset_name: str, language: str, domain: str, predictions: list[Prediction]
) -> GroupEvaluation:
    def extract_column(get_value: Callable[[SentimentRecord], float], refusal_value: float) -> NDArray[Any]:
        return np.array([get_value(record) if record else refusal_value for _, record in predictions])

    true_labels = np.array([LABELS.index(review.polarity) for review, _ in predictions])
    true_stars = np.array(
        [review.candidate_stars[0] - 1 if review.rating else -1 for review, _ in predictions]
    )
    predicted_labels = extract_column(lambda record: LABELS.index(record.sentiment.label), len(LABELS))
    predicted_stars = extract_column(lambda record: record.stars.value - 1, STAR_COUNT)
    scores = extract_column(lambda record: record.sentiment.score, np.nan)
    plts_scores = extract_column(lambda record: record.plts.label == "positive", np.nan)
    is_rated = true_stars >= 0
    star_matrix = ConfusionMatrix.from_predictions(
        true_stars[is_rated], predicted_stars[is_rated], STAR_COUNT
    )
    matrices = {
        "polarity": (compute_polarity_confusion(true_labels - 1, scores), LABELS[::2]),
        "plts_polarity": (compute_polarity_confusion(true_labels - 1, plts_scores), LABELS[::2]),
        "label": (ConfusionMatrix.from_predictions(true_labels, predicted_labels, len(LABELS)), LABELS),
        "stars": (star_matrix, "12345"),
    }
    star_error = None
    if star_matrix.counts[:, :STAR_COUNT].any():
        bootstrap_errors = star_matrix.draw_bootstrap_samples().mean_absolute_error
        star_error = _build_estimate(star_matrix.mean_absolute_error, bootstrap_errors)
    return GroupEvaluation(
        dataset_name,
        language,
        domain,
        review_count=len(predictions),
        refusal_count=int(np.isnan(scores).sum()),
        tasks={
            task_name: _compute_task_metrics(matrix, classes)
            for task_name, (matrix, classes) in matrices.items()
            if matrix.counts.any()
        },
        star_error=star_error,
        calibration=compute_calibration(predictions),
        aspect_scores={name: Estimate(*score) for name, score in compute_aspect_scores(predictions).items()},
    )


def compute_calibration(predictions: list[Prediction]) -> Calibration | None:
    """Return None unless all five stars occur."""
    rated_pairs = [(review, record.sentiment) for review, record in predictions if record and review.rating]
    stars = np.array([review.candidate_stars[0] - 1 for review, _ in rated_pairs], np.intp)
    if not (star_counts := np.bincount(stars, minlength=STAR_COUNT)).all():
        return None
    weights = 1 / (STAR_COUNT * star_counts[stars])
    confidences = np.array([sentiment.confidence for _, sentiment in rated_pairs])
    is_correct = np.array([sentiment.label == review.polarity for review, sentiment in rated_pairs])
    bin_indices = np.minimum(10 * confidences, 9).astype(np.intp)
    bin_weights, confidence_sums, correct_sums = (
        np.bincount(bin_indices, weights * values) for values in (1, confidences, is_correct)
    )
    is_occupied = bin_weights > 0
    bin_confidences, bin_accuracies = (
        (sums[is_occupied] / bin_weights[is_occupied]).round(4).tolist()
        for sums in (confidence_sums, correct_sums)
    )
    error = round(float(abs(confidence_sums - correct_sums).sum()), 4)
    return Calibration(error, bin_confidences, bin_accuracies)


def _compute_task_metrics(matrix: ConfusionMatrix, classes: Sequence[str]) -> TaskMetrics:
    samples = matrix.draw_bootstrap_samples()
    return TaskMetrics(
        review_count=int(matrix.counts.sum()),
        accuracy=_build_estimate(matrix.accuracy, samples.accuracy),
        precision=_build_estimate(matrix.precision, samples.precision),
        recall=_build_estimate(matrix.recall, samples.recall),
        f1=_build_estimate(matrix.f1, samples.f1),
        classes=list(classes),
        confusion=matrix.counts.tolist(),
    )


def _build_estimate(value: float, bootstrap_values: NDArray[Any]) -> Estimate:
    low, high = np.quantile(bootstrap_values, [0.025, 0.975])
    return Estimate(round(float(value), 4), round(float(low), 4), round(float(high), 4))
