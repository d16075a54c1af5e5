"""The notation of the packaged clause labels: `OVERALL|clause{tags}clause{tags}`.

OVERALL is a number of stars, or `p`, `n`, `u` or `m` for positive, negative, neutral or mixed. A tag is a
name and `+`, `-`, `0` or `-!` for a request. An empty name is a general opinion. Lines with stars name
aspects and do not mark requests; lines with a letter name a library's topics.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from reviewpulse_training.data.reviews import LabelledReview, Overall, Segment, Stance

_CLAUSE = re.compile(r"([^{}]+)\{([^{}]*)\}")
_TAG = re.compile(r"(\w*?)(-!|[-+0])(?:,|$)")
_STANCE_BY_SIGN: dict[str, Stance] = {"-": "negative", "0": "neutral", "+": "positive", "-!": "request"}
_OVERALL_LABEL_BY_CODE: dict[str, Overall] = {"p": "positive", "n": "negative", "u": "neutral", "m": "mixed"}


def parse_markup(line: str) -> tuple[str, list[tuple[str, dict[str, Stance]]]]:
    """Return OVERALL, and each clause with its stances by name."""
    overall, _, clauses = line.partition("|")
    return overall, [
        (clause, {name: _STANCE_BY_SIGN[sign] for name, sign in _TAG.findall(tags)})
        for clause, tags in _CLAUSE.findall(clauses)
    ]


def apply_markup(review: LabelledReview, overall: str, segments: Iterable[Segment]) -> LabelledReview:
    review = replace(review, segments=tuple(segments))
    if overall.isdigit():
        return replace(review, rating=int(overall))
    has_request = any("request" in segment.labels.values() for segment in review.segments)
    return replace(review, overall=_OVERALL_LABEL_BY_CODE[overall], request=has_request)
