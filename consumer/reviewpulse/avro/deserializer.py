"""Deserializes wire-format values, and attributes each failure to the value or to the registry.

confluent-kafka's AvroDeserializer is not used, because it lacks the limits of `schema_parser`: one record
could overflow the native stack, expand to an unbounded array, or spend minutes in a decimal conversion.
It also accepts trailing bytes, and repeats the registry request for every record with an unknown ID.
"""

import math
import time
from collections.abc import Sequence
from typing import Any

import msgspec
from confluent_kafka.schema_registry import Schema

from reviewpulse.avro.registry_client import RegistryClient
from reviewpulse.avro.schema_parser import PayloadParser, create_payload_parser
from reviewpulse.avro.wire_format import SchemaId, find_schema_reference
from reviewpulse.config.schema_registry import RegistryUnavailableError
from reviewpulse.decoding.envelopes import MAX_ENVELOPE_BYTES, parse_object
from reviewpulse.kafka.types import KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER, ConsumerRecord
from reviewpulse.schema.records import Problem

_BATCH_LOOKUP_TIMEOUT_SECONDS = 5
_MAX_UNKNOWN_ID_COUNT = 10_000
_MAX_SCHEMA_ID = (1 << 31) - 1
_encode_json = msgspec.json.Encoder().encode


class AvroDeserializer:
    def __init__(self, registry_client: RegistryClient, *, plain_text: bool = False) -> None:
        self._registry_client, self._plain_text = registry_client, plain_text
        self._parsers: dict[SchemaId, PayloadParser | Problem] = {}
        self._unknown_id_timestamps: dict[SchemaId, float] = {}
        """A negative cache: for each unknown ID, only a record with a later timestamp repeats the lookup."""

    def convert_to_json(self, records: Sequence[ConsumerRecord]) -> list[bytes | Problem | None]:
        """Return the value of each record, with Avro converted to JSON and other formats unchanged."""
        deadline = time.monotonic() + _BATCH_LOOKUP_TIMEOUT_SECONDS
        values: list[bytes | Problem | None] = []
        for record in records:
            value = record.value
            if value is not None and (reference := _find_avro(value, record, VALUE_SCHEMA_HEADER)):
                value = self.deserialize(*reference, record.timestamp, deadline)
                if self._plain_text and isinstance(value, str):
                    value = value.encode()
                elif not isinstance(value, Problem):
                    value = _encode_json(value)
            values.append(value)
        return values

    def convert_keys_to_json(self, records: Sequence[ConsumerRecord]) -> list[bytes | None]:
        """Return the key of each record, converted to JSON if it is valid Avro, and otherwise unchanged."""
        deadline = time.monotonic() + _BATCH_LOOKUP_TIMEOUT_SECONDS
        keys = []
        for record in records:
            key = record.key
            # A big-endian integer also starts with zero bytes. Its ID is 0, or is requested only once.
            if key and (reference := _find_avro(key, record, KEY_SCHEMA_HEADER)) and reference[0]:
                datum = self.deserialize(*reference, 0, deadline)
                if not isinstance(datum, Problem):
                    # `JsonConverter`'s wrapper distinguishes an integer from a key of digits.
                    key = _encode_json({"schema": None, "payload": datum})
            keys.append(key)
        return keys

    def deserialize(
        self, schema_id: SchemaId, payload: bytes, timestamp: int, deadline: float = math.inf
    ) -> Any:
        """Return the datum in `payload`, or a `Problem`. `timestamp` is that of its record."""
        parser = self._parsers.get(schema_id) or self._load_parser(schema_id, timestamp, deadline)
        if isinstance(parser, Problem):
            return parser
        try:
            return parser(payload)
        except Exception:  # fastavro raises many exception types, and some messages contain the data.
            return Problem(
                "invalid_avro", f"The value does not match schema {schema_id}. Check its producer."
            )

    def _load_parser(self, schema_id: SchemaId, timestamp: int, deadline: float) -> PayloadParser | Problem:
        is_in_range = isinstance(schema_id, str) or schema_id <= _MAX_SCHEMA_ID
        if is_in_range and timestamp > self._unknown_id_timestamps.get(schema_id, -math.inf):
            if time.monotonic() > deadline:
                # The service loop must poll again. The next attempt reuses the cached parsers.
                raise RegistryUnavailableError(
                    f"{self._registry_client.description} did not return the schemas of one batch within "
                    f"{_BATCH_LOOKUP_TIMEOUT_SECONDS} seconds."
                )
            if schemas := self._registry_client.fetch_schemas(schema_id):
                self._parsers[schema_id] = parser = _compile_schemas(schemas, schema_id)
                return parser
            if len(self._unknown_id_timestamps) >= _MAX_UNKNOWN_ID_COUNT:
                self._unknown_id_timestamps.clear()
            self._unknown_id_timestamps[schema_id] = max(time.time() * 1000, timestamp)
        return Problem(
            "unknown_schema",
            f"The Schema Registry has no schema {schema_id}. Check which registry the producer uses.",
        )


def _find_avro(data: bytes, record: ConsumerRecord, header_name: str) -> tuple[SchemaId, bytes] | None:
    """Return None for JSON, which needs no schema, and for oversized `data`, which the decoder rejects."""
    reference = find_schema_reference(data, record.headers, header_name)
    if reference is None or len(data) > MAX_ENVELOPE_BYTES:
        return None
    return None if reference[1].startswith(b"{") and parse_object(data) else reference


def _compile_schemas(schemas: Sequence[Schema], schema_id: SchemaId) -> PayloadParser | Problem:
    if schemas[-1].schema_type == "JSON":
        return msgspec.json.decode
    if schemas[-1].schema_type not in (None, "AVRO"):
        return Problem("invalid_avro", f"Schema {schema_id} is not an Avro schema. Send Avro or JSON.")
    try:
        return create_payload_parser(schemas)
    except Exception:  # fastavro raises many exception types for an invalid schema.
        return Problem(
            "invalid_avro", f"Schema {schema_id} is invalid, or has an array of zero-length items. Change it."
        )
