"""A Kafka client for tests. It uses librdkafka, which shares no code with the product's client."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, OffsetSpec, ResourceType
from confluent_kafka.cimpl import NewPartitions, NewTopic

from tests.support.wait import TIMEOUT_SECONDS, wait_until

_TRANSIENT_ERRORS = (
    KafkaError._TIMED_OUT,
    KafkaError._TRANSPORT,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError._ALL_BROKERS_DOWN,
)
_REQUEST_TIMEOUT_SECONDS = 3


@dataclass(frozen=True)
class Record:
    value: bytes | None
    key: bytes | None = None
    headers: Sequence[tuple[str, bytes | None]] = ()
    partition: int = -1
    offset: int = -1

    @property
    def json(self) -> Any:
        assert self.value is not None, f"The record at offset {self.offset} is a tombstone."
        return json.loads(self.value)

    def get_header(self, name: str) -> str:
        return (dict(self.headers)[name] or b"").decode()


def make_review_record(text: str, key: str | None = None, **fields: object) -> Record:
    value = json.dumps({"text": text, **fields}, ensure_ascii=False).encode()
    return Record(value, None if key is None else key.encode())


def _retry_request[T](send_request: Callable[[float], T], description: str) -> T:
    """Call `send_request(timeout_seconds)`, and retry transient errors.

    A request times out if its broker is killed, a new topic is listed before it has a leader, and a new
    leader has no high watermark at first.
    """

    def attempt_request() -> list[T]:
        try:
            return [send_request(_REQUEST_TIMEOUT_SECONDS)]
        except KafkaException as error:
            if error.args[0].code() not in _TRANSIENT_ERRORS:
                raise
            return []

    return wait_until(attempt_request, description)[0]


class KafkaTestClient:
    def __init__(self, address: str, log_level: int = 3) -> None:
        self.address = address
        self.options: dict[str, Any] = {"bootstrap.servers": address, "log_level": log_level}
        self._admin = AdminClient(self.options)

    def get_partition_counts(self) -> dict[str, int]:
        """Return the number of partitions by topic name."""
        return {topic: len(partitions) for topic, partitions in self.get_partition_metadata().items()}

    def get_partition_metadata(self) -> dict[str, dict[int, Any]]:
        """Return each partition's metadata, such as `leader` and `isrs`, by topic name and partition."""
        metadata = _retry_request(lambda timeout: self._admin.list_topics(timeout=timeout), "topic metadata")
        return {name: topic.partitions for name, topic in metadata.topics.items()}

    def add_partition(self, topic: str) -> None:
        partition_count = self.get_partition_counts()[topic] + 1
        self._admin.create_partitions([NewPartitions(topic, partition_count)])[topic].result()
        wait_until(
            lambda: self.get_partition_counts()[topic] == partition_count, f"the new partition of {topic}"
        )

    def create_topic(
        self, topic: str, partition_count: int = 2, config: dict[str, str] | None = None
    ) -> None:
        self._admin.create_topics([NewTopic(topic, partition_count, config=config or {})])[topic].result()
        wait_until(lambda: topic in self.get_partition_counts(), f"the topic {topic}")

    def delete_topic(self, topic: str) -> None:
        self._admin.delete_topics([topic])[topic].result()

    def get_topic_config(self, topic: str) -> dict[str, str]:
        (future,) = self._admin.describe_configs([ConfigResource(ResourceType.TOPIC, topic)]).values()
        return {name: entry.value for name, entry in future.result().items()}

    def is_stable(self, topic: str) -> bool:
        """Return whether `topic` has no open transaction: every last stable offset is the high watermark."""
        offset_specs = {
            TopicPartition(topic, index): OffsetSpec.latest()
            for index in range(self.get_partition_counts()[topic])
        }
        stable_offsets, high_watermarks = (
            {
                partition.partition: future.result().offset
                for partition, future in self._admin.list_offsets(offset_specs, isolation_level=level).items()
            }
            for level in (IsolationLevel.READ_COMMITTED, IsolationLevel.READ_UNCOMMITTED)
        )
        return stable_offsets == high_watermarks

    def produce_records(self, topic: str, records: Iterable[Record], *, abort: bool = False) -> None:
        """Append `records` to `topic`. With `abort`, write them in a transaction and then abort it."""
        transaction_options = {"transactional.id": uuid4().hex} if abort else {}
        producer = Producer(
            self.options | {"enable.idempotence": True, "message.max.bytes": 8 << 20} | transaction_options
        )
        producer.list_topics(topic, TIMEOUT_SECONDS)
        if abort:
            producer.init_transactions()
            producer.begin_transaction()
        delivery_errors: list[KafkaError | None] = []
        for record in records:
            producer.produce(
                topic,
                record.value,
                record.key,
                partition=record.partition,
                headers=list(record.headers),
                on_delivery=lambda error, _: delivery_errors.append(error),
            )
        assert producer.flush(TIMEOUT_SECONDS) == 0
        assert not any(delivery_errors), delivery_errors
        if abort:
            producer.abort_transaction()

    def read_records(self, topic: str) -> list[Record]:
        """Return all committed records of `topic`, in offset order within each partition."""
        return list(self.iterate_records(topic))

    def iterate_records(self, topic: str, isolation_level: str = "read_committed") -> Iterator[Record]:
        with closing(self._create_consumer(uuid4().hex, isolation_level)) as consumer:
            pending_partitions = set(range(self.get_partition_counts()[topic]))
            consumer.assign([TopicPartition(topic, index, OFFSET_BEGINNING) for index in pending_partitions])
            while pending_partitions:
                message: Any = consumer.poll(TIMEOUT_SECONDS)
                assert message is not None, f"Timed out after {TIMEOUT_SECONDS} s reading {topic}."
                if error := message.error():
                    assert error.code() == KafkaError._PARTITION_EOF, error
                    pending_partitions.discard(message.partition())
                else:
                    headers = message.headers() or []
                    yield Record(
                        message.value(), message.key(), headers, message.partition(), message.offset()
                    )

    def get_lag(self, group: str, topics: Iterable[str]) -> int:
        """Return the number of offsets in `topics` that `group` has not committed."""
        partition_counts = self.get_partition_counts()
        partitions = [
            TopicPartition(topic, index) for topic in topics for index in range(partition_counts[topic])
        ]
        with closing(self._create_consumer(group)) as consumer:
            return sum(
                _retry_request(partial(consumer.get_watermark_offsets, partition), "the high watermark")[1]
                - max(partition.offset, 0)
                for partition in consumer.committed(partitions, TIMEOUT_SECONDS)
            )

    def _create_consumer(self, group: str, isolation_level: str = "read_committed") -> Consumer:
        return Consumer(
            self.options
            | {
                "group.id": group,
                "isolation.level": isolation_level,
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 20,
                "fetch.queue.backoff.ms": 20,
            }
        )
