"""The return types of `Scorer`'s public methods: the structs of `records.py` as dicts or as columns."""

from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict, cast, final

import msgspec

from reviewpulse.schema.records import Domain, Label, Language, QuestionKind, Reason, Refusal, SentimentRecord

COLUMN_PREFIX = "sentiment_"
"""Avoids overwriting a data frame's existing `label` or `score` column."""
_COLUMN_NAMES = (
    *("label", "score", "confidence", "mixed", "request", "stars", "praised", "blamed", "error"),
    *("praised_topics", "blamed_topics", "requested"),
)

# Type checkers cannot derive a TypedDict from a Struct, so the fields are duplicated. A test compares them.


class _Sentiment(TypedDict):
    label: Label
    score: float
    confidence: float
    mixed: bool
    request: bool


class _Stars(TypedDict):
    value: int
    expected: float
    probabilities: list[float]


class _Plts(TypedDict):
    terms: list[float]
    negative: float
    neutral: float
    positive: float
    label: Label


class _Network(TypedDict):
    score: float


class _Words(TypedDict):
    total: int
    unknown: int


class _Span(TypedDict):
    start: int
    end: int
    field: NotRequired[str]


class _Aspect(_Span):
    aspect: str
    label: Label
    score: float
    topic: str | None
    request: bool


class _Emoticon(_Span):
    text: str


class _Evidence(_Span):
    text: str
    weight: float


class _Source(TypedDict):
    topic: str
    partition: int
    offset: int
    timestamp: int
    update: NotRequired[bool]


class _Problem(TypedDict):
    reason: Reason
    detail: str


# `final` lets a type checker narrow `Scored | Refused` with `"error" in result`.
@final
class Scored(TypedDict):
    """A review's sentiment record."""

    schema: int
    id: str | int
    review: Any
    domain: Domain
    language: Language
    sentiment: _Sentiment
    stars: _Stars
    plts: _Plts
    network: _Network
    aspects: list[_Aspect]
    emoticons: list[_Emoticon]
    evidence: list[_Evidence]
    words: _Words
    truncated: bool
    model: str
    source: NotRequired[_Source]
    question: NotRequired[str]
    question_kind: NotRequired[QuestionKind]
    text_fields: NotRequired[list[str]]


@final
class Refused(TypedDict):
    """The reason that a review was not scored."""

    id: str | int
    error: _Problem


def to_dict(result: SentimentRecord | Refusal) -> Scored | Refused:
    if isinstance(result, Refusal):
        return cast(Refused, msgspec.to_builtins(result))
    # Return the caller's `review` object unconverted, because it may contain values that are not JSON types.
    record: Scored = msgspec.to_builtins(msgspec.structs.replace(result, review=None))
    record["review"] = result.review
    return record


def to_columns(
    results: Iterable[SentimentRecord | Refusal], prefix: str = COLUMN_PREFIX
) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {prefix + name: [] for name in _COLUMN_NAMES}
    for result in results:
        for column, value in zip(columns.values(), _to_row(result), strict=True):
            column.append(value)
    return columns


def _to_row(result: SentimentRecord | Refusal) -> tuple[object, ...]:
    if isinstance(result, Refusal):
        # The flags are False, not None, so that their columns are usable as boolean masks.
        return None, None, None, False, False, None, [], [], result.error.reason, [], [], []
    positive_aspects, negative_aspects = (
        list(dict.fromkeys(mention.aspect for mention in result.aspects if mention.label == label))
        for label in ("positive", "negative")
    )
    positive_topics, negative_topics = (
        list({mention.topic: None for mention in result.aspects if mention.topic and mention.label == label})
        for label in ("positive", "negative")
    )
    sentiment = result.sentiment
    return (
        sentiment.label,
        sentiment.score,
        sentiment.confidence,
        sentiment.mixed,
        sentiment.request,
        result.stars.value,
        positive_aspects,
        negative_aspects,
        None,
        positive_topics,
        negative_topics,
        list({mention.topic or mention.aspect: None for mention in result.aspects if mention.request}),
    )
