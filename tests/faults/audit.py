"""Compares the outputs with the inputs, as a `read_committed` subscriber sees both.

Each input carries a serial number in a header, which a record, a dead letter and a tombstone all preserve.
"""

from dataclasses import dataclass, fields

import msgspec

from tests.support.kafka_client import Record, make_review_record
from tests.support.wait import wait_until

SERIAL_HEADER = "serial"
INVALID_JSON = b"{truncated"
ERASED_KEY_PREFIX = "erased-"
"""Keys that get one review and then one tombstone, both without a serial number."""
OVERSIZED_BYTES = 20 << 20
TEXTS = ["A warm film :)", "Dull and slow.", "剧情很精彩！", "太难看了", "Kind staff.", "No seats :("]


def make_numbered_record(serial_number, key_count=1000):
    """Return a review. Every 50 records include a tombstone, an invalid value and a review without a key."""
    key = None if serial_number % 50 == 29 else f"k{serial_number * 7 // 3 % key_count}".encode()
    value = {9: None, 19: INVALID_JSON}.get(serial_number % 50, _VALUES[serial_number % len(_VALUES)])
    return Record(value, key, [(SERIAL_HEADER, b"%d" % serial_number)])


_VALUES = [make_review_record(text).value for text in TEXTS]


@dataclass
class AuditResult:
    input_count: int = 0
    lost_count: int = 0
    duplicate_count: int = 0
    out_of_order_count: int = 0
    aborted_output_count: int = 0
    """Outputs of inputs that were aborted."""
    mismatch_count: int = 0
    """Outputs with an unexpected type, key or source."""
    unerased_count: int = 0
    """Erased keys whose last output is not their tombstone."""

    @property
    def violations(self):
        return {field.name: count for field in fields(self)[1:] if (count := getattr(self, field.name))}


class _Source(msgspec.Struct):
    topic: str
    partition: int
    offset: int


class _SentimentRecord(msgspec.Struct):
    source: _Source


def _get_identity(record):
    if (record.key or b"").startswith(ERASED_KEY_PREFIX.encode()):
        return record.key, record.value is None
    return record.get_header(SERIAL_HEADER)


def _get_expected_type(value):
    if value is None:
        return "tombstone"
    return "dead letter" if value == INVALID_JSON or len(value) >= OVERSIZED_BYTES else "record"


def read_inputs(kafka, topic, generation=0):
    """Describe each committed record of `topic`. `generation` counts how often the topic was recreated."""
    return {
        _get_identity(record): (
            (topic, record.partition, record.offset),
            generation,
            record.key,
            _get_expected_type(record.value),
        )
        for record in kafka.iterate_records(topic)
    }


def audit_delivery(kafka, deployment, archived_inputs=None):
    """`archived_inputs` holds the results of `read_inputs` for any other input topic."""
    inputs = read_inputs(kafka, deployment.movie_topic)
    inputs |= read_inputs(kafka, deployment.library_topic) | (archived_inputs or {})
    result, seen_serials, last_positions = AuditResult(len(inputs)), set(), {}
    for topic in (deployment.output_topic, deployment.dead_letter_topic):
        # A killed worker's open transaction hides all later records from read_committed consumers.
        wait_until(lambda topic=topic: kafka.is_stable(topic), f"the transactions on {topic} to end")
        for record in kafka.iterate_records(topic):
            serial_number = _get_identity(record)
            if serial_number not in inputs:
                result.aborted_output_count += 1
                continue
            if serial_number in seen_serials:
                result.duplicate_count += 1
                continue
            seen_serials.add(serial_number)
            source, generation, key, expected_type = inputs[serial_number]
            if topic == deployment.dead_letter_topic:
                is_correct = expected_type == "dead letter" and (
                    record.value == INVALID_JSON or record.get_header("reason") == "too_large"
                )
            elif record.value is None:
                is_correct = expected_type == "tombstone"
            else:
                reported_source = msgspec.json.decode(record.value, type=_SentimentRecord).source
                is_correct = expected_type == "record" and msgspec.structs.astuple(reported_source) == source
            result.mismatch_count += not is_correct or record.key != key
            result.unerased_count += serial_number == (key, False) and (key, True) in seen_serials
            if key is not None:
                # Order holds only within a partition, so a key that changes partition is out of order.
                ordering_key = topic, key, generation, *source[:2]
                partition, offset = last_positions.get(ordering_key, (record.partition, -1))
                result.out_of_order_count += partition != record.partition or offset > source[2]
                last_positions[ordering_key] = record.partition, source[2]
    result.lost_count = len(inputs) - len(seen_serials)
    return result
