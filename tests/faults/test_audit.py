"""Tests of the audit itself: each loop has one defect, and the audit must report only that defect."""

from dataclasses import replace

import pytest
from kafka import KafkaConsumer, errors
from msgspec import structs

from reviewpulse.kafka import consumer
from reviewpulse.kafka.transaction import Session
from tests.faults.audit import audit_delivery, make_numbered_record

INPUT_RECORDS = [
    replace(make_numbered_record(serial_number, key_count=5), partition=0) for serial_number in range(100)
]
commit_batch = Session.commit_batch


def commit_only_offsets(session, batch, messages):
    commit_batch(session, batch, [])
    raise errors.KafkaError


def commit_only_messages(session, batch, messages):
    zero_offsets = {partition: offset._replace(offset=0) for partition, offset in batch.offsets.items()}
    commit_batch(session, replace(batch, offsets=zero_offsets), messages)
    raise errors.KafkaError


def commit_in_reverse_order(session, batch, messages):
    commit_batch(session, batch, messages[::-1])


def commit_as_tombstones(session, batch, messages):
    commit_batch(
        session,
        batch,
        [structs.replace(message, value=None) if message.key else message for message in messages],
    )


@pytest.mark.parametrize(
    ("first_commit", "expected_violations"),
    [
        (commit_batch, set()),
        (commit_only_offsets, {"lost_count"}),
        (commit_only_messages, {"duplicate_count"}),
        (commit_in_reverse_order, {"out_of_order_count"}),
        (commit_as_tombstones, {"mismatch_count"}),
    ],
)
def test_audit_detects_defective_commit(
    kafka, deployment, start_processor, monkeypatch, first_commit, expected_violations
):
    commit_functions = iter([first_commit])
    monkeypatch.setattr(
        Session, "commit_batch", lambda *arguments: next(commit_functions, commit_batch)(*arguments)
    )
    kafka.create_topic(deployment.movie_topic)
    kafka.produce_records(deployment.movie_topic, INPUT_RECORDS)
    start_processor(deployment)
    deployment.wait_until_committed()
    result = audit_delivery(kafka, deployment)
    assert (result.input_count, set(result.violations)) == (len(INPUT_RECORDS), expected_violations)


def test_audit_detects_outputs_of_aborted_inputs(kafka, deployment, start_processor, monkeypatch):
    overrides = {"isolation_level": "read_uncommitted"}
    monkeypatch.setattr(consumer, "KafkaConsumer", lambda **options: KafkaConsumer(**options | overrides))
    start_processor(deployment)
    kafka.produce_records(deployment.movie_topic, INPUT_RECORDS[:30], abort=True)
    kafka.produce_records(deployment.movie_topic, INPUT_RECORDS[30:])
    deployment.wait_until_committed()
    assert audit_delivery(kafka, deployment).violations == {"aborted_output_count": 30}
