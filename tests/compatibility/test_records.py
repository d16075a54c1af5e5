"""Records written by release 0.1.0 remain readable, and the service still writes their fields."""

import gzip
import json
import re
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.compatibility.helpers import (
    RELEASE_DIRECTORY,
    assert_subset,
    list_key_paths,
    load_json,
    load_json_lines,
    parse_json_lines,
    run_cli,
)
from tests.compatibility.kafka_helpers import (
    DEAD_LETTER_CONFIG,
    create_topic,
    describe_metrics,
    read_topic,
    run_service,
)

# The stored dead letters and replay log refer to this topic by name.
INPUT_TOPIC = "release-0.1.0.input"
INPUT_RECORDS = load_json_lines("topics/input.jsonl")


@pytest.fixture(scope="module")
def broker_address(broker):
    return broker.address


@pytest.fixture(scope="module")
def registry_url():
    """A Schema Registry stub that serves the released writer schema under ID 1."""
    body = json.dumps({"schema": json.dumps(load_json("topics/writer-schema.avsc"))}).encode()

    class SchemaHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            is_known = self.path.partition("?")[0] == "/schemas/ids/1"
            self.send_response(200 if is_known else 404)
            self.end_headers()
            self.wfile.write(body if is_known else b'{"error_code": 40403, "message": "Not found"}')

    with ThreadingHTTPServer(("127.0.0.1", 0), SchemaHandler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def assert_report_contains(report_file, records):
    """Assert that the page's embedded data has the ID and text of `records`, and no other review."""
    encoded_data = re.search(r"H4sI[A-Za-z0-9+/=]+", report_file.read_text("utf-8"))[0]  # gzip in base64
    columns = json.loads(gzip.decompress(b64decode(encoded_data)))["columns"]
    actual = dict(zip(map(str, columns["id"]), columns["text"], strict=True))
    assert actual == {str(record["id"]): record["review"]["text"] for record in records}


def parse_record(record):
    """Convert the headers to an object, so that assert_subset permits additional ones."""
    return record | {"headers": dict(record["headers"])}


def test_report_reads_released_score_output(tmp_path):
    # With a nonexistent --model, the command fails if it treats any record as an unscored review.
    flags = ("--model", tmp_path / "nonexistent", "--output", tmp_path / "report.html")
    run_cli("report", RELEASE_DIRECTORY / "scored.jsonl", *flags)
    records = [record for record in load_json_lines("scored.jsonl") if "error" not in record]
    assert_report_contains(tmp_path / "report.html", records)


@pytest.mark.parametrize("output_format", ["json", "avro"])
def test_tail_and_report_read_released_topic(broker_address, registry_url, tmp_path, output_format):
    topic, expected = f"release-0.1.0.sentiment-{output_format}", load_json_lines("tail.jsonl")
    create_topic(broker_address, topic, load_json_lines(f"topics/sentiment-{output_format}.jsonl"))
    flags = ["--brokers", broker_address, "--output-topic", topic]
    if output_format == "avro":
        flags += ["--schema-registry", registry_url]
    assert_subset(expected, parse_json_lines(run_cli("tail", *flags, "--count", len(expected))))

    run_cli("report", *flags, "--output", tmp_path / "report.html")
    erased_ids = {record["id"] for record in expected if record.get("erased")}
    assert erased_ids
    retained_records = [record for record in expected if record["id"] not in erased_ids]
    assert_report_contains(tmp_path / "report.html", retained_records)


def test_dead_letter_commands_apply_released_replay_log(broker_address):
    topic = "release-0.1.0.dead-letter"
    released_log = load_json_lines("topics/replay-log.jsonl")
    # The input topic omits the replayed copies, so only the log prevents a duplicate replay.
    create_topic(broker_address, INPUT_TOPIC, INPUT_RECORDS)
    create_topic(broker_address, topic, load_json_lines("topics/dead-letters.jsonl"))
    create_topic(broker_address, f"{topic}.replayed", released_log)
    flags = ("--brokers", broker_address, "--dead-letter-topic", topic)
    groups = parse_json_lines(run_cli("dead-letters", "list", *flags))
    assert_subset(load_json_lines("dead-letters-list.jsonl"), groups)

    # The status is 1 because the letter with neither key nor value cannot be replayed.
    run_cli("dead-letters", "replay", "--all", "--topics", INPUT_TOPIC, *flags, expected_status=1)
    expected = load_json("second-replay.json")
    replayed_records = read_topic(broker_address, INPUT_TOPIC)[len(INPUT_RECORDS) :]
    assert_subset(list(map(parse_record, expected["input"])), list(map(parse_record, replayed_records)))
    new_entries = read_topic(broker_address, f"{topic}.replayed")[len(released_log) :]
    for field in ("key", "value"):
        assert_subset(
            [json.loads(entry[field]) for entry in expected["log"]],
            [json.loads(entry[field]) for entry in new_entries],
        )


def test_service_emits_released_records_metrics_and_diagnostics(broker_address, tmp_path):
    input_topic, output_topic, dead_letter_topic = (f"compatibility.{name}" for name in ("in", "out", "dlq"))
    create_topic(broker_address, input_topic, INPUT_RECORDS)
    create_topic(broker_address, output_topic)
    create_topic(broker_address, dead_letter_topic, config=DEAD_LETTER_CONFIG)
    config_file, log_file = tmp_path / "settings.toml", tmp_path / "service.log"
    config_file.write_text(
        f'brokers = ["{broker_address}"]\n[run]\ngroup = "compatibility"\ntopics = ["{input_topic}"]\n'
        'items = ["central"]\nworkers = 2\n'
    )
    flags = ("--brokers", broker_address, "--config", config_file, "--output-topic", output_topic)
    variables = {"REVIEWPULSE_DEAD_LETTER_TOPIC": dead_letter_topic}
    with run_service(log_file, len(INPUT_RECORDS), *flags, variables=variables) as families:
        metrics = describe_metrics(families)
    for name, expected_labels in load_json("metrics.json").items():
        assert not set(expected_labels) - metrics.get(name, set()), name

    # Scores depend on the packaged model, so only the key paths of the values are compared.
    expected_records = load_json_lines("topics/sentiment-json.jsonl")
    records = read_topic(broker_address, output_topic)
    expected_keys, actual_keys = (
        list_key_paths([json.loads(record.pop("value")) for record in group if record["value"]])
        for group in (expected_records, records)
    )
    assert not expected_keys - actual_keys
    assert_subset(list(map(parse_record, expected_records)), list(map(parse_record, records)))

    expected_letters = list(map(parse_record, load_json_lines("topics/dead-letters.jsonl")))
    for letter in expected_letters:
        letter["headers"]["reviewpulse.source.topic"] = input_topic
        if "reviewpulse.truncated" in letter["headers"]:
            del letter["value"]  # The truncated length depends on the size of the headers.
    assert_subset(expected_letters, list(map(parse_record, read_topic(broker_address, dead_letter_topic))))

    expected_names = load_json("output-names.json")
    for event in parse_json_lines(log_file.read_text("utf-8")):
        assert not set(expected_names["log_keys"]) - event.keys()
    findings = run_cli("doctor", *flags, "--metrics-port", 0, variables=variables).splitlines()
    assert not set(expected_names["doctor"]) - {" ".join(line.split()[:2]) for line in findings}
