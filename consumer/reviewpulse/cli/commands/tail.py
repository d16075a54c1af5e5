"""`reviewpulse tail`."""

from contextlib import closing, suppress

import msgspec

from reviewpulse.cli.options import (
    DEFAULT_CONNECTION,
    DEFAULT_REGISTRY,
    ConnectionFlags,
    CountOption,
    RegistryFlags,
)
from reviewpulse.config.topics import OUTPUT_TOPIC, expand_topic_pattern


def tail_records(
    *,
    output_topic: str = OUTPUT_TOPIC,
    from_beginning: bool = True,
    record_count: CountOption = None,
    text_field: str = "text",
    connection: ConnectionFlags = DEFAULT_CONNECTION,
    registry: RegistryFlags = DEFAULT_REGISTRY,
) -> None:
    """Print the sentiment records as they are committed.

    Parameters
    ----------
    output_topic
        Topic to read. With {domain} in the name, the topics of all domains are read.
    from_beginning
        Start at the earliest offset instead of the latest.
    record_count
        Exit after this many records.
    text_field
        Field of the review to display on a terminal.
    """
    from reviewpulse.avro.output_decoder import create_output_decoder
    from reviewpulse.cli.views.records import RecordPrinter
    from reviewpulse.decoding.keys import decode_erased_id
    from reviewpulse.kafka.consumer import follow_topics
    from reviewpulse.kafka.errors import translate_kafka_errors
    from reviewpulse.kafka.types import ConsumerRecord

    def format_tombstone(record: ConsumerRecord) -> bytes:
        return msgspec.json.encode({"id": decode_erased_id(record.key, record.headers), "erased": True})

    printer, decode_value = RecordPrinter(text_field), create_output_decoder(registry)
    topics = sorted(set(expand_topic_pattern(output_topic).values()))
    batches = follow_topics(connection, topics, from_beginning=from_beginning)
    remaining_count = record_count
    with suppress(KeyboardInterrupt), translate_kafka_errors(connection), closing(batches):
        for records in batches:
            lines = [decode_value(record) or format_tombstone(record) for record in records[:remaining_count]]
            printer.print_lines(lines)
            if remaining_count is not None:
                remaining_count -= len(lines)
                if remaining_count == 0:
                    return
