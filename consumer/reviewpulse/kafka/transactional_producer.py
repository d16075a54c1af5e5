"""Producer-only transactions with timeouts, for `dead-letters replay` and `doctor`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.kafka.producer import open_producer
from reviewpulse.kafka.throttling import MAX_BATCH_BYTES
from reviewpulse.kafka.transaction import MAX_BATCH_RECORDS, call_with_timeout
from reviewpulse.kafka.types import KafkaProducer, Message

type RecordPosition = tuple[str, int, int]
"""The topic, partition and offset of a record."""


def split_batches[T](items: Iterable[T], compute_size: Callable[[T], int]) -> Iterator[list[T]]:
    """Group `items` into batches that each fit one transaction."""
    batch, batch_bytes = [], 0
    for item in items:
        batch.append(item)
        batch_bytes += compute_size(item)
        if batch_bytes >= MAX_BATCH_BYTES or len(batch) == MAX_BATCH_RECORDS:
            yield batch
            batch, batch_bytes = [], 0
    if batch:
        yield batch


class TransactionalProducer:
    def __init__(self, producer: KafkaProducer) -> None:
        self._producer = producer

    def init_transactions(self, timeout_seconds: float) -> None:
        """Acquire the transactional ID, which fences any earlier producer with the same ID."""
        call_with_timeout(timeout_seconds, self._producer.init_transactions)

    def begin_transaction(self) -> None:
        self._producer.begin_transaction()

    def send_messages(self, messages: Iterable[Message], timeout_seconds: float) -> set[RecordPosition]:
        """Send `messages`, wait for their acknowledgements, and return their positions."""
        futures = [
            self._producer.send(message.topic, message.value, message.key, message.headers, message.partition)
            for message in messages
        ]
        self._producer.flush(timeout_seconds)
        results = (future.get(timeout_seconds) for future in futures)
        return {(result.topic, result.partition, result.offset) for result in results}

    def commit_transaction(self, timeout_seconds: float) -> None:
        call_with_timeout(timeout_seconds, self._producer.commit_transaction)

    def abort_transaction(self, timeout_seconds: float) -> None:
        call_with_timeout(timeout_seconds, self._producer.abort_transaction)


@contextmanager
def open_transactional_producer(
    connection: ConnectionConfig,
    topic_byte_limits: list[int],
    *,
    transactional_id: str,
    transaction_timeout_ms: int,
) -> Iterator[TransactionalProducer]:
    with open_producer(
        connection,
        topic_byte_limits,
        transactional_id=transactional_id,
        transaction_timeout_ms=transaction_timeout_ms,
    ) as producer:
        yield TransactionalProducer(producer)
