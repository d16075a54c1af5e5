"""Detection of short texts whose rating follows from a rule: non-answers and bare ratings."""

from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.ensemble import STAR_COUNT
from reviewpulse.model.plts import Floats
from reviewpulse.scoring.bare_ratings import parse_bare_rating
from reviewpulse.scoring.non_answers import is_non_answer
from reviewpulse.text.ragged import Indices
from reviewpulse.text.tokenizer import Tokens

_MAX_TOKEN_COUNT = 20
_IGNORED_TOKENS = frozenset(
    {"!", *(symbol * count for symbol in ",。:;()[]【】<>#\"'*_~…、¶" for count in (1, 2))}
)
_STAR_VALUES = np.arange(1, STAR_COUNT + 1, dtype=np.float32)
_OFFSETS_BY_STATED_STARS = np.vstack([0 * _STAR_VALUES, -6 * np.abs(_STAR_VALUES - _STAR_VALUES[:, None])])


class FormulaicTexts(NamedTuple):
    is_non_answer: NDArray[np.bool_]
    stated_stars: Indices
    """1 to 5 for a review that consists only of a rating, and otherwise 0."""

    @property
    def is_formulaic(self) -> NDArray[np.bool_]:
        return self.is_non_answer | (self.stated_stars > 0)

    @property
    def star_offsets(self) -> Floats:
        """Logits, by review and star, that make a stated rating the most probable one."""
        return _OFFSETS_BY_STATED_STARS[self.stated_stars]


def detect_formulaic_texts(tokens: Tokens) -> FormulaicTexts:
    review_count, bounds = len(tokens.reviews), tokens.reviews.bounds.tolist()
    result = FormulaicTexts(np.zeros(review_count, bool), np.zeros(review_count, np.intp))
    for index in np.flatnonzero(tokens.reviews.lengths <= _MAX_TOKEN_COUNT).tolist():
        words = tokens.words[bounds[index] + 1 : bounds[index + 1]]
        phrase = "".join(filterfalse(_IGNORED_TOKENS.__contains__, words)).rstrip(".")
        if is_non_answer(phrase):
            result.is_non_answer[index] = True
        elif stars := parse_bare_rating(phrase):
            result.stated_stars[index] = stars
    return result
