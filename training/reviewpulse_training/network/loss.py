"""The logits and the loss of a network on a corpus."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from reviewpulse.model.batching import BatchBuilder, group_by_length
from reviewpulse.model.ensemble import STAR_COUNT
from reviewpulse.model.plts import Floats
from reviewpulse.text.ragged import Indices
from reviewpulse.text.vocabulary import Vocabulary
from reviewpulse_training.data.corpus import Corpus
from reviewpulse_training.data.targets import NO_SEGMENT, SegmentTargets
from reviewpulse_training.network.tags import compute_tag_loss
from reviewpulse_training.network.trainer import DEVICE

HAS_NATIVE_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
_HARD_LABEL_WEIGHT = 0.25
"""The weight of a review's own label if it also has soft labels."""
_TAG_LOSS_WEIGHT = 0.6


def compute_star_losses(logits: Tensor, star_targets: Tensor, priors: Tensor) -> Tensor:
    """Return the cross-entropy of each review, for a target of any star with a non-zero `star_targets`.

    The log of the dataset's class `priors` is added to the logits (logit adjustment), so the logits alone
    correspond to a uniform prior. A star that does not occur in a dataset gets no gradient from it.
    """
    adjusted_logits = logits + priors.clamp(min=1e-9).log()
    log_normalizers = adjusted_logits.logsumexp(dim=1)
    return log_normalizers - adjusted_logits.masked_fill(star_targets == 0, -1e9).logsumexp(dim=1)


def compute_distillation_losses(
    logits: Tensor, star_targets: Tensor, priors: Tensor, soft_stars: Tensor
) -> Tensor:
    """Add the cross-entropy with `soft_stars` to `compute_star_losses`. A row of zeros has no soft labels."""
    hard_weights = 1 - (1 - _HARD_LABEL_WEIGHT) * soft_stars.sum(dim=1)
    soft_losses = -(soft_stars * logits.log_softmax(dim=1)).sum(dim=1)
    return hard_weights * compute_star_losses(logits, star_targets, priors) + soft_losses


class BatchSource(Protocol):
    lengths: Indices

    def build_batch(
        self, review_indices: Indices
    ) -> tuple[Sequence[NDArray[Any]], Indices, NDArray[np.bool_]]:
        """Return the network's arguments, the token in each cell, and whether the cell is not padding."""


class WordBatchSource:
    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, network: nn.Module) -> None:
        self._builder = BatchBuilder(
            corpus.encoded, corpus.domains, vocabulary, bool(network.emoticons_as_words)
        )
        self.lengths = self._builder.words.reviews.lengths

    def build_batch(
        self, review_indices: Indices
    ) -> tuple[Sequence[NDArray[Any]], Indices, NDArray[np.bool_]]:
        cells, mask = self._builder.words.reviews.build_padded_indices(review_indices)
        return (
            self._builder.build_batch(review_indices, (cells, mask)),
            self._builder.token_indices[cells],
            mask,
        )


class Objective:
    def __init__(
        self,
        network: nn.Module,
        corpus: Corpus,
        source: BatchSource,
        adjust_logits: bool = True,
        segment_targets: SegmentTargets | None = None,
    ) -> None:
        self._network, self._source, self._segment_targets = network, source, segment_targets
        priors = corpus.priors if adjust_logits else np.ones_like(corpus.star_targets)
        self._star_targets, self._priors, self._soft_stars, self._flags = _to_device(
            (corpus.star_targets, priors, corpus.soft_stars, corpus.flags)
        )
        self.lengths = source.lengths

    def compute_loss(self, review_indices: Indices) -> Tensor:
        """Return the summed losses of the stars, the mixed and request flags, and the labelled segments."""
        arguments, token_indices, mask = self._source.build_batch(review_indices)
        with torch.autocast("cpu", enabled=HAS_NATIVE_BFLOAT16):
            logits, *token_outputs = self._network(*_to_device(arguments))
        logits, (rows,) = logits.float(), _to_device([review_indices])
        star_targets = self._star_targets[rows], self._priors[rows], self._soft_stars[rows]
        loss = compute_distillation_losses(logits[:, :STAR_COUNT], *star_targets).sum()
        if logits.shape[1] > STAR_COUNT:
            flags = self._flags[rows]
            loss = loss + binary_cross_entropy_with_logits(
                logits[:, STAR_COUNT:], flags.nan_to_num(), flags.isfinite().float(), reduction="sum"
            )
        if self._segment_targets is not None:
            segments = self._segment_targets.token_segments[token_indices].ravel()
            if len(cells := np.flatnonzero(mask.ravel() & (segments != NO_SEGMENT))):
                tags = token_outputs[1].flatten(0, 1).index_select(0, *_to_device([cells]))
                loss = loss + _TAG_LOSS_WEIGHT * compute_tag_loss(
                    tags, segments[cells], self._segment_targets
                )
        return loss

    @torch.no_grad()
    def compute_logits(self) -> Floats:
        logits = np.empty((len(self.lengths), STAR_COUNT), np.float32)
        for review_indices in group_by_length(self.lengths, max_cells=16_384, max_padding=1000):
            outputs = self._network(*_to_device(self._source.build_batch(review_indices)[0]))
            logits[review_indices] = outputs[0][:, :STAR_COUNT].cpu().numpy()
        return logits

    def compute_log_likelihood(self) -> float:
        logits = torch.from_numpy(self.compute_logits()).to(DEVICE)
        return -float(
            compute_distillation_losses(logits, self._star_targets, self._priors, self._soft_stars).mean()
        )


def _to_device(arrays: Sequence[NDArray[Any]]) -> list[Tensor]:
    return [torch.from_numpy(array).to(DEVICE) for array in arrays]
