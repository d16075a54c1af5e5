"""A training review and its labels.

Their JSON is hashed into `data_sha256` of checkpoint.json. For existing checkpoints to resume, the names and
order of the fields must not change, and a new field must default to UNSET.
"""

from collections.abc import Callable
from typing import Annotated, Literal, Self

import msgspec
from msgspec import UNSET, UnsetType

from reviewpulse.schema.records import LABELS, Domain, Label, Language, Probability

SEGMENTS_FIELD = "reviewpulse.segments"
_STARS_BY_LABEL = {"negative": (1, 2), "neutral": (3,), "positive": (4, 5), "mixed": (2, 3, 4)}
_LABEL_INDEX_BY_STAR = (0, 0, 1, 2, 2)

Stance = Literal[Label, "request"]
Overall = Literal[Label, "mixed"]


class Segment(msgspec.Struct, frozen=True, gc=False):
    """A span of a review that starts at the end of the previous segment."""

    end: int
    labels: dict[str, Stance]
    """By aspect or topic. The empty name is a general opinion."""


class SoftSegment(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    end: int
    opinions: dict[str, tuple[Probability, Probability, Probability, Probability]] = {}
    """By film aspect or library topic: the probability of a mention with each of `STANCES`."""


class SoftLabels(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """Another model's probabilities for a review."""

    stars: tuple[Probability, Probability, Probability, Probability, Probability]
    mixed: Probability | None = None
    request: Probability | None = None
    segments: tuple[SoftSegment, ...] = ()

    def drop_stars(self) -> Self:
        """Stars that are all zero leave the review's own label its full weight."""
        return msgspec.structs.replace(self, stars=(0, 0, 0, 0, 0))


class LabelledReview(msgspec.Struct, frozen=True, gc=False):
    text: str
    language: Language | None = None
    domain: Domain | None = None
    rating: Annotated[float, msgspec.Meta(ge=1, le=5)] | None = None
    label: Label | None = None
    segments: tuple[Segment, ...] = msgspec.field(default=(), name=SEGMENTS_FIELD)
    """If `request` is set, they name a library's topics and mark requests. Otherwise they name aspects."""
    overall: Overall | UnsetType = UNSET
    """A label for the text, whereas `rating` and `label` come from its author."""
    request: bool | UnsetType = UNSET
    aspects: dict[str, Label] | UnsetType = UNSET
    """Every aspect that the review mentions."""
    topics: dict[str, Label] | UnsetType = UNSET
    soft_labels: SoftLabels | UnsetType = UNSET

    @property
    def has_hard_label(self) -> bool:
        return bool(self.rating or self.label or self.overall)

    @property
    def has_aspect_labels(self) -> bool:
        return bool(self.segments) or self.aspects is not UNSET

    @property
    def has_topic_labels(self) -> bool:
        return self.domain == "library" and self.request is not UNSET

    @property
    def has_label(self) -> bool:
        return self.has_hard_label or self.soft_labels is not UNSET

    @property
    def candidate_stars(self) -> tuple[int, ...]:
        """The ratings that are consistent with the label."""
        if self.rating:
            return (int(self.rating + 0.5),)
        if not self.has_hard_label and self.soft_labels:
            return (self.soft_labels.stars.index(max(self.soft_labels.stars)) + 1,)
        return _STARS_BY_LABEL[self.label or self.overall or ""]

    @property
    def polarity(self) -> Label:
        stars = self.candidate_stars
        return LABELS[_LABEL_INDEX_BY_STAR[stars[len(stars) // 2] - 1]]


type Datasets = dict[str, list[LabelledReview]]


def filter_datasets(datasets: Datasets, predicate: Callable[[LabelledReview], bool]) -> Datasets:
    """A dataset that is left empty is dropped."""
    return {
        name: selected_reviews
        for name, reviews in datasets.items()
        if (selected_reviews := list(filter(predicate, reviews)))
    }


def flatten_datasets(datasets: Datasets) -> list[LabelledReview]:
    return [review for reviews in datasets.values() for review in reviews]
