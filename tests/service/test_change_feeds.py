"""Connect wrappers, Debezium events and Schema Registry framing, from input records to output messages."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewpulse import Scorer
from reviewpulse.avro.deserializer import AvroDeserializer
from reviewpulse.avro.registry_client import RegistryClient
from reviewpulse.config.input_format import InputFormat
from reviewpulse.config.schema_registry import RegistryConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.decoding.envelopes import EnvelopeReader
from reviewpulse.decoding.keys import decode_erased_id, decode_key_as_id
from reviewpulse.kafka.admin import build_topic_configs
from reviewpulse.kafka.types import ConsumerRecord, TopicInfo
from reviewpulse.monitoring.service_metrics import ServiceMetrics
from reviewpulse.service.pipeline import AvroCodecs, Pipeline
from tests.support.fake_schema_registry import FakeSchemaRegistry, make_record_schema

ROW = {"id": 7, "text": "NaN chairs, but kind staff."}
PREFIX = b"\0\0\0\0\x07"


def encode(value):
    return value if value is None or isinstance(value, bytes) else json.dumps(value).encode()


def wrap(payload):
    return {"schema": {"type": "struct"}, "payload": payload}


def make_event(op, before=None, after=None):
    return {"before": before, "after": after, "source": {"table": "reviews"}, "op": op, "ts_ms": 1}


@pytest.fixture(scope="module")
def process():
    scorer, topics = Scorer.load(), TopicConfig()
    infos = {name: TopicInfo(name, 1, 1 << 22) for name in build_topic_configs(topics)}

    def process_values(*values, key=b"7", headers=(), deserializer=None, **settings):
        decoder = Decoder(InputFormat(**settings))
        empty_record = ConsumerRecord(*[0] * len(ConsumerRecord._fields))
        record = empty_record._replace(topic="reviews.library", key=encode(key), headers=list(headers))
        pipeline = Pipeline(decoder, scorer.score_reviews, topics, infos, AvroCodecs(deserializer))
        result = pipeline.process_records([record._replace(value=encode(value)) for value in values])
        result.messages = [item for item in result.messages if item.topic != topics.erasure_log_topic]
        return result

    return process_values


@pytest.mark.parametrize(
    "value",
    [
        wrap(ROW),
        make_event("r", after=ROW),
        wrap(make_event("c", after=ROW)),
        make_event("c", after=json.dumps(ROW)),
        json.dumps(ROW),
        PREFIX + encode(ROW),
        b"\1" + bytes(16) + encode(make_event("c", after=ROW)),
    ],
)
def test_enveloped_row_gives_the_record_of_the_plain_row(process, value):
    plain, enveloped = process(ROW, value).messages
    assert enveloped == plain and json.loads(plain.value)["review"] == ROW


def test_non_finite_numbers_become_null_outside_strings(process):
    (message,) = process(ROW | {"rating": float("nan"), "range": [float("-inf")]}).messages
    assert json.loads(message.value)["review"] == ROW | {"rating": None, "range": [None]}


def test_review_with_the_field_names_of_an_envelope_is_unchanged(process):
    review = ROW | make_event("d", before=ROW) | wrap(None)
    assert json.loads(process(review).messages[0].value)["review"] == review


@pytest.mark.parametrize("key", [None, b"other", {"id": 7}, wrap({"id": 7}), b"Struct{id=7}"])
@pytest.mark.parametrize(
    "delete",
    [
        wrap(make_event("d", before=ROW)),
        make_event("d", before=ROW | {"text": "x" * (1 << 20)}),
        make_event("u", before=ROW, after=ROW | {"text": None}),
        ROW | {"__deleted": "true"},
        wrap(ROW | {"__op": "d"}),
    ],
)
def test_delete_is_a_tombstone_with_the_key_and_id_of_its_review(process, key, delete):
    review, tombstone = process(make_event("c", after=ROW), delete, key=key).messages
    assert (tombstone.topic, tombstone.value) == (review.topic, None)
    assert tombstone.key is not None and tombstone.key == review.key
    assert decode_erased_id(tombstone.key, tombstone.headers) == 7


@pytest.mark.parametrize(
    ("event", "headers"),
    [
        (make_event("c", after=ROW | {"domain": "unknown"}), []),
        (make_event("u", before=ROW, after=ROW | {"text": "__debezium_unavailable_value"}), []),
        (ROW | {"text": "__debezium_unavailable_value"}, [("__op", b"u")]),
    ],
)
def test_refused_keyless_event_has_the_key_of_its_delete(process, event, headers):
    refused, deleted = process(event, key=None, headers=headers), process(make_event("d", ROW), key=None)
    assert len(refused.dead_letter_reasons) == 1
    assert refused.messages[0].key == deleted.messages[0].key == b"7"


def test_delete_header_erases_a_row_with_an_unavailable_text(process):
    result = process(ROW | {"text": "__debezium_unavailable_value"}, headers=[("__op", b"d")])
    assert (result.tombstone_count, result.dead_letter_reasons) == (1, [])


def test_delete_without_key_or_id_is_a_dead_letter_without_the_text(process):
    result = process(make_event("d", before={"text": "Secret."}), key=None)
    assert result.dead_letter_reasons == ["missing_text"] and result.messages[0].value == b""


@pytest.mark.parametrize(
    "event",
    [
        make_event("t"),
        make_event("u", after={"body": "Fine."}),
        make_event("u", after={"text": "__debezium_unavailable_value"}),
    ],
)
def test_event_without_a_usable_text_is_a_dead_letter(process, event):
    assert process(event).dead_letter_reasons == ["missing_text"]


def test_text_field_inside_the_envelope_still_works(process):
    events = wrap(make_event("u", after=ROW)), wrap(make_event("d", before=ROW))
    update, tombstone = process(*events, text_field="payload.after.text").messages
    assert json.loads(update.value)["review"] == events[0] and tombstone.value is None


def test_updates_are_marked_and_counted_separately(process):
    result = process(ROW, make_event("u", after=ROW), ROW | {"__op": "u"})
    scored = result.scored_reviews + process(ROW, headers=[("__op", b"u")]).scored_reviews
    assert [record.source.update is True for _, record in scored] == [False, True, True, True]
    metrics = ServiceMetrics("model")
    metrics.record_committed_batch(
        input_timestamps_ms=[1] * 4,
        scored_reviews=scored,
        dead_letter_reasons=[],
        tombstone_count=0,
        stage_seconds={},
    )
    totals = {
        family.name: sum(sample.value for sample in family.samples) for family in metrics.registry.collect()
    }
    assert (totals["reviewpulse_reviews"], totals["reviewpulse_updates"]) == (1, 3)


def test_value_schema_header_is_kept_only_on_a_dead_letter(process):
    headers = [("__value_schema_id", b"\1" + bytes(16))]
    review, dead_letter = process(ROW, b"\6Joy", headers=headers).messages
    assert review.headers == [] and dead_letter.headers[:1] == headers


def test_avro_events_and_keys_are_decoded(process):
    fields = {"before": ["null", make_record_schema()], "after": ["null", "Review"], "op": "string"}
    event_schema = {
        "type": "record",
        "name": "Envelope",
        "fields": [{"name": name, "type": field_type} for name, field_type in fields.items()],
    }
    key_schema = {"type": "record", "name": "Key", "fields": [{"name": "pk", "type": "long"}]}
    with FakeSchemaRegistry() as registry:
        serialize, row = registry.create_serializer(event_schema, "in"), {"text": "Fine."}
        review, *tombstones = process(
            serialize({"before": None, "after": row, "op": "c"}),
            serialize({"before": row, "after": None, "op": "d"}),
            None,
            key=registry.create_serializer(key_schema, "key")({"pk": 7}),
            deserializer=AvroDeserializer(RegistryClient(RegistryConfig(schema_registry=registry.url))),
        ).messages
    assert json.loads(review.value)["id"] == 7
    assert [(item.value, decode_erased_id(item.key, item.headers)) for item in tombstones] == [(None, 7)] * 2


@pytest.mark.parametrize(
    ("key", "expected_id"),
    [
        (b"7", "7"),
        (b'"a1"', "a1"),
        (wrap(7), 7),
        ({"site": 1, "id": 7}, 7),
        ({"a": 1, "b": 2}, '{"a":1,"b":2}'),
        (b"\xff", "ff"),
    ],
)
def test_key_gives_the_default_id(key, expected_id):
    assert decode_key_as_id(encode(key)) == expected_id


_FRAGMENTS = [
    b"{",
    b"}",
    b'"',
    b":",
    b",",
    b"\\",
    b"\xff",
    b"NaN",
    b"null",
    PREFIX,
    b'"op":"d"',
    b'"after":',
    b"Struct{a=",
]


@given(st.lists(st.sampled_from(_FRAGMENTS)).map(b"".join))
def test_malformed_key_or_value_raises_nothing(data):
    assert isinstance(decode_key_as_id(data), str | int)
    assert isinstance(EnvelopeReader(InputFormat()).unwrap(data).value, bytes)
