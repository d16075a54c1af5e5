"""Exactly-once delivery: a batch's output messages and input offsets are committed in one transaction.

A failed session must be replaced, never reused: kafka-python can carry the offsets of an aborted transaction
into the next one, which would skip records. A new producer has no such state, and by initializing the same
transactional id it ends any transaction that the old one left open. A new consumer starts from the committed
offsets.
"""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import datetime
from threading import Thread

from kafka import KafkaConsumer, KafkaProducer, errors
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.structs import ConsumerGroupMetadata, OffsetAndMetadata, TopicPartition

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import open_admin
from reviewpulse.kafka.bound_offsets import describe_truncation
from reviewpulse.kafka.client_patches import fetch_stable_offsets, is_group_stable, watch_throttling
from reviewpulse.kafka.consumer import open_consumer, poll_with_size
from reviewpulse.kafka.errors import (
    FATAL_ERRORS,
    INIT_TRANSACTIONS_ERRORS,
    ThrottledError,
    TransactionsUnavailableError,
)
from reviewpulse.kafka.lag import PartitionProgress, ProgressSnapshot
from reviewpulse.kafka.log_inspector import LOG_END, LogInspector
from reviewpulse.kafka.offset_backup import OffsetBackup
from reviewpulse.kafka.positions import BoundOffsets, PositionTracker, Resolution
from reviewpulse.kafka.producer import open_producer, publish_messages
from reviewpulse.kafka.throttling import TRANSACTION_TIMEOUT_MS, ThrottleController
from reviewpulse.kafka.types import Batch, Message, RecordsByPartition

log = logging.getLogger(__name__)

MAX_BATCH_RECORDS = 2000

_COMMIT_TIMEOUT_SECONDS = 12
_POLL_TIMEOUT_MS = 500
_POSITION_ERRORS = errors.OffsetOutOfRangeError, errors.LogTruncationError

# A broker without transactions may also lack idempotence. One request in flight preserves the order.
_AT_LEAST_ONCE_OPTIONS = {
    "enable_idempotence": False,
    "acks": "all",
    "max_in_flight_requests_per_connection": 1,
}


class Session:
    """A consumer and a producer that commit batches together."""

    def __init__(
        self,
        consumer: KafkaConsumer,
        producer: KafkaProducer,
        inspector: LogInspector,
        tracker: PositionTracker,
        backup: OffsetBackup | None,
        throttle: ThrottleController,
    ) -> None:
        self.generation_id = -1
        self.inspector = inspector
        self._consumer = consumer
        self._producer = producer
        self._tracker = tracker
        self._backup = backup
        self._throttle = throttle
        self._extra_timeout_seconds = (throttle.transaction_timeout_ms - TRANSACTION_TIMEOUT_MS) / 1000
        self._is_transactional = producer.config["transactional_id"] is not None
        self._group_metadata: ConsumerGroupMetadata | None = None
        self._resolution: Resolution | None = None
        self._batch_offsets: BoundOffsets = {}
        self._batch_bytes = 0

    @property
    def is_stable(self) -> bool:
        """Whether this worker has joined the group, and is not rejoining it."""
        return is_group_stable(self._consumer)

    def poll_batch(self) -> Batch | None:
        """Return the available records without waiting for a full batch, or None if there are none.

        Every earlier batch must be committed or rewound, because this call commits the positions of idle
        partitions. Partitions are reassigned only inside this call, so no rebalance listener is needed.
        """
        if throttle_seconds := self._throttle.remaining_seconds:
            time.sleep(min(throttle_seconds, _POLL_TIMEOUT_MS / 1000))
            if self._throttle.remaining_seconds:
                return None
        records_by_partition, byte_count = self._poll_records()
        is_stable, group_metadata = self.is_stable, self._consumer.group_metadata()
        self.generation_id = group_metadata.generation_id
        if not (is_stable or records_by_partition):
            return None
        self._validate_membership(group_metadata)
        records, offsets = self._tracker.select_new_records(records_by_partition)
        if not records:
            self._commit_offsets(offsets, group_metadata)
        self._start_unresolved_partitions(group_metadata)
        if not records:
            return None
        self._batch_offsets = offsets
        self._batch_bytes = byte_count
        return Batch(records, _to_committed_offsets(offsets), group_metadata)

    def commit_batch(self, batch: Batch, messages: Sequence[Message]) -> None:
        """Publish `messages` and commit the offsets of `batch`. After an error, discard the session."""
        self._run_transaction(batch, messages)
        self._tracker.committed |= self._batch_offsets

    def take_resolution(self) -> Resolution | None:
        """Return the result of resolving partitions in the last poll, once."""
        resolution, self._resolution = self._resolution, None
        return resolution

    def measure_progress(self) -> ProgressSnapshot:
        assignment, committed = self._consumer.assignment(), self._tracker.committed
        end_offsets = self.inspector.fetch_offsets(assignment, LOG_END, read_committed=True)
        return {
            partition: PartitionProgress(
                committed[partition].offset if partition in committed else None, end_offsets.get(partition)
            )
            for partition in assignment
        }

    def fetch_committed_offsets(
        self, partitions: Collection[TopicPartition]
    ) -> Mapping[TopicPartition, OffsetAndMetadata]:
        """Return the group's offsets, or none of them while a transaction on one is open."""
        try:
            return fetch_stable_offsets(self._consumer, partitions, _POLL_TIMEOUT_MS)
        except errors.KafkaTimeoutError:
            return {}

    def rewind_and_pause(self, batch: Batch) -> None:
        """Seek to the start of `batch`, and pause all assigned partitions until `resume_partitions`."""
        assignment = self._consumer.assignment()
        first_offsets = {
            TopicPartition(record.topic, record.partition): record.offset
            for record in reversed(batch.records)
        }
        if revoked_partitions := first_offsets.keys() - assignment:
            names = ", ".join(f"{topic}-{index}" for topic, index in sorted(revoked_partitions))
            raise errors.CommitFailedError(f"The partitions {names} were revoked from this worker.")
        self._consumer.pause(*assignment)
        for partition, offset in first_offsets.items():
            self._consumer.seek(partition, offset)

    def resume_partitions(self) -> None:
        self._tracker.resume_partitions()

    def _poll_records(self) -> tuple[RecordsByPartition, int]:
        try:
            return poll_with_size(
                self._consumer, _POLL_TIMEOUT_MS, MAX_BATCH_RECORDS, self._throttle.max_batch_bytes
            )
        except errors.NoOffsetForPartitionError:
            pass  # Only an unresolved partition has no position.
        except _POSITION_ERRORS:
            self._tracker.invalidate()
        return {}, 0

    def _start_unresolved_partitions(self, group_metadata: ConsumerGroupMetadata) -> None:
        resolution = self._tracker.resolve_partitions()
        if resolution.offsets:
            # This binds an offset without metadata to its topic, and backs up that of an idle partition.
            self._commit_offsets(resolution.offsets, group_metadata)
            self._tracker.start_partitions(resolution.offsets)
            self._resolution = resolution
            for notice in resolution.notices:
                log.warning("%s", notice)

    def _commit_offsets(self, offsets: BoundOffsets, group_metadata: ConsumerGroupMetadata) -> None:
        """Commit `offsets` without outputs. Raise `UserError` if one of them records a truncation."""
        if not offsets:
            return
        self._run_transaction(Batch([], _to_committed_offsets(offsets), group_metadata), [])
        self._tracker.committed |= offsets
        if descriptions := [
            describe_truncation(group_metadata.group_id, partition, item.offset, item.truncated_at)
            for partition, item in sorted(offsets.items())
            if item.truncated_at is not None
        ]:
            raise UserError("\n".join(descriptions))

    def _run_transaction(self, batch: Batch, messages: Sequence[Message]) -> None:
        self.inspector.validate_topic_ids(batch.offsets)
        if self._backup:
            messages = [*messages, *self._backup.build_messages(batch.offsets)]
        batch_bytes = self._batch_bytes if batch.records else 0
        timeout_seconds = _COMMIT_TIMEOUT_SECONDS + self._extra_timeout_seconds
        try:
            call_with_timeout(timeout_seconds, lambda: self._publish_and_commit(batch, messages))
        except FATAL_ERRORS:
            raise
        except errors.KafkaError as error:
            # The client keeps only the text of an authorization error in the response to an offset commit.
            if errors.TopicAuthorizationFailedError.__name__ in str(error):
                self.inspector.check_read_access()
            if self._throttle.record_transaction(batch_bytes, has_failed=True):
                raise ThrottledError(
                    "Kafka throttled a transaction past its timeout. "
                    f"Batches are now limited to {self._throttle.max_batch_bytes:,} bytes."
                ) from error
            raise
        self._throttle.record_transaction(batch_bytes, has_failed=False)

    def _publish_and_commit(self, batch: Batch, messages: Sequence[Message]) -> None:
        producer = self._producer
        if not self._is_transactional:
            publish_messages(producer, messages)
            self._consumer.commit(batch.offsets, timeout_ms=_COMMIT_TIMEOUT_SECONDS * 1000)
            return
        producer.begin_transaction()
        publish_messages(producer, messages)
        producer.send_offsets_to_transaction(batch.offsets, batch.group_metadata)
        producer.commit_transaction()

    def _validate_membership(self, group_metadata: ConsumerGroupMetadata) -> None:
        """Raise if this worker was evicted from the group, in two cases that the broker does not fence.

        Kafka accepts offsets without a generation, as from a consumer outside the group. After an eviction
        during a rebalance, kafka-python rejoins with a new member id, but keeps its stale positions.
        """
        previous_metadata = self._group_metadata or group_metadata
        if group_metadata.generation_id < 0 or group_metadata.member_id != previous_metadata.member_id:
            raise errors.CommitFailedError(
                f"Member {previous_metadata.member_id!r} was evicted from the consumer group."
            )
        if group_metadata.generation_id != previous_metadata.generation_id:
            self._tracker.invalidate()
        self._group_metadata = group_metadata


def _to_committed_offsets(offsets: BoundOffsets) -> dict[TopicPartition, OffsetAndMetadata]:
    return {partition: bound_offset.to_committed_offset() for partition, bound_offset in offsets.items()}


@contextmanager
def open_session(
    connection: ConnectionConfig,
    topics: Sequence[str],
    group: str,
    transactional_id: str | None,
    topic_byte_limits: list[int],
    start_time: datetime | None = None,
    backup: OffsetBackup | None = None,
    throttle: ThrottleController | None = None,
) -> Iterator[Session]:
    """Open a session that consumes `topics` as a member of `group`.

    If `transactional_id` is None, offsets are committed after their messages, so delivery is at least once.
    `start_time` applies to partitions that have neither a committed offset nor one in `backup`.
    """
    throttle = throttle or ThrottleController()
    with open_producer(
        connection,
        topic_byte_limits,
        transactional_id=transactional_id,
        transaction_timeout_ms=throttle.transaction_timeout_ms,
        max_block_ms=_COMMIT_TIMEOUT_SECONDS * 1000,
        **({} if transactional_id else _AT_LEAST_ONCE_OPTIONS),
    ) as producer:
        watch_throttling(producer, throttle.record_producer_throttle)
        if transactional_id:
            try:
                call_with_timeout(3 * connection.connect_timeout, producer.init_transactions)
            except INIT_TRANSACTIONS_ERRORS as error:
                raise TransactionsUnavailableError(str(error)) from error
        with (
            open_admin(connection) as admin,
            open_consumer(
                connection,
                auto_offset_reset="none",
                group_id=group,
                partition_assignment_strategy=[CooperativeStickyAssignor],
                session_timeout_ms=TRANSACTION_TIMEOUT_MS,
                heartbeat_interval_ms=500,
                max_poll_interval_ms=60_000,
                # One fetch per broker is in flight, so waiting on idle partitions delays an active one.
                fetch_max_wait_ms=100,
            ) as consumer,
        ):
            watch_throttling(consumer, throttle.record_consumer_throttle)
            inspector = LogInspector(admin, topics)
            tracker = PositionTracker(
                consumer,
                inspector,
                lambda partitions: backup.read_offsets(admin, partitions) if backup else {},
                start_time,
            )
            consumer.subscribe(list(topics))
            yield Session(consumer, producer, inspector, tracker, backup, throttle)


def call_with_timeout(timeout_seconds: float, function: Callable[[], None]) -> None:
    """Run `function` on a daemon thread, because kafka-python's transaction calls can block indefinitely."""
    future: Future[None] = Future()

    def run_function() -> None:
        try:
            function()
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)

    Thread(target=run_function, name="transaction", daemon=True).start()
    try:
        future.result(timeout_seconds)
    except TimeoutError:
        raise errors.KafkaTimeoutError(
            f"The transaction timed out after {timeout_seconds} seconds."
        ) from None
