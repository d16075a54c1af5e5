"""The producer: publishes the service's outputs, and sends reviews to the input topics."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count, islice
from typing import Any

from kafka import KafkaProducer, errors

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import Partitioner, TopicConfig, expand_topic_pattern
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import INPUT_TOPIC_CONFIG, ensure_topics
from reviewpulse.kafka.client_patches import (
    append_to_open_batch,
    force_close_producer,
    get_last_transaction_error,
    was_batch_split,
)
from reviewpulse.kafka.connection_probe import build_verified_options
from reviewpulse.kafka.partitioner import compute_key_hashes
from reviewpulse.kafka.types import Message, TopicInfo, TopicPartition
from reviewpulse.schema.records import Domain

OutgoingReview = tuple[Domain, bytes | None, bytes]
"""A review's domain, key and value."""


class RecordRejectedError(errors.KafkaError):  # type: ignore[misc]
    """The broker rejected a record because of its topic's configuration."""

    def __init__(self, topic: str, *, is_too_large: bool) -> None:
        super().__init__(topic)
        self.topic = topic
        self._cause = (
            "that exceeds its max.message.bytes. Raise that limit"
            if is_too_large
            else "as invalid. A compacted topic rejects records without a key. Set cleanup.policy=delete"
        )

    def __str__(self) -> str:
        return (
            f"The topic {self.topic} rejected a record {self._cause}, "
            "or grant this user DescribeConfigs on the topic."
        )


@contextmanager
def fail_on_permanent_rejection(
    topic_infos: Mapping[str, TopicInfo], describe_topics: Callable[[], Mapping[str, TopicInfo]]
) -> Iterator[None]:
    """Reraise a `RecordRejectedError` as a `UserError` if a retry would build the same record again."""
    try:
        yield
    except RecordRejectedError as error:
        if describe_topics()[error.topic] == topic_infos[error.topic]:
            raise UserError(str(error)) from error
        raise


@contextmanager
def open_producer(
    connection: ConnectionConfig, topic_byte_limits: list[int], **options: Any
) -> Iterator[KafkaProducer]:
    """Open a producer. `topic_byte_limits` contains the max.message.bytes of each destination topic."""
    producer = KafkaProducer(
        **build_verified_options(connection),
        allow_auto_create_topics=False,
        metrics_enabled=False,
        compression_type=None if connection.compression == "none" else connection.compression,
        max_request_size=max(topic_byte_limits),
        # The limit applies to a whole record batch. The client splits an oversized batch, but flush() then
        # returns before the halves are sent.
        batch_size=min(1 << 18, min(topic_byte_limits) // 2),
        # Callers always flush, so lingering adds no latency. It prevents partially filled requests.
        linger_ms=1000,
        # A transaction that closely follows another gets a retriable error. The default backoff is 100 ms.
        retry_backoff_ms=10,
        **options,
    )
    try:
        yield producer
    except errors.KafkaError as error:
        # Raise the underlying error, because the client reports it as a generic one.
        cause = get_last_transaction_error(producer)
        if isinstance(cause, errors.AuthorizationError | errors.ProducerFencedError) and cause is not error:
            raise cause from error
        raise
    finally:
        try:
            producer.close(timeout=1)
        except errors.KafkaError:
            force_close_producer(producer)


def publish_messages(producer: KafkaProducer, messages: Iterable[Message]) -> None:
    """Send `messages`, and wait until all are acknowledged."""
    messages_by_partition: dict[tuple[str, int], list[Message]] = defaultdict(list)
    for message in messages:
        messages_by_partition[message.topic, message.partition].append(message)
    # Equal timestamps in a batch let a reader compare the order of batches across topics.
    timestamp_ms = int(time.time() * 1000)
    pending_batches = [
        (topic, *futures)
        for (topic, _), partition_messages in messages_by_partition.items()
        for futures in _enqueue_messages(producer, iter(partition_messages), timestamp_ms)
    ]
    with suppress(errors.UnknownError):  # Raised if a batch is split during the flush.
        producer.flush()
    for topic, send_future, batch_future in pending_batches:
        if was_batch_split(send_future, batch_future) or isinstance(
            send_future.exception, errors.MessageSizeTooLargeError
        ):
            raise RecordRejectedError(topic, is_too_large=True)
        if isinstance(send_future.exception, errors.InvalidRecordError | errors.CorruptRecordError):
            raise RecordRejectedError(topic, is_too_large=False)
    for _, send_future, _ in pending_batches:
        send_future.get()  # flush() only logs a failure.


def _enqueue_messages(
    producer: KafkaProducer, messages: Iterator[Message], timestamp_ms: int
) -> Iterator[tuple[Any, Any]]:
    """Enqueue the `messages` of one partition, calling `send` only for the first record of each batch.

    Yield the future of that record and the future of its batch.
    """
    message = next(messages, None)
    while message:
        partition = TopicPartition(message.topic, message.partition)
        send_future = producer.send(
            message.topic, message.value, message.key, message.headers, message.partition, timestamp_ms
        )
        batch_future, message = append_to_open_batch(producer, partition, send_future, messages, timestamp_ms)
        yield send_future, batch_future


@contextmanager
def open_review_sender(
    connection: ConnectionConfig, topic_pattern: str, partitioner: Partitioner
) -> Iterator[Callable[[Iterable[OutgoingReview]], list[bool]]]:
    """Yield a function that sends reviews and waits until they are acknowledged.

    It returns one flag per review, which is False if the review exceeds its topic's limit and was skipped.
    """
    topics_by_domain = expand_topic_pattern(topic_pattern)
    topic_configs = dict.fromkeys(topics_by_domain.values(), INPUT_TOPIC_CONFIG)
    topic_infos = ensure_topics(connection, topic_configs, TopicConfig.partitions)
    round_robin_indices = count()

    with open_producer(connection, [topic.max_message_bytes for topic in topic_infos.values()]) as producer:

        def send_reviews(reviews: Iterable[OutgoingReview]) -> list[bool]:
            futures, reviews = [], list(reviews)
            keys = [key for _, key, _ in reviews]
            key_hashes = compute_key_hashes(keys, islice(round_robin_indices, len(keys)), partitioner)
            for (domain, key, value), key_hash in zip(reviews, key_hashes, strict=True):
                topic = topic_infos[topics_by_domain[domain]]
                partition = key_hash % topic.partition_count
                if len(key or b"") + len(value) <= topic.max_payload_bytes:
                    futures.append(producer.send(topic.name, value, key, partition=partition))
                else:
                    futures.append(None)
            producer.flush()
            return [future is not None and future.get() is not None for future in futures]

        try:
            yield send_reviews
        except errors.KafkaError as error:
            # A user without Write on any topic gets no producer id. The client keeps only the error's text.
            if errors.ClusterAuthorizationFailedError.__name__ in str(error):
                raise errors.TopicAuthorizationFailedError(set(topic_infos)) from error
            raise
