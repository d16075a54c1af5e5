"""Message types that exist only to generate contracts. The service never instantiates them."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from reviewpulse.schema.records import Detail, Reason

_IntegerString = Annotated[str, Meta(pattern="^-?[0-9]+$")]
_KeyDigest = Annotated[
    str,
    Meta(pattern="^[0-9a-f]{64}$", description="The SHA-256 of the key before a dead letter's truncation."),
]


class ReviewInput(Struct):
    """A review with the default field names. Additional fields are allowed."""

    text: Annotated[str, Meta(pattern=r"\S", description="The review, in English or Chinese.")]
    id: Annotated[str | int | None, Meta(description="Defaults to the Kafka key.")] = None
    domain: Annotated[str | None, Meta(description="movie or library, case-insensitive.")] = None
    language: Annotated[str | None, Meta(description="en or zh, with or without a region.")] = None
    item: Annotated[str | int | None, Meta(description="The reviewed film or library branch.")] = None
    rating: Annotated[Any, Meta(description="The author's star rating. Ignored if malformed.")] = None
    date: Annotated[Any, Meta(description="The review date. Used only by reports.")] = None
    question: Annotated[Any, Meta(description="The survey question. Ignored unless it is a string.")] = None


class DeadLetterHeaders(Struct):
    """The UTF-8 headers that a dead letter appends to the headers of its input."""

    reason: Reason
    detail: Detail
    format: Literal["1"] = field(name="reviewpulse.dead-letter.format")
    topic: str = field(name="reviewpulse.source.topic")
    partition: _IntegerString = field(name="reviewpulse.source.partition")
    offset: _IntegerString = field(name="reviewpulse.source.offset")
    timestamp: _IntegerString = field(name="reviewpulse.source.timestamp")
    truncated: Annotated[str, Meta(description="The truncated parts: key, headers, value.")] | UnsetType = (
        field(name="reviewpulse.truncated", default=UNSET)
    )
    key_digest: _KeyDigest | UnsetType = field(name="reviewpulse.key-sha256", default=UNSET)
    null_value: Literal["true"] | UnsetType = field(name="reviewpulse.null-value", default=UNSET)
