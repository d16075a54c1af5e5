"""Parsing of a review that consists only of a rating, such as "★★★★☆", "2/10" or "My rating: 5 out of 5"."""

import math
import re

_NUMBER_WORDS = {
    word: value
    for words in ("zero one two three four five six seven eight nine ten".split(), "零一二三四五六七八九十")
    for value, word in enumerate(words)
} | {"两": 2, "halfa": 0.5, "半": 0.5}
_NUMBER = rf"(?:[0-9]{{1,3}}(?:[.,][0-9]{{1,2}})?|{'|'.join(_NUMBER_WORDS)})"
_RATING_PREFIX = (
    r"(?:(?:my |overall |final |a |solid ){0,2}"
    r"(?:(?:rating|rated|score|grade|verdict|vote|overall) (?:is )?)?"
    r"|(?:i |i'd |i would )?(?:give|gave|rate|rated) (?:it|this|this \w{1,12}) (?:a |an )?"
    r"|(?:我的?|个人|综合|总体)?(?:评分|打分|评价|总分|推荐指数|给|打)?个?)"
)
# The pattern matches a review's concatenated tokens. `re.VERBOSE` ignores the spaces between its words.
_BARE_RATING = re.compile(
    rf"{_RATING_PREFIX}(?:(?P<symbols>[★⭐🌟]{{1,10}}(?P<half>½|1/2)?☆{{0,9}})"
    rf"|(?P<value>{_NUMBER})"
    rf"(?:(?:stars? |分|颗?星)?(?:/|out of |of |outof |满分)(?P<scale>{_NUMBER})(?:stars |分|颗?星)?"
    r"|stars? |颗?星|[★⭐]))",
    re.VERBOSE,
)
_RATING_SCALES = (4, 5, 10, 100)


def parse_bare_rating(phrase: str) -> int | None:
    """Return the rating as 1 to 5 stars, or None if `phrase` is anything else."""
    if not (match := _BARE_RATING.fullmatch(phrase)):
        return None
    if symbols := match["symbols"]:
        if symbols in ("⭐", "🌟"):
            return None  # A single star emoji is usually praise, not a rating.
        value = sum(map(symbols.count, "★⭐🌟")) + 0.5 * bool(match["half"])
        scale = 10.0 if "☆" in symbols and math.ceil(value) + symbols.count("☆") == 10 else 5.0
    else:
        value, scale = _parse_number(match["value"]), _parse_number(match["scale"] or "5")
        # "7 stars" has an unknown scale, and "9/11" is a date.
        if scale not in _RATING_SCALES or (value > scale and not match["scale"]):
            return None
    return min(max(math.ceil(5 * value / scale), 1), 5)


def _parse_number(text: str) -> float:
    return _NUMBER_WORDS[text] if text in _NUMBER_WORDS else float(text.replace(",", "."))
