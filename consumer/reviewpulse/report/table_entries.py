"""Converts the rows of a table that `score` wrote, with the user's edits, to a report's entries."""

from typing import cast

from reviewpulse.files.readers.scored_cells import Annotation
from reviewpulse.files.readers.scored_table import ScoredRow
from reviewpulse.files.result_columns import unescape_formula
from reviewpulse.report.entries import Entry, EntryCollection, OutputPosition, format_date, format_item
from reviewpulse.schema.records import LABELS, TOPICS, Aspect, Domain, Problem, Reason, Review

_CLEARED_LABEL_ERROR = "cleared_label: The sentiment cell is blank. Enter a label to count the row."


def add_scored_row(
    collection: EntryCollection, results: list[ScoredRow], review: Review, default_domain: Domain | None
) -> None:
    """`results` are those of one row's text columns, and `review` holds the row's other fields."""
    for column_number, result in enumerate(results, 1):
        annotation = result.annotation
        review_id = unescape_formula(str(review.id)) or str(result.input_line_number or result.line_number)
        if annotation.label is None:
            reason, _, detail = (result.error or _CLEARED_LABEL_ERROR).partition(": ")
            collection.add_refusal(review_id, Problem(cast(Reason, reason), detail))
            continue
        collection.edited_count += bool(result.edited_fields)
        is_label_edited = "label" in (result.edited_fields or ())
        evidence_starts = {word: result.text.find(word) for word in result.evidence}
        entry = Entry(
            id=review_id,
            text=result.text,
            item=unescape_formula(format_item(review)),
            date=format_date(review),
            question=result.question or (f"Text column {column_number}" if len(results) > 1 else None),
            attributes=collection.attribute_collector.extract_values(review.original),
            domain=annotation.domain or review.domain or default_domain or "library",
            language=annotation.language or review.language or "en",
            label=annotation.label,
            confidence=1 if is_label_edited else result.confidence or 0,
            request=bool(annotation.request),
            aspects=_list_mentions(annotation),
            evidence=[(start, start + len(word)) for word, start in evidence_starts.items() if start >= 0],
            terms=None,
            model=result.model or "",
        )
        collection.add_entry(entry, OutputPosition())


def _list_mentions(annotation: Annotation) -> list[Aspect]:
    """A table stores neither spans nor scores of mentions, so spans are empty and scores are -1, 0 or 1."""
    topic_mentions = [(TOPICS[topic], label, topic) for topic, label in sorted(annotation.topics)]
    covered_aspects = {(aspect, label) for aspect, label, _ in topic_mentions}
    aspect_mentions = [
        (aspect, label, None) for aspect, label in sorted(annotation.aspects - covered_aspects)
    ]
    return [
        Aspect(
            aspect,
            label,
            LABELS.index(label) - 1,
            0,
            0,
            topic,
            label == "negative" and (topic or aspect) in annotation.requested_topics,
        )
        for aspect, label, topic in (*topic_mentions, *aspect_mentions)
    ]
