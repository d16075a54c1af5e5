"""Recreated topics, truncated logs, expired offsets, trailing markers, quotas and stalls."""

import logging
import random
from dataclasses import replace
from threading import Event

import pytest
from kafka import errors

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.input_format import InputFormat
from reviewpulse.config.service import ServiceConfig, WorkerConfig
from reviewpulse.doctor.checks.group import check_group
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import open_admin
from reviewpulse.kafka.transaction import Session
from reviewpulse.monitoring.health import HealthState
from tests.faults import operations
from tests.faults.audit import SERIAL_HEADER, make_numbered_record
from tests.support.deployment import Deployment
from tests.support.kafka_client import make_review_record
from tests.support.wait import TIMEOUT_SECONDS, wait_until


class Scenario:
    """A deployment whose movie topic has one partition."""

    def __init__(self, kafka, deployment, start_processor):
        self.kafka, self.deployment, self._start_processor = kafka, deployment, start_processor
        self.group, self.topic = deployment.group, deployment.movie_topic
        self.sent_count = 0
        kafka.create_topic(self.topic, 1)

    def make_records(self, record_count):
        serial_numbers = range(self.sent_count, self.sent_count + record_count)
        self.sent_count += record_count
        return [replace(make_numbered_record(number), partition=0) for number in serial_numbers]

    def send_records(self, record_count):
        self.kafka.produce_records(self.topic, self.make_records(record_count))

    def start_worker(self, *arguments, **options):
        self.worker = self._start_processor(self.deployment, *arguments, **options)
        return self.worker

    def run_to_end(self, **options):
        self.start_worker(stop_at_end=True, **options).wait_for_exit()

    def read_serial_numbers(self):
        return sorted(
            int(record.get_header(SERIAL_HEADER))
            for topic in (self.deployment.output_topic, self.deployment.dead_letter_topic)
            for record in self.kafka.read_records(topic)
        )

    def assert_exactly_once(self):
        assert self.read_serial_numbers() == list(range(self.sent_count))

    def run_doctor(self):
        """Return the messages of the group's warnings and problems, each after its level."""
        connection = ConnectionConfig(brokers=(self.kafka.address,), connect_timeout=3)
        topics = self.worker.processor.topics
        config = WorkerConfig(ServiceConfig(group=self.group), connection, topics, InputFormat())
        with open_admin(connection) as admin:
            findings = [finding for finding in check_group(admin, config) if finding.level != "ok"]
        return "\n".join(f"{finding.level} {finding.message}" for finding in findings)


@pytest.fixture
def scenario(kafka, deployment, start_processor, caplog):
    caplog.set_level(logging.CRITICAL, "kafka")
    caplog.set_level(logging.INFO, "reviewpulse")
    return Scenario(kafka, deployment, start_processor)


def test_recreated_topic_is_read_from_its_start(scenario, kafka):
    is_released, is_scoring = Event(), Event()
    is_released.set()
    scenario.send_records(20)
    worker = scenario.start_worker(lambda: is_scoring.set() or is_released.wait(TIMEOUT_SECONDS))
    worker.wait_for_counter("inputs", 20)

    # While running. The new log ends past the old position.
    operations.recreate_topic(kafka, scenario.topic)
    scenario.send_records(30)
    worker.wait_for_counter("inputs", 50)
    scenario.assert_exactly_once()

    # While suspended with a batch of the old topic, which is deleted unscored.
    is_released.clear()
    is_scoring.clear()
    kafka.produce_records(scenario.topic, [replace(make_numbered_record(1000), partition=0)])
    assert is_scoring.wait(TIMEOUT_SECONDS)
    operations.recreate_topic(kafka, scenario.topic)
    scenario.send_records(40)
    is_released.set()
    worker.wait_for_counter("inputs", 90)
    worker.stop()

    # While stopped, and with the old offset committed onto the new topic, as by a late transaction.
    arguments = kafka, scenario.group, scenario.topic
    old_offset, old_metadata = (
        operations.fetch_offset(*arguments).offset,
        operations.fetch_offset_metadata(*arguments),
    )
    operations.recreate_topic(kafka, scenario.topic)
    scenario.send_records(50)
    operations.commit_offset(*arguments, old_offset, old_metadata)
    scenario.run_to_end()
    scenario.assert_exactly_once()


def test_offset_past_the_end_stops_the_group_until_it_is_reset(scenario, kafka):
    scenario.send_records(10)
    operations.commit_offset(kafka, scenario.group, scenario.topic, 25)
    expected_message = f"offset 25 of {scenario.topic}-0.*truncated to offset 10.*--reset-offsets"
    for _ in range(2):  # The second time, the log has grown past the offset.
        with pytest.raises(UserError, match=expected_message):
            scenario.run_to_end()
        assert "problem The group" in scenario.run_doctor()
        scenario.send_records(20)
    operations.commit_offset(kafka, scenario.group, scenario.topic, 0)
    scenario.run_to_end()
    scenario.assert_exactly_once()


def test_expired_group_resumes_and_new_group_rescores(scenario, kafka, caplog):
    scenario.send_records(30)
    # Release 0.1.0 committed no metadata.
    operations.commit_offset(kafka, scenario.group, scenario.topic, 10)
    scenario.run_to_end()
    operations.delete_group(kafka, scenario.group)
    scenario.send_records(10)
    assert not scenario.run_doctor()
    scenario.run_to_end()
    assert scenario.read_serial_numbers() == list(range(10, 40))
    assert f"offset of {scenario.topic}-0 has expired. Resuming from its backup, 30" in caplog.text

    scenario.run_to_end(group=f"{scenario.group}-new")
    assert scenario.read_serial_numbers() == sorted([*range(10, 40), *range(40)])


def test_expired_group_without_a_usable_backup_stops(scenario, kafka, caplog):
    backup_topic = f"{scenario.deployment.dead_letter_topic}.offsets"
    kafka.create_topic(backup_topic, 1, {"cleanup.policy": "delete"})
    scenario.send_records(10)
    scenario.run_to_end()
    assert backup_topic in caplog.text
    operations.delete_group(kafka, scenario.group)
    with pytest.raises(UserError, match=f"--start-from.*{backup_topic}"):
        scenario.run_to_end()
    assert "problem The group" in scenario.run_doctor()
    scenario.assert_exactly_once()


def test_markers_are_committed_and_their_deletion_is_no_loss(scenario, kafka, caplog):
    def get_offset(topic=scenario.topic):
        return operations.fetch_offset(kafka, scenario.group, topic).offset

    worker = scenario.start_worker()
    operations.produce_in_transaction(kafka, scenario.topic, scenario.make_records(5))
    wait_until(lambda: get_offset() == 6, "a commit past the marker")
    assert get_offset(scenario.deployment.library_topic) == 0
    kafka.produce_records(scenario.topic, [make_review_record("Aborted.")], abort=True)
    wait_until(lambda: get_offset() == 8, "a commit past the aborted transaction")
    worker.stop()
    assert operations.delete_records(kafka, scenario.topic, 0) == 8
    assert not scenario.run_doctor()
    scenario.run_to_end()
    assert "Retention deleted" not in caplog.text

    # A partition that retention emptied before it was read is reported once, and then committed.
    scenario.send_records(3)
    operations.delete_records(kafka, scenario.topic, 0)
    scenario.run_to_end()
    assert (scenario.worker.get_counter_value("expired_offsets"), get_offset()) == (3, 11)
    assert not scenario.run_doctor()


def test_failing_partition_is_not_ready_reports_lag_and_fails_doctor(scenario, monkeypatch):
    def reject_batch(*_):
        wait_until(lambda: worker.processor.metrics.registry.get_sample_value(*lag_series) == 7, "the lag")
        raise errors.CommitFailedError("Rejected by the test.")

    lag_series = "reviewpulse_partition_lag", {"topic": scenario.topic, "partition": "0"}
    scenario.send_records(7)
    health = HealthState(stall_seconds=4)
    with monkeypatch.context() as patch:
        patch.setattr(Session, "commit_batch", reject_batch)
        worker = scenario.start_worker(health=health)
        wait_until(lambda: health.is_stalled, "a stall")
        assert not health.is_ready
        wait_until(lambda: f"committed nothing on {scenario.topic}-0" in scenario.run_doctor(), "a problem")
    wait_until(lambda: health.is_ready, "the worker to recover")
    scenario.assert_exactly_once()
    assert not scenario.run_doctor()


def test_stop_at_end_with_several_workers(kafka, deployment):
    kafka.create_topic(deployment.movie_topic, 4)
    operations.produce_in_transaction(kafka, deployment.movie_topic, [make_review_record("Last.", "last")])
    kafka.produce_records(
        deployment.movie_topic, [make_review_record("Fine.", str(index)) for index in range(2000)]
    )
    service = deployment.launch_service("--workers", 2, "--stop-at-end")
    assert service.process.wait(TIMEOUT_SECONDS) == 0
    keys = [record.key for record in kafka.read_records(deployment.output_topic)]
    assert len(keys) == len(set(keys)) == 2001
    assert "Restarting it" not in service.stderr


def test_quota_shrinks_batches_and_is_logged_as_throttling(cluster, start_processor, tmp_path, caplog):
    kafka, rng = cluster.kafka, random.Random(0)
    scenario = Scenario(kafka, Deployment(kafka, tmp_path), start_processor)
    records = [
        make_review_record("Fine.", str(index), nonce=rng.randbytes(500).hex()) for index in range(800)
    ]
    kafka.produce_records(scenario.topic, records)
    operations.set_quota(kafka, 50_000, ["producer_byte_rate"])
    try:
        scenario.run_to_end()
    finally:
        operations.set_quota(kafka, None)
    assert len(kafka.read_records(scenario.deployment.output_topic)) == len(records)
    assert scenario.worker.get_counter_value("transaction_aborts") == 0
    assert "Kafka throttled the producer" in caplog.text
    assert "unreachable" not in caplog.text


def test_restored_log_that_has_grown_past_the_offset_stops_the_group(cluster, start_processor, tmp_path):
    kafka, broker = cluster.kafka, cluster.brokers[1]
    scenario = Scenario(kafka, Deployment(kafka, tmp_path), start_processor)
    scenario.send_records(10)
    segment_path = broker.directory / "data" / f"{scenario.topic}-0" / f"{0:020}.log"
    restored_segment = segment_path.read_bytes()
    scenario.send_records(10)
    scenario.run_to_end()

    broker.kill()
    segment_path.write_bytes(restored_segment)
    broker.start()
    broker.wait_until_ready()
    scenario.send_records(30)
    with pytest.raises(UserError, match=r"committed offset 20 .* truncated to offset 19 or below"):
        scenario.run_to_end()
    operations.commit_offset(kafka, scenario.group, scenario.topic, 10)
    scenario.run_to_end()
    scenario.assert_exactly_once()
