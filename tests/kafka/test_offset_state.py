"""The decisions behind offsets, stalls and quotas, without a broker."""

from hypothesis import given
from hypothesis import strategies as st
from kafka.structs import OffsetAndMetadata, TopicPartition

from reviewpulse.kafka.bound_offsets import BoundOffset, RecordFingerprint, parse_committed_offset
from reviewpulse.kafka.lag import PartitionProgress, StallDetector
from reviewpulse.kafka.throttling import MAX_BATCH_BYTES, ThrottleController

FIRST, SECOND = TopicPartition("reviews", 0), TopicPartition("reviews", 1)


def test_metadata_applies_only_to_its_own_offset_and_cluster():
    metadata = '{"offset":7,"cluster_id":"c","topic_id":"t","last_record":[6,1000,42]}'
    bound_offset = BoundOffset(7, "c", "t", RecordFingerprint(6, 1000, 42))
    assert bound_offset.to_committed_offset() == OffsetAndMetadata(7, metadata, -1)
    assert parse_committed_offset(OffsetAndMetadata(7, metadata, -1), "c") == bound_offset
    assert parse_committed_offset(OffsetAndMetadata(5, metadata, -1), "c") is None
    assert parse_committed_offset(OffsetAndMetadata(7, metadata, -1), "mirror") is None


@given(st.none() | st.text())
def test_foreign_metadata_is_ignored(metadata):
    assert parse_committed_offset(OffsetAndMetadata(7, metadata, -1), "c") is None


def test_partition_behind_a_backlog_is_not_stalled_until_the_backlog_ends():
    detector = StallDetector(1e-9)
    results = [
        detector.find_stalled_partitions(
            {FIRST: PartitionProgress(offset, 100), SECOND: PartitionProgress(0, 5)}
        )
        for offset in (0, 40, 80, 100)
    ]
    assert results == [set(), set(), set(), {SECOND}]


def test_partition_without_a_leader_is_stalled_and_an_empty_one_is_not():
    detector, snapshot = (
        StallDetector(0),
        {FIRST: PartitionProgress(3, None), SECOND: PartitionProgress(3, 3)},
    )
    assert [detector.find_stalled_partitions(snapshot) for _ in range(2)] == [set(), {FIRST}]


def test_batches_grow_without_a_quota_and_shrink_with_one():
    throttle = ThrottleController()
    for _ in range(15):
        throttle.record_transaction(throttle.max_batch_bytes, has_failed=False)
    assert throttle.max_batch_bytes == MAX_BATCH_BYTES
    throttle.record_producer_throttle(10)
    assert throttle.record_transaction(MAX_BATCH_BYTES, has_failed=True)
    assert (throttle.max_batch_bytes, throttle.transaction_timeout_ms) == (MAX_BATCH_BYTES // 10, 28_000)
