"""Checks the field settings against the latest records of each input topic. It prints no field's value."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from reviewpulse.config.input_format import InputFormat
from reviewpulse.config.schema_registry import RegistryUnavailableError
from reviewpulse.config.service import WorkerConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.decoding.envelopes import EnvelopeReader, Members, parse_object
from reviewpulse.decoding.field_paths import get_field
from reviewpulse.doctor.findings import Finding
from reviewpulse.files.readers.column_names import format_names
from reviewpulse.kafka.consumer import get_beginning_offsets, open_consumer, scan_to_end
from reviewpulse.kafka.types import ConsumerRecord, KafkaConsumer
from reviewpulse.schema.records import Refusal
from reviewpulse.service.factory import create_avro_codecs
from reviewpulse.service.record_decoder import RecordDecoder

_OFFSETS_PER_PARTITION = 20
_MAX_SAMPLE_SIZE = 100
_OPTIONAL_FIELDS = ("id", "domain", "language", "item", "rating", "date")


def check_inputs(config: WorkerConfig) -> Iterator[Finding]:
    deserializer = create_avro_codecs(config).deserializer
    decoder = RecordDecoder(Decoder(config.input_format), config.topics, deserializer)
    with open_consumer(config.connection) as consumer:
        for topic in dict.fromkeys(config.topics.topics):
            try:
                yield from _check_sample(topic, _read_sample(consumer, topic), decoder, config.input_format)
            except RegistryUnavailableError:
                yield Finding("warning", "unchecked", f"The records of {topic}, which need the registry.")


def _read_sample(consumer: KafkaConsumer, topic: str) -> list[ConsumerRecord]:
    beginning_offsets = get_beginning_offsets(consumer, [topic])
    end_offsets = consumer.end_offsets(list(beginning_offsets)) if beginning_offsets else {}
    positions = {
        partition: max(offset, end_offsets[partition] - _OFFSETS_PER_PARTITION)
        for partition, offset in beginning_offsets.items()
    }
    return list(islice(scan_to_end(consumer, positions), _MAX_SAMPLE_SIZE))


def _check_sample(
    topic: str, records: Sequence[ConsumerRecord], decoder: RecordDecoder, input_format: InputFormat
) -> Iterator[Finding]:
    results = [result for result in decoder.decode_records(records)[1] if result is not None]
    if not results:
        return
    reader, values = EnvelopeReader(input_format), decoder.deserialize_records(records)[1]
    parsed_values = [parse_object(reader.unwrap(value).value) for value in values if isinstance(value, bytes)]
    rows = [parsed_value[1] for parsed_value in parsed_values if parsed_value]
    field_names = dict.fromkeys(name for row in rows for name in _list_field_paths(row))
    fields_note = f" The fields are {format_names(field_names)}." if field_names else ""
    problems = Counter(result.error for result in results if isinstance(result, Refusal))
    valid_count = len(results) - problems.total()
    summary = f"{valid_count} of {len(results)} sampled records of {topic} are valid reviews."
    if problems:
        summary += f" {problems.most_common(1)[0][0].detail}{fields_note}"
    yield Finding("ok" if not problems else "warning" if valid_count else "problem", "input", summary)
    for field in _OPTIONAL_FIELDS:
        path = getattr(input_format, f"{field}_field")
        if path != field and not any(get_field(row, path) for row in rows):
            message = f"--{field}-field {path!r} matches no sampled record of {topic}.{fields_note}"
            yield Finding("warning", "input", message)


def _list_field_paths(row: Members) -> Iterator[str]:
    """Yield the names in `row`, with dotted paths for the members of its objects."""
    for name, value in row.items():
        nested_object = parse_object(bytes(value)) if bytes(value).startswith(b"{") else None
        yield from [f"{name}.{member}" for member in nested_object[1]] if nested_object else [name]
