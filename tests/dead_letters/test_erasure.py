"""A review that is erased after it became a dead letter is never replayed, and its letter is deleted."""

import json

import pytest
from confluent_kafka import TopicPartition
from kafka import KafkaAdminClient

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.dead_letters.codec import DeadLetter
from reviewpulse.dead_letters.erasure_log import _is_later
from reviewpulse.dead_letters.purge import purge_erased_dead_letters
from reviewpulse.dead_letters.replay import replay_dead_letters
from reviewpulse.schema.records import Source
from tests.dead_letters.test_commands import ReplayHarness
from tests.support.kafka_client import Record
from tests.support.wait import TIMEOUT_SECONDS, wait_until


def read_contents(kafka, topic):
    return sorted((record.value, record.key or b"", record.headers) for record in kafka.read_records(topic))


def test_erased_dead_letter_is_not_replayed_and_only_it_is_deleted(kafka, deployment):
    topic, dead_letter_topic, long_key = deployment.movie_topic, deployment.dead_letter_topic, b"k" * 3000
    kafka.create_topic(dead_letter_topic, 1, {"max.message.bytes": "2000"})
    service = deployment.start_service()
    inputs = [
        Record(b"keyless", partition=0),
        Record(b"first", b"shared", partition=0),
        Record(b"second", b"shared", partition=0),
        Record(None, b"rewritten", partition=0),
        Record(b"after its tombstone", b"rewritten", partition=0),
        Record(b"secret 1", b"erased", partition=0),
        Record(b"secret 2", b"erased", partition=0),
        Record(b"secret 3", long_key, partition=0),
        Record(b"last", b"last", partition=0),
    ]
    kafka.produce_records(topic, inputs)
    deployment.wait_until_committed()
    letters = read_contents(kafka, dead_letter_topic)
    expected = [letter for letter in letters if letter[1][:1] not in (b"e", b"k")]
    assert (len(letters), len(expected)) == (8, 5)

    # The tombstones are in another partition, and expire before the replay.
    kafka.produce_records(topic, [Record(None, key, partition=1) for key in (b"erased", long_key)])
    deployment.wait_until_committed()
    assert service.stop() == 0
    for future in kafka._admin.delete_records([TopicPartition(topic, 1, 2)]).values():
        future.result()
    connection = ConnectionConfig(brokers=(kafka.address,))
    outcomes = replay_dead_letters(connection, dead_letter_topic, [topic], None, include_unverified=True)
    assert outcomes == {"replayed": 4, "superseded": 4}
    assert not any(
        b"secret" in (record.value or b"") for record in kafka.read_records(topic) if record.offset > 8
    )

    service = deployment.start_service("--purge-seconds", 1, "--topics", deployment.library_topic)
    service.wait_for_output(f"Deleted 3 dead letters of erased reviews. Their inputs: {topic}-0-5 ")
    assert read_contents(kafka, dead_letter_topic) == expected
    assert not any(b"secret" in r.value for r in kafka.iterate_records(dead_letter_topic, "read_uncommitted"))


def test_short_run_purges_only_the_deleted_row_of_a_keyless_feed(kafka, deployment):
    def encode_event(op, **row):
        return json.dumps({"op": op, "before" if op == "d" else "after": row}).encode()

    topics = movie_topic, library_topic = deployment.movie_topic, deployment.library_topic
    dead_letter_topic = deployment.dead_letter_topic
    kafka.create_topic(dead_letter_topic, 1, {"max.message.bytes": "2000"})
    for topic in topics:
        kafka.create_topic(topic, 1)
    kafka.produce_records(library_topic, [Record(b"unrelated", b"7")])
    events = [
        encode_event("c", id=7, text="secret", domain="unknown"),
        encode_event("c", id=8, text="long " * 1000, domain="unknown"),
        encode_event("d", id=7),
    ]
    kafka.produce_records(movie_topic, [Record(event) for event in events])
    service = deployment.launch_service("--stop-at-end")
    assert service.process.wait(TIMEOUT_SECONDS) == 0, service.stderr
    letters = [(key, value[:9]) for value, key, _ in read_contents(kafka, dead_letter_topic)]
    assert letters == [(b"7", b"unrelated"), (b"8", events[1][:9])]

    # This delete is not in the erasure log yet.
    kafka.produce_records(movie_topic, [Record(encode_event("d", id=8))])
    connection = ConnectionConfig(brokers=(kafka.address,))
    outcomes = replay_dead_letters(connection, dead_letter_topic, topics, None, include_unverified=False)
    assert outcomes == {"superseded": 1, "unverified": 1}


def test_purge_after_a_crash_neither_loses_nor_duplicates_a_record(kafka, deployment, monkeypatch):
    harness = ReplayHarness(kafka, deployment)
    topic = harness.dead_letter_topic
    kafka.produce_records(topic, [Record(b"not a dead letter")])
    # There is no erasure log, as for a tombstone that release 0.1.0 consumed.
    harness.produce_inputs(Record(b"bad", b"kept"), Record(b"bad secret", b"erased"), Record(None, b"erased"))
    expected = [content for content in read_contents(kafka, topic) if content[1] != b"erased"]
    delete_records = KafkaAdminClient.delete_records

    def crash_before_deletion(admin, offsets):
        if any(offsets.values()):
            raise SystemExit
        delete_records(admin, offsets)

    monkeypatch.setattr(KafkaAdminClient, "delete_records", crash_before_deletion)
    with pytest.raises(SystemExit):
        purge_erased_dead_letters(harness.connection, topic, None, [harness.movie_topic])
    wait_until(lambda: len(kafka.read_records(topic)) == 5, "the copies")
    result = harness.run_command("purge")
    assert (result.returncode, result.stderr[:10]) == (0, "Deleted 1 "), result.stderr
    assert read_contents(kafka, topic) == expected
    assert harness.replay_all() == {"replayed": 1, "unreadable": 1}


@pytest.mark.parametrize(
    ("partition", "offset", "timestamp", "write_timestamp", "expected"),
    [
        pytest.param(0, 6, 90, 200, True, id="next offset, from a producer with a slow clock"),
        pytest.param(0, 4, 110, 200, False, id="previous offset, from a producer with a fast clock"),
        pytest.param(0, 0, 300, 400, True, id="in a recreated topic"),
        pytest.param(0, 9, 10, 20, False, id="in the topic before its recreation"),
        pytest.param(1, 0, 110, 150, True, id="other partition, forwarded earlier"),
        pytest.param(1, 0, 90, 210, True, id="other partition, forwarded later"),
        pytest.param(1, 9, 90, 200, False, id="other partition, older"),
    ],
)
def test_order_of_a_tombstone_and_a_dead_letter(partition, offset, timestamp, write_timestamp, expected):
    dead_letter = DeadLetter(Source("input", 0, 5, 100), "", "", None, False, "digest", write_timestamp=200)
    assert _is_later(Source("input", partition, offset, timestamp), write_timestamp, dead_letter) == expected
