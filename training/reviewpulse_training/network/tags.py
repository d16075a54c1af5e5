"""The tag head's activation and loss. The supervision is weak: a label covers a segment, never a token."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from reviewpulse.model.output_layout import NEGATIVE_STANCE, REQUEST_STANCE, STANCES, OutputLayout
from reviewpulse_training.data.targets import SegmentTargets

INITIAL_MENTION_LOGIT = -5.0
_MEAN_STANCE_WEIGHT = 0.5


def to_tags(logits: Tensor, layout: OutputLayout) -> Tensor:
    """Convert the slots' logits to odds, and keep the stances' logits."""
    slot_count = len(layout.slots)
    return torch.cat([logits[:, :, :slot_count].clamp(max=8).exp(), logits[:, :, slot_count:]], dim=2)


def compute_tag_loss(tags: Tensor, token_segments: NDArray[np.int32], targets: SegmentTargets) -> Tensor:
    """A segment's odds for a slot are the sum of its tokens' odds, as for a clause in serving."""

    def to_device(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(tags.device)

    segments, inverse_indices = np.unique(token_segments, return_inverse=True)
    opinions, opinion_indices = targets.opinions.select_rows(segments.astype(np.intp))
    membership, token_rows, coverages = (
        to_device(targets.membership),
        to_device(inverse_indices),
        targets.coverages[segments],
    )
    expected = tags.new_zeros(len(segments), membership.shape[1], len(STANCES))
    cells = to_device(opinions.row_indices), to_device(targets.columns[opinion_indices])
    expected.index_put_(cells, to_device(targets.probabilities[opinion_indices]), accumulate=True)
    expected = expected / expected.sum(dim=2, keepdim=True).clamp(min=1)

    def sum_by_segment(values: Tensor) -> Tensor:
        return values.new_zeros(len(segments), *values.shape[1:]).index_add(0, token_rows, values)

    slot_count = len(targets.layout.slots)
    token_odds, token_logits = tags[:, :slot_count] + 1e-9, tags[:, slot_count:]
    odds = sum_by_segment(token_odds) @ membership
    stance_logits = (
        sum_by_segment(token_logits[:, :, None] * token_odds[:, None]) @ membership / odds[:, None]
    )
    is_known, has_requests = (
        to_device(targets.column_masks[coverages]),
        to_device(targets.has_requests[coverages]),
    )
    mention_loss = binary_cross_entropy_with_logits(
        odds.log(), expected.sum(dim=2), is_known.float(), reduction="sum"
    )
    # Custom aspects use the unweighted mean of the stance logits.
    mean_logits = sum_by_segment(token_logits) / sum_by_segment(torch.ones_like(token_logits))
    mean_expected = expected.sum(dim=1) / expected.sum(dim=(1, 2)).clamp(min=1)[:, None]
    return (
        mention_loss
        + _compute_stance_loss(stance_logits.transpose(1, 2), expected, has_requests)
        + _MEAN_STANCE_WEIGHT
        * _compute_stance_loss(mean_logits[:, None], mean_expected[:, None], has_requests)
    )


def _compute_stance_loss(logits: Tensor, expected: Tensor, has_requests: Tensor) -> Tensor:
    """Cross-entropy by segment, column and stance. Labels without requests count a request as negative."""
    log_probabilities = logits.log_softmax(dim=2)
    log_negative = log_probabilities[:, :, NEGATIVE_STANCE]
    log_request = log_probabilities[:, :, REQUEST_STANCE] if logits.shape[2] == len(STANCES) else None
    if log_request is None:
        log_request = log_negative
    else:
        log_negative = torch.where(has_requests[:, None], log_negative, log_negative.logaddexp(log_request))
    columns = [log_negative[:, :, None], log_probabilities[:, :, 1:REQUEST_STANCE], log_request[:, :, None]]
    return -(expected * torch.cat(columns, dim=2)).sum()
