"""Detection of emoticons, URLs and HTML tags before word segmentation, which would split them."""

import re
from typing import NamedTuple

import numpy as np

from reviewpulse.text import emoticons
from reviewpulse.text.characters import CodePoints, build_character_mask, to_text
from reviewpulse.text.ragged import Indices

_MARKUP = (
    r"(?:https?://|www\.)[!-~]+?(?=[).,;!?]{0,3}(?:[^!-~]|<))"
    r"|</?(?:br|p|b|i|u|em|strong|div|span|a|li|ul|ol)(?: [^<>=\x02]{1,20}=[^<>\x02]{0,300})? ?/?>"
)
_SPECIAL_TOKEN_PATTERN = re.compile(f"(?P<markup>{_MARKUP})|{emoticons.PATTERN}")

_START_CHARACTER_MASK = build_character_mask(emoticons.START_CHARACTERS)
_START_BIGRAM_MASK = np.zeros((128, 128), bool)
for _bigram in (*emoticons.START_BIGRAMS, "ht", "ww"):
    _START_BIGRAM_MASK[tuple(map(ord, _bigram))] = True


class SpecialToken(NamedTuple):
    start: int
    end: int
    name: str
    """The emoticon's canonical name, or empty for markup, which is treated as whitespace."""


def find_special_tokens(code_points: CodePoints, word_starts: Indices) -> list[SpecialToken]:
    """Match the pattern at candidate positions only, which is ten times faster than a regex search."""
    is_candidate = _START_CHARACTER_MASK.take(code_points)
    first_characters = np.minimum(code_points[word_starts], 127)
    second_characters = np.minimum(code_points[word_starts + 1], 127)
    is_candidate[word_starts[_START_BIGRAM_MASK[first_characters, second_characters]]] = True
    text = to_text(code_points)
    special_tokens = []
    end = 0
    for start in np.flatnonzero(is_candidate).tolist():
        if start < end:
            continue
        if text[start] == ":" and (shortcode := emoticons.match_shortcode(text, start)):
            end, emoji = shortcode
            special_tokens.append(SpecialToken(start, end, emoji))
        elif match := _SPECIAL_TOKEN_PATTERN.match(text, start):
            name = "" if match.lastgroup == "markup" else emoticons.get_canonical_name(match)
            if name is not None:
                end = match.end()
                special_tokens.append(SpecialToken(start, end, name))
    return special_tokens
