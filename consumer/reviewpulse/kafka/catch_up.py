"""Detects that a consumer group has committed every record that existed when a worker started."""

from reviewpulse.kafka.bound_offsets import parse_committed_offset
from reviewpulse.kafka.transaction import Session
from reviewpulse.kafka.types import PartitionOffsets


class CatchUpTarget:
    """Outlives the sessions of a worker, so that the target does not move while records keep arriving."""

    def __init__(self) -> None:
        self._topic_ids: dict[str, str] = {}
        self._end_offsets: PartitionOffsets = {}

    def start_session(self, session: Session) -> None:
        """Record the end offsets in the first session, and again after a topic was recreated."""
        if self._topic_ids != session.inspector.topic_ids:
            self._end_offsets = session.inspector.fetch_high_watermarks()
            self._topic_ids = session.inspector.topic_ids

    def is_reached(self, session: Session) -> bool:
        """Check all partitions, because this worker inherits those of a worker that fails."""
        committed_offsets = session.fetch_committed_offsets(self._end_offsets)
        for partition, end_offset in self._end_offsets.items():
            committed = committed_offsets.get(partition)
            bound_offset = committed and parse_committed_offset(committed, session.inspector.cluster_id)
            if (
                not bound_offset
                or bound_offset.topic_id != self._topic_ids[partition.topic]
                or bound_offset.truncated_at is not None
                or bound_offset.offset < end_offset
            ):
                return False
        return True
