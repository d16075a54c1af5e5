"""Builds the data that the page embeds: one column per field, plus warnings about unusable input."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from reviewpulse.model import plts
from reviewpulse.report.accuracy import describe_accuracy
from reviewpulse.report.attributes import MAX_DISTINCT_VALUES
from reviewpulse.report.character_variants import list_character_variants
from reviewpulse.report.dates import EPOCH, DateOrder, parse_dates
from reviewpulse.report.entries import Entry, EntryCollection
from reviewpulse.report.glossary import (
    REFUSAL_DESCRIPTIONS,
    UNCLASSIFIED_TOPIC,
    TopicDescription,
    describe_topic,
    get_aspect_definition,
)
from reviewpulse.report.mention_confidence import MentionConfidence
from reviewpulse.report.messages import Messages
from reviewpulse.schema.records import DOMAINS, LABELS, LANGUAGES

_DATE_ORDER_DESCRIPTIONS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
_MILLISECONDS_PER_DAY = 86_400_000


@dataclass(frozen=True)
class Attribute:
    name: str
    values: list[str]
    column: list[int]
    """Each row's index into `values`."""


@dataclass(frozen=True)
class PageData:
    """Serialized as JSON. The scripts in assets/ read these field names."""

    columns: dict[str, list[Any]]
    """Rows are sorted by respondent. A column that has a list in `names` holds indices into it."""
    names: dict[str, list[str]]
    attributes: list[Attribute]
    topics: list[TopicDescription]
    """Parallel to `names["topic"]`, which also has the aspects of the mentions without a topic."""
    unclassified_topic: str
    aspect_definitions: list[str]
    character_variants: list[str]
    term_counts: list[int]
    """The number of PLTS terms for each label."""
    accuracy: list[str]
    warnings: list[str]
    notes: list[str]
    refusals: list[tuple[str, int, list[str]]]
    """For each reason: its description, the count and the sampled review IDs."""


def build_page_data(
    collection: EntryCollection, date_order: DateOrder | None, messages: Messages
) -> PageData:
    """Return the page's data, and add the warnings and notes about `collection` to `messages`."""
    respondents = _group_by_respondent(collection.entries.values())
    rows = [row for answers in respondents for row in answers]
    item_names, item_column = _encode_categories([row.item for row in rows])
    question_names, question_column = _encode_categories([row.question or "" for row in rows])
    mentions = [mention for row in rows for mention in row.aspects]
    aspect_indices = _index_names(mention.aspect for mention in mentions)
    topic_indices = _index_names(
        [*(mention.topic or mention.aspect for mention in mentions), UNCLASSIFIED_TOPIC]
    )
    has_topics = any(mention.topic for mention in mentions)
    confidence = MentionConfidence(rows)
    epoch_days = _compute_epoch_days(rows, date_order, messages)
    _describe_collection(collection, messages)

    term_indices, missing_terms = range(plts.TERM_COUNT), [0] * plts.TERM_COUNT
    return PageData(
        columns={
            "id": [row.id for row in rows],
            "respondent": [index for index, answers in enumerate(respondents) for _ in answers],
            "text": [row.text for row in rows],
            "item": item_column,
            "question": question_column,
            "domain": [DOMAINS.index(row.domain) for row in rows],
            "language": [LANGUAGES.index(row.language) for row in rows],
            "label": [LABELS.index(row.label) for row in rows],
            "confidence": [row.confidence for row in rows],
            "day": epoch_days,
            "terms": [probability for row in rows for probability in row.terms or missing_terms],
            "mentions": [_encode_mentions(row, aspect_indices, topic_indices, confidence) for row in rows],
            "evidence": [row.evidence for row in rows],
        },
        names={
            "item": item_names,
            "question": question_names,
            "aspect": list(aspect_indices),
            "topic": list(topic_indices),
            "domain": list(DOMAINS),
            "language": list(LANGUAGES),
            "label": list(LABELS),
        },
        attributes=_build_attributes(rows, len(respondents), collection.attribute_collector.rejected_columns),
        topics=[describe_topic(topic, has_topics=has_topics) for topic in topic_indices],
        unclassified_topic=UNCLASSIFIED_TOPIC,
        aspect_definitions=list(map(get_aspect_definition, aspect_indices)),
        character_variants=list_character_variants(),
        term_counts=[
            len(term_indices[term_slice]) for term_slice in (plts.NEGATIVE, plts.NEUTRAL, plts.POSITIVE)
        ],
        accuracy=describe_accuracy(rows),
        warnings=messages.warnings,
        notes=messages.notes,
        refusals=[
            (
                REFUSAL_DESCRIPTIONS.get(reason, reason),
                collection.refusal_counts[reason],
                [str(refusal.id) for refusal in samples],
            )
            for reason, samples in collection.refusal_samples.items()
        ],
    )


def _describe_collection(collection: EntryCollection, messages: Messages) -> None:
    rows = collection.entries.values()
    model_names = ", ".join(sorted({row.model for row in rows if row.model}))
    messages.notes.append(
        f"Labels are the judgement of a model, {model_names}. Some are wrong, so read the reviews too."
    )
    messages.add_warning(collection.refusal_counts.total(), "Not scored, and so in none of the figures")
    messages.add_warning(
        sum(not row.text for row in rows),
        "Counted but not quoted, as there is no text",
        "Unless --keep excluded it, name its field with --text-field.",
    )
    messages.add_warning(collection.updated_count, "Left out because a later version replaced them")
    messages.add_note(collection.edited_count, "Corrected in the spreadsheet after scoring")
    messages.add_note(collection.rescored_count, "Earlier scores that a later one replaced")
    messages.add_note(collection.erased_count, "Left out because they were erased")


def _group_by_respondent(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Group the answers of one response. A repeated ID and question starts another respondent."""
    respondents = defaultdict[Hashable, list[Entry]](list)
    answer_counts = Counter[Hashable]()
    for index, entry in enumerate(entries):
        key: Hashable = index
        if entry.question:
            response = (entry.source, entry.id, entry.item, entry.date)
            answer_counts[response, entry.question] += 1
            key = (response, answer_counts[response, entry.question])
        respondents[key].append(entry)
    return list(respondents.values())


def _encode_mentions(
    row: Entry, aspect_indices: dict[str, int], topic_indices: dict[str, int], confidence: MentionConfidence
) -> list[tuple[int, int, int, int, int, float, int]]:
    """Return (aspect, topic, label, start, end, confidence, is_request) for each mention."""
    mentions = [
        (
            aspect_indices[mention.aspect],
            topic_indices[mention.topic or mention.aspect],
            LABELS.index(mention.label),
            mention.start,
            mention.end,
            confidence.estimate_confidence(row, mention),
            int(mention.request),
        )
        for mention in row.aspects
    ]
    if (row.label == "negative" or row.request) and all(
        mention.label != "negative" for mention in row.aspects
    ):
        negative = LABELS.index("negative")
        mentions.append(
            (-1, topic_indices[UNCLASSIFIED_TOPIC], negative, 0, 0, row.confidence, int(row.request))
        )
    return mentions


def _build_attributes(
    rows: list[Entry], respondent_count: int, rejected_columns: set[str]
) -> list[Attribute]:
    """Return the columns whose values repeat, except those of the ID, text, item, date and question."""
    columns = defaultdict[str, list[str]](lambda: [""] * len(rows))
    for index, row in enumerate(rows):
        for name, value in row.attributes:
            if name not in rejected_columns:
                columns[name][index] = value
    questions = {row.question for row in rows}
    attributes = []
    for name, values in columns.items():
        if name in questions or all(
            value in ("", row.id, row.text.strip(), row.item, row.date, row.question)
            for row, value in zip(rows, values, strict=True)
        ):
            continue
        categories, column = _encode_categories(values)
        value_count, filled_count = sum(map(bool, categories)), min(respondent_count, sum(map(bool, values)))
        # A sparse column of names or addresses has few values too, but they do not repeat.
        if len(categories) > 1 and value_count <= min(MAX_DISTINCT_VALUES, filled_count / 3):
            attributes.append(Attribute(name, categories, column))
    return attributes


def _compute_epoch_days(
    rows: list[Entry], date_order: DateOrder | None, messages: Messages
) -> list[int | None]:
    """Return each row's date in days since 1970-01-01."""
    date_values = [row.date for row in rows if row.date]
    parse_result = parse_dates(date_values, date_order)
    days_by_value = {value: (parsed_date - EPOCH).days for value, parsed_date in parse_result.dates.items()}
    fallback_timestamps = [max(row.source.timestamp, 0) if row.source and not row.date else 0 for row in rows]
    epoch_days = [
        timestamp // _MILLISECONDS_PER_DAY if timestamp else days_by_value.get(row.date or "")
        for row, timestamp in zip(rows, fallback_timestamps, strict=True)
    ]
    ambiguous_count = sum(value in parse_result.ambiguous_values for value in date_values)
    messages.add_warning(
        ambiguous_count,
        "Left undated, as the dates do not settle whether the day or the month comes first",
        "Give --date-order dmy, mdy or ymd.",
    )
    messages.add_warning(
        sum(value not in days_by_value for value in date_values) - ambiguous_count,
        "Left undated, as the date is unreadable",
        "Write it as 2024-03-05.",
    )
    messages.add_note(sum(map(bool, fallback_timestamps)), "Dated by their arrival, for want of a date")
    if parse_result.date_order:
        order_description = _DATE_ORDER_DESCRIPTIONS[parse_result.date_order]
        messages.notes.append(f"Dates in numbers were read as {order_description}.")
    if not date_values and not any(fallback_timestamps):
        messages.terminal_lines.append("No review has a date, so there is no trend. See --date-field.")
    return epoch_days


def _encode_categories(values: list[str]) -> tuple[list[str], list[int]]:
    """Return the sorted canonical values, and the index of each of `values` among them."""
    canonical_values = _canonicalize_names(values)
    indices = _index_names(canonical_values.values())
    return list(indices), [indices[canonical_values[value]] for value in values]


def _canonicalize_names(names: Iterable[str]) -> dict[str, str]:
    """Map each name to its most frequent variant. Variants differ only in case, width or whitespace."""
    canonical_names: dict[str, str] = {}
    return {
        name: canonical_names.setdefault(" ".join(normalize("NFKC", name).casefold().split()), name)
        for name, _ in Counter(names).most_common()
    }


def _index_names(names: Iterable[str]) -> dict[str, int]:
    """Map each distinct name to its index in case-insensitive order, with numbers in numeric order."""
    sorted_names = sorted(
        set(names), key=lambda name: (re.sub(r"\d+", lambda match: match[0].zfill(12), name.casefold()), name)
    )
    return {name: index for index, name in enumerate(sorted_names)}
