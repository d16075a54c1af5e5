"""The dead-letter headers contract declares every header that the codec writes."""

import json
from pathlib import Path

from reviewpulse.dead_letters.codec import MIN_TOPIC_BYTES, encode_dead_letter
from reviewpulse.kafka.types import ConsumerRecord, TopicInfo
from reviewpulse.schema.records import Problem

SCHEMA_PATH = Path(__file__).parents[2] / "contracts/dead-letter-headers.schema.json"


def test_contract_declares_the_headers_of_a_truncated_tombstone():
    empty_record = ConsumerRecord(*[0] * len(ConsumerRecord._fields))
    record = empty_record._replace(topic="input", key=b"k" * 3000, value=None, headers=[])
    topic_info = TopicInfo("dead-letter", 1, MIN_TOPIC_BYTES)
    message = encode_dead_letter(record, 0, Problem("too_large", "Shorten the key."), topic_info)
    assert {name for name, _ in message.headers} == set(json.loads(SCHEMA_PATH.read_text())["properties"])
