"""Restores and reads topics with confluent-kafka, and runs the service in a subprocess."""

import re
import subprocess
import time
from base64 import b64decode, b64encode
from contextlib import closing, contextmanager
from urllib.request import urlopen
from uuid import uuid4

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from tests.compatibility.helpers import CLI_COMMAND, TIMEOUT_SECONDS, build_environment

# Smaller than one stored input, so that its dead letter is truncated.
DEAD_LETTER_CONFIG = {"max.message.bytes": "8192"}


def encode_bytes(data):
    """Represent `data` in JSON: as a string if it is UTF-8 without NUL, otherwise as base64."""
    if data is None:
        return None
    text = data.decode(errors="replace")
    return text if text.encode() == data and "\0" not in text else {"base64": b64encode(data).decode()}


def decode_bytes(value):
    if isinstance(value, dict):
        return b64decode(value["base64"])
    return None if value is None else value.encode()


def wait_until(predicate, description):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"Timed out after {TIMEOUT_SECONDS} s waiting for {description}"
        time.sleep(0.1)
    return result


def create_topic(address, topic, records=(), config=None):
    """Create `topic` with one partition, and produce `records` with their stored timestamps."""
    admin = AdminClient({"bootstrap.servers": address, "log_level": 3})
    new_topic = NewTopic(topic, 1, config={"retention.ms": "-1"} | (config or {}))
    admin.create_topics([new_topic])[topic].result(TIMEOUT_SECONDS)
    wait_until(lambda: topic in admin.list_topics(timeout=TIMEOUT_SECONDS).topics, f"topic {topic}")
    producer = Producer({"bootstrap.servers": address, "log_level": 3, "max.in.flight": 1})
    delivery_errors = []
    for record in records:
        producer.produce(
            topic,
            decode_bytes(record["value"]),
            decode_bytes(record["key"]),
            headers=[(name, decode_bytes(value)) for name, value in record["headers"]],
            timestamp=record.get("timestamp", 0),  # 0 selects the current time.
            on_delivery=lambda error, _: delivery_errors.append(error),
        )
    assert producer.flush(TIMEOUT_SECONDS) == 0
    assert not any(delivery_errors), delivery_errors


def read_topic(address, topic):
    """Return the committed records of partition 0 of `topic`, in the representation of the fixtures."""
    config = {
        "bootstrap.servers": address,
        "group.id": uuid4().hex,
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "fetch.wait.max.ms": 20,
    }
    records = []
    with closing(Consumer(config)) as consumer:
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        while True:
            message = consumer.poll(TIMEOUT_SECONDS)
            assert message is not None, f"Timed out after {TIMEOUT_SECONDS} s reading {topic}"
            if error := message.error():
                assert error.code() == KafkaError._PARTITION_EOF, error
                return records
            headers = [[name, encode_bytes(value)] for name, value in message.headers() or []]
            key, value = encode_bytes(message.key()), encode_bytes(message.value())
            records.append({"key": key, "headers": headers, "value": value})


@contextmanager
def run_service(log_file, input_count, *arguments, variables=None):
    """Start `reviewpulse run`, and yield its metrics after it has committed `input_count` inputs."""
    command = [*CLI_COMMAND, "run", "--metrics-port", "0", *map(str, arguments)]
    with log_file.open("wb") as log:
        process = subprocess.Popen(command, env=build_environment(variables), stderr=log)

    def scrape_final_metrics():
        log_text = log_file.read_text("utf-8", "replace")
        assert process.poll() is None, f"The service returned {process.returncode}:\n{log_text}"
        if not (url := re.search(r"http://127\.0\.0\.1:\d+/metrics", log_text)):
            return None
        with urlopen(url[0], timeout=TIMEOUT_SECONDS) as response:
            families = list(text_string_to_metric_families(response.read().decode()))
        samples = [sample for family in families for sample in family.samples]
        committed_count = sum(sample.value for sample in samples if sample.name == "reviewpulse_inputs_total")
        has_lag = any(sample.name == "reviewpulse_partition_lag" for sample in samples)
        return families if committed_count == input_count and has_lag else None

    try:
        yield wait_until(scrape_final_metrics, f"{input_count} committed inputs and the lag metric")
    finally:
        process.terminate()
        try:
            process.wait(TIMEOUT_SECONDS)
        finally:
            process.kill()


def describe_metrics(families):
    """Map each ReviewPulse sample name to its type and its labels, as `name` or `name=value`."""
    variable_labels = {"le", "topic", "partition", "worker", "model"}
    metrics = {}
    for family in families:
        for sample in family.samples:
            if sample.name.startswith("reviewpulse_"):
                metrics.setdefault(sample.name, {f"type:{family.type}"}).update(
                    name if name in variable_labels else f"{name}={value}"
                    for name, value in sample.labels.items()
                )
    return metrics
