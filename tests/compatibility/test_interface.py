"""The commands, settings and contracts of release 0.1.0 are a subset of the current ones."""

import json
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import fastavro
import pytest

import reviewpulse
from tests.compatibility.helpers import (
    RELEASE_DIRECTORY,
    assert_subset,
    load_json,
    load_json_lines,
    read_command_options,
    run_cli,
)
from tests.compatibility.kafka_helpers import decode_bytes

RELEASED_CLI = load_json("cli.json")
DOCUMENTATION_KEYS = {"description", "doc", "summary", "examples"}
WIRE_HEADER_BYTES = 5


@pytest.fixture(scope="module")
def contract_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("contracts")
    run_cli("contract", "--into", directory)
    return directory


def flatten_contract(node, path="$"):
    """Return the leaves as (path, value) pairs, independent of array order and documentation."""
    if isinstance(node, list):
        return set().union(*(flatten_contract(child, f"{path}[]") for child in node))
    if not isinstance(node, dict):
        return {(path, node)}
    if isinstance(node.get("name"), str):
        path += f"({node['name']})"
    return {(path, "object")}.union(
        *(
            flatten_contract(child, f"{path}.{key}")
            for key, child in node.items()
            if key not in DOCUMENTATION_KEYS and not f"{path}.{key}".endswith(".info.version")
        )
    )


def test_python_names_are_exported():
    assert not [
        name for name in ("Scorer", "Scored", "Refused", "UserError") if not hasattr(reviewpulse, name)
    ]


def test_commands_have_released_flags_and_choices():
    released_options = RELEASED_CLI["options"]
    with ThreadPoolExecutor(2) as executor:
        results = list(executor.map(read_command_options, released_options))
    assert not [
        f"{command} {option}"
        for command, options in zip(released_options, results, strict=True)
        for option in released_options[command]
        if option not in options
    ]


def test_released_variables_and_toml_keys_are_accepted(tmp_path):
    # Every command rejects unknown names, but parses only the values of its own settings.
    config_file = tmp_path / "settings.toml"
    config_file.write_text(
        "".join(
            f"[{command}]\n" + "".join(f'{key} = "unused"\n' for key in keys)
            for command, keys in RELEASED_CLI["toml_keys"].items()
            if command != "contract"
        )
    )
    # Validating a variable loads the options of every command, which is slow. Variable names are derived
    # from the flags, which are all checked above, so every eighth one is enough to check the derivation.
    variables = dict.fromkeys(RELEASED_CLI["variables"][::8], "unused")
    variables.pop("REVIEWPULSE_INTO", None)  # Mutually exclusive with the name of a contract.
    variables |= {"REVIEWPULSE_CONFIG": str(config_file), "REVIEWPULSE_NAME": "avro"}
    assert json.loads(run_cli("contract", variables=variables))["type"] == "record"


@pytest.mark.parametrize("file_name", sorted(p.name for p in (RELEASE_DIRECTORY / "contracts").iterdir()))
def test_contract_has_released_definitions(contract_directory, file_name):
    expected = flatten_contract(load_json(f"contracts/{file_name}"))
    assert not expected - flatten_contract(load_json(contract_directory / file_name))


def test_released_and_current_avro_schemas_are_mutually_readable(contract_directory):
    released_schema = fastavro.parse_schema(load_json("topics/writer-schema.avsc"))
    current_schema = fastavro.parse_schema(load_json(contract_directory / "sentiment.avsc"))
    values = [record["value"] for record in load_json_lines("topics/sentiment-avro.jsonl")]
    for value in filter(None, values):
        payload = decode_bytes(value)[WIRE_HEADER_BYTES:]
        expected = fastavro.schemaless_reader(BytesIO(payload), released_schema)
        upgraded_record = fastavro.schemaless_reader(BytesIO(payload), released_schema, current_schema)
        assert_subset(expected, upgraded_record)
        buffer = BytesIO()
        fastavro.schemaless_writer(buffer, current_schema, upgraded_record)
        buffer.seek(0)
        assert fastavro.schemaless_reader(buffer, current_schema, released_schema) == expected
