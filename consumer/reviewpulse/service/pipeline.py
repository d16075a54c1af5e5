"""Transforms a batch of input records into output messages: decode, score, encode. It does no Kafka I/O."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from reviewpulse.config.topics import TopicConfig, expand_topic_pattern
from reviewpulse.dead_letters.codec import encode_dead_letter, validate_dead_letter_topic
from reviewpulse.dead_letters.erasure_log import encode_erasure
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.kafka.partitioner import compute_key_hashes
from reviewpulse.kafka.types import (
    ConsumerRecord,
    Message,
    TopicInfo,
    build_forwarded_message,
)
from reviewpulse.schema.records import Problem, Reason, Refusal, Review, SentimentRecord
from reviewpulse.scoring.error_isolation import ErrorIsolatingScorer
from reviewpulse.scoring.merging import ScoreFunction, score_decoded
from reviewpulse.service.record_decoder import RecordDecoder

if TYPE_CHECKING:
    from reviewpulse.avro.deserializer import AvroDeserializer
    from reviewpulse.avro.serializer import AvroSerializer

_encode_json = msgspec.json.Encoder().encode
_EMPTY_RECORD = Problem("missing_text", "The record has no review and no key. An erasure needs a key.")
_OUTPUT_TOO_LARGE = Problem(
    "too_large", "The result does not fit the output topic. Raise its max.message.bytes, or set --keep."
)


@dataclass(frozen=True)
class AvroCodecs:
    """Without a deserializer, inputs must be JSON. Without a serializer, outputs are JSON."""

    deserializer: AvroDeserializer | None = None
    serializer: AvroSerializer | None = None


@dataclass
class BatchResult:
    """The messages of one batch in input order, and the values to record as metrics after their commit."""

    messages: list[Message] = field(default_factory=list)
    scored_reviews: list[tuple[Review, SentimentRecord]] = field(default_factory=list)
    dead_letter_reasons: list[Reason] = field(default_factory=list)
    tombstone_count: int = 0
    stage_seconds: dict[str, float] = field(default_factory=dict)


class Pipeline:
    def __init__(
        self,
        decoder: Decoder,
        score_reviews: ScoreFunction,
        topics: TopicConfig,
        topic_infos: Mapping[str, TopicInfo],
        avro: AvroCodecs,
    ) -> None:
        self._serializer = avro.serializer
        self._record_decoder = RecordDecoder(decoder, topics, avro.deserializer)
        self._score_reviews = ErrorIsolatingScorer(score_reviews)
        self._topics_by_domain = {
            domain: topic_infos[topic] for domain, topic in expand_topic_pattern(topics.output_topic).items()
        }
        self._output_topics = [topic_infos[topic] for topic in topics.output_topics]
        self._dead_letter_topic = topic_infos[topics.dead_letter_topic]
        self._erasure_log_topic = topic_infos[topics.erasure_log_topic]
        self._partitioner = topics.partitioner
        validate_dead_letter_topic(self._dead_letter_topic)

    def process_records(self, records: Sequence[ConsumerRecord]) -> BatchResult:
        """Map each record to exactly one of a sentiment record, a dead letter and a tombstone."""
        decode_start = time.perf_counter()
        self._register_output_schemas()
        records, decoded = self._record_decoder.decode_records(records)
        score_start = time.perf_counter()
        outputs = score_decoded(self._score_reviews, decoded)
        encode_start = time.perf_counter()
        result = self._encode_outputs(records, decoded, outputs)
        result.stage_seconds = {
            "decode": score_start - decode_start,
            "score": encode_start - score_start,
            "encode": time.perf_counter() - encode_start,
        }
        return result

    def deserialize_values(self, records: Sequence[ConsumerRecord]) -> None:
        """Make the Schema Registry requests of `records`. It may raise `RegistryUnavailableError`."""
        self._register_output_schemas()
        self._record_decoder.deserialize_records(records)

    def _register_output_schemas(self) -> None:
        if self._serializer:
            self._serializer.register_schemas(topic.name for topic in self._output_topics)

    def _encode_outputs(
        self,
        records: Sequence[ConsumerRecord],
        decoded: Sequence[Review | Refusal | None],
        outputs: Sequence[SentimentRecord | Refusal | None],
    ) -> BatchResult:
        result, encode_value = BatchResult(), self._select_encoder()
        key_hashes = compute_key_hashes(
            [record.key for record in records], [record.partition for record in records], self._partitioner
        )
        for record, key_hash, review, output in zip(records, key_hashes, decoded, outputs, strict=True):
            if output is None:
                self._add_tombstone(record, key_hash, result)
            elif isinstance(output, Refusal):
                self._add_dead_letter(record, key_hash, output.error, result)
            elif message := build_forwarded_message(
                record, key_hash, encode_value(output), self._topics_by_domain[output.domain]
            ):
                assert isinstance(review, Review)
                result.messages.append(message)
                result.scored_reviews.append((review, output))
            else:
                self._add_dead_letter(record, key_hash, _OUTPUT_TOO_LARGE, result)
        return result

    def _select_encoder(self) -> Callable[[SentimentRecord], bytes]:
        if serializer := self._serializer:
            return lambda output: serializer.serialize(output, self._topics_by_domain[output.domain].name)
        return _encode_json

    def _add_tombstone(self, record: ConsumerRecord, key_hash: int, result: BatchResult) -> None:
        # A review can override its topic's domain, so the key may exist on any output topic.
        messages = [
            message
            for topic in self._output_topics
            if (message := build_forwarded_message(record, key_hash, None, topic))
        ]
        if record.key is None:
            self._add_dead_letter(record, key_hash, _EMPTY_RECORD, result)
            return
        result.messages.append(encode_erasure(record, key_hash, self._erasure_log_topic))
        if len(messages) < len(self._output_topics):
            self._add_dead_letter(record, key_hash, _OUTPUT_TOO_LARGE, result)
        else:
            result.messages += messages
            result.tombstone_count += 1

    def _add_dead_letter(
        self, record: ConsumerRecord, key_hash: int, problem: Problem, result: BatchResult
    ) -> None:
        result.messages.append(encode_dead_letter(record, key_hash, problem, self._dead_letter_topic))
        result.dead_letter_reasons.append(problem.reason)
