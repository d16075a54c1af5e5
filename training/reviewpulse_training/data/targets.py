"""The labels of segments as arrays. Hard labels are one-hot soft labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from reviewpulse.model.output_layout import STANCES, OutputLayout
from reviewpulse.model.plts import Floats
from reviewpulse.schema.records import ASPECTS, TOPICS, Domain
from reviewpulse.text.ragged import Indices, RaggedIndex
from reviewpulse_training.data.reviews import LabelledReview

NO_SEGMENT = -1
_ONE_HOT_BY_STANCE = dict(zip(STANCES, np.eye(len(STANCES)).tolist(), strict=True))

Opinions = Mapping[str, Sequence[float]]


class _Coverage(NamedTuple):
    """What a review's labels are complete for. The absence of anything else is not evidence."""

    domain: Domain | None
    has_topics: bool
    has_general: bool
    has_requests: bool


class TargetColumns:
    """The layout's slots, then the library's aspects, whose odds are the sums of their topics' odds."""

    def __init__(self, layout: OutputLayout) -> None:
        self._layout = layout
        self._slot_columns = {slot.topic or slot.aspect: index for index, slot in enumerate(layout.slots)}
        groups = ASPECTS["library"] if layout.has_topics else ()
        self._aspect_columns = self._slot_columns | {
            aspect: len(layout.slots) + index for index, aspect in enumerate(groups)
        }
        group_members = [[slot.aspect == aspect for aspect in groups] for slot in layout.slots]
        self.membership: Floats = np.hstack([np.eye(len(layout.slots)), group_members]).astype(np.float32)
        """By slot and column."""

    def get_columns(self, coverage: _Coverage) -> dict[str, int]:
        """Return the column of each name that labels with this coverage can use."""
        by_topic = {topic: self._aspect_columns[aspect] for topic, aspect in TOPICS.items()}
        if coverage.has_topics and self._layout.has_topics:
            return self._aspect_columns | self._slot_columns
        return self._aspect_columns | by_topic

    def build_mask(self, coverage: _Coverage) -> NDArray[np.bool_]:
        """By column: whether a segment without that name is a negative example."""
        columns = self.get_columns(coverage)
        names = {"movie": ASPECTS["movie"], "library": TOPICS, None: (*ASPECTS["movie"], *TOPICS)}
        indices = [columns[name] for name in (*names[coverage.domain], *[""] * coverage.has_general)]
        return np.isin(np.arange(self.membership.shape[1]), indices)


@dataclass(frozen=True)
class SegmentTargets:
    layout: OutputLayout
    membership: Floats
    token_segments: NDArray[np.int32]
    """By token: its segment, or `NO_SEGMENT`."""
    coverages: NDArray[np.uint8]
    """By segment: its row of `column_masks` and `has_requests`."""
    column_masks: NDArray[np.bool_]
    has_requests: NDArray[np.bool_]
    opinions: RaggedIndex
    """By segment: its rows of `columns` and `probabilities`."""
    columns: Indices
    probabilities: Floats
    """By opinion and stance."""

    @classmethod
    def from_reviews(
        cls,
        reviews: Sequence[LabelledReview],
        tokens: RaggedIndex,
        token_starts: NDArray[np.int32],
        layout: OutputLayout,
    ) -> Self:
        """`token_starts` holds each token's offset into its text, or -1 for a token that takes no label."""
        target_columns = TargetColumns(layout)
        index_and_columns_by_coverage: dict[_Coverage, tuple[int, dict[str, int]]] = {}
        ends, coverages, opinion_counts = [], [], []
        columns: list[int] = []
        probabilities: list[Sequence[float]] = []
        for review_index, review in enumerate(reviews):
            coverage, segments = _get_segments(review)
            if coverage not in index_and_columns_by_coverage:
                index_and_columns_by_coverage[coverage] = (
                    len(index_and_columns_by_coverage),
                    target_columns.get_columns(coverage),
                )
            coverage_index, column_by_name = index_and_columns_by_coverage[coverage]
            for end, opinions in segments:
                ends.append(review_index << 32 | end)
                coverages.append(coverage_index)
                opinion_counts.append(len(opinions))
                columns += map(column_by_name.__getitem__, opinions)
                probabilities += opinions.values()

        segment_ends, token_reviews = np.array([*ends, len(reviews) << 32]), tokens.row_indices
        token_segments = segment_ends.searchsorted(token_reviews << 32 | token_starts.clip(0), "right")
        is_labelled = (segment_ends[token_segments] >> 32 == token_reviews) & (token_starts >= 0)
        return cls(
            layout,
            target_columns.membership,
            np.where(is_labelled, token_segments, NO_SEGMENT).astype(np.int32),
            np.array(coverages, np.uint8),
            np.array([target_columns.build_mask(coverage) for coverage in index_and_columns_by_coverage]),
            np.array([coverage.has_requests for coverage in index_and_columns_by_coverage]),
            RaggedIndex.from_lengths(np.array(opinion_counts, np.intp)),
            np.array(columns, np.intp),
            np.array(probabilities, np.float32).reshape(-1, len(STANCES)),
        )


def _get_segments(review: LabelledReview) -> tuple[_Coverage, list[tuple[int, Opinions]]]:
    """Return the most detailed labels of a review. Labels for the whole review make one segment."""
    if review.soft_labels and review.soft_labels.segments:
        coverage = _Coverage(review.domain, has_topics=True, has_general=True, has_requests=True)
        return coverage, [(segment.end, segment.opinions) for segment in review.soft_labels.segments]
    if review.segments:
        is_detailed = review.request is not UNSET
        coverage = _Coverage(review.domain, is_detailed, has_general=True, has_requests=is_detailed)
        return coverage, [(segment.end, _to_one_hot(segment.labels)) for segment in review.segments]
    labels = review.aspects if review.topics is UNSET else review.topics
    coverage = _Coverage(review.domain, review.topics is not UNSET, has_general=False, has_requests=False)
    return coverage, [] if labels is UNSET else [(len(review.text), _to_one_hot(labels))]


def _to_one_hot(labels: Mapping[str, str]) -> Opinions:
    """A neutral general opinion is no opinion."""
    return {
        name: _ONE_HOT_BY_STANCE[stance] for name, stance in labels.items() if name or stance != "neutral"
    }
