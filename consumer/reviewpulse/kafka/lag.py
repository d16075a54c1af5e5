"""Measures consumer lag, and detects partitions that have records but make no progress."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from reviewpulse.kafka.types import TopicPartition


@dataclass(frozen=True)
class PartitionProgress:
    committed_offset: int | None
    """None while the coordinator or the leader has not responded."""
    end_offset: int | None
    """The last stable offset, or None if the leader does not respond."""

    @property
    def lag(self) -> int | None:
        if self.committed_offset is None or self.end_offset is None:
            return None
        return max(self.end_offset - self.committed_offset, 0)


type ProgressSnapshot = Mapping[TopicPartition, PartitionProgress]


def find_waiting_partitions(previous: ProgressSnapshot, current: ProgressSnapshot) -> set[TopicPartition]:
    """Return the partitions that may have had records in both snapshots, and did not advance."""
    return {
        partition
        for partition in previous.keys() & current.keys()
        if 0 not in (previous[partition].lag, current[partition].lag)
        and not _has_advanced(previous[partition], current[partition])
    }


def is_draining_backlog(previous: ProgressSnapshot, current: ProgressSnapshot) -> bool:
    """Return whether a partition advanced without catching up. A worker's other partitions then queue."""
    return any(
        _has_advanced(previous[partition], current[partition])
        and (current[partition].committed_offset or 0) < (previous[partition].end_offset or 0)
        for partition in previous.keys() & current.keys()
    )


def _has_advanced(previous: PartitionProgress, current: PartitionProgress) -> bool:
    offsets = previous.committed_offset, current.committed_offset
    return None not in offsets and offsets[0] != offsets[1]


class StallDetector:
    """Outlives the sessions of a worker, so that it also detects a batch that fails in every session."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._snapshot: ProgressSnapshot = {}
        self._snapshot_time = time.monotonic()
        self._waiting_seconds: dict[TopicPartition, float] = {}

    def find_stalled_partitions(self, snapshot: ProgressSnapshot) -> set[TopicPartition]:
        now = time.monotonic()
        elapsed_seconds = 0 if is_draining_backlog(self._snapshot, snapshot) else now - self._snapshot_time
        self._waiting_seconds = {
            partition: self._waiting_seconds.get(partition, 0) + elapsed_seconds
            for partition in find_waiting_partitions(self._snapshot, snapshot)
        }
        self._snapshot, self._snapshot_time = snapshot, now
        return {partition for partition, age in self._waiting_seconds.items() if age >= self._timeout_seconds}


def format_partitions(partitions: Collection[TopicPartition], max_count: int = 5) -> str:
    names = [f"{topic}-{index}" for topic, index in sorted(partitions)]
    suffix = f" and {len(names) - max_count} more" if len(names) > max_count else ""
    return ", ".join(names[:max_count]) + suffix
