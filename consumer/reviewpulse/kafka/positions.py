"""Decides where each assigned partition resumes, and verifies that its log is the one that was committed.

The client resets no position by itself. After each rebalance, every partition is resolved again from its
committed offset, and its records are discarded until then.
"""

import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from kafka import KafkaConsumer, errors
from kafka.structs import OffsetAndMetadata
from msgspec.structs import replace

from reviewpulse.kafka.bound_offsets import (
    BoundOffset,
    RecordFingerprint,
    compute_fingerprint,
    parse_committed_offset,
)
from reviewpulse.kafka.client_patches import fetch_stable_offsets, get_positions
from reviewpulse.kafka.log_inspector import LOG_END, LOG_START, LogInspector
from reviewpulse.kafka.types import ConsumerRecord, PartitionOffsets, RecordsByPartition, TopicPartition

log = logging.getLogger(__name__)

type BoundOffsets = dict[TopicPartition, BoundOffset]

_OFFSET_FETCH_TIMEOUT_MS = 1500


@dataclass(frozen=True)
class Resolution:
    offsets: BoundOffsets
    expired_offsets: dict[TopicPartition, range]
    """Offsets that retention deleted before this group consumed them."""
    notices: list[str]
    """Warnings to log once `offsets` are committed."""


class PositionTracker:
    def __init__(
        self,
        consumer: KafkaConsumer,
        inspector: LogInspector,
        read_backup: Callable[[Collection[TopicPartition]], BoundOffsets],
        start_time: datetime | None,
    ) -> None:
        self._consumer = consumer
        self._inspector = inspector
        self._read_backup = read_backup
        self._start_time = start_time
        self.committed: BoundOffsets = {}
        """The committed offset of each resolved partition."""
        self._rereading_partitions: set[TopicPartition] = set()
        self._held_partitions: set[TopicPartition] = set()

    def invalidate(self) -> None:
        self.committed.clear()
        self._rereading_partitions.clear()

    def resolve_partitions(self) -> Resolution:
        """Return the start offset of each unresolved partition whose leader and coordinator respond."""
        resolution, inspector = Resolution({}, {}, []), self._inspector
        if not (partitions := self._consumer.assignment() - self.committed.keys()):
            return resolution
        # A partition without a position would make every poll raise, also for the other partitions.
        self._held_partitions |= partitions
        self._consumer.pause(*partitions)
        for partition in partitions:
            self._consumer.seek(partition, 0)
        try:
            committed = fetch_stable_offsets(self._consumer, partitions, _OFFSET_FETCH_TIMEOUT_MS)
        except errors.KafkaTimeoutError:  # The previous owner's transaction is still open.
            return resolution
        inspector.refresh_metadata()
        start_offsets = inspector.fetch_offsets(partitions, LOG_START)
        end_offsets = inspector.fetch_offsets(start_offsets, LOG_END)
        uncommitted_partitions = end_offsets.keys() - committed.keys()
        backups = self._read_backup(uncommitted_partitions) if uncommitted_partitions else {}
        initial_offsets = self._fetch_initial_offsets(uncommitted_partitions - backups.keys(), start_offsets)
        for partition, end_offset in end_offsets.items():
            log_range = range(start_offsets[partition], end_offset)
            if partition in initial_offsets:
                resolution.offsets[partition] = self._bind_offset(partition, initial_offsets[partition])
            elif partition in committed or partition in backups:
                self._resolve_stored_offset(
                    resolution, partition, log_range, committed.get(partition), backups.get(partition)
                )
        return resolution

    def start_partitions(self, offsets: BoundOffsets) -> None:
        """Seek to the resolved `offsets`, or to the record before each, so that it is verified."""
        for partition, bound_offset in offsets.items():
            self._consumer.seek(partition, (bound_offset.last_record or bound_offset).offset)
            if bound_offset.last_record:
                self._rereading_partitions.add(partition)
        self._consumer.resume(*offsets)
        self._held_partitions -= offsets.keys()

    def resume_partitions(self) -> None:
        self._consumer.resume(*(self._consumer.paused() - self._held_partitions))

    def select_new_records(
        self, records_by_partition: RecordsByPartition
    ) -> tuple[list[ConsumerRecord], BoundOffsets]:
        """Return the polled records that are not committed yet, and the offsets that have changed.

        An offset is the consumer's position, so it passes transaction markers and aborted records. Retention
        would otherwise appear to delete them unread, and other tools would count them as lag.
        """
        new_records: list[ConsumerRecord] = []
        offsets: BoundOffsets = {}
        positions = get_positions(self._consumer)
        for partition, committed in self.committed.items():
            records = records_by_partition.get(partition, [])
            if records and records[0].offset < committed.offset:
                old_count = sum(record.offset < committed.offset for record in records)
                if divergent := self._find_divergent_record(partition, records[:old_count]):
                    return [], {partition: replace(committed, truncated_at=divergent.offset)}
                records = records[old_count:]
            position = positions.get(partition, records[-1].offset + 1 if records else 0)
            if position > committed.offset:
                last_record = compute_fingerprint(records[-1]) if records else committed.last_record
                offsets[partition] = replace(committed, offset=position, last_record=last_record)
                self._rereading_partitions.discard(partition)
            new_records += records
        return new_records, offsets

    def _find_divergent_record(
        self, partition: TopicPartition, old_records: list[ConsumerRecord]
    ) -> RecordFingerprint | None:
        committed = self.committed[partition]
        if partition not in self._rereading_partitions:
            raise errors.CommitFailedError(
                f"Position {old_records[0].offset} of {partition.topic}-{partition.partition} "
                f"is below the committed offset {committed.offset}."
            )
        fingerprints = map(compute_fingerprint, old_records)
        return next((item for item in fingerprints if item != committed.last_record), None)

    def _resolve_stored_offset(
        self,
        resolution: Resolution,
        partition: TopicPartition,
        log_range: range,
        committed: OffsetAndMetadata | None,
        backup: BoundOffset | None,
    ) -> None:
        name = f"{partition.topic}-{partition.partition}"
        bound_offset, is_unbound = backup, False
        if committed:
            bound_offset = parse_committed_offset(committed, self._inspector.cluster_id)
            is_unbound = bound_offset is None
            bound_offset = bound_offset or self._bind_offset(partition, committed.offset)
        assert bound_offset
        log_start = self._bind_offset(partition, log_range.start)
        if not bound_offset.is_for_topic(log_start.topic_id):
            resolution.notices.append(f"The topic of {name} was created again. Reading it from its start")
            bound_offset = self._bind_offset(partition, 0)
        elif backup:
            resolution.notices.append(
                f"The committed offset of {name} has expired. Resuming from its backup, {backup.offset}"
            )
        if bound_offset.truncated_at is not None:
            pass
        elif bound_offset.offset > log_range.stop:
            bound_offset = replace(bound_offset, truncated_at=log_range.stop)
        elif deleted_offsets := range(bound_offset.offset, log_range.start):
            if is_unbound and len(deleted_offsets) == 1:
                resolution.notices.append(describe_ambiguous_offset(partition, bound_offset.offset))
            else:
                resolution.expired_offsets[partition] = deleted_offsets
            bound_offset = log_start
        elif bound_offset.last_record and bound_offset.last_record.offset < log_range.start:
            bound_offset = replace(bound_offset, last_record=None)
        resolution.offsets[partition] = replace(bound_offset, topic_id=log_start.topic_id)

    def _fetch_initial_offsets(
        self, partitions: Collection[TopicPartition], start_offsets: Mapping[TopicPartition, int]
    ) -> PartitionOffsets:
        if not self._start_time:
            return {partition: start_offsets[partition] for partition in partitions}
        # The end offset is requested first, so that a record produced between the requests is not skipped.
        end_offsets = self._inspector.fetch_offsets(partitions, LOG_END, read_committed=True)
        timestamp_ms = max(int(self._start_time.timestamp() * 1000), 0)
        offsets = self._inspector.fetch_offsets(end_offsets, timestamp_ms, read_committed=True)
        return {
            partition: end_offsets[partition] if item < 0 else item for partition, item in offsets.items()
        }

    def _bind_offset(self, partition: TopicPartition, offset: int) -> BoundOffset:
        return BoundOffset(offset, self._inspector.cluster_id, self._inspector.topic_ids[partition.topic])


def describe_ambiguous_offset(partition: TopicPartition, offset: int) -> str:
    return (
        f"Offset {offset} of {partition.topic}-{partition.partition} was deleted. It was a transaction "
        "marker if the topic's producer uses transactions, and otherwise one unread review"
    )
