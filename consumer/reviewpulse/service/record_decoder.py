"""Decodes Kafka records: Avro to JSON, then the envelope, then the review."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from reviewpulse.avro.wire_format import find_schema_reference
from reviewpulse.config.topics import TopicConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.decoding.envelopes import OPERATIONS, EnvelopeReader, Operation, Payload
from reviewpulse.decoding.keys import ERASED_ID_HEADER, decode_key_as_id
from reviewpulse.kafka.types import VALUE_SCHEMA_HEADER, ConsumerRecord, TruncatedHeaders
from reviewpulse.schema.records import Problem, Refusal, Review, Source

if TYPE_CHECKING:
    from reviewpulse.avro.deserializer import AvroDeserializer

type DecodedRecord = Review | Refusal | None
"""None is an erasure."""

_OPERATION_HEADER = "__op"
_INPUT_TOO_LARGE = Problem(
    "too_large", "The decompressed record is over the limit. Shorten its key, value or headers."
)
_AVRO_WITHOUT_REGISTRY = Problem(
    "invalid_json", "The value looks like Avro. Set --schema-registry to read it."
)


class RecordDecoder:
    def __init__(self, decoder: Decoder, topics: TopicConfig, deserializer: AvroDeserializer | None) -> None:
        self._decoder, self._deserializer = decoder, deserializer
        self._envelopes = EnvelopeReader(decoder.input_format)
        self._id_field = decoder.input_format.id_field
        self._domains_by_topic = {topic: topics.get_domain(topic) for topic in topics.topics}

    def deserialize_records(
        self, records: Sequence[ConsumerRecord]
    ) -> tuple[list[bytes | None], list[bytes | Problem | None]]:
        """Return the keys and the values, with Avro as JSON. It may raise `RegistryUnavailableError`."""
        if deserializer := self._deserializer:
            return deserializer.convert_keys_to_json(records), deserializer.convert_to_json(records)
        return [record.key for record in records], [record.value for record in records]

    def decode_records(
        self, records: Sequence[ConsumerRecord]
    ) -> tuple[Sequence[ConsumerRecord], list[DecodedRecord]]:
        """Return the records whose keys and headers the outputs copy, and their contents.

        The record of an erasure has no value, so no output can contain the deleted text.
        """
        keys, values = self.deserialize_records(records)
        is_plain_batch = self._envelopes.is_plain_batch(values)
        output_records = list(records)
        decoded: list[DecodedRecord] = []
        for record, key, value in zip(records, keys, values, strict=True):
            topic, partition, offset = record.topic, record.partition, record.offset
            default_id = decode_key_as_id(key, self._id_field) if key else f"{topic}-{partition}-{offset}"
            source = Source(topic, partition, offset, record.timestamp)
            review: DecodedRecord
            if type(record.headers) is TruncatedHeaders:
                review = Refusal("", _INPUT_TOO_LARGE)
            elif is_plain_batch and type(value) is bytes and not (record.headers and _get_operation(record)):
                review = self._decoder.decode(value, default_id, self._domains_by_topic[topic], source)
            else:
                output_records[len(decoded)], review = self._decode_record(record, value, default_id, source)
            decoded.append(review)
        return output_records, decoded

    def _decode_record(
        self, record: ConsumerRecord, value: bytes | Problem | None, default_id: str | int, source: Source
    ) -> tuple[ConsumerRecord, DecodedRecord]:
        if value is None:
            return _build_tombstone(record, default_id), None
        if isinstance(value, Problem):
            return record, Refusal(default_id, value)
        payload = self._envelopes.unwrap(value)
        operation = payload.operation
        if operation != "delete":
            operation = _get_operation(record) or operation
        if operation:
            record = self._add_missing_key(record, payload)
        if operation != "delete":
            if payload.problem:
                return record, Refusal(default_id, payload.problem)
            if operation == "update":
                source = msgspec.structs.replace(source, update=True)
            domain = self._domains_by_topic[record.topic]
            review = self._decoder.decode(payload.value, default_id, domain, source)
            if not isinstance(review, Refusal):
                return record, review
            if not (operation == "update" and self._is_text_removed(review, payload)):
                is_avro = (
                    review.error.reason == "invalid_json"
                    and not self._deserializer
                    and find_schema_reference(value, record.headers, VALUE_SCHEMA_HEADER)
                )
                return record, Refusal(default_id, _AVRO_WITHOUT_REGISTRY) if is_avro else review
        row_id = self._envelopes.get_id(payload.row or {})
        return _build_tombstone(record, default_id if row_id is None else row_id), None

    def _is_text_removed(self, refusal: Refusal, payload: Payload) -> bool:
        """Whether the row's text is null or blank. An absent field is a wrong setting, and erases nothing."""
        return refusal.error.reason == "missing_text" and bool(self._envelopes.get_text(payload.row or {}))

    def _add_missing_key(self, record: ConsumerRecord, payload: Payload) -> ConsumerRecord:
        """Key a change event by its row's id, because its result or dead letter is erased by key."""
        if record.key is None and (row_id := self._envelopes.get_id(payload.row or {})) is not None:
            return record._replace(key=str(row_id).encode())
        return record


def _get_operation(record: ConsumerRecord) -> Operation | None:
    """Return the operation in the header that Debezium's `add.headers=op` writes."""
    for name, value in record.headers:
        if name == _OPERATION_HEADER and value:
            return OPERATIONS.get(value.strip(b'"'))
    return None


def _build_tombstone(record: ConsumerRecord, review_id: str | int) -> ConsumerRecord:
    is_id_in_key = record.key is None or (record.value is None and str(review_id).encode() == record.key)
    id_headers = [] if is_id_in_key else [(ERASED_ID_HEADER, msgspec.json.encode(review_id))]
    return record._replace(value=None, headers=[*record.headers, *id_headers])
