"""Malformed and edge-case records, through the service and a broker. None may block later records."""

import json
import shutil
from random import Random

import pytest
from confluent_kafka import KafkaException, Producer
from kafka import KafkaProducer

from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.model.persistence import DEFAULT_MODEL_DIRECTORY
from tests.support.cli_runner import run_cli
from tests.support.kafka_client import Record, make_review_record

RANDOM_BYTES = Random(0).randbytes(2 * MAX_REVIEW_BYTES)
EDGE_CASES = {
    b"not utf-8": (b'{"text":"caf\xe9"}', "invalid_json"),
    b"bom": (b'\xef\xbb\xbf{"text":"A fine film."}', None),
    b"surrogate": (rb'{"text":"Fine \ud83d"}', "invalid_json"),
    b"escaped nul": (rb'{"text":"A fine\u0000 film."}', None),
    b"bare nul": (b'{"text":"A fine\x00 film."}', "invalid_json"),
    b"type": (b'{"text":[1]}', "invalid_field"),
    b"blank": (b'{"text":""}', "missing_text"),
    b"empty": (b"", "invalid_json"),
    b"emoji": (make_review_record("😂" * 2000).value, None),
    b"repeats": (make_review_record("so go" + "o" * 100_000 + "d").value, None),
    b"deep": (b'{"text":"Fine.","x":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "too_large"),
    b"at size limit": (make_review_record("A fine film.").value.ljust(MAX_REVIEW_BYTES), None),
    b"over size limit": (make_review_record("A fine film.").value.ljust(MAX_REVIEW_BYTES + 1), "too_large"),
    b"\xff": (make_review_record("A fine film.").value, None),
}
CODECS = ["gzip", "snappy", "lz4", "zstd"]


class InvalidUtf8String(str):
    def encode(self, *_):
        return b"na\xffme"


def test_each_edge_case_record_has_exactly_one_expected_output(kafka, deployment):
    topic, review_value = deployment.movie_topic, make_review_record("A fine film. " * 20).value
    # The dead-letter topic's size limit is below both the input limit and the producer's batch size.
    kafka.create_topic(deployment.dead_letter_topic, 1, {"max.message.bytes": "50000"})
    deployment.start_service("--partitions", 1)
    kafka.produce_records(topic, [Record(value, key) for key, (value, _) in EDGE_CASES.items()])
    expected_reasons = {key: reason for key, (_, reason) in EDGE_CASES.items()}

    for codec in CODECS:
        producer = Producer(kafka.options | {"compression.type": codec})
        producer.list_topics(topic)
        producer.produce(topic, review_value, codec)
        producer.flush()
        expected_reasons[codec.encode()] = None

    # confluent-kafka cannot produce a header name that is not UTF-8.
    python_producer = KafkaProducer(bootstrap_servers=kafka.address)
    python_producer.send(topic, review_value, b"header", [(InvalidUtf8String("name"), b"v")]).get()
    python_producer.close()
    expected_reasons[b"header"] = None

    # With the 61-byte batch header and the record framing, this value is exactly at the broker's limit.
    largest_value = RANDOM_BYTES[: 2 * MAX_REVIEW_BYTES - 77]
    kafka.produce_records(topic, [Record(largest_value, b"max")])
    with pytest.raises((AssertionError, KafkaException), match="TOO_LARGE"):
        kafka.produce_records(topic, [Record(largest_value + b"!", b"max")])
    random_records = [
        Record(RANDOM_BYTES[index * 9000 : (index + 1) * 9000], b"%d" % index) for index in range(40)
    ]
    kafka.produce_records(topic, [*random_records, Record(review_value, b"last")])
    expected_reasons |= {b"max": "too_large", b"last": None} | {
        record.key: "invalid_json" for record in random_records
    }

    deployment.wait_until_committed()
    sentiment_records, dead_letters = (
        kafka.read_records(deployment.output_topic),
        kafka.read_records(deployment.dead_letter_topic),
    )
    outcomes = [(record.key, None) for record in sentiment_records] + [
        (record.key, record.get_header("reason")) for record in dead_letters
    ]
    assert (dict(outcomes), len(outcomes)) == (expected_reasons, len(expected_reasons))
    assert all(record.json["sentiment"] for record in sentiment_records)
    assert [record.headers for record in sentiment_records if record.key == b"header"] == [
        [("na\ufffdme", b"v")]
    ]


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [("network.onnx", "noise", "damaged"), ("manifest.json", json.dumps({"format": 99}), "Upgrade")],
)
def test_invalid_model_is_rejected_before_connecting_to_kafka(
    tmp_path, unreachable_address, file_name, content, message
):
    model_directory = shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path / "model")
    (model_directory / file_name).write_text(content)
    result = run_cli("run", "--model", model_directory, "--brokers", unreachable_address, "--metrics-port", 0)
    assert result.returncode == 1
    assert message in result.stderr
