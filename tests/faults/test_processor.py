"""One fault at a time, for cases that depend on the order of events or on a log message."""

import logging
from threading import Event

import pytest

from reviewpulse.kafka import transaction
from tests.faults.audit import AuditResult, audit_delivery, make_numbered_record
from tests.faults.load import LoadGenerator
from tests.faults.proxy import END_TXN
from tests.support.deployment import Deployment
from tests.support.wait import TIMEOUT_SECONDS, wait_until

INPUT_RECORDS = [make_numbered_record(serial_number, key_count=5) for serial_number in range(100)]


@pytest.fixture
def proxied_deployment(cluster, tmp_path):
    return Deployment(cluster.kafka, tmp_path, cluster.address)


def test_replicas_share_partitions_and_rebalances_fence_none_of_them(kafka, deployment, start_processor):
    """Scale from one worker to four and back, twice."""
    threads, recovery_count = [start_processor(deployment)], 0
    with LoadGenerator(kafka, deployment, lambda _: 300) as load:
        threads[0].wait_for_counter("inputs")
        for _ in range(2):
            while len(threads) < 4:
                threads.append(start_processor(deployment))
                threads[-1].wait_for_counter("inputs")
            while len(threads) > 1:
                (oldest_thread := threads.pop(0)).stop()
                recovery_count += oldest_thread.get_counter_value("recoveries")
                threads[0].wait_for_counter("inputs", threads[0].get_counter_value("inputs") + 1)
        load.finish()
    deployment.wait_until_committed()
    assert audit_delivery(kafka, deployment) == AuditResult(load.sent_count)
    assert recovery_count == 0


def test_deleted_output_topic_is_recreated_without_losing_outputs(
    kafka, deployment, start_processor, monkeypatch, caplog
):
    monkeypatch.setattr(transaction, "_COMMIT_TIMEOUT_SECONDS", 3)
    thread = start_processor(deployment)
    wait_until(lambda: thread.processor.health.is_ready, "the service to be ready")
    kafka.delete_topic(deployment.output_topic)
    wait_until(lambda: deployment.output_topic not in kafka.get_partition_counts(), "the topic to be deleted")
    kafka.produce_records(deployment.movie_topic, INPUT_RECORDS)
    thread.wait_for_counter("inputs", len(INPUT_RECORDS))
    assert audit_delivery(kafka, deployment) == AuditResult(len(INPUT_RECORDS))
    assert f"Recreated the deleted topics {deployment.output_topic}" in caplog.text


def test_commit_that_times_out_is_retried_without_duplicates(
    cluster, proxied_deployment, start_processor, monkeypatch
):
    monkeypatch.setattr(transaction, "_COMMIT_TIMEOUT_SECONDS", 3)
    kafka, retry_done = cluster.kafka, Event()
    thread = start_processor(proxied_deployment)
    registry = thread.processor.metrics.registry
    wait_until(lambda: registry.get_sample_value("reviewpulse_owned_partitions"), "the initial commit")
    delayed_commit_done = cluster.fault_queue.schedule_disconnect(
        END_TXN, forward_request=True, on_request=lambda _: retry_done.wait(TIMEOUT_SECONDS)
    )
    kafka.produce_records(proxied_deployment.movie_topic, INPUT_RECORDS)
    thread.wait_for_counter("inputs", len(INPUT_RECORDS))
    retry_done.set()  # The first commit now reaches the broker.
    assert delayed_commit_done.wait(TIMEOUT_SECONDS)
    assert thread.get_counter_value("recoveries") >= 1
    assert audit_delivery(kafka, proxied_deployment) == AuditResult(len(INPUT_RECORDS))
    # This is why a subscriber must set its isolation level.
    assert len(list(kafka.iterate_records(proxied_deployment.output_topic, "read_uncommitted"))) > len(
        kafka.read_records(proxied_deployment.output_topic)
    )


def test_service_waits_for_unreachable_broker_and_logs_it_once(
    cluster, proxied_deployment, start_processor, monkeypatch, caplog
):
    monkeypatch.setattr(transaction, "_COMMIT_TIMEOUT_SECONDS", 3)
    kafka, broker, inputs_sent, connection_states = cluster.kafka, cluster.brokers[1], Event(), []
    pending_faults = iter([lambda: inputs_sent.wait(TIMEOUT_SECONDS) and broker.kill()])
    thread = start_processor(proxied_deployment, lambda: next(pending_faults, lambda: None)())
    health, set_connected = thread.processor.health, thread.processor.health.set_connected
    wait_until(lambda: health.is_ready, "the service to be ready")
    monkeypatch.setattr(
        health,
        "set_connected",
        lambda is_connected: set_connected(is_connected) or connection_states.append(is_connected),
    )
    kafka.produce_records(proxied_deployment.movie_topic, INPUT_RECORDS)
    inputs_sent.set()  # The broker is killed between the poll and the commit.
    wait_until(lambda: connection_states.count(False) >= 2, "a second attempt to fail")
    assert (health.is_alive, health.is_ready) == (True, False)

    broker.start()
    broker.wait_until_ready()
    wait_until(
        lambda: thread.get_counter_value("inputs") == len(INPUT_RECORDS) and health.is_ready,
        "the service to recover",
    )
    assert audit_delivery(kafka, proxied_deployment) == AuditResult(len(INPUT_RECORDS))
    log_messages = [record.message for record in caplog.records if record.name.startswith("reviewpulse")]
    assert log_messages.count("Kafka is unreachable. Retrying") == 1


@pytest.fixture(autouse=True)
def _log_levels(caplog):
    caplog.set_level(logging.CRITICAL, "kafka")
    caplog.set_level(logging.INFO, "reviewpulse")
