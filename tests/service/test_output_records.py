"""Partitions, headers, compression and topic settings of the outputs, through the service and a broker."""

import json
from pathlib import Path

import pytest
from confluent_kafka import Producer
from kafka import KafkaProducer

from tests.support.cli_runner import run_cli
from tests.support.kafka_client import Record, make_review_record
from tests.support.wait import TIMEOUT_SECONDS

KEYS = [f"review-{index**3}" for index in range(40)]
REVIEW_VALUE = make_review_record("A fine film.").value


def produce_one_batch(kafka, topic, codec, records):
    options = {
        "compression.type": codec,
        "linger.ms": 60_000,
        "batch.size": 10**9,
        "message.max.bytes": 10**9,
    }
    producer, delivery_errors = Producer(kafka.options | options), []
    producer.list_topics(topic)
    for key, value in records:
        producer.produce(topic, value, key, 0, lambda error, _: delivery_errors.append(error))
    assert producer.flush(TIMEOUT_SECONDS) == 0
    assert not any(delivery_errors)


@pytest.mark.parametrize("flags", [(), ("--partitioner", "crc32", "--compression", "none")], ids=str)
def test_tombstone_from_another_client_is_the_last_output_of_its_key(kafka, deployment, flags):
    topic = deployment.movie_topic
    deployment.start_service("--partitions", 6, *flags)
    lines = "".join(json.dumps({"id": key, "text": "A fine film."}) + "\n" for key in KEYS)
    result = run_cli("send", "-", "--topic", topic, "--brokers", kafka.address, *flags, stdin=lines)
    assert result.returncode == 0, result.stderr
    if flags:
        kafka.produce_records(topic, [Record(None, key.encode()) for key in KEYS])
    else:
        producer = KafkaProducer(bootstrap_servers=kafka.address)
        for key in KEYS:
            producer.send(topic, None, key.encode())
        producer.close()
    deployment.wait_until_committed()
    inputs, outputs = kafka.read_records(topic), kafka.read_records(deployment.output_topic)
    partitions = {(record.key, record.partition) for record in inputs}
    assert len(partitions) == len(KEYS)
    assert {(record.key, record.partition) for record in outputs} == partitions
    assert {record.key: record.value for record in outputs} == dict.fromkeys(map(str.encode, KEYS))


def test_compacted_output_gets_keyless_reviews_and_no_encoding_headers(kafka, deployment):
    kafka.create_topic(deployment.output_topic, 1, {"cleanup.policy": "compact"})
    kafka.create_topic(deployment.dead_letter_topic, 1, {"max.message.bytes": "1024"})
    inherited = [("__key_schema_id", b"k"), ("traceparent", b"t")]
    names = ["__value_schema_id", "apicurio.value.globalId", "__TypeId__", "Content-Type", "contentType"]
    headers = [*((name, b"v") for name in names), *inherited]
    deployment.start_service("--partitions", 1)
    reviews = [Record(REVIEW_VALUE), Record(REVIEW_VALUE), Record(REVIEW_VALUE, b"a", headers)]
    others = [Record(None, b"a", headers), Record(b"{", None, headers), Record(b"{" * 5000, b"k" * 5000)]
    kafka.produce_records(deployment.movie_topic, reviews + others)
    deployment.wait_until_committed()
    outputs = kafka.read_records(deployment.output_topic)
    assert len({record.key for record in outputs[:3]}) == 3
    assert [record.headers for record in outputs] == [[], [], inherited, inherited]
    complete, truncated = kafka.read_records(deployment.dead_letter_topic)
    assert complete.headers[: len(headers)] == headers
    assert truncated.get_header("reviewpulse.truncated") == "key,value"


@pytest.mark.parametrize(("name", "value"), [("max.message.bytes", "200"), ("cleanup.policy", "compact")])
def test_unusable_dead_letter_topic_stops_the_service_and_names_the_setting(kafka, deployment, name, value):
    kafka.create_topic(deployment.dead_letter_topic, 1, {name: value})
    service = deployment.launch_service()
    assert service.process.wait(TIMEOUT_SECONDS) == 1
    assert f"The topic {deployment.dead_letter_topic}" in service.stderr
    assert name in service.stderr


def test_highly_compressed_batches_are_processed_within_the_container_limit(kafka, deployment):
    service = deployment.start_service("--partitions", 1, "--keep", "id")
    topic = deployment.movie_topic
    records = [(b"before", REVIEW_VALUE), (b"oversized", bytes(300 << 20)), (b"after", REVIEW_VALUE)]
    produce_one_batch(kafka, topic, "zstd", records)
    produce_one_batch(kafka, topic, "gzip", [(b"legal", REVIEW_VALUE.ljust(900_000))] * 6)
    deployment.wait_until_committed()
    status_lines = Path(f"/proc/{service.process.pid}/status").read_text().splitlines()
    (peak_kibibytes,) = (int(line.split()[1]) for line in status_lines if line.startswith("VmHWM"))
    assert peak_kibibytes < 300 << 10
    output_keys = [record.key for record in kafka.read_records(deployment.output_topic)]
    assert output_keys == [b"before", b"after", *[b"legal"] * 6]
    (dead_letter,) = kafka.read_records(deployment.dead_letter_topic)
    assert (dead_letter.key, dead_letter.get_header("reason")) == (b"oversized", "too_large")
    assert dead_letter.get_header("reviewpulse.truncated") == "value"
