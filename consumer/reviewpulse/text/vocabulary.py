"""Mapping of words to token ids. English and Chinese share one vocabulary, so a review may mix them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from reviewpulse.text.character_classes import EMOTICON, HAN
from reviewpulse.text.characters import CHARACTER_CLASSES
from reviewpulse.text.grammar import Grammar
from reviewpulse.text.normalizer import START_MARKER
from reviewpulse.text.ragged import Indices, RaggedIndex
from reviewpulse.text.spelling import SpellingCorrector

TokenIds = NDArray[np.int32]

PADDING_ID, UNKNOWN_ID, START_ID, UNKNOWN_EMOTICON_ID = range(4)
_RESERVED_ENTRIES = ("<padding>", "<unknown>", START_MARKER, "<emoticon>")
_MAX_LOOKUP_LENGTH = 24
"""The length to which an unknown word is truncated before the search for its nearest entry."""


@dataclass(frozen=True)
class EncodedReviews:
    """The token ids of a batch of reviews, which are the input of every model component."""

    ids: TokenIds
    reviews: RaggedIndex

    def select_reviews(self, review_indices: Indices) -> EncodedReviews:
        reviews, token_indices = self.reviews.select_rows(review_indices)
        return EncodedReviews(self.ids[token_indices], reviews)

    def filter_tokens(self, token_indices: Indices) -> EncodedReviews:
        """Return the same reviews, restricted to `token_indices`, which must be ascending."""
        return EncodedReviews(self.ids[token_indices], self.reviews.filter_items(token_indices))

    def to_padded(self, review_indices: Indices) -> TokenIds:
        """Return the ids with one column per review, padded with `PADDING_ID`."""
        token_indices, is_valid = self.reviews.build_padded_indices(review_indices)
        return self.ids[token_indices] * is_valid if len(self.ids) else np.zeros(is_valid.shape, np.int32)


class Vocabulary:
    """Id order: the reserved entries, the emoticons, then the words by descending frequency."""

    def __init__(self, emoticons: Sequence[str], words: Sequence[str]) -> None:
        self.entries = [*_RESERVED_ENTRIES, *emoticons, *words]
        self.first_word_id = len(_RESERVED_ENTRIES) + len(emoticons)
        self.ids = dict(zip(self.entries, range(len(self.entries)), strict=True))
        self.grammar = Grammar(self.ids, len(self))
        self._spelling_corrector = SpellingCorrector(self.ids)
        self._find_nearest_id_cached = lru_cache(20_000)(self._find_nearest_id)

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def emoticons(self) -> list[str]:
        return self.entries[len(_RESERVED_ENTRIES) : self.first_word_id]

    @property
    def words(self) -> list[str]:
        return self.entries[self.first_word_id :]

    def is_emoticon(self, ids: TokenIds) -> NDArray[np.bool_]:
        return (ids >= UNKNOWN_EMOTICON_ID) & (ids < self.first_word_id)

    def lookup_ids(self, words: Sequence[str]) -> TokenIds:
        """Return the id of each word by exact match, or `UNKNOWN_ID`."""
        return np.fromiter(map(self.ids.get, words, repeat(UNKNOWN_ID)), np.int32, len(words))

    def resolve_unknown_ids(
        self, ids: TokenIds, words: Sequence[str], classes: NDArray[np.uint8]
    ) -> TokenIds:
        """Return a copy of `ids` with each `UNKNOWN_ID` replaced by the nearest entry's id, if one exists."""
        resolved_ids = ids.copy()
        unknown_indices = np.flatnonzero(ids == UNKNOWN_ID)
        resolved_ids[unknown_indices] = [
            self._find_nearest_id_cached(words[index][:_MAX_LOOKUP_LENGTH])
            for index in unknown_indices.tolist()
        ]
        resolved_ids[unknown_indices[classes[unknown_indices] == EMOTICON]] = UNKNOWN_EMOTICON_ID
        return resolved_ids

    def _find_nearest_id(self, word: str) -> int:
        if CHARACTER_CLASSES[ord(word[0])] != HAN:
            return self._spelling_corrector.correct_word(word) or UNKNOWN_ID
        # For a Chinese word, the longest known substring is the most informative. Ties go to the rarest.
        for length in (3, 2, 1):
            substrings = (word[start : start + length] for start in range(len(word) - length + 1))
            if known_ids := [self.ids[substring] for substring in substrings if substring in self.ids]:
                return max(known_ids)
        return UNKNOWN_ID

    def split_clauses(self, ids: TokenIds) -> RaggedIndex:
        return self.grammar.split_clauses(ids, self.is_emoticon(ids))

    def detect_negation(self, ids: TokenIds) -> NDArray[np.bool_]:
        return self.grammar.detect_negation(ids, self.split_clauses(ids))
