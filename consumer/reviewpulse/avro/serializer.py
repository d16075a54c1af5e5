"""Serializes sentiment records in the wire format.

confluent-kafka's AvroSerializer (2.17) writes the same bytes, but is not used. It measures 39.5 µs per record
against 36.7 µs for the direct fastavro call. It requests the schema ID while serializing the first record,
outside the error handling of `RegistryClient`. Importing it also modifies fastavro's global logical types.
"""

from collections.abc import Iterable
from io import BytesIO

import fastavro
import msgspec

from reviewpulse.avro.registry_client import RegistryClient
from reviewpulse.avro.wire_format import encode_header
from reviewpulse.contracts.avro_schema import build_avro_schema
from reviewpulse.schema.records import SentimentRecord

_LONG_RANGE = range(-(1 << 63), 1 << 63)
_encode_json = msgspec.json.Encoder().encode


class AvroSerializer:
    def __init__(self, registry_client: RegistryClient) -> None:
        self._registry_client = registry_client
        self._schema = fastavro.parse_schema(build_avro_schema())
        self._headers_by_topic: dict[str, bytes] = {}

    def register_schemas(self, topics: Iterable[str]) -> None:
        """Register the record schema once for each topic. Call this before `serialize`."""
        for topic in topics:
            if topic not in self._headers_by_topic:
                schema_id = self._registry_client.register_schema(topic, build_avro_schema())
                self._headers_by_topic[topic] = encode_header(schema_id)

    def serialize(self, record: SentimentRecord, topic: str) -> bytes:
        review_id = record.id if isinstance(record.id, str) or record.id in _LONG_RANGE else str(record.id)
        avro_record = msgspec.structs.replace(
            record, id=review_id, review=_encode_json(record.review).decode()
        )
        if record.other_answers:
            answers = [
                msgspec.structs.replace(answer, review=_encode_json(answer.review).decode())
                for answer in record.other_answers
            ]
            avro_record = msgspec.structs.replace(avro_record, other_answers=answers)
        payload = BytesIO()
        fastavro.schemaless_writer(payload, self._schema, msgspec.to_builtins(avro_record))
        return self._headers_by_topic[topic] + payload.getvalue()
