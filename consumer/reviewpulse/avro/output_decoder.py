"""Decodes the output topic to JSON for `tail` and `report`, whichever format the service wrote."""

from collections.abc import Callable
from typing import Any

import msgspec

from reviewpulse.avro.wire_format import HEADER_BYTES, parse_schema_id
from reviewpulse.config.schema_registry import RegistryConfig, RegistryUnavailableError
from reviewpulse.errors import UserError
from reviewpulse.kafka.types import ConsumerRecord
from reviewpulse.schema.records import Problem


def create_output_decoder(registry_config: RegistryConfig) -> Callable[[ConsumerRecord], bytes | None]:
    """Return a function that converts an Avro sentiment record to JSON, and leaves other values unchanged."""
    deserializer = None
    if registry_config.schema_registry:
        # These modules require the avro extra.
        from reviewpulse.avro.deserializer import AvroDeserializer
        from reviewpulse.avro.registry_client import RegistryClient

        deserializer = AvroDeserializer(RegistryClient(registry_config))

    def decode_value(record: ConsumerRecord) -> bytes | None:
        value: bytes | None = record.value
        if (schema_id := parse_schema_id(value)) is None:
            return value
        if deserializer is None:
            raise UserError(f"The topic {record.topic} contains Avro. Set --schema-registry.")
        try:
            datum = deserializer.deserialize(schema_id, record.value[HEADER_BYTES:], record.timestamp)
        except RegistryUnavailableError as error:
            raise UserError(str(error)) from error
        if isinstance(datum, Problem) and datum.reason == "unknown_schema":
            raise UserError(f"Cannot read {record.topic}. {datum.detail}")
        try:
            return _encode_json_record(datum)
        except TypeError, KeyError, AttributeError, ValueError, RecursionError:
            return value

    return decode_value


def _encode_json_record(datum: Any) -> bytes:
    """Encode the Avro `datum` as the service does with `--output-format json`."""
    for answer in (datum, *(datum.get("other_answers") or ())):
        # Decoding to Raw validates the JSON, which is then copied verbatim.
        answer["review"] = msgspec.json.decode(answer["review"], type=msgspec.Raw)
        spans = (*answer["aspects"], *answer["emoticons"], *answer["evidence"])
        for parent in (answer, answer.get("source") or {}, *spans):
            # JSON omits an unset field. Only `topic` is null there.
            for field_name in [name for name, value in parent.items() if value is None and name != "topic"]:
                del parent[field_name]
    return msgspec.json.encode(datum)
