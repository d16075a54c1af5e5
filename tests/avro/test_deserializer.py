import json
import ssl
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace
from uuid import UUID

import pytest
import trustme
from confluent_kafka.schema_registry import Schema, SchemaReference
from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.avro.deserializer import AvroDeserializer
from reviewpulse.avro.logical_types import MAX_DECIMAL_BYTES
from reviewpulse.avro.registry_client import RegistryClient
from reviewpulse.avro.wire_format import encode_header
from reviewpulse.config.schema_registry import RegistryConfig, RegistryUnavailableError
from reviewpulse.errors import UserError
from reviewpulse.schema.records import Problem
from tests.support.fake_schema_registry import FakeSchemaRegistry, make_record_schema

SAMPLE_VALUE = encode_header(1) + b"\x06Joy"
MAX_LONG = 2**63 - 1
TIMESTAMP_TYPE = {"type": "long", "logicalType": "timestamp-millis"}
DECIMAL_TYPE = {"type": "bytes", "logicalType": "decimal", "precision": 9}


def create_deserializer(url, **settings):
    return AvroDeserializer(RegistryClient(RegistryConfig(schema_registry=url, **settings)))


def convert_values(deserializer, *values, timestamp=1, headers=()):
    records = [
        SimpleNamespace(topic="in", value=value, timestamp=timestamp, headers=headers) for value in values
    ]
    return deserializer.convert_to_json(records)


def register_schema(registry, schema, subject="in-value"):
    return registry.create_client().register_schema(subject, Schema(json.dumps(schema)))


def round_trip_datum(registry, schema, datum):
    """Serialize `datum` with confluent-kafka, and return the parsed JSON or the `Problem`."""
    (value,) = convert_values(
        create_deserializer(registry.url), registry.create_serializer(schema, "in")(datum)
    )
    return value if isinstance(value, Problem) else json.loads(value)


@pytest.mark.parametrize("text", ["好看", "x" * MAX_DECIMAL_BYTES], ids=["direct", "deferred"])
def test_logical_types_bytes_and_unions_are_converted_to_json(registry, text):
    branch_type = {"type": "record", "name": "Branch", "fields": [{"name": "n", "type": "long"}]}
    schema = make_record_schema(
        created={"type": "long", "logicalType": "timestamp-micros"},
        day={"type": "int", "logicalType": "date"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2},
        user={"type": "string", "logicalType": "uuid"},
        photo="bytes",
        branch=["null", "string", branch_type],
        tags={"type": "map", "values": ["null", "double"]},
    )
    datum = {
        "text": text,
        "created": datetime(2026, 3, 1, 9, 0, 0, 5, UTC),
        "day": date(2026, 3, 1),
        "price": Decimal("12345678901234567890.10"),
        "user": UUID(int=1),
        "photo": b"\xff\x00",
        "branch": {"n": 2**62},
        "tags": {"value": None, "b": 0.5},
    }
    assert round_trip_datum(registry, schema, datum) == datum | {
        "created": "2026-03-01T09:00:00.000005Z",
        "day": "2026-03-01",
        "price": "12345678901234567890.10",
        "user": "00000000-0000-0000-0000-000000000001",
        "photo": "/wA=",
    }


def test_avro_string_is_the_review_text_with_plain_text(registry):
    register_schema(registry, "string")
    client = RegistryClient(RegistryConfig(schema_registry=registry.url))
    assert convert_values(AvroDeserializer(client, plain_text=True), SAMPLE_VALUE) == [b"Joy"]


@pytest.mark.parametrize(("field_type", "number"), [("int", 3), (TIMESTAMP_TYPE, MAX_LONG)])
def test_reference_to_another_subject_is_resolved(registry, field_type, number):
    film_type = {"type": "record", "name": "Film", "fields": [{"name": "n", "type": field_type}]}
    register_schema(registry, film_type, "film")
    references = [SchemaReference("Film", "film", 1)]
    schema = Schema(json.dumps(make_record_schema(film="Film")), references=references)
    datum = {"text": "Joy", "film": {"n": number}}
    assert round_trip_datum(registry, schema, datum) == datum


def test_top_level_union_of_references_is_resolved(registry):
    register_schema(registry, make_record_schema(created=TIMESTAMP_TYPE), "review")
    schema = Schema('["null", "Review"]', references=[SchemaReference("Review", "review", 1)])
    header = encode_header(registry.create_client().register_schema("in-value", schema))
    (value,) = convert_values(create_deserializer(registry.url), header + b"\2\6Joy\0")
    assert json.loads(value) == {"text": "Joy", "created": "1970-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    "field",
    [
        {"type": "string", "default": None},
        {"type": ["null", "int"], "default": "none"},
        {"type": {"type": "enum", "name": "E", "symbols": ["A"], "default": "B"}},
        {"type": {"type": "bytes", "logicalType": "decimal"}},
        {"type": DECIMAL_TYPE | {"scale": 10}},
        {"type": {"type": "fixed", "name": "F", "size": 1, "logicalType": "decimal", "precision": 9}},
        {"type": {"type": "string", "logicalType": "decimal"}},
        {"type": {"type": "string", "logicalType": "uuid"}},
    ],
)
def test_invalid_default_or_logical_type_is_ignored(registry, field):
    schema = make_record_schema()
    schema["fields"].append({"name": "unused", **field})
    register_schema(registry, schema)
    (value,) = convert_values(create_deserializer(registry.url), SAMPLE_VALUE + b"\0")
    assert json.loads(value)["text"] == "Joy"


def test_schema_guid_in_a_header_is_resolved(registry):
    guid = UUID(int=register_schema(registry, make_record_schema()))
    headers = [("__value_schema_id", b"\1" + guid.bytes)]
    values = convert_values(create_deserializer(registry.url), b"\6Joy", b'{"text":"Joy"}', headers=headers)
    assert values == [b'{"text":"Joy"}'] * 2


def test_deep_recursion_unbounded_arrays_and_oversized_decimals_are_rejected(registry):
    recursive_header, array_header, decimal_header = (
        encode_header(register_schema(registry, make_record_schema(**fields)))
        for fields in (
            {"reply": ["null", "Review"]},
            {"marks": {"type": "array", "items": "null"}},
            {"price": DECIMAL_TYPE},
        )
    )
    shallow_value, *problems = convert_values(
        create_deserializer(registry.url),
        recursive_header + b"\0\2\0\0",
        recursive_header + b"\0\2" * 400_000 + b"\0\0",
        array_header + b"\0\xfe" + b"\xff" * 7 + b"\x7f",
        decimal_header + b"\0\x80\x80\x01" + b"\x11" * 8192,
    )
    assert json.loads(shallow_value) == {"text": "", "reply": {"text": "", "reply": None}}
    assert [problem.reason for problem in problems] == ["invalid_avro"] * 3


@pytest.mark.parametrize("byte_count", [MAX_DECIMAL_BYTES, MAX_DECIMAL_BYTES + 1])
@pytest.mark.parametrize("base_type", ["bytes", "fixed"])
def test_decimal_length_limit_is_exact(registry, base_type, byte_count):
    if base_type == "bytes":
        fields = {"unused": "null", "price": ["null", DECIMAL_TYPE]}
    else:
        # `price` references the type by name.
        fixed_type = DECIMAL_TYPE | {"type": "fixed", "name": "Amount", "namespace": "a", "size": byte_count}
        fields = {"unused": ["null", fixed_type], "price": "a.Amount"}
    datum = {"text": "Joy", "unused": None, "price": (7).to_bytes(byte_count)}
    result = round_trip_datum(registry, make_record_schema(**fields), datum)
    if byte_count > MAX_DECIMAL_BYTES:
        assert result.reason == "invalid_avro"
    else:
        assert result == datum | {"price": "7"}


def test_out_of_range_timestamp_remains_a_number(registry):
    datum = {"text": "Joy", "expires": MAX_LONG}
    assert round_trip_datum(registry, make_record_schema(expires=TIMESTAMP_TYPE), datum) == datum


def test_out_of_range_timestamp_does_not_affect_other_values(registry):
    date_type = {"type": "int", "logicalType": "date"}
    schema = make_record_schema(
        history={"type": "array", "items": TIMESTAMP_TYPE},
        counts={"type": "map", "values": ["long", date_type]},
        reply=["null", "Review"],
    )
    schema["fields"].append({"name": "created", "type": TIMESTAMP_TYPE, "default": 0})
    counts = {"value": ("long", 1), "day": ("int", 1)}  # A tuple selects the union branch.
    datum = {"text": "Joy", "history": [0, MAX_LONG], "counts": counts, "reply": None, "created": 0}
    assert round_trip_datum(registry, schema, datum) == datum | {
        "history": ["1970-01-01T00:00:00Z", MAX_LONG],
        "counts": {"value": 1, "day": "1970-01-02"},
        "created": "1970-01-01T00:00:00Z",
    }


@pytest.mark.parametrize(
    ("schema", "datum"),
    [(TIMESTAMP_TYPE, MAX_LONG), ({"type": "array", "items": TIMESTAMP_TYPE}, [MAX_LONG])],
)
def test_out_of_range_timestamp_outside_a_record_remains_a_number(registry, schema, datum):
    assert round_trip_datum(registry, schema, datum) == datum


def test_import_does_not_modify_the_logical_readers_of_fastavro():
    script = (
        "from fastavro.read import LOGICAL_READERS\n"
        "original_readers = dict(LOGICAL_READERS)\n"
        "import reviewpulse.avro.deserializer, reviewpulse.avro.serializer\n"
        "assert LOGICAL_READERS == original_readers"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_arbitrary_payload_yields_json_or_a_problem(registry):
    schema = make_record_schema(created=["null", TIMESTAMP_TYPE], n={"type": "array", "items": "float"})
    register_schema(registry, schema)
    deserializer = create_deserializer(registry.url)

    @given(st.binary(max_size=30) | st.lists(st.sampled_from(b"\0\1\2\4\xff"), max_size=12).map(bytes))
    def check_payload(payload):
        (value,) = convert_values(deserializer, encode_header(1) + payload)
        assert value.reason == "invalid_avro" if isinstance(value, Problem) else "text" in json.loads(value)

    check_payload()


@pytest.mark.parametrize("fault", [200, 401, 403, 404, 429, 500, 503, "timeout"])
def test_registry_failure_raises_instead_of_rejecting_the_record(registry, fault, monkeypatch):
    monkeypatch.setattr(
        "reviewpulse.avro.registry_client._TIMEOUT_SECONDS", 0.5 if fault == "timeout" else 30
    )
    register_schema(registry, make_record_schema())
    deserializer = create_deserializer(
        registry.url, registry_username="u", registry_password="p", registry_login_without_tls=True
    )
    registry.fault = fault
    with pytest.raises(RegistryUnavailableError) as error_info:
        convert_values(deserializer, SAMPLE_VALUE)
    assert "Basic" not in str(error_info.value)
    registry.fault = None
    assert convert_values(deserializer, SAMPLE_VALUE) == [b'{"text":"Joy"}']


def test_closed_port_or_wrong_path_is_not_an_unknown_schema(registry, unreachable_address):
    for url in f"http://{unreachable_address}", f"{registry.url}/api":
        with pytest.raises(RegistryUnavailableError):
            convert_values(create_deserializer(url), SAMPLE_VALUE)


def test_mismatched_or_unknown_schema_is_a_problem_of_the_record(registry):
    register_schema(
        registry, {"type": "record", "name": "Order", "fields": [{"name": "n", "type": "int"}]}, "x"
    )
    problems = convert_values(create_deserializer(registry.url), SAMPLE_VALUE, encode_header(7) + b"\0")
    assert [problem.reason for problem in problems] == ["invalid_avro", "unknown_schema"]


def test_utf16_text_is_a_problem_of_the_record(registry):
    (value,) = convert_values(create_deserializer(registry.url), '{"text": "Joy"}'.encode("utf-16-be"))
    assert isinstance(value, Problem)


def test_unknown_id_is_requested_again_only_for_a_newer_record(registry):
    deserializer = create_deserializer(registry.url)
    convert_values(deserializer, *[SAMPLE_VALUE] * 50)
    assert registry.request_count == 1
    register_schema(registry, make_record_schema())
    assert convert_values(deserializer, SAMPLE_VALUE, timestamp=2**60) == [b'{"text":"Joy"}']


def test_rotated_password_is_reloaded_over_tls(tmp_path):
    authority, tls_context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls_context)
    authority.cert_pem.write_to_path(ca_path := tmp_path / "ca.pem")
    (password_path := tmp_path / "password").write_text("old\n")
    with FakeSchemaRegistry(tls_context) as registry:
        registry.schemas, registry.credentials = [{"schema": json.dumps(make_record_schema())}], "me:new"
        with pytest.raises(RegistryUnavailableError, match="certificate"):
            convert_values(create_deserializer(registry.url), SAMPLE_VALUE)
        deserializer = create_deserializer(
            registry.url,
            registry_username="me",
            registry_password_file=password_path,
            registry_ca_file=ca_path,
        )
        password_path.write_text("new\n")
        with pytest.raises(RegistryUnavailableError, match="401"):
            convert_values(deserializer, SAMPLE_VALUE)
        assert convert_values(deserializer, SAMPLE_VALUE) == [b'{"text":"Joy"}']


@pytest.mark.parametrize(
    "settings",
    [
        {"schema_registry": "https://me:hunter2@127.0.0.1"},
        {"schema_registry": "127.0.0.1:8081"},
        {"schema_registry": "http://127.0.0.1", "registry_username": "me", "registry_password": "hunter2"},
        {"schema_registry": "https://127.0.0.1", "registry_password": "hunter2"},
    ],
)
def test_unsafe_or_incomplete_settings_are_rejected_without_the_password(settings):
    with pytest.raises(UserError) as error_info:
        RegistryConfig(**settings)
    assert "hunter2" not in str(error_info.value)
