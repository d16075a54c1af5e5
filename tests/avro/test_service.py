"""`run` on a real broker, with confluent-kafka's serializer for inputs and its deserializer for outputs."""

import json

from reviewpulse.avro.wire_format import encode_header
from tests.support.cli_runner import run_cli
from tests.support.fake_schema_registry import make_record_schema
from tests.support.kafka_client import Record, make_review_record
from tests.support.metrics_client import get_base_url, get_http_status, get_metric_samples
from tests.support.wait import wait_until


def get_metric_value(service, name):
    return get_metric_samples(service, name)[0].value


def omit_nulls(value):
    """Avro has a null where JSON omits an optional field."""
    if isinstance(value, dict):
        return {name: omit_nulls(member) for name, member in value.items() if member is not None}
    return list(map(omit_nulls, value)) if isinstance(value, list) else value


def wait_until_paused(service):
    wait_until(lambda: get_metric_value(service, "registry_paused"), "registry_paused to be 1")


def test_avro_and_json_inputs_produce_avro_records_and_invalid_values_dead_letters(
    kafka, deployment, registry, tmp_path
):
    registry_flags = ("--schema-registry", registry.url)
    serialize_datum = registry.create_serializer(make_record_schema(id="string"), deployment.movie_topic)
    text = "The acting was a joy 😂"
    valid_value = serialize_datum({"text": text, "id": "avro"})
    registry.fault = 503
    service = deployment.start_service(*registry_flags, "--output-format", "avro")
    service.wait_for_output("Paused")
    registry.fault = None
    truncated_value, unknown_id_value = valid_value[:-2], encode_header(99) + valid_value[5:]
    inputs = [
        Record(valid_value),
        make_review_record(text, id="json"),
        make_review_record(text, id=10**19),
        Record(None, b"erased"),
        Record(truncated_value),
        Record(unknown_id_value),
    ]
    kafka.produce_records(deployment.movie_topic, inputs)
    deployment.wait_until_committed()

    deserialize_value = registry.create_deserializer(deployment.output_topic)
    outputs = (deserialize_value(record.value) for record in kafka.read_records(deployment.output_topic))
    records = {output["id"]: output for output in outputs if output}
    assert records.keys() == {"avro", "json", str(10**19)}
    assert json.loads(records["avro"]["review"]) == {"text": text, "id": "avro"}
    assert records["avro"]["plts"] == records["json"]["plts"]
    dead_letters = kafka.read_records(deployment.dead_letter_topic)
    reasons = {dead_letter.value: dead_letter.get_header("reason") for dead_letter in dead_letters}
    assert reasons == {truncated_value: "invalid_avro", unknown_id_value: "unknown_schema"}

    topic_flags = ("--brokers", kafka.address, "--output-topic", deployment.output_topic)
    tail_lines = run_cli("tail", *topic_flags, "--count", 4, *registry_flags).stdout.splitlines()
    printed_records = {record["id"]: record for record in map(json.loads, tail_lines)}
    expected = records["avro"] | {"review": {"text": text, "id": "avro"}}
    assert omit_nulls(printed_records["avro"]) == omit_nulls(expected)
    assert "Set --schema-registry" in run_cli("tail", *topic_flags, "--count", 4).stderr
    report_result = run_cli("report", *topic_flags, *registry_flags, "--output", tmp_path / "page.html")
    assert "Reviews in it: 3." in report_result.stderr


def test_registry_timeout_pauses_the_worker_until_the_registry_responds(kafka, deployment, registry):
    serialize_datum = registry.create_serializer(make_record_schema(id="long"), deployment.movie_topic)
    record = Record(serialize_datum({"text": "A joy.", "id": 7}))
    service = deployment.start_service("--schema-registry", registry.url)

    registry.fault = "timeout"
    kafka.produce_records(deployment.movie_topic, [record])
    service.wait_for_output("does not respond: ReadTimeout")
    wait_until_paused(service)
    assert kafka.read_records(deployment.output_topic) == []

    registry.fault = None
    deployment.wait_until_committed()
    assert [output.json["id"] for output in kafka.read_records(deployment.output_topic)] == [7]
    assert kafka.read_records(deployment.dead_letter_topic) == []
    assert service.stop() == 0


def test_registry_outage_pauses_the_worker_and_each_review_is_scored_once(kafka, deployment, registry):
    def produce_during_outage(first_id, **fields):
        """Produce 20 Avro reviews with an uncached schema, between two JSON reviews."""
        schema = make_record_schema(id="long", **fields)
        serialize_datum = registry.create_serializer(schema, deployment.movie_topic)
        base_datum = {"text": "A joy."} | dict.fromkeys(fields, 1)
        records = [
            make_review_record("Dull.", id=first_id + 20),
            *(
                Record(serialize_datum(base_datum | {"id": first_id + index}), b"%d" % index)
                for index in range(20)
            ),
            make_review_record("Ok", id=first_id + 21),
        ]
        registry.fault = 503
        kafka.produce_records(deployment.movie_topic, records)
        wait_until_paused(service)

    service = deployment.start_service("--schema-registry", registry.url, "--stall-seconds", 5)
    url = get_base_url(service)
    produce_during_outage(0)
    request_count, rebalance_count = registry.request_count, get_metric_value(service, "rebalances_total")
    wait_until(lambda: registry.request_count > request_count + 6, "retries for longer than --stall-seconds")
    assert (get_http_status(f"{url}/healthz"), get_http_status(f"{url}/readyz")) == (200, 503)
    assert sum(sample.value for sample in get_metric_samples(service, "partition_lag")) >= 20
    registry.fault = None
    deployment.wait_until_committed()
    wait_until(lambda: get_http_status(f"{url}/readyz") == 200, "readiness")
    assert get_metric_value(service, "rebalances_total") == max(rebalance_count, 1)
    assert service.stderr.count("Paused") == service.stderr.count("Resuming") == 1

    produce_during_outage(22, year="int")
    second_service = deployment.start_service("--schema-registry", registry.url)
    wait_until(lambda: get_metric_value(second_service, "owned_partitions"), "a rebalance during the pause")
    assert service.stop() == 0
    registry.fault = None
    deployment.wait_until_committed()
    output_ids = [record.json["id"] for record in kafka.read_records(deployment.output_topic)]
    assert sorted(output_ids) == list(range(44))
    assert kafka.read_records(deployment.dead_letter_topic) == []


def test_avro_without_a_registry_names_the_flag_and_can_be_replayed(kafka, deployment, registry):
    service = deployment.start_service()
    value = registry.create_serializer(make_record_schema(), deployment.movie_topic)({"text": "A joy."})
    kafka.produce_records(deployment.movie_topic, [Record(value, b"a")])
    deployment.wait_until_committed()
    assert "--schema-registry" in kafka.read_records(deployment.dead_letter_topic)[0].get_header("detail")
    service.stop()

    topic_flags = ("--topics", deployment.movie_topic, "--dead-letter-topic", deployment.dead_letter_topic)
    run_cli("dead-letters", "replay", "--all", "--brokers", kafka.address, *topic_flags)
    deployment.start_service("--schema-registry", registry.url)
    (record,) = wait_until(
        lambda: kafka.read_records(deployment.output_topic), "the replayed review's record"
    )
    assert record.json["review"] == {"text": "A joy."}
