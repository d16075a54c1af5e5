"""Aspect mentions per clause and their polarity, computed from the network's per-token tags."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.ensemble import softmax
from reviewpulse.model.output_layout import NEGATIVE_STANCE, REQUEST_STANCE, OutputLayout
from reviewpulse.model.plts import Floats
from reviewpulse.schema.records import ASPECTS, DOMAINS, LABELS
from reviewpulse.text.ragged import Indices, RaggedIndex

ASPECT_NAMES = tuple(name for domain in DOMAINS for name in ASPECTS[domain])

POLARITY_THRESHOLD = 0.4
"""The minimum absolute score of a strongly positive or strongly negative mention."""


@dataclass(frozen=True)
class Mentions:
    """Parallel arrays with one element per mention, in text order."""

    clauses: Indices
    slots: Indices
    """An index into the layout's slots, which the custom aspects follow."""
    label_probabilities: Floats
    """The probabilities of negative, neutral and positive."""
    is_request: NDArray[np.bool_]
    """Implies the label negative."""

    @classmethod
    def from_stances(cls, clauses: Indices, slots: Indices, probabilities: Floats) -> Self:
        request_probabilities = probabilities[:, REQUEST_STANCE:].sum(axis=1)
        probabilities[:, NEGATIVE_STANCE] += request_probabilities
        return cls(clauses, slots, probabilities[:, : len(LABELS)], request_probabilities > 0.5)

    @property
    def scores(self) -> Floats:
        return self.label_probabilities[:, 2] - self.label_probabilities[:, 0]

    def merge_with(self, other: Mentions) -> Mentions:
        clauses = np.concatenate([self.clauses, other.clauses])
        slots = np.concatenate([self.slots, other.slots])
        label_probabilities = np.concatenate([self.label_probabilities, other.label_probabilities])
        is_request = np.concatenate([self.is_request, other.is_request])
        order = clauses.argsort(kind="stable")
        return Mentions(clauses[order], slots[order], label_probabilities[order], is_request[order])


def find_mentions(
    tags: Floats, clauses: RaggedIndex, clause_domains: Indices, layout: OutputLayout
) -> Mentions:
    """Tokens are weighted by their odds for the slot, so mentions in one clause can have different labels."""
    slot_count = len(layout.slots)
    odds = clauses.sum_rows(tags)[:, :slot_count] * layout.domain_masks[clause_domains]
    clause_indices, slots = np.nonzero(odds > layout.mention_threshold)
    stances = compute_stance_probabilities(tags, clauses, clause_indices, slots, slot_count)
    return Mentions.from_stances(clause_indices, slots, stances)


def compute_stance_probabilities(
    tags: Floats, clauses: RaggedIndex, clause_indices: Indices, slots: Indices | None, slot_count: int
) -> Floats:
    """Average the stance logits of each mention's tokens, weighted by their odds for `slots` if given."""
    mention_tokens, token_indices = clauses.select_rows(clause_indices)
    weights = (
        np.ones(len(token_indices), np.float32)
        if slots is None
        else tags[token_indices, slots[mention_tokens.row_indices]]
    )
    weighted_sums = mention_tokens.sum_rows(tags[token_indices, slot_count:] * weights[:, None])
    return softmax(weighted_sums / mention_tokens.sum_rows(weights)[:, None])


def detect_opinions(mentions: Mentions, clauses_by_review: RaggedIndex) -> NDArray[np.bool_]:
    """Return, per review, whether it has a strong complaint, strong praise, and a request."""
    opinions = np.zeros((len(clauses_by_review), 3), bool)
    review_indices, scores = clauses_by_review.row_indices[mentions.clauses], mentions.scores
    opinions[review_indices[scores <= -POLARITY_THRESHOLD], 0] = True
    opinions[review_indices[scores >= POLARITY_THRESHOLD], 1] = True
    opinions[review_indices[mentions.is_request], 2] = True
    return opinions
