"""A fine-tuned transformer encoder in place of the Bi-LSTM. It needs the `encoder` extra."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from reviewpulse.model.batching import BatchBuilder, group_by_length
from reviewpulse.model.network import ForwardFunction, NetworkOutput
from reviewpulse.model.output_layout import TOPIC_LAYOUT
from reviewpulse.text.ragged import Indices, RaggedIndex
from reviewpulse.text.tokenizer import Tokens

ONNX_INPUT_NAMES = ("pieces", "mask", "domains")
"""Stored in every exported graph, in the field order of `EncoderInput`."""
MAX_PIECE_COUNT = 512
"""The positions that BERT and RoBERTa have. The rest of a longer review is not read."""
_MAX_CHARACTER_COUNT = 16 * MAX_PIECE_COUNT


class EncoderInput(NamedTuple):
    """One column per review."""

    pieces: NDArray[np.int32]
    mask: NDArray[np.bool_]
    domains: NDArray[np.int32]


@dataclass(frozen=True)
class Pieces:
    """The subword pieces of a batch of texts, concatenated."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int32]
    """Code point offsets into the text, or -1 for a piece without characters, such as [CLS]."""
    reviews: RaggedIndex

    @classmethod
    def from_texts(cls, tokenizer: Tokenizer, texts: Sequence[str]) -> Self:
        encodings = tokenizer.encode_batch([text[:_MAX_CHARACTER_COUNT] for text in texts])
        ids = np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int32)
        offsets = chain.from_iterable(chain.from_iterable(encoding.offsets for encoding in encodings))
        starts, ends = np.fromiter(offsets, np.int32).reshape(-1, 2).T
        lengths = np.fromiter(map(len, encodings), np.intp)
        return cls(ids, np.where(ends > starts, starts, -1), RaggedIndex.from_lengths(lengths))

    def build_batch(self, reviews: Indices, domains: NDArray[np.integer]) -> tuple[EncoderInput, Indices]:
        """Return the input for `reviews`, and the index of the piece in each of its cells."""
        cells, mask = self.reviews.build_padded_indices(reviews)
        return EncoderInput(self.ids[cells], mask, domains[reviews].astype(np.int32)), cells


def load_tokenizer(definition: bytes) -> Tokenizer:
    tokenizer = Tokenizer.from_buffer(definition)
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_PIECE_COUNT)
    return tokenizer


@dataclass(frozen=True)
class EncoderNetwork:
    """A `Network`. The outputs for the pieces are merged into the tokens that hold them."""

    tokenizer: Tokenizer
    forward: ForwardFunction
    max_cells: int = 512
    """The padded pieces in one call of `forward`."""

    def predict_outputs(
        self, texts: Sequence[str], tokens: Tokens, builder: BatchBuilder
    ) -> tuple[NetworkOutput, NDArray[np.bool_]]:
        pieces = Pieces.from_texts(self.tokenizer, texts)
        logits = np.empty((len(texts), TOPIC_LAYOUT.logit_count), np.float32)
        attention = np.empty(len(pieces.ids), np.float32)
        tags = np.empty((len(pieces.ids), TOPIC_LAYOUT.tag_count), np.float32)
        for group in group_by_length(pieces.reviews.lengths, self.max_cells, self.max_cells // 16):
            batch, cells = pieces.build_batch(group, builder.domains)
            output, indices = self.forward(batch), cells[batch.mask]
            logits[group] = output.logits
            attention[indices], tags[indices] = output.attention[batch.mask], output.tags[batch.mask]
        output = _merge_into_tokens(NetworkOutput(logits, attention, tags), pieces, tokens)
        is_cut = np.array([len(text) > _MAX_CHARACTER_COUNT for text in texts])
        return output, is_cut | (pieces.reviews.lengths == MAX_PIECE_COUNT)


def _merge_into_tokens(output: NetworkOutput, pieces: Pieces, tokens: Tokens) -> NetworkOutput:
    """Sum the attention and odds of each token's pieces, and average the stance logits by those odds."""
    slot_count = len(TOPIC_LAYOUT.slots)
    indices = np.flatnonzero(pieces.starts >= 0)
    reviews = pieces.reviews.row_indices[indices]
    token_ends = tokens.reviews.row_indices << 32 | tokens.ends
    piece_tokens = token_ends.searchsorted(reviews << 32 | pieces.starts[indices], "right")
    piece_tokens = np.minimum(piece_tokens, tokens.reviews.bounds[reviews + 1] - 1)
    groups = RaggedIndex.from_start_mask(np.diff(piece_tokens, prepend=-1) != 0)

    piece_tags = output.tags[indices]
    weights = piece_tags[:, :slot_count].sum(axis=1, keepdims=True) + 1e-9
    piece_tags[:, slot_count:] *= weights
    merged_tags = groups.sum_rows(piece_tags)
    merged_tags[:, slot_count:] /= groups.sum_rows(weights)

    attention = np.zeros(len(token_ends), np.float32)
    tags = np.zeros((len(token_ends), TOPIC_LAYOUT.tag_count), np.float32)
    token_indices = piece_tokens[groups.starts]
    attention[token_indices], tags[token_indices] = groups.sum_rows(output.attention[indices]), merged_tags
    return NetworkOutput(output.logits, attention, tags)
