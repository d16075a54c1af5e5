"""Agreement with labels for whole reviews: aspects, topics, requests, mixed reviews and the overall label."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec import UNSET, UnsetType

from reviewpulse.schema.records import Aspect, Label, SentimentRecord
from reviewpulse_training.data.reviews import LabelledReview

type Counts = tuple[int, int]
"""The numerator and the denominator that one review adds to a score."""


def merge_mentions(mentions: Iterable[Aspect], get_name: Callable[[Aspect], str | None]) -> dict[str, Label]:
    """Mentions of one name count once: by the sign of their summed scores, or as neutral if all are."""
    mentions_by_name = defaultdict(list)
    for mention in mentions:
        if name := get_name(mention):
            mentions_by_name[name].append(mention)
    return {name: _merge_labels(group) for name, group in mentions_by_name.items()}


def _merge_labels(mentions: list[Aspect]) -> Label:
    if all(mention.label == "neutral" for mention in mentions):
        return "neutral"
    return "positive" if sum(mention.score for mention in mentions) > 0 else "negative"


def compute_aspect_scores(
    predictions: Sequence[tuple[LabelledReview, SentimentRecord | None]],
) -> dict[str, tuple[float, float, float]]:
    """Return each score that the reviews have labels for, with its 95% bootstrap interval."""
    counts_by_score: dict[str, list[Counts]] = defaultdict(list)
    for review, record in predictions:
        for name, counts in _count_agreement(review, record).items():
            if counts is not None:
                counts_by_score[name].append(counts)
    scores, rng = {}, np.random.default_rng(0)
    for name, rows in counts_by_score.items():
        distinct_rows, frequencies = np.unique(rows, axis=0, return_counts=True)
        if (totals := frequencies @ distinct_rows)[1]:
            samples = rng.multinomial(len(rows), frequencies / len(rows), 1000) @ distinct_rows
            low, high = (
                np.quantile(samples[:, 0] / np.maximum(samples[:, 1], 1), [0.025, 0.975]).round(4).tolist()
            )
            scores[name] = round(float(totals[0] / totals[1]), 4), low, high
    return scores


def _count_agreement(review: LabelledReview, record: SentimentRecord | None) -> dict[str, Counts | None]:
    mentions, sentiment = (record.aspects, record.sentiment) if record else ([], None)
    is_mixed = UNSET if review.overall is UNSET else review.overall == "mixed"
    return {
        "label_accuracy": (int(bool(sentiment and sentiment.label == review.overall)), 1)
        if is_mixed is False
        else None,
        "aspect_f1": _count_pairs(review.aspects, merge_mentions(mentions, lambda mention: mention.aspect)),
        "topic_f1": _count_pairs(review.topics, merge_mentions(mentions, lambda mention: mention.topic)),
        "request_f1": _count_flag(review.request, bool(sentiment and sentiment.request)),
        "mixed_f1": _count_flag(is_mixed, bool(sentiment and sentiment.mixed)),
    }


def _count_pairs(expected: dict[str, Label] | UnsetType, actual: dict[str, Label]) -> Counts | None:
    if expected is UNSET:
        return None
    return 2 * len(expected.items() & actual.items()), len(expected) + len(actual)


def _count_flag(expected: bool | UnsetType, actual: bool) -> Counts | None:
    return None if expected is UNSET else (2 * (expected and actual), expected + actual)
