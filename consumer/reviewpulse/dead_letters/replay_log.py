"""The log of replayed and superseded dead letters. It is a topic, because group offsets would expire."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from reviewpulse.dead_letters.codec import DeadLetter, decode_dead_letter
from reviewpulse.errors import UserError
from reviewpulse.kafka.consumer import get_beginning_offsets, scan_to_end
from reviewpulse.kafka.types import KafkaConsumer, Message
from reviewpulse.schema.records import Source

ReplayStatus = Literal["replayed", "superseded"]


class _LogEntry(msgspec.Struct):
    """The value of a replay log record. The JSON keys are a stored format."""

    format_version: Literal[1] = msgspec.field(name="format")
    source: Source = msgspec.field(name="source")
    status: ReplayStatus = msgspec.field(name="fate")


def get_replay_log_topic(dead_letter_topic: str) -> str:
    return f"{dead_letter_topic}.replayed"


def encode_log_entry(dead_letter_topic: str, source: Source, status: ReplayStatus) -> Message:
    key, value = msgspec.json.encode(source), msgspec.json.encode(_LogEntry(1, source, status))
    return Message(get_replay_log_topic(dead_letter_topic), 0, key, value, [])


def read_replay_statuses(consumer: KafkaConsumer, dead_letter_topic: str) -> dict[Source, ReplayStatus]:
    log_topic = get_replay_log_topic(dead_letter_topic)
    records = scan_to_end(consumer, get_beginning_offsets(consumer, [log_topic]))
    entries = (msgspec.json.decode(record.value or b"", type=_LogEntry) for record in records)
    try:
        return {entry.source: entry.status for entry in entries}
    except msgspec.DecodeError, UnicodeDecodeError:
        raise UserError(
            f"The topic {log_topic} contains a record that this version cannot read. Upgrade ReviewPulse."
        ) from None


def read_dead_letters(consumer: KafkaConsumer, dead_letter_topic: str) -> Iterator[DeadLetter | None]:
    """Iterate over `dead_letter_topic`, with None for each record that is not a readable dead letter."""
    if not (positions := get_beginning_offsets(consumer, [dead_letter_topic])):
        raise UserError(f"There is no topic {dead_letter_topic}. Check --dead-letter-topic.")
    return map(decode_dead_letter, scan_to_end(consumer, positions))
