"""Plain-text tables of evaluation results."""

from collections import Counter

from reviewpulse.schema.records import LABELS
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.evaluation.evaluator import Estimate, GroupEvaluation, TaskMetrics

_TASK_TITLES = {"polarity": "Polarity", "plts_polarity": "PLTS alone", "label": "Label", "stars": "Stars"}
_ESTIMATE_WIDTH, _COUNT_WIDTH = 22, 10
_SCORE_TITLES = {
    "label_accuracy": "Accuracy against `overall`, without mixed reviews",
    "aspect_f1": "Aspect F1",
    "topic_f1": "Topic F1",
    "request_f1": "Request F1",
    "mixed_f1": "Mixed F1",
}


def format_evaluation(evaluation: GroupEvaluation) -> str:
    lines = [
        f"{evaluation.dataset_name} · {evaluation.language} · {evaluation.domain}: "
        f"{evaluation.review_count:,} reviews, {evaluation.refusal_count:,} refused",
        _format_row(["", "accuracy", "precision", "recall", "F1"], _ESTIMATE_WIDTH),
    ]
    for task_name, task in evaluation.tasks.items():
        lines.append(_format_task_row(task_name, task.accuracy, task.precision, task.recall, task.f1))
    if star_error := evaluation.star_error:
        lines.append(
            f"  Mean star error: {star_error.value:.2f} [{star_error.low:.2f}, {star_error.high:.2f}]"
        )
    if calibration := evaluation.calibration:
        lines.append(f"  Expected calibration error, with equal weight per star: {calibration.error:.3f}")
    lines += [
        f"  {_SCORE_TITLES[name]}: {_format_percentage(score)}"
        for name, score in evaluation.aspect_scores.items()
    ]
    lines += _format_confusion(evaluation.tasks.get("stars") or evaluation.tasks["label"])
    return "\n".join(lines)


def format_comparison(
    reviews: list[LabelledReview], base_scores: dict[str, Estimate], new_scores: dict[str, Estimate]
) -> str:
    """Format the macro-F1 by task of the base model and the new model on the held-out `reviews`."""
    label_counts = Counter(review.polarity for review in reviews)
    formatted_counts = ", ".join(f"{label_counts[label]:,} {label}" for label in LABELS)
    lines = [
        f"Macro-F1 on the held-out reviews: {formatted_counts}.",
        _format_row(["", "before", "after"], _ESTIMATE_WIDTH),
        *(_format_task_row(name, base_scores[name], new_scores[name]) for name in base_scores),
        "Brackets show 95% confidence intervals.",
    ]
    if "polarity" in base_scores and new_scores["polarity"].value < base_scores["polarity"].low:
        lines.append("The new model has a lower polarity F1. Keep the base model, or train on more reviews.")
    return "\n".join(lines)


def format_dev_scores(f1_by_dataset: dict[str, dict[str, float]]) -> str:
    lines = [f"{'Polarity macro-F1 on dev':<26} ensemble  network  n-grams     PLTS"]
    for dataset_name, f1_by_method in f1_by_dataset.items():
        lines.append(f"{dataset_name:<26}" + "".join(f"{100 * f1:>9.1f}" for f1 in f1_by_method.values()))
    return "\n".join(lines)


def _format_task_row(task_name: str, *estimates: Estimate) -> str:
    return _format_row([_TASK_TITLES[task_name], *map(_format_percentage, estimates)], _ESTIMATE_WIDTH)


def _format_percentage(estimate: Estimate) -> str:
    return f"{100 * estimate.value:.1f} [{100 * estimate.low:.1f}, {100 * estimate.high:.1f}]"


def _format_confusion(task: TaskMetrics) -> list[str]:
    rows = [["true \\ pred.", *task.classes, "refused"]]
    rows += [[name, *map(str, counts)] for name, counts in zip(task.classes, task.confusion, strict=True)]
    return [_format_row(cells, _COUNT_WIDTH) for cells in rows]


def _format_row(cells: list[str], column_width: int) -> str:
    return f"  {cells[0]:<12}" + "".join(f" {cell}".rjust(column_width) for cell in cells[1:])
