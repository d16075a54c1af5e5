"""Decodes the output of `score`, `run` and `tail`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.field_paths import decode_members
from reviewpulse.files.readers.mapping_decoder import MappingDecoder
from reviewpulse.model.plts import TERM_COUNT
from reviewpulse.schema.records import Answer, Refusal, Review, SentimentRecord
from reviewpulse.schema.text_fields import expand_answers


class Tombstone(Struct, frozen=True, forbid_unknown_fields=True):
    """A Kafka tombstone, in the JSON form that `tail` prints."""

    id: str | int
    erased: Literal[True]


class _StoredSpan(Struct, frozen=True, gc=False):
    """An `Evidence` without `text`, which is absent if --keep excluded the review's text."""

    start: int
    end: int
    field: str | None = None


class _StoredAnswer(Answer, frozen=True):
    review: Raw
    evidence: list[_StoredSpan]  # type: ignore[assignment]


class _StoredRecord(SentimentRecord, frozen=True):
    review: Raw
    evidence: list[_StoredSpan]  # type: ignore[assignment]
    other_answers: list[_StoredAnswer] | UnsetType = UNSET  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if len(self.plts.terms) != TERM_COUNT:
            raise ValueError(f"plts.terms must have {TERM_COUNT} elements, not {len(self.plts.terms)}.")


_DECODERS: list[msgspec.json.Decoder[Any]] = [
    msgspec.json.Decoder(record_type) for record_type in (_StoredRecord, Refusal, Tombstone)
]


def decode_stored_record(value: bytes) -> SentimentRecord | Refusal | Tombstone | None:
    """Return None if `value` is none of these types, such as an unscored review."""
    for decoder in _DECODERS:
        try:
            record: SentimentRecord | Refusal | Tombstone = decoder.decode(value)
        except ValueError, RecursionError:
            continue
        return record
    return None


class EmbeddedReviewDecoder:
    """Decodes the `review` field of a stored sentiment record."""

    def __init__(self, input_format: InputFormat) -> None:
        self._input_format = replace(input_format, keep=None, answer_fields=(), title_field=None)
        self._text_field = input_format.text_field
        self._get_decoder = lru_cache(16)(self._create_decoder)

    def _create_decoder(
        self, title_field: str | None = None, text_field: str | None = None
    ) -> MappingDecoder:
        input_format = replace(
            self._input_format, title_field=title_field, text_field=text_field or self._text_field
        )
        return MappingDecoder(input_format, ("item", "date"))

    def decode_answers(self, record: SentimentRecord) -> list[tuple[SentimentRecord, Review]]:
        """Return `record` with its review, and likewise each further answer of a survey response."""
        return [
            (answer, self.decode_review(msgspec.json.encode(answer.review), answer.text_fields or ()))
            for answer in expand_answers(record)
        ]

    def decode_review(self, value: bytes, text_fields: Sequence[str] = ()) -> Review:
        """Return the review, whose `text` and `id` are empty if `value` lacks those fields."""
        decoder = self._get_decoder(*text_fields)
        review = decoder.decode(value, "")
        if isinstance(review, Review):
            return review
        if review.error.reason == "missing_text":
            # The decoder requires a text, so insert a placeholder to obtain the item and the date.
            fields = decode_members(value) | {text_fields[1] if text_fields else self._text_field: "-"}
            review = decoder.decode(msgspec.json.encode(fields), "")
        if isinstance(review, Review):
            return msgspec.structs.replace(review, text="", original=Raw(value))
        return Review("", "", None)
