"""Parses the editable cells of a scored table, and reconciles the cells that an edit made inconsistent."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from reviewpulse.config.input_format import UnreadableFileError
from reviewpulse.files.readers.column_names import format_names
from reviewpulse.schema.records import ASPECTS, DOMAINS, LABELS, LANGUAGES, TOPICS, Domain, Label, Language

type Mentions = frozenset[tuple[str, Label]]
"""Pairs of a name and a label. A name has several labels if a review both praises and criticizes it."""

_BUILT_IN_ASPECTS = tuple(aspect for aspects in ASPECTS.values() for aspect in aspects)
_LIST_SEPARATOR = re.compile("[,;、\n]")
_BOOLEAN_BY_TEXT = {"true": True, "false": False}
_VALUES_BY_COLUMN: dict[str, Mapping[str, Any]] = {
    "sentiment": {label: label for label in LABELS},
    "stars": {str(stars): stars for stars in range(1, 6)},
    "mixed": _BOOLEAN_BY_TEXT,
    "request": _BOOLEAN_BY_TEXT,
    "domain": {domain: domain for domain in DOMAINS},
    "language": {language: language for language in LANGUAGES},
}
# A spreadsheet saves booleans to CSV in the language of its user interface.
_BOOLEAN_SYNONYMS = {
    **dict.fromkeys("yes y 1 是 真 wahr vrai verdadero".split(), "true"),
    **dict.fromkeys("no n 0 否 假 falsch faux falso".split(), "false"),
}
_SYNONYMS_BY_COLUMN = {
    "sentiment": {
        **dict.fromkeys("neg 差评 负面 消极 差評 負面".split(), "negative"),
        **dict.fromkeys("neu 中评 中性 中立 中評".split(), "neutral"),
        **dict.fromkeys("pos 好评 正面 积极 好評".split(), "positive"),
    },
    "mixed": _BOOLEAN_SYNONYMS,
    "request": _BOOLEAN_SYNONYMS,
}


class Annotation(Struct, frozen=True):
    """The editable values of one result. None is a blank cell, or a column that the table does not have."""

    label: Label | None
    stars: int | None
    mixed: bool | None
    request: bool | None
    domain: Domain | None
    language: Language | None
    aspects: Mentions
    topics: Mentions
    requested_topics: frozenset[str]
    """The topics of the requests, or their aspects where they have no topic."""


class InvalidCellError(UnreadableFileError):
    """The message starts with the column's name, without its prefix."""


def parse_annotation(cells: Mapping[str, str], custom_aspects: Collection[str] | None) -> Annotation:
    """Parse cells keyed by unprefixed column. If `custom_aspects` is None, any aspect name is accepted."""
    aspect_names = [*_BUILT_IN_ASPECTS, *(custom_aspects or ())]

    def parse_mentions(kind: str, names: Collection[str], *, is_closed: bool) -> Mentions:
        return frozenset(
            (name, label)
            for label in LABELS
            for name in _parse_names(cells, f"{label}_{kind}", names, is_closed=is_closed)
        )

    label, stars, mixed, request, domain, language = (
        _parse_value(cells, column) for column in _VALUES_BY_COLUMN
    )
    return Annotation(
        *(label, stars, mixed, request, domain, language),
        aspects=parse_mentions("aspects", aspect_names, is_closed=custom_aspects is not None),
        topics=parse_mentions("topics", TOPICS, is_closed=True),
        requested_topics=frozenset(
            _parse_names(cells, "requested_topics", [*TOPICS, *aspect_names], is_closed=True)
        ),
    )


def _normalize_cell(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", cell).strip().casefold())


def _parse_value(cells: Mapping[str, str], column: str) -> Any:
    if not (value := _normalize_cell(cells.get(column, "")).removesuffix(".0")):
        return None
    values = _VALUES_BY_COLUMN[column]
    if (value := _SYNONYMS_BY_COLUMN.get(column, {}).get(value, value)) not in values:
        raise _create_value_error(column, cells[column], values)
    return values[value]


def _parse_names(
    cells: Mapping[str, str], column: str, known_names: Collection[str], *, is_closed: bool
) -> list[str]:
    names = []
    for entry in _LIST_SEPARATOR.split(unicodedata.normalize("NFKC", cells.get(column, ""))):
        if entry := entry.strip():
            matches = [name for name in known_names if _normalize_cell(name) == _normalize_cell(entry)]
            if is_closed and not matches:
                raise _create_value_error(column, entry, dict.fromkeys(known_names))
            names.append(matches[0] if matches and entry not in matches else entry)
    return names


def _create_value_error(column: str, value: str, expected_values: Collection[str]) -> InvalidCellError:
    return InvalidCellError(
        f"{column} has the invalid value {format_names([value])}. Use {format_names(expected_values)}."
    )


def list_changed_fields(annotation: Annotation, original: Annotation) -> frozenset[str]:
    return frozenset(
        field
        for field in Annotation.__struct_fields__
        if getattr(annotation, field) != getattr(original, field)
    )


def reconcile_edits(annotation: Annotation, original: Annotation) -> Annotation:
    """Update the unedited values that an edit contradicts, so that a correction needs only one cell."""
    edited_fields = list_changed_fields(annotation, original)
    annotation = _reconcile_stars(annotation, edited_fields)
    annotation = _reconcile_topics(annotation, original, edited_fields)
    return _reconcile_requests(annotation, edited_fields)


def _reconcile_stars(annotation: Annotation, edited_fields: Collection[str]) -> Annotation:
    stars = annotation.stars
    if stars is None or (label := LABELS[(stars >= 3) + (stars >= 4)]) == annotation.label:
        return annotation
    if "stars" not in edited_fields:
        return replace(annotation, stars=None) if "label" in edited_fields else annotation
    if "label" in edited_fields and annotation.label:
        raise InvalidCellError(
            f"stars is {stars}, which is {label}, but the sentiment is {annotation.label}. Correct one."
        )
    return replace(annotation, label=label)


def _reconcile_topics(
    annotation: Annotation, original: Annotation, edited_fields: Collection[str]
) -> Annotation:
    aspects, topics = annotation.aspects, annotation.topics
    if "topics" in edited_fields:
        implied_aspects, original_implied_aspects = (
            {(TOPICS[topic], label) for topic, label in mentions} for mentions in (topics, original.topics)
        )
        aspects = (aspects - (original_implied_aspects - implied_aspects)) | (
            implied_aspects - original_implied_aspects
        )
        aspects |= annotation.aspects - original.aspects
    # A predicted topic follows its aspect to the aspect's new label, and is dropped if there is none.
    removed_aspects, added_aspects = (
        original.aspects - annotation.aspects,
        annotation.aspects - original.aspects,
    )
    for topic, label in topics & original.topics:
        if (TOPICS[topic], label) in removed_aspects:
            topics -= {(topic, label)}
            topics |= {(topic, new_label) for aspect, new_label in added_aspects if aspect == TOPICS[topic]}
    return replace(annotation, aspects=aspects, topics=topics)


def _reconcile_requests(annotation: Annotation, edited_fields: Collection[str]) -> Annotation:
    requested_topics = annotation.requested_topics
    if "requested_topics" not in edited_fields:
        if "request" in edited_fields and not annotation.request:
            return replace(annotation, requested_topics=frozenset())
        if "aspects" in edited_fields or "topics" in edited_fields:
            mentions = annotation.aspects | annotation.topics
            requested_topics &= {name for name, label in mentions if label == "negative"}
        return replace(annotation, requested_topics=requested_topics)
    if "request" in edited_fields and annotation.request is False and requested_topics:
        raise InvalidCellError("requested_topics is not empty, but the request is false. Correct one.")
    # A request is a negative mention.
    return replace(
        annotation,
        request=bool(requested_topics) or ("request" in edited_fields and annotation.request),
        aspects=annotation.aspects | {(TOPICS.get(name, name), "negative") for name in requested_topics},
        topics=annotation.topics | {(name, "negative") for name in requested_topics if name in TOPICS},
    )
