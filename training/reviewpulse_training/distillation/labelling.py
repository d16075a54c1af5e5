"""Soft labels from teachers: star probabilities per review, and opinions per clause."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from reviewpulse.atomic_write import write_bytes_atomically
from reviewpulse.errors import UserError
from reviewpulse.model.aspects import compute_stance_probabilities
from reviewpulse.model.ensemble import STAR_COUNT, softmax
from reviewpulse.model.output_layout import TOPIC_LAYOUT
from reviewpulse.model.persistence import compute_checksum
from reviewpulse.progress import iterate_with_progress
from reviewpulse.scoring.inference import InferenceResult
from reviewpulse.scoring.scorer import Scorer
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.data.reviews import LabelledReview, SoftLabels, SoftSegment
from reviewpulse_training.network.inference import create_scorer, run_inference

_SHARD_SIZE = 20_000
_MIN_ODDS = 0.02
"""A less likely opinion is stored as absent, which keeps the labels sparse."""


class Teachers:
    """Labels each review with the first teacher that knows its language."""

    def __init__(self, directories: Sequence[Path]) -> None:
        self._scorers: dict[str | None, Scorer] = {}
        self.descriptions = []
        for directory in reversed(directories):
            model = TrainedModel.from_directory(directory)
            if not model.description.finds_topics:
                raise UserError(f"--teacher {directory} has model format 1, without topics. Train it again.")
            self._scorers |= dict.fromkeys(model.description.languages, create_scorer(model))
            self.descriptions.append(model.description)

    def label_reviews(self, reviews: list[LabelledReview], cache_directory: Path) -> list[LabelledReview]:
        """Add soft labels to each review that has none and has a teacher. Each must have its `language`."""
        labelled_reviews = list(reviews)
        for shard in iterate_with_progress(list(self.split_shards(reviews)), "Labelling with the teachers"):
            soft_labels = self.label_shard([reviews[index] for index in shard], cache_directory)
            for index, labels in zip(shard, soft_labels, strict=True):
                labelled_reviews[index] = replace(reviews[index], soft_labels=labels)
        return labelled_reviews

    def split_shards(self, reviews: list[LabelledReview]) -> Iterator[list[int]]:
        for language in self._scorers:
            indices = [
                index
                for index, review in enumerate(reviews)
                if review.language == language and not review.soft_labels
            ]
            yield from (indices[start : start + _SHARD_SIZE] for start in range(0, len(indices), _SHARD_SIZE))

    def label_shard(self, reviews: list[LabelledReview], cache_directory: Path) -> list[SoftLabels]:
        """The result is cached by the reviews' checksum, so that an interrupted run resumes."""
        path = cache_directory / f"soft-labels-{compute_checksum(msgspec.json.encode(reviews))[:16]}.msgpack"
        if not path.exists():
            soft_labels = predict_soft_labels(self._scorers[reviews[0].language], reviews)
            write_bytes_atomically(path, msgspec.msgpack.encode(soft_labels))
        return msgspec.msgpack.decode(path.read_bytes(), type=list[SoftLabels])


def predict_soft_labels(scorer: Scorer, reviews: Sequence[LabelledReview]) -> list[SoftLabels]:
    """A review gets no clause labels if it has no domain, or if the teacher read only a part of it."""
    predictions = (labels for result in run_inference(scorer, reviews) for labels in _to_soft_labels(result))
    return [
        labels if review.domain else SoftLabels(labels.stars)
        for review, labels in zip(reviews, predictions, strict=True)
    ]


def _to_soft_labels(result: InferenceResult) -> Iterator[SoftLabels]:
    # The network's logits, without the other methods: an encoder shares those with the student's base model.
    stars = softmax(result.network_logits[:, :STAR_COUNT]).astype(float).round(4).tolist()
    flags = (1 / (1 + np.exp(-result.network_logits[:, STAR_COUNT:].astype(float)))).round(3).tolist()
    clauses, slot_count = result.clauses, len(TOPIC_LAYOUT.slots)
    clauses_by_review = result.tokens.reviews.filter_items(clauses.starts)
    domain_masks = TOPIC_LAYOUT.domain_masks[result.domains[clauses_by_review.row_indices]]
    odds = clauses.sum_rows(result.tags)[:, :slot_count] * domain_masks
    clause_indices, slots = np.nonzero(odds > _MIN_ODDS)
    mention_odds = odds[clause_indices, slots, None].astype(float)
    stances = compute_stance_probabilities(result.tags, clauses, clause_indices, slots, slot_count)
    probabilities = (stances * mention_odds / (1 + mention_odds)).round(3).tolist()

    names = [slot.topic or slot.aspect for slot in TOPIC_LAYOUT.slots]
    segments = [SoftSegment(end, {}) for end in result.tokens.ends[clauses.bounds[1:] - 1].tolist()]
    for clause_index, slot, row in zip(clause_indices.tolist(), slots.tolist(), probabilities, strict=True):
        segments[clause_index].opinions[names[slot]] = tuple(row)
    for star_row, (mixed, request), review_segments, is_truncated in zip(
        stars, flags, clauses_by_review.split_items(segments), result.is_truncated.tolist(), strict=True
    ):
        yield SoftLabels(tuple(star_row), mixed, request, () if is_truncated else tuple(review_segments))
