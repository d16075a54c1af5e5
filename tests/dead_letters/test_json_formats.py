"""The JSON keys of the replay log and of `dead-letters list` are independent of the Python names."""

import msgspec

from reviewpulse.dead_letters.replay_log import encode_log_entry
from reviewpulse.dead_letters.summary import ReasonSummary
from reviewpulse.schema.records import Source

SOURCE = Source("reviews", 1, 2, 3)
SOURCE_JSON = b'{"topic":"reviews","partition":1,"offset":2,"timestamp":3}'


def test_replay_log_record_has_the_stored_keys():
    message = encode_log_entry("dead", SOURCE, "superseded")
    assert (message.topic, message.partition, message.key) == ("dead.replayed", 0, SOURCE_JSON)
    assert message.value == b'{"format":1,"source":%s,"fate":"superseded"}' % SOURCE_JSON


def test_summary_has_the_documented_keys():
    assert msgspec.json.encode(ReasonSummary("invalid_json", 4, 5, 6, "Fix it.", SOURCE)) == (
        b'{"reason":"invalid_json","waiting":4,"replayed":5,"superseded":6,"detail":"Fix it.","source":%s}'
        % SOURCE_JSON
    )
