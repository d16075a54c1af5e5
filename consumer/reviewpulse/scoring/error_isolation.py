"""Distinguishes a scoring error caused by one review from an error caused by a defective model."""

import logging
from collections.abc import Sequence
from traceback import format_tb

from reviewpulse.errors import UserError
from reviewpulse.schema.records import Problem, Refusal, Review, SentimentRecord
from reviewpulse.scoring.merging import ScoreFunction

logger = logging.getLogger(__name__)

_SCORING_FAILED_PROBLEM = Problem(
    "scoring_failed", "The model failed on this review. Report it, with the log."
)
_PROBE_REVIEWS = [
    Review(0, "The staff were kind, but the reading room wasn't quiet :(", None),
    Review(0, "剧情很精彩，就是节奏有点慢😂", None),
]
_WINDOW_SIZE, _MIN_DISTINCT_FAILURES = 100, 20


class ErrorIsolatingScorer:
    """Refuses each review on which `score` raises, or raises `UserError` if the model is defective."""

    def __init__(self, score: ScoreFunction) -> None:
        self._score = score
        self._recent_outcomes: list[int | None] = []
        """For each recent review, the hash of its text if scoring failed, and None otherwise."""

    def __call__(self, reviews: Sequence[Review]) -> list[SentimentRecord | Refusal]:
        tracebacks: dict[int, str] = {}
        results = self._score_with_bisection(reviews, 0, tracebacks) if reviews else []
        self._recent_outcomes += [
            hash(review.text) if index in tracebacks else None for index, review in enumerate(reviews)
        ]
        del self._recent_outcomes[: -max(_WINDOW_SIZE, len(reviews))]
        if tracebacks:
            # Duplicates of a failing review count once, so that a producer's retries cannot stop the service.
            failure_count = len(set(self._recent_outcomes) - {None})
            success_count = self._recent_outcomes.count(None)
            if failure_count >= _MIN_DISTINCT_FAILURES and failure_count > success_count:
                scope = f"most reviews ({failure_count} distinct failures, {success_count} successes)"
                raise _create_model_error(scope, tracebacks.popitem()[1])
            for index, traceback in tracebacks.items():
                logger.error("Scoring failed for %s: %s", reviews[index].source or "a review", traceback)
        return results

    def _score_with_bisection(
        self, reviews: Sequence[Review], start_index: int, tracebacks: dict[int, str]
    ) -> list[SentimentRecord | Refusal]:
        """Score `reviews`, bisecting on error. Store each failure in `tracebacks` under its batch index."""
        try:
            return self._score(reviews)
        except Exception as error:
            traceback = _format_redacted_traceback(error)
        if midpoint := len(reviews) // 2:
            left_results = self._score_with_bisection(reviews[:midpoint], start_index, tracebacks)
            right_results = self._score_with_bisection(reviews[midpoint:], start_index + midpoint, tracebacks)
            return left_results + right_results
        if not tracebacks:
            try:
                self._score(_PROBE_REVIEWS)
            except Exception as error:
                raise _create_model_error(
                    "the built-in test reviews", _format_redacted_traceback(error)
                ) from None
        tracebacks[start_index] = traceback
        return [Refusal(reviews[0].id, _SCORING_FAILED_PROBLEM)]


def _format_redacted_traceback(error: Exception) -> str:
    """Omit the exception's message, which may contain review text, as a KeyError's does."""
    return f"{type(error).__name__} at\n{''.join(format_tb(error.__traceback__)).rstrip()}"


def _create_model_error(scope: str, traceback: str) -> UserError:
    return UserError(f"The model fails on {scope}. Specify another --model, or report this {traceback}")
