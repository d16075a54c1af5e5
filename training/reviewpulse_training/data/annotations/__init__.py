"""Model-labelled clause labels for real public reviews. The reviews themselves are not distributed.

A line of `<language>-<domain>.txt` is a digest of the review's text, a space, and the notation of
`data.markup` with each clause's end offset in place of its text.
"""

from functools import cache
from hashlib import blake2b
from pathlib import Path

from reviewpulse_training.data.markup import apply_markup, parse_markup
from reviewpulse_training.data.reviews import LabelledReview, Segment


def annotate_review(review: LabelledReview) -> LabelledReview:
    """Add any packaged labels for this text, unless the review has its own clause labels."""
    line = _load_lines_by_digest().get(blake2b(review.text.encode(), digest_size=6).hexdigest())
    if line is None or review.segments:
        return review
    overall, clauses = parse_markup(line)
    return apply_markup(review, overall, (Segment(int(end), labels) for end, labels in clauses))


@cache
def _load_lines_by_digest() -> dict[str, str]:
    lines = (line for file in Path(__file__).parent.glob("*.txt") for line in file.read_text().splitlines())
    return dict(line.split(" ") for line in lines)
