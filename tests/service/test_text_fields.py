"""Titles and surveys on a real broker."""

import json

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.envelopes import EnvelopeReader
from tests.support.cli_runner import run_cli
from tests.support.kafka_client import Record

LIKE, IMPROVE = "What did you like most?", "What could we improve?"


def test_response_has_one_record_and_sent_file_one_per_answer(kafka, deployment, tmp_path):
    deployment.start_service("--answer-fields", "pros,cons,other", "--keep", "id")
    responses = [
        {"id": "a", "pros": "The staff", "cons": "Parking", "other": ["not a string"]},
        {"id": "b", "pros": "", "cons": None},
    ]
    inputs = [Record(json.dumps(response).encode(), response["id"].encode()) for response in responses]
    kafka.produce_records(deployment.library_topic, inputs)
    (path := tmp_path / "survey.csv").write_text(f"id,{LIKE},{IMPROVE}\nc,The staff are kind,Parking\n")
    run_cli("send", path, "--brokers", kafka.address, "--topic", deployment.library_topic)
    deployment.wait_until_committed()

    records = {record.key.decode(): record.json for record in kafka.read_records(deployment.output_topic)}
    assert records.keys() == {"a", f"c/{LIKE}", f"c/{IMPROVE}"}
    (other_answer,), (refused_answer,) = records["a"]["other_answers"], records["a"]["refused_answers"]
    assert (records["a"]["question"], records["a"]["sentiment"]["label"]) == ("pros", "positive")
    assert (other_answer["question"], other_answer["sentiment"]["label"]) == ("cons", "negative")
    assert (refused_answer["question"], refused_answer["reason"]) == ("other", "invalid_field")
    sent_answer = records[f"c/{IMPROVE}"]
    assert (sent_answer["id"], sent_answer["question"], sent_answer["sentiment"]["request"]) == (
        "c",
        IMPROVE,
        True,
    )
    (dead_letter,) = kafka.read_records(deployment.dead_letter_topic)
    assert (dead_letter.key, dead_letter.get_header("reason")) == (b"b", "missing_text")

    topic_flags = "--brokers", kafka.address, "--output-topic", deployment.output_topic
    assert "Reviews in it: 4." in run_cli("report", *topic_flags, "--output", tmp_path / "page.html").stderr


def test_unavailable_value_in_any_scored_field_is_refused():
    event = b'{"__op": "u", "text": "Fine", "pros": "Staff", "cons": "__debezium_unavailable_value"}'
    assert not EnvelopeReader(InputFormat()).unwrap(event).problem
    for input_format in InputFormat(answer_fields=("pros", "cons")), InputFormat(title_field="cons"):
        assert EnvelopeReader(input_format).unwrap(event).problem
