"""Scoring of a sequence that contains both reviews and items that cannot be scored."""

from collections.abc import Callable, Sequence

from reviewpulse.schema.records import Refusal, Review, SentimentRecord
from reviewpulse.schema.text_fields import apply_context, nest_answers

ScoreFunction = Callable[[Sequence[Review]], list[SentimentRecord | Refusal]]
"""Returns one result per review, in order."""


def score_decoded[T](
    score: ScoreFunction, decoded: Sequence[Review | T]
) -> list[SentimentRecord | Refusal | T]:
    """Replace each `Review` in `decoded` with its result, using a single call of `score`.

    Any other item, such as a decoder's `Refusal` or the None of a tombstone, is returned at its index.
    """
    results = iter(score([item for item in decoded if isinstance(item, Review)]))
    return [next(results) if isinstance(item, Review) else item for item in decoded]


def score_with_context(score: ScoreFunction, reviews: Sequence[Review]) -> list[SentimentRecord | Refusal]:
    """Return one result per review, with its question, the fields of its spans and its further answers."""
    answer_lists = [(review.context and review.context.answers) or (("", review),) for review in reviews]
    decoded_answers = [answer for answers in answer_lists for _, answer in answers]
    results = (
        apply_context(result, answer.context)
        if isinstance(result, SentimentRecord) and isinstance(answer, Review) and answer.context
        else result
        for answer, result in zip(decoded_answers, score_decoded(score, decoded_answers), strict=True)
    )
    return [
        nest_answers([(question, next(results)) for question, _ in answers])
        if len(answers) > 1
        else next(results)
        for answers in answer_lists
    ]
