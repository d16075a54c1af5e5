"""The meaning of each column of a network's outputs.

A token's tags are its odds of mentioning each slot, followed by the logits of the stances. A review's logits
are those of the five stars, followed in `TOPIC_LAYOUT` by those of being mixed and of holding a request.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.ensemble import STAR_COUNT
from reviewpulse.schema.records import ASPECTS, DOMAINS, LABELS, TOPICS

STANCES = (*LABELS, "request")
"""A request is a negative stance that asks for a change, so no mention is both a request and praise."""
NEGATIVE_STANCE, NEUTRAL_STANCE, POSITIVE_STANCE, REQUEST_STANCE = range(len(STANCES))
MIXED_LOGIT, REQUEST_LOGIT = STAR_COUNT, STAR_COUNT + 1


class Slot(NamedTuple):
    aspect: str
    topic: str | None = None


@dataclass(frozen=True)
class OutputLayout:
    slots: tuple[Slot, ...]
    """The last slot has no aspect. It holds general opinions, such as "never again"."""
    has_topics: bool
    """Whether the network also predicts topics, requests and mixed reviews."""
    mention_threshold: float
    """A clause mentions a slot if the sum of its tokens' odds exceeds this value, which was chosen on dev."""

    @property
    def general_slot(self) -> int:
        return len(self.slots) - 1

    @property
    def tag_count(self) -> int:
        return len(self.slots) + len(STANCES if self.has_topics else LABELS)

    @property
    def logit_count(self) -> int:
        return REQUEST_LOGIT + 1 if self.has_topics else STAR_COUNT

    @cached_property
    def domain_masks(self) -> NDArray[np.bool_]:
        """By domain and slot: whether a review of that domain can mention the slot."""
        return np.array(
            [[slot.aspect in ("", *ASPECTS[domain]) for slot in self.slots] for domain in DOMAINS]
        )


ASPECT_LAYOUT = OutputLayout(
    (*(Slot(aspect) for domain in DOMAINS for aspect in ASPECTS[domain]), Slot("")),
    has_topics=False,
    mention_threshold=1.0,
)
"""The layout of model format 1."""

TOPIC_LAYOUT = OutputLayout(
    (*map(Slot, ASPECTS["movie"]), *(Slot(aspect, topic) for topic, aspect in TOPICS.items()), Slot("")),
    has_topics=True,
    mention_threshold=0.7,
)
