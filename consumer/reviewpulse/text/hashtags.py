"""Segmentation of joined hashtags, such as `#WasteOfTime` and `#worstfilmever`, into words."""

import math
import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from reviewpulse.text.characters import CodePoints, to_text
from reviewpulse.text.word_languages import MAX_WORD_LENGTH, load_english_ranks

_HASHTAG = re.compile(r"(?<![A-Za-z0-9])#([A-Za-z0-9']{4,60})(?![A-Za-z0-9])")
_CAMEL_CASE_PART = re.compile(r"[0-9]+|[A-Z']+(?![a-z])|[A-Z]?[a-z']+")
_WORD_COST = 3.0
"""By Zipf's law, the negative log probability of a word is about this constant plus the log of its rank."""
_MAX_COST_PER_LETTER = 2.7
"""A costlier segmentation consists of fragments, so the hashtag is probably a name or a rare word."""


def find_hashtag_boundaries(code_points: CodePoints) -> NDArray[np.intp]:
    """Return the positions of the word boundaries inside hashtags. `code_points` must retain their case."""
    boundaries: list[int] = []
    if (code_points == ord("#")).any():
        for hashtag in _HASHTAG.finditer(to_text(code_points)):
            for part in _CAMEL_CASE_PART.finditer(hashtag[1]):
                part_start = hashtag.start(1) + part.start()
                boundaries += (part_start + offset for offset in _find_word_starts(part[0].lower()))
    return np.array(boundaries, np.intp)


@lru_cache(5000)
def _find_word_starts(letters: str) -> tuple[int, ...]:
    """Return the offsets of the words in the most probable segmentation, by the Viterbi algorithm."""
    ranks = load_english_ranks()
    best_paths: list[tuple[float, tuple[int, ...]]] = [(0, ())]
    for end in range(1, len(letters) + 1):
        paths = (
            (best_paths[start][0] + _WORD_COST + math.log(rank), (*best_paths[start][1], start))
            for start in range(max(end - MAX_WORD_LENGTH, 0), end)
            if (rank := ranks.get(letters[start:end]))
        )
        best_paths.append(min(paths, default=(math.inf, ())))
    cost, word_starts = best_paths[-1]
    return word_starts if letters not in ranks and cost <= _MAX_COST_PER_LETTER * len(letters) else (0,)
