"""Collects a report's reviews: removes duplicates, applies updates and tombstones, and counts refusals."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from msgspec import Struct

from reviewpulse.errors import UserError
from reviewpulse.report.attributes import AttributeCollector, AttributeValues
from reviewpulse.schema.records import (
    Aspect,
    Domain,
    Label,
    Language,
    Problem,
    Refusal,
    Review,
    SentimentRecord,
    Source,
)
from reviewpulse.schema.text_fields import join_spans

# The browser decodes the page's data as one string, and Chromium limits a string to 2**29 characters.
MAX_REVIEWS = 500_000
MAX_CHARACTERS = 200_000_000
_MAX_REFUSAL_SAMPLES = 10


class Entry(Struct, frozen=True, gc=False):
    """The fields of one scored review, or of one answer of a survey response, that the page uses."""

    id: str
    text: str
    item: str
    date: str | None
    question: str | None
    attributes: AttributeValues
    domain: Domain
    language: Language
    label: Label
    confidence: float
    request: bool
    aspects: list[Aspect]
    evidence: list[tuple[int, int]]
    terms: list[int] | None
    """The PLTS probabilities in thousandths, which is the precision of a sentiment record."""
    model: str
    source: Source | None = None
    has_own_id: bool = False
    """Whether `id` is a field of the review, and not its Kafka key or its position."""


class OutputPosition(Struct, frozen=True, gc=False):
    """Where a record was read. The records of a file have no topic and no timestamp."""

    key: bytes | str | None = None
    topic: str = ""
    timestamp: int = 0


class EntryCollection:
    def __init__(self) -> None:
        self.entries: dict[Hashable, Entry] = {}
        """Keyed by source ID, which identifies the input, or is a unique object if there is no source."""
        self.attribute_collector = AttributeCollector()
        self.refusal_counts: Counter[str] = Counter()
        """Keyed by reason."""
        self.refusal_samples: defaultdict[str, list[Refusal]] = defaultdict(list)
        """The first `_MAX_REFUSAL_SAMPLES` refusals for each reason."""
        self.rescored_count = 0
        self.updated_count = 0
        self.erased_count = 0
        self.edited_count = 0
        self._positions: dict[Hashable, OutputPosition] = {}
        self._source_ids_by_key: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
        self._character_count = 0

    def add_record(self, record: SentimentRecord, review: Review, position: OutputPosition) -> None:
        record = join_spans(record, review.context)
        entry = Entry(
            id=str(record.id),
            text=review.text if review.quotable else "",
            item=format_item(review),
            date=format_date(review),
            question=record.question or None,
            attributes=self.attribute_collector.extract_values(review.original),
            domain=record.domain,
            language=record.language,
            label=record.sentiment.label,
            confidence=record.sentiment.confidence,
            request=record.sentiment.request,
            aspects=record.aspects,
            evidence=[(span.start, span.end) for span in record.evidence],
            terms=[round(1000 * probability) for probability in record.plts.terms],
            model=record.model,
            source=record.source or None,
            has_own_id=review.id == record.id,
        )
        self.add_entry(entry, position)

    def add_entry(self, entry: Entry, position: OutputPosition) -> None:
        """Add `entry`. Of two for one input, the one with the later `position.timestamp` is retained."""
        source_id = self._get_source_id(entry)
        if previous_entry := self.entries.get(source_id):
            self.rescored_count += 1
            if position.timestamp < self._positions[source_id].timestamp:
                return
            self._character_count -= len(previous_entry.text)
        # A repeat keeps the original's index in `entries`, which `apply_updates` relies on.
        self.entries[source_id] = entry
        self._positions[source_id] = position
        if position.key is not None:
            self._source_ids_by_key[position.topic, position.key].append(source_id)
        self._character_count += len(entry.text)
        if len(self.entries) > MAX_REVIEWS or self._character_count > MAX_CHARACTERS:
            raise UserError(
                f"A report is limited to {MAX_REVIEWS:,} reviews and {MAX_CHARACTERS:,} characters of text, "
                f"and the input reached {len(self.entries):,} reviews and {self._character_count:,} "
                "characters. Pass a FILE with a subset of the reviews."
            )

    def add_refusal(self, review_id: str | int, problem: Problem) -> None:
        self.refusal_counts[problem.reason] += 1
        if self.refusal_counts[problem.reason] <= _MAX_REFUSAL_SAMPLES:
            self.refusal_samples[problem.reason].append(Refusal(review_id, problem))

    def apply_tombstone(self, position: OutputPosition) -> None:
        """Remove every entry that was added with the topic and the key of `position`."""
        for source_id in self._source_ids_by_key.pop((position.topic, position.key), ()):
            if source_id in self.entries:
                self._remove_entry(source_id)
                self.erased_count += 1

    def apply_updates(self) -> None:
        """Remove the entries that a later version of their review replaces. Call it after the last record."""
        histories = defaultdict[Hashable, list[Hashable]](list)
        for source_id, entry in self.entries.items():
            if entry.source:
                histories[entry.source.topic, self._positions[source_id].key or entry.id].append(source_id)
        for source_ids in histories.values():
            # An update that changes the domain can be in another output topic, which is read separately.
            if len({self._positions[source_id].topic for source_id in source_ids}) > 1:
                source_ids.sort(key=lambda source_id: self._positions[source_id].timestamp)
            self._remove_earlier_versions(source_ids)

    def _remove_earlier_versions(self, source_ids: list[Hashable]) -> None:
        """`source_ids` are the entries of one input topic and key, oldest first."""
        last_update: Source | None = None
        latest_sources: dict[Hashable, Source] = {}
        for source_id in reversed(source_ids):
            entry = self.entries[source_id]
            source = entry.source
            assert source
            latest_source = source
            if entry.has_own_id and self._positions[source_id].key is not None:
                latest_source = latest_sources.setdefault(
                    (entry.id, entry.item, entry.date, entry.question), source
                )
            # The answers of one response share their source. Offsets restart if the topic is recreated.
            if (last_update and source != last_update) or source.offset < latest_source.offset:
                self._remove_entry(source_id)
                self.updated_count += 1
            elif source.update:
                last_update = source

    def _get_source_id(self, entry: Entry) -> Hashable:
        """A recreated topic reuses offsets, so the input's timestamp, ID and text must match too."""
        if not (source := entry.source):
            return object()
        source_id = (
            source.topic,
            source.partition,
            source.offset,
            source.timestamp,
            entry.id,
            entry.question,
        )
        previous_entry = self.entries.get(source_id)
        # One of two runs over the same input may have excluded the text with --keep.
        if previous_entry and previous_entry.text and entry.text and previous_entry.text != entry.text:
            return (*source_id, entry.text)
        return source_id

    def _remove_entry(self, source_id: Hashable) -> None:
        self._character_count -= len(self.entries.pop(source_id).text)


def format_item(review: Review) -> str:
    return (review.item or "").strip()


def format_date(review: Review) -> str | None:
    return None if review.date is None else str(review.date).strip() or None
