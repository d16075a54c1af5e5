"""Reviews labelled with the base model's predictions, which limit what fine-tuning forgets."""

import random
from collections.abc import Sequence

from msgspec.structs import replace

from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.data.reviews import LabelledReview, flatten_datasets
from reviewpulse_training.data.synthetic.loader import load_synthetic_datasets
from reviewpulse_training.distillation.labelling import predict_soft_labels
from reviewpulse_training.network.inference import create_scorer


def sample_synthetic_reviews(model: TrainedModel, count: int, seed: int) -> list[LabelledReview]:
    description = model.description
    reviews = flatten_datasets(load_synthetic_datasets(description.languages, seed, description.layout)[0])
    return random.Random(seed).sample(reviews, min(count, len(reviews)))


def label_with_predictions(model: TrainedModel, reviews: Sequence[LabelledReview]) -> list[LabelledReview]:
    """Replace all labels of `reviews` with the soft labels of `model`, which must find topics."""
    return [
        LabelledReview(review.text, review.language, review.domain, soft_labels=labels)
        for review, labels in zip(reviews, predict_soft_labels(create_scorer(model), reviews), strict=True)
    ]


def add_predicted_aspects(model: TrainedModel, reviews: Sequence[LabelledReview]) -> list[LabelledReview]:
    """Give each review without aspect labels or soft labels the clause labels of `model`."""
    return [
        review
        if review.has_aspect_labels or review.soft_labels
        else replace(review, soft_labels=labels.drop_stars())
        for review, labels in zip(reviews, predict_soft_labels(create_scorer(model), reviews), strict=True)
    ]
