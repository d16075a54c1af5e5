import json
import os
from pathlib import Path

from jsonschema import Draft7Validator, Draft202012Validator

from reviewpulse.contracts.documents import generate_contracts
from tests.support.cli_runner import run_cli
from tests.support.external_tools import REPOSITORY_ROOT, require_dependency
from tests.support.kafka_client import Record, make_review_record

CONTRACTS_DIRECTORY = REPOSITORY_ROOT / "contracts"


def load_contract(name):
    return json.loads((CONTRACTS_DIRECTORY / generate_contracts()[name].file_name).read_bytes())


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def assert_matches_contract(name, value):
    """Assert that `value` is valid, has no undeclared field, and stays valid with an additional field."""
    schema = load_contract(name)
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(value | {"added_later": 1})
    for object_schema in schema, *schema.get("$defs", {}).values():
        assert "additionalProperties" not in object_schema
        object_schema["additionalProperties"] = False
    Draft202012Validator(schema).validate(value)


def test_committed_contracts_match_the_generated_ones(tmp_path):
    run_cli("contract", "--into", tmp_path)
    assert read_files(tmp_path) == read_files(CONTRACTS_DIRECTORY), (
        "Run: reviewpulse contract --into contracts"
    )
    assert json.loads(run_cli("contract", "avro").stdout) == load_contract("avro")


def test_asyncapi_document_matches_the_official_schema():
    specs_directory = require_dependency(
        os.environ.get("ASYNCAPI_SPECS"), "AsyncAPI's schemas in ASYNCAPI_SPECS"
    )
    validator = Draft7Validator(
        json.loads(Path(specs_directory, "schemas/3.0.0-without-$id.json").read_bytes())
    )
    validator.validate(load_contract("asyncapi"))
    assert not validator.is_valid(load_contract("asyncapi") | {"operations": {"x": {"action": "publish"}}})


def test_service_output_matches_the_contracts(kafka, deployment):
    texts = ["Kind staff :) but the wifi is awful", "剧情很精彩，就是节奏有点慢😂", "zzqx", "Superb! " * 3000]
    valid_inputs = [
        make_review_record(text, id=index, rating=4, item="x", language="en")
        for index, text in enumerate(texts)
    ]
    invalid_inputs = [Record(b"{"), make_review_record(" "), Record(None)]
    deployment.start_service("--aspects", "net=wifi")
    kafka.produce_records(deployment.library_topic, valid_inputs + invalid_inputs)
    deployment.wait_until_committed()
    records = kafka.read_records(deployment.output_topic)
    dead_letters = kafka.read_records(deployment.dead_letter_topic)
    assert (len(records), len(dead_letters)) == (4, 3)
    asyncapi_document = load_contract("asyncapi")
    payload_schema = asyncapi_document["channels"]["sentiment"]["messages"]["record"]["payload"]
    for record in records:
        assert_matches_contract("sentiment", record.json)
        assert_matches_contract("review", record.json["review"])
        Draft7Validator(asyncapi_document | payload_schema).validate(record.json)
    for dead_letter in dead_letters:
        headers = {name: dead_letter.get_header(name) for name, _ in dead_letter.headers}
        assert_matches_contract("dead-letter-headers", headers)


def test_score_output_without_the_text_matches_the_contracts():
    result = run_cli("score", "-", "--keep", "id", stdin='{"text": "A joy."}\n{"text": 4}\n')
    record, error_line = map(json.loads, result.stdout.splitlines())
    assert_matches_contract("sentiment", record)
    assert_matches_contract("error-line", error_line)
    record["sentiment"]["score"] = 2
    assert not Draft202012Validator(load_contract("sentiment")).is_valid(record)
