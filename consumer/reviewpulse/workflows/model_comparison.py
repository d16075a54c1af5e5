"""Scores the same reviews with two models, and finds those whose labels differ."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import msgspec

from reviewpulse.schema.records import Refusal, Review, SentimentRecord
from reviewpulse.scoring.merging import ScoreFunction


# `name=` pins the JSON keys that `reviewpulse compare` prints.
class Prediction(msgspec.Struct, frozen=True):
    label: str = msgspec.field(name="label")
    """The sentiment label, or `refused`."""
    score: float = msgspec.field(name="score", default=0)

    @classmethod
    def from_result(cls, result: SentimentRecord | Refusal) -> Self:
        if isinstance(result, Refusal):
            return cls("refused")
        return cls(result.sentiment.label, result.sentiment.score)


class Disagreement(msgspec.Struct, frozen=True):
    review_id: str | int = msgspec.field(name="id")
    text: str | None = msgspec.field(name="text")
    rating: float | None = msgspec.field(name="rating")
    baseline: Prediction = msgspec.field(name="baseline")
    candidate: Prediction = msgspec.field(name="model")

    @property
    def score_difference(self) -> float:
        return abs(self.candidate.score - self.baseline.score)


class ModelComparison:
    """Compares two models batch by batch, and accumulates the counts for a summary."""

    def __init__(self, score_baseline: ScoreFunction, score_candidate: ScoreFunction) -> None:
        self._score_baseline = score_baseline
        self._score_candidate = score_candidate
        self.label_pair_counts: Counter[tuple[str, str]] = Counter()
        """The number of reviews by (baseline label, candidate label)."""
        self.baseline_correct_count = 0
        """The number of disagreements in which the baseline's label matches the review's rating."""
        self.candidate_correct_count = 0
        self.invalid_count = 0
        """The number of rows that the decoder refused."""

    def compare_batch(self, decoded: Sequence[Review | Refusal]) -> list[Disagreement]:
        reviews = [review for review in decoded if isinstance(review, Review)]
        self.invalid_count += len(decoded) - len(reviews)
        baseline_predictions = map(Prediction.from_result, self._score_baseline(reviews))
        candidate_predictions = map(Prediction.from_result, self._score_candidate(reviews))
        disagreements = []
        for review, baseline, candidate in zip(
            reviews, baseline_predictions, candidate_predictions, strict=True
        ):
            self.label_pair_counts[baseline.label, candidate.label] += 1
            if baseline.label != candidate.label:
                text = review.text if review.quotable else None
                disagreements.append(Disagreement(review.id, text, review.rating, baseline, candidate))
                self.baseline_correct_count += baseline.label == review.label
                self.candidate_correct_count += candidate.label == review.label
        return disagreements
