"""Converts between a record of several text fields and the plain records that the model and the views use."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from reviewpulse.schema.records import (
    Answer,
    Aspect,
    Emoticon,
    Evidence,
    Refusal,
    RefusedAnswer,
    ReviewContext,
    SentimentRecord,
)


def join_title(title: str, text: str) -> str:
    """Return the text that is scored. A line break ends a clause, so no span covers both parts."""
    return f"{title}\n{text}" if title else text


def apply_context(record: SentimentRecord, context: ReviewContext) -> SentimentRecord:
    """Add the question to `record`, and make its spans index the title or the text."""
    if context.question is not UNSET or context.question_kind is not UNSET:
        record = replace(record, question=context.question, question_kind=context.question_kind)
    if context.text_fields is UNSET:
        return record
    (title_field, text_field), text_start = context.text_fields, context.text_start

    def split_span[T: (Aspect, Emoticon, Evidence)](span: T) -> T:
        if span.start < text_start - 1:
            return replace(span, field=title_field, end=min(span.end, text_start - 1))
        return replace(
            span, field=text_field, start=max(span.start - text_start, 0), end=span.end - text_start
        )

    return _map_spans(replace(record, text_fields=context.text_fields), split_span)


def join_spans(record: SentimentRecord, context: ReviewContext | None) -> SentimentRecord:
    """Return `record` with spans that index the text of the `Review` that has `context`."""
    if not (record.text_fields and context):
        return record
    text_field, offset = record.text_fields[1], context.text_start

    def join_span[T: (Aspect, Emoticon, Evidence)](span: T) -> T:
        if span.field == text_field:
            return replace(span, start=span.start + offset, end=span.end + offset)
        # The review has no title if --keep excluded it.
        return span if offset else replace(span, start=0, end=0)

    return _map_spans(record, join_span)


def _map_spans(record: SentimentRecord, convert: Callable[[Any], Any]) -> SentimentRecord:
    return replace(
        record,
        aspects=list(map(convert, record.aspects)),
        emoticons=list(map(convert, record.emoticons)),
        evidence=list(map(convert, record.evidence)),
    )


def nest_answers(results: Sequence[tuple[str, SentimentRecord | Refusal]]) -> SentimentRecord | Refusal:
    """Combine each question's result into one record. It is a refusal only if no answer was scored."""
    records = [result for _, result in results if isinstance(result, SentimentRecord)]
    if not records:
        return results[0][1]
    other_answers = [
        Answer(**{name: getattr(record, name) for name in Answer.__struct_fields__}) for record in records[1:]
    ]
    refused_answers = [
        RefusedAnswer(question, result.error.reason, result.error.detail)
        for question, result in results
        if isinstance(result, Refusal)
    ]
    return replace(records[0], other_answers=other_answers or UNSET, refused_answers=refused_answers or UNSET)


def expand_answers(record: SentimentRecord) -> list[SentimentRecord]:
    """Return one record per scored answer, each with the id and the source of `record`."""
    if not record.other_answers:
        return [record]
    first = replace(record, other_answers=UNSET, refused_answers=UNSET)
    return [
        first,
        *(
            replace(first, **{name: getattr(answer, name) for name in Answer.__struct_fields__})
            for answer in record.other_answers
        ),
    ]
