"""`dead-letters list` and `replay` on a real broker. The codec creates the dead letters, without a model."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from confluent_kafka import TopicPartition

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.dead_letters.codec import encode_dead_letter
from reviewpulse.dead_letters.replay import _ReplaySender, replay_dead_letters
from reviewpulse.errors import UserError
from reviewpulse.kafka.consumer import get_beginning_offsets, open_consumer, scan_to_end
from reviewpulse.kafka.errors import translate_kafka_errors
from reviewpulse.kafka.types import TopicInfo
from reviewpulse.schema.records import Problem
from tests.support.cli_runner import run_cli
from tests.support.kafka_client import Record

REASONS_BY_PREFIX = {b"bad": "invalid_json", b"odd": "invalid_field"}


class ReplayHarness:
    def __init__(self, kafka, deployment):
        self.kafka, self.connection = kafka, ConnectionConfig(brokers=(kafka.address,))
        self.movie_topic, self.library_topic = deployment.movie_topic, deployment.library_topic
        self.dead_letter_topic = deployment.dead_letter_topic
        self.input_count = 0
        for topic in (self.movie_topic, self.library_topic, self.dead_letter_topic):
            kafka.create_topic(topic, 1)

    def produce_inputs(self, *records):
        """Produce `records`, and a dead letter for each value with a prefix in `REASONS_BY_PREFIX`."""
        self.kafka.produce_records(self.movie_topic, records)
        with open_consumer(self.connection, fetch_max_wait_ms=20) as consumer:
            input_records = list(scan_to_end(consumer, get_beginning_offsets(consumer, [self.movie_topic])))
        topic_info = TopicInfo(self.dead_letter_topic, 1, 2000)
        messages = [
            encode_dead_letter(record, 0, Problem(reason, "Fix the input."), topic_info)
            for record in input_records
            if (reason := REASONS_BY_PREFIX.get((record.value or b"")[:3]))
        ]
        dead_letters = [Record(message.value, message.key, message.headers) for message in messages]
        self.kafka.produce_records(self.dead_letter_topic, dead_letters)
        self.input_count = len(records)

    def expire_inputs(self):
        request = [TopicPartition(self.movie_topic, 0, self.input_count)]
        for future in self.kafka._admin.delete_records(request).values():
            future.result()
        self.input_count = 0

    def replay_all(self):
        input_topics = (self.movie_topic, self.library_topic)
        with translate_kafka_errors(self.connection):
            return replay_dead_letters(
                self.connection, self.dead_letter_topic, input_topics, None, include_unverified=False
            )

    def run_command(self, *arguments):
        variables = {
            "REVIEWPULSE_BROKERS": self.kafka.address,
            "REVIEWPULSE_TOPICS": f"{self.movie_topic},{self.library_topic}",
            "REVIEWPULSE_DEAD_LETTER_TOPIC": self.dead_letter_topic,
        }
        return run_cli("dead-letters", *arguments, env=variables)

    def read_appended_records(self):
        """Return the key, value and headers of each record written after `produce_inputs`."""
        records = self.kafka.read_records(self.movie_topic)[self.input_count :]
        return [(record.key, record.value, list(record.headers)) for record in records]


@pytest.fixture
def harness(kafka, deployment):
    return ReplayHarness(kafka, deployment)


def test_replay_by_reason_and_then_all_sends_each_record_once_and_unchanged(harness):
    headers = [("reason", b"custom"), ("reviewpulse.dead-letter.format", b"7")]
    large_key, large_value, trace_headers = b"k" * 3000, b"bad" + b"x" * 5000, [("trace", b"t")]
    harness.produce_inputs(
        Record(b"odd", b"a", headers), Record(b"bad\xff"), Record(large_value, large_key, trace_headers)
    )
    result = harness.run_command("replay", "--reason", "invalid_field")
    assert (result.returncode, result.stderr[:11]) == (0, "Replayed 1."), result.stderr
    summaries = [json.loads(line) for line in harness.run_command("list").stdout.splitlines()]
    counts = [(summary["reason"], summary["waiting"], summary["replayed"]) for summary in summaries]
    assert counts == [("invalid_json", 2, 0), ("invalid_field", 0, 1)]
    assert harness.run_command("replay", "--all").returncode == 0
    assert harness.replay_all() == {}
    assert harness.read_appended_records() == [
        (b"a", b"odd", headers),
        (None, b"bad\xff", []),
        (large_key, large_value, trace_headers),
    ]


def test_erased_or_corrected_review_is_not_replayed(harness, kafka):
    keys = [b"erased", b"corrected", b"moved", b"failed again", b"aborted"]
    later_records = [Record(None, b"erased"), Record(b"good", b"corrected"), Record(b"odd", b"failed again")]
    harness.produce_inputs(*(Record(b"bad", key) for key in keys), *later_records)
    kafka.produce_records(harness.library_topic, [Record(b"good", b"moved")])
    kafka.produce_records(harness.movie_topic, [Record(None, b"aborted")], abort=True)
    assert harness.replay_all() == {"superseded": 4, "replayed": 2}
    assert harness.read_appended_records() == [(b"aborted", b"bad", []), (b"failed again", b"odd", [])]


def test_keyed_dead_letter_with_expired_input_requires_the_unverified_flag(harness, kafka):
    harness.produce_inputs(Record(b"bad", b"a"), Record(b"odd", b"a"), Record(b"bad"), Record(b"bad" * 2000))
    kafka.produce_records(harness.dead_letter_topic, [Record(b"not a dead letter")])
    harness.expire_inputs()
    assert harness.replay_all() == dict.fromkeys(
        ["superseded", "unverified", "replayed", "incomplete", "unreadable"], 1
    )
    result = harness.run_command("replay", "--all", "--unverified")
    assert result.returncode == 1
    assert "1: truncated" in result.stderr
    assert harness.read_appended_records() == [(None, b"bad", []), (b"a", b"odd", [])]


def test_concurrent_tombstone_is_not_reverted(harness, kafka, monkeypatch):
    harness.produce_inputs(Record(b"bad", b"a"), Record(b"bad", b"b"))
    run_transaction, pending_tombstones = _ReplaySender._run_transaction, [Record(None, b"a")]

    def run_transaction_after_tombstone(sender, batch):
        if pending_tombstones:
            kafka.produce_records(harness.movie_topic, [pending_tombstones.pop()])
        return run_transaction(sender, batch)

    monkeypatch.setattr(_ReplaySender, "_run_transaction", run_transaction_after_tombstone)
    assert harness.replay_all() == {"changing": 1, "replayed": 1}
    assert harness.replay_all() == {"superseded": 1}
    assert harness.read_appended_records() == [(b"a", None, []), (b"b", b"bad", [])]


@pytest.mark.parametrize("is_resumed", [False, True], ids=["crashed", "fenced"])
def test_replay_interrupted_before_commit_writes_no_duplicate(harness, monkeypatch, is_resumed):
    harness.produce_inputs(Record(b"bad", b"a"), Record(b"bad"))
    detect_conflicts = _ReplaySender._detect_conflicts

    def interrupt_before_commit(sender, sent_positions):
        if sent_positions:
            monkeypatch.undo()
            assert harness.replay_all() == {"replayed": 2}
            if not is_resumed:
                raise UserError("Simulated crash.")
        else:
            detect_conflicts(sender, sent_positions)

    monkeypatch.setattr(_ReplaySender, "_detect_conflicts", interrupt_before_commit)
    with pytest.raises(UserError, match="fenced by another replay" if is_resumed else "Simulated crash"):
        harness.replay_all()
    assert harness.read_appended_records() == [(b"a", b"bad", []), (None, b"bad", [])]


def test_concurrent_replays_write_no_duplicate(harness):
    values = [b"bad %d" % index for index in range(50)]
    harness.produce_inputs(*map(Record, values))

    def attempt_replay(_):
        with suppress(UserError):
            harness.replay_all()

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(attempt_replay, range(2)))
    harness.replay_all()
    assert [value for _, value, _ in harness.read_appended_records()] == values
