"""Black-box tests of `reviewpulse run`. Most inspect the result of one run over every type of input."""

import json
import random
from dataclasses import replace
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

from reviewpulse import Scorer
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from tests.support.deployment import Deployment
from tests.support.kafka_client import Record, make_review_record
from tests.support.wait import wait_until

HEADERS = [("traceparent", b"00-0af7651916cd43dd-01"), ("tag", b"\xff\x00"), ("tag", b"again")]
TEXTS = ["A warm, funny film :)", "Dull from start to finish.", "剧情很精彩，推荐！", "太难看了"]
BULK_RECORDS = [make_review_record(TEXTS[index % 4], f"key-{index % 50}", id=index) for index in range(2500)]
TRACED_RECORD = Record(b'{"text": "Kind staff.", "card": 123456789012345678901234567890}', b"traced", HEADERS)
NULL_HEADER_RECORD = replace(
    make_review_record("Good hours.", "null-header"), headers=[("a", b"1"), ("b", None)]
)
VALID_RECORDS = [
    TRACED_RECORD,
    NULL_HEADER_RECORD,
    make_review_record("No key on this one."),
    Record(b'{"text": "Good."}', b"\xff\xfe"),
]
INVALID_RECORDS = {
    "invalid_json": Record(b"\xff{not json", b"\x00bad", HEADERS),
    "missing_text": Record(b'{"id": 1}', b"no-text"),
    "invalid_field": make_review_record("Fine.", "hotel", domain="hotel"),
    "unsupported_language": make_review_record("Очень хорошая библиотека", "russian"),
    "too_large": make_review_record("a" * MAX_REVIEW_BYTES, "large"),
}
NULL_VALUE_RECORDS = [Record(None, b"erased", HEADERS), Record(None)]
INPUT_COUNT = len(BULK_RECORDS) + len(VALID_RECORDS) + len(INVALID_RECORDS) + len(NULL_VALUE_RECORDS)


def scrape_metrics(service):
    with build_opener(ProxyHandler({})).open(
        service.wait_for_output(r"metrics at (\S+/metrics)")[1]
    ) as response:
        families = text_string_to_metric_families(response.read().decode())
    return [sample for family in families for sample in family.samples]


def sum_samples(samples, name, **labels):
    return sum(
        sample.value
        for sample in samples
        if sample.name == f"reviewpulse_{name}" and labels.items() <= sample.labels.items()
    )


def get_record_by_key(records, key):
    (record,) = [record for record in records if record.key == key]
    return record


@pytest.fixture(scope="module")
def run_result(kafka, tmp_path_factory):
    with Deployment(kafka, tmp_path_factory.mktemp("service")) as deployment:
        service = deployment.start_service()
        kafka.produce_records(
            deployment.movie_topic, [make_review_record("Never committed.", "aborted")], abort=True
        )
        kafka.produce_records(deployment.movie_topic, BULK_RECORDS)
        # On one partition, with the valid records after the invalid ones.
        kafka.produce_records(
            deployment.library_topic,
            [
                replace(record, partition=1)
                for record in [*INVALID_RECORDS.values(), *NULL_VALUE_RECORDS, *VALID_RECORDS]
            ],
        )
        wait_until(
            lambda: sum_samples(scrape_metrics(service), "inputs_total") >= INPUT_COUNT,
            "every input to be counted",
        )
        metrics, exit_code = scrape_metrics(service), service.stop()
        return SimpleNamespace(
            deployment=deployment,
            service=service,
            metrics=metrics,
            exit_code=exit_code,
            output_records=kafka.read_records(deployment.output_topic),
            dead_letters=kafka.read_records(deployment.dead_letter_topic),
        )


def test_every_committed_input_has_exactly_one_output(run_result):
    assert len(run_result.output_records) + len(run_result.dead_letters) == INPUT_COUNT
    sources = [record.json["source"] for record in run_result.output_records if record.value]
    assert len({tuple(source.values()) for source in sources}) == len(BULK_RECORDS) + len(VALID_RECORDS)
    assert b"aborted" not in {record.key for record in run_result.output_records}


def test_records_with_the_same_key_stay_in_order(run_result):
    for key in range(50):
        ids = [record.json["id"] for record in run_result.output_records if record.key == b"key-%d" % key]
        assert ids == list(range(key, len(BULK_RECORDS), 50))


def test_output_preserves_key_headers_and_review(run_result):
    record = get_record_by_key(run_result.output_records, b"traced")
    assert record.headers == HEADERS
    assert TRACED_RECORD.value in record.value
    assert record.json["domain"] == "library"


def test_stream_score_equals_python_api_score(run_result):
    (expected,) = Scorer.load().score([json.loads(TRACED_RECORD.value) | {"domain": "library"}])
    record = get_record_by_key(run_result.output_records, b"traced").json
    assert record["sentiment"] == pytest.approx(expected["sentiment"], abs=2e-3)


def test_id_defaults_to_key_and_then_to_position(run_result):
    assert get_record_by_key(run_result.output_records, b"traced").json["id"] == "traced"
    assert get_record_by_key(run_result.output_records, b"\xff\xfe").json["id"] == "fffe"
    assert (
        get_record_by_key(run_result.output_records, None).json["id"]
        == f"{run_result.deployment.library_topic}-1-9"
    )


def test_null_header_becomes_empty_and_is_flagged(run_result):
    headers = get_record_by_key(run_result.output_records, b"null-header").headers
    assert headers == [("a", b"1"), ("b", b""), ("reviewpulse.null-headers", b"1")]


@pytest.mark.parametrize("reason", INVALID_RECORDS)
def test_dead_letter_preserves_input_bytes_and_adds_reason_and_position(run_result, reason):
    input_record = INVALID_RECORDS[reason]
    dead_letter = get_record_by_key(run_result.dead_letters, input_record.key)
    assert dead_letter.value == input_record.value
    assert dead_letter.headers[: len(input_record.headers)] == list(input_record.headers)
    assert dead_letter.get_header("reason") == reason
    assert dead_letter.get_header("detail").endswith(".")
    position = [
        dead_letter.get_header(f"reviewpulse.source.{part}") for part in ("topic", "partition", "offset")
    ]
    assert position == [run_result.deployment.library_topic, "1", str(list(INVALID_RECORDS).index(reason))]


def test_tombstone_is_forwarded_unless_it_has_no_key(run_result):
    tombstone = get_record_by_key(run_result.output_records, b"erased")
    assert (tombstone.value, tombstone.headers) == (None, HEADERS)
    dead_letter = get_record_by_key(run_result.dead_letters, None)
    assert (dead_letter.get_header("reason"), dead_letter.get_header("reviewpulse.null-value")) == (
        "missing_text",
        "true",
    )


def test_created_topics_are_not_compacted_and_dead_letters_never_expire(kafka, run_result):
    deployment = run_result.deployment
    for topic in (
        deployment.movie_topic,
        deployment.library_topic,
        deployment.output_topic,
        deployment.dead_letter_topic,
    ):
        assert (kafka.get_partition_counts()[topic], kafka.get_topic_config(topic)["cleanup.policy"]) == (
            2,
            "delete",
        )
    assert kafka.get_topic_config(deployment.dead_letter_topic)["retention.ms"] == "-1"
    input_limit, output_limit = (
        kafka.get_topic_config(topic)["max.message.bytes"]
        for topic in (deployment.movie_topic, deployment.output_topic)
    )
    assert int(output_limit) > int(input_limit)


def test_metrics_count_committed_records(run_result):
    metrics = run_result.metrics
    assert sum_samples(metrics, "inputs_total") == INPUT_COUNT
    assert sum_samples(metrics, "reviews_total") == len(BULK_RECORDS) + len(VALID_RECORDS)
    assert sum_samples(metrics, "reviews_total", domain="movie", language="zh") == len(BULK_RECORDS) / 2
    assert sum_samples(metrics, "dead_letters_total") == len(run_result.dead_letters)
    assert sum_samples(metrics, "dead_letters_total", reason="too_large") == 1
    assert sum_samples(metrics, "tombstones_total") == 1
    assert (
        sum_samples(
            metrics, "model_info", model=get_record_by_key(run_result.output_records, b"traced").json["model"]
        )
        == 1
    )


def test_sigterm_stops_the_service_cleanly(run_result):
    assert (run_result.exit_code, run_result.service.stdout) == (0, "")
    assert run_result.service.stderr.endswith('"message": "Stopped"}\n')


def test_restart_under_load_neither_loses_nor_duplicates_reviews(kafka, deployment):
    first_service = deployment.start_service()
    kafka.produce_records(
        deployment.movie_topic, [make_review_record("A fine film.", id=index) for index in range(10_000)]
    )
    wait_until(lambda: sum_samples(scrape_metrics(first_service), "inputs_total"), "the first transaction")
    assert first_service.stop() == 0
    kafka.produce_records(deployment.movie_topic, [make_review_record("Sent while it was down.", id=10_000)])
    deployment.start_service()
    deployment.wait_until_committed()
    assert sorted(record.json["id"] for record in kafka.read_records(deployment.output_topic)) == list(
        range(10_001)
    )


def test_per_domain_output_topics_all_receive_tombstones(kafka, deployment):
    deployment.start_service("--output-topic", deployment.output_topic + ".{domain}")
    inputs = [
        make_review_record("Gripping.", "m"),
        make_review_record("Roomy.", "l", domain="library"),
        Record(None, b"l"),
    ]
    kafka.produce_records(deployment.movie_topic, inputs)
    deployment.wait_until_committed()
    movie_records, library_records = (
        kafka.read_records(f"{deployment.output_topic}.{domain}") for domain in ("movie", "library")
    )
    assert {(record.key, record.value is None) for record in movie_records} == {(b"m", False), (b"l", True)}
    assert [(record.key, record.value is None) for record in library_records] == [(b"l", False), (b"l", True)]


def test_record_too_large_for_both_topics_becomes_truncated_dead_letter(kafka, deployment):
    for topic in (deployment.output_topic, deployment.dead_letter_topic):
        kafka.create_topic(topic, 1, {"max.message.bytes": "4000"})
    deployment.start_service()
    large_record = make_review_record(
        "A fine film.", "same", attachment=random.Random(0).randbytes(4000).hex()
    )
    kafka.produce_records(
        deployment.movie_topic, [large_record, make_review_record("A fine film.", "same", id="next")]
    )
    deployment.wait_until_committed()
    (dead_letter,) = kafka.read_records(deployment.dead_letter_topic)
    assert (dead_letter.get_header("reason"), dead_letter.get_header("reviewpulse.truncated")) == (
        "too_large",
        "value",
    )
    assert len(dead_letter.value) > 3000
    assert large_record.value.startswith(dead_letter.value)
    assert [record.json["id"] for record in kafka.read_records(deployment.output_topic)] == ["next"]
