"""A single session under evictions, rejected sends and known defects of kafka-python."""

import random
from uuid import uuid4

import pytest
from kafka import errors
from kafka.admin import MemberToRemove
from kafka.structs import OffsetAndMetadata, TopicPartition

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.kafka.admin import open_admin
from reviewpulse.kafka.consumer import DECOMPRESSION_STEP
from reviewpulse.kafka.producer import RecordRejectedError, open_producer
from reviewpulse.kafka.throttling import MAX_BATCH_BYTES
from reviewpulse.kafka.transaction import MAX_BATCH_RECORDS, open_session
from reviewpulse.kafka.types import Message
from tests.support.kafka_client import Record
from tests.support.wait import wait_until


@pytest.fixture
def connection(kafka):
    return ConnectionConfig(brokers=(kafka.address,))


@pytest.fixture
def join_group(kafka, deployment, connection):
    kafka.create_topic(deployment.movie_topic, 1)
    kafka.create_topic(deployment.output_topic, 1, {"max.message.bytes": "1000"})
    return lambda: open_session(
        connection, [deployment.movie_topic], deployment.group, uuid4().hex, [1 << 20]
    )


def wait_for_batch(session):
    return wait_until(session.poll_batch, "a batch")


def evict_member(connection, group, member_id):
    """Remove a member from the group, as the broker does after its session timeout."""
    with open_admin(connection) as admin:
        admin.remove_group_members(group, [MemberToRemove(member_id=member_id)])


def test_kafka_python_carries_aborted_offsets_into_the_next_transaction(
    kafka, deployment, connection, join_group
):
    """The reason why a failed session is replaced. This fails once the library no longer does so."""
    kafka.create_topic(deployment.library_topic, 1)
    kafka.produce_records(deployment.movie_topic, [Record(b"unread")])
    with (
        join_group() as session,
        open_producer(connection, [1 << 20], transactional_id=uuid4().hex) as producer,
    ):
        batch = wait_for_batch(session)
        producer.init_transactions()
        producer.begin_transaction()
        with pytest.raises(errors.CommitFailedError):
            producer.send_offsets_to_transaction(
                batch.offsets, batch.group_metadata._replace(member_id="unknown")
            )
        producer.abort_transaction()
        producer.begin_transaction()
        other_offsets = {TopicPartition(deployment.library_topic, 0): OffsetAndMetadata(0, "", -1)}
        producer.send_offsets_to_transaction(other_offsets, batch.group_metadata)
        producer.commit_transaction()
    assert kafka.get_lag(deployment.group, [deployment.movie_topic]) == 0


def test_new_group_starts_at_the_beginning_and_polling_commits_nothing(kafka, deployment, join_group):
    kafka.produce_records(deployment.movie_topic, [Record(b"early")])
    with join_group() as session:
        assert [record.value for record in wait_for_batch(session).records] == [b"early"]
    assert kafka.get_lag(deployment.group, [deployment.movie_topic]) == 1


def test_rejected_send_commits_no_offset(kafka, deployment, join_group):
    kafka.produce_records(deployment.movie_topic, [Record(b"one")])
    oversized_message = Message(deployment.output_topic, 0, None, random.Random(0).randbytes(5000), [])
    with join_group() as session, pytest.raises(RecordRejectedError, match=r"max\.message\.bytes"):
        session.commit_batch(wait_for_batch(session), [oversized_message])
    assert kafka.get_lag(deployment.group, [deployment.movie_topic]) == 1


def test_batch_is_bounded_in_records_and_in_bytes(kafka, deployment, join_group, monkeypatch):
    large_value_bytes, batches = 500_000, []
    input_records = [Record(b"small")] * 2 * MAX_BATCH_RECORDS + [Record(b"x" * large_value_bytes)] * 20
    monkeypatch.setitem(kafka.options, "compression.type", "zstd")  # so that one fetch contains all records
    kafka.produce_records(deployment.movie_topic, input_records)
    with join_group() as session:
        while sum(len(batch.records) for batch in batches) < len(input_records):
            batches.append(wait_for_batch(session))
    assert max(len(batch.records) for batch in batches) <= MAX_BATCH_RECORDS
    batch_sizes = [sum(len(record.value) for record in batch.records) for batch in batches]
    assert max(batch_sizes) < MAX_BATCH_BYTES + DECOMPRESSION_STEP * large_value_bytes


def test_evicted_member_commits_neither_offsets_nor_outputs(kafka, deployment, connection, join_group):
    kafka.produce_records(deployment.movie_topic, [Record(b"one")])
    with join_group() as old_session:
        batch = wait_for_batch(old_session)
        evict_member(connection, deployment.group, batch.group_metadata.member_id)
        with join_group() as new_session:
            redelivered_batch = wait_for_batch(new_session)
            with pytest.raises(errors.CommitFailedError):
                old_session.commit_batch(batch, [Message(deployment.output_topic, 0, None, b"old", [])])
            assert kafka.get_lag(deployment.group, [deployment.movie_topic]) == 1
            old_session._producer.abort_transaction()  # Avoids waiting for the transaction timeout.
            new_session.commit_batch(
                redelivered_batch, [Message(deployment.output_topic, 0, None, b"new", [])]
            )
    wait_until(lambda: kafka.is_stable(deployment.output_topic), "the old transaction to end")
    assert [record.value for record in kafka.read_records(deployment.output_topic)] == [b"new"]


def test_worker_evicted_during_rebalance_does_not_resume_from_stale_position(
    kafka, deployment, connection, join_group
):
    """kafka-python resets its positions on eviction, unless it has already begun to rejoin."""
    kafka.produce_records(deployment.movie_topic, [Record(b"first")])
    with join_group() as old_session:
        batch = wait_for_batch(old_session)
        old_session.commit_batch(batch, [])
        with join_group() as new_session:
            new_session.poll_batch()
            wait_until(
                lambda: (
                    old_session.poll_batch()
                    or new_session.poll_batch()
                    or new_session._consumer._coordinator.stable()
                ),
                "two members",
            )
            # The rebalance cannot end while the other member does not poll.
            old_session._consumer._coordinator.request_rejoin()
            old_session._consumer._coordinator._joined_subscription = None
            wait_until(
                lambda: old_session.poll_batch() or old_session._consumer._coordinator.rejoining,
                "a rebalance",
            )
            evict_member(connection, deployment.group, batch.group_metadata.member_id)
            kafka.produce_records(deployment.movie_topic, [Record(b"second")])
            new_session.commit_batch(wait_for_batch(new_session), [])
        with pytest.raises(errors.CommitFailedError):
            wait_for_batch(old_session)


def test_position_below_committed_offset_is_rejected(kafka, deployment, join_group):
    kafka.produce_records(deployment.movie_topic, [Record(b"first")])
    with join_group() as session:
        session.commit_batch(wait_for_batch(session), [])
        session._consumer.seek(TopicPartition(deployment.movie_topic, 0), 0)
        with pytest.raises(errors.CommitFailedError):
            wait_for_batch(session)
