"""Evaluation of a torch model on held-out reviews, through the same code as `evaluate` after `export`."""

from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.evaluation.evaluator import Estimate, evaluate_group, predict_reviews
from reviewpulse_training.network.inference import create_scorer


def evaluate_holdout(model: TrainedModel, reviews: list[LabelledReview]) -> dict[str, Estimate]:
    """Return the macro-F1 of each task that `reviews` have labels for."""
    predictions = list(predict_reviews(create_scorer(model), reviews, "the held-out reviews"))
    return {task_name: task.f1 for task_name, task in evaluate_group("", "", "", predictions).tasks.items()}
