"""Tracks later records with the keys of dead letters, so that a replay reverts no correction or erasure."""

from collections.abc import Iterable

from reviewpulse.dead_letters.codec import DeadLetter, get_source
from reviewpulse.kafka.types import ConsumerRecord, Message, get_forwarded_headers, get_truncated_parts
from reviewpulse.schema.records import Source


class KeyHistory:
    """Stores keys and positions. It stores a value only to restore a truncated dead letter."""

    def __init__(self) -> None:
        self.candidate_keys: dict[Source, bytes | None] = {}
        """The key of each dead letter that is selected for replay."""
        self.candidate_key_digests: set[str | None] = set()
        self.retained_sources: set[Source] = set()
        """Candidates whose input has not expired, which implies that no later record has expired."""
        self.truncated_sources: set[Source] = set()
        self.restored_messages: dict[Source, Message] = {}
        self._latest_sources: dict[bytes, dict[tuple[str, int], Source]] = {}
        """For each key, the latest record in each (topic, partition)."""

    def add_dead_letter(self, dead_letter: DeadLetter, *, is_candidate: bool) -> None:
        """Record `dead_letter` as a version of its key even if not a candidate, as its input can expire."""
        if (key := dead_letter.original.key) is not None:
            self._update_latest_source(key, dead_letter.source)
        if is_candidate:
            self.candidate_keys[dead_letter.source] = key
            self.candidate_key_digests.add(dead_letter.key_digest)
            if dead_letter.is_truncated:
                self.truncated_sources.add(dead_letter.source)

    def restore_truncated_inputs(self, input_records: Iterable[ConsumerRecord]) -> None:
        """Find the inputs of truncated dead letters. Call it before `add_inputs`: it also restores keys."""
        for record in input_records:
            if (source := get_source(record)) in self.truncated_sources and not get_truncated_parts(record):
                self.restored_messages[source] = Message(
                    record.topic,
                    record.partition,
                    record.key,
                    record.value,
                    get_forwarded_headers(record.headers),
                )
                if record.key is not None:  # A keyless change event keeps the key of its dead letter.
                    self.candidate_keys[source] = record.key
                    self._update_latest_source(record.key, source)

    def add_inputs(self, input_records: Iterable[ConsumerRecord]) -> None:
        for record in input_records:
            if record.key in self._latest_sources:
                self._update_latest_source(record.key, source := get_source(record))
                if source in self.candidate_keys:
                    self.retained_sources.add(source)

    def is_superseded(self, source: Source) -> bool:
        """Compare offsets within a partition, and timestamps across partitions, where a tie supersedes."""
        key = self.candidate_keys[source]
        return key is not None and any(
            latest_source.offset > source.offset
            if topic_partition == (source.topic, source.partition)
            else latest_source.timestamp >= source.timestamp
            for topic_partition, latest_source in self._latest_sources[key].items()
        )

    def _update_latest_source(self, key: bytes, source: Source) -> None:
        sources, topic_partition = self._latest_sources.setdefault(key, {}), (source.topic, source.partition)
        if topic_partition not in sources or sources[topic_partition].offset < source.offset:
            sources[topic_partition] = source
