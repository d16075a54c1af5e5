"""Scores a review file, or a single text, in batches."""

from collections.abc import Iterator

from reviewpulse.decoding.decoder import Decoder
from reviewpulse.files import ReviewFile, Row
from reviewpulse.schema.records import Domain, Refusal, SentimentRecord
from reviewpulse.scoring.merging import ScoreFunction, score_decoded

type ScoredBatch = tuple[list[Row], list[SentimentRecord | Refusal]]
"""The input rows, and one result per row."""


def score_batches(
    review_file: ReviewFile, score_reviews: ScoreFunction, default_domain: Domain | None
) -> Iterator[ScoredBatch]:
    for rows in review_file.read_batches():
        decoded_reviews = [review_file.decode_row(row, default_domain) for row in rows]
        yield rows, score_decoded(score_reviews, decoded_reviews)


def score_text(
    text: str, decoder: Decoder, score_reviews: ScoreFunction, default_domain: Domain | None
) -> ScoredBatch:
    """Score `text` as a batch of one row, which has line number 1 and no columns."""
    return [Row(1, b"{}")], score_decoded(score_reviews, [decoder.decode_object(text, 1, default_domain)])
