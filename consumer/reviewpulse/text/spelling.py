"""Spelling correction for out-of-vocabulary English words, using an index of single-letter deletions."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import islice

_CORRECTABLE_WORD = re.compile(r"[a-z']{4,20}")
_DOUBLED_LETTER = re.compile(r"(.)\1")
_MAX_CANDIDATES = 12_000
"""Only the most frequent words are candidates, because a correction to a rare word is usually wrong."""


def _generate_deletions(word: str) -> list[str]:
    # The first letter is rarely mistyped, and retaining it prevents false corrections of proper names.
    return [word[:index] + word[index + 1 :] for index in range(1, len(word))]


class SpellingCorrector:
    def __init__(self, ids: Mapping[str, int]) -> None:
        """`ids` must be in descending order of word frequency."""
        self._ids = ids
        # One lazily built index per first letter, which reduces the latency of the first review.
        self._deletion_indexes: dict[str, dict[str, int]] = {}

    @cached_property
    def _candidates(self) -> list[str]:
        return list(islice(filter(_CORRECTABLE_WORD.fullmatch, self._ids), _MAX_CANDIDATES))

    def _get_deletion_index(self, first_letter: str) -> dict[str, int]:
        if first_letter not in self._deletion_indexes:
            self._deletion_indexes[first_letter] = {
                variant: self._ids[word]
                for word in reversed(self._candidates)
                if word[0] == first_letter
                for variant in (word, *_generate_deletions(word))
            }
        return self._deletion_indexes[first_letter]

    def correct_word(self, word: str) -> int | None:
        """Return the id of the most frequent word within one insertion, deletion, substitution or swap."""
        if not _CORRECTABLE_WORD.fullmatch(word):
            return None
        for stem in (word.removesuffix("'s"), word.replace("'", ""), _DOUBLED_LETTER.sub(r"\1", word)):
            if stem in self._ids:
                return self._ids[stem]
        deletion_index = self._get_deletion_index(word[0])
        # Most edits of a short word produce another valid word, so only an omitted letter is corrected.
        variants = (word, *_generate_deletions(word)) if len(word) > 5 else (word,)
        return min(
            (deletion_index[variant] for variant in variants if variant in deletion_index), default=None
        )
