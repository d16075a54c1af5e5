"""Deduplication, truncation and padding of the network's input, shared by training and scoring."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reviewpulse.text.ragged import Indices
from reviewpulse.text.vocabulary import EncodedReviews, TokenIds, Vocabulary

HEAD_TOKEN_COUNT, TAIL_TOKEN_COUNT = 256, 768
"""The tokens retained at the start and the end of a longer review. The conclusion is usually at the end."""
_MAX_TOKEN_COUNT = HEAD_TOKEN_COUNT + TAIL_TOKEN_COUNT


class NetworkInput(NamedTuple):
    """`words` and `emoticons` have one column per review, padded with zeros."""

    words: TokenIds
    emoticons: TokenIds
    domains: TokenIds


class BatchBuilder:
    """Selects the tokens that the network processes, and builds padded batches from them."""

    def __init__(
        self, encoded: EncodedReviews, domains: Indices, vocabulary: Vocabulary, emoticons_as_words: bool
    ) -> None:
        is_emoticon, is_selected = vocabulary.is_emoticon(encoded.ids), _compute_deduplication_mask(encoded)
        deduplicated_indices = np.flatnonzero(is_selected)
        self.deduplicated = encoded.filter_tokens(deduplicated_indices)
        """The reviews after deduplication and before truncation."""
        self.is_truncated = encoded.reviews.lengths > _MAX_TOKEN_COUNT
        bounds = self.deduplicated.reviews.bounds
        for review_index in np.flatnonzero(self.deduplicated.reviews.lengths > _MAX_TOKEN_COUNT):
            start, end = bounds[review_index] + HEAD_TOKEN_COUNT, bounds[review_index + 1] - TAIL_TOKEN_COUNT
            is_selected[deduplicated_indices[start:end]] = False
        self.token_indices = np.flatnonzero(is_selected if emoticons_as_words else is_selected & ~is_emoticon)
        """The index in `encoded` of each token of `words`."""
        self.words = encoded.filter_tokens(self.token_indices)
        self._emoticons = encoded.filter_tokens(np.flatnonzero(is_selected & is_emoticon))
        self.domains = domains.astype(np.int32)

    def build_batch(
        self, review_indices: Indices, padded_indices: tuple[Indices, NDArray[np.bool_]] | None = None
    ) -> NetworkInput:
        """Pass `padded_indices` to reuse a result of `words.reviews.build_padded_indices(review_indices)`."""
        word_indices, is_valid = padded_indices or self.words.reviews.build_padded_indices(review_indices)
        return NetworkInput(
            self.words.ids.take(word_indices) * is_valid,
            self._emoticons.to_padded(review_indices),
            self.domains[review_indices],
        )


def _compute_deduplication_mask(encoded: EncodedReviews) -> NDArray[np.bool_]:
    """Return whether each token is retained.

    Repeated text would dominate the prediction. If fewer than half of a long review's bigrams are distinct,
    only the first occurrence of each bigram is retained.
    """
    is_retained = np.ones(len(encoded.ids), bool)
    if len(long_reviews := np.flatnonzero(encoded.reviews.lengths > 40)):
        reviews, token_indices = encoded.reviews.select_rows(long_reviews)
        ids = encoded.ids[token_indices].astype(np.int64)
        ids[reviews.starts] = 0
        bigram_keys = reviews.row_indices << 44 | ids << 22
        bigram_keys[:-1] |= ids[1:]
        distinct_counts = reviews.sum_rows(np.diff(np.sort(bigram_keys), prepend=-1) > 0)
        for row in np.flatnonzero(2 * distinct_counts < reviews.lengths):
            span = slice(reviews.bounds[row], reviews.bounds[row + 1])
            bigram_starts = np.unique(bigram_keys[span], return_index=True)[1]
            bigram_ends = np.minimum(bigram_starts + 1, reviews.lengths[row] - 1)
            is_retained[token_indices[span]] = False
            is_retained[token_indices[span][np.union1d(bigram_starts, bigram_ends)]] = True
    return is_retained


def group_by_length(lengths: Indices, max_cells: int, max_padding: int) -> Iterator[Indices]:
    """Yield groups of indices with similar `lengths`.

    A padded group has at most `max_cells` tokens, of which at most `max_padding` are padding. A sequence
    longer than `max_cells` forms a group of one.
    """
    order = np.argsort(-lengths, kind="stable")
    sorted_lengths = lengths[order]
    start = 0
    while start < len(order):
        max_length = sorted_lengths[start]
        max_group_size = max(max_cells // max_length, 1)
        cumulative_padding = np.cumsum(max_length - sorted_lengths[start : start + max_group_size])
        end = start + int(cumulative_padding.searchsorted(max_padding, "right"))
        yield order[start:end]
        start = end
