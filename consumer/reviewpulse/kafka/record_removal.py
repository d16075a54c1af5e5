"""Removes individual records from a topic that is not compacted.

Kafka can only delete a prefix of a partition. The other records of that prefix are therefore appended again
first, unchanged. A record is deleted only if it is to be removed or an identical one follows it, so a crash
or a concurrent removal loses nothing, and the next removal does not copy a record twice.
"""

from collections.abc import Callable, Sequence
from functools import partial
from hashlib import blake2b

import msgspec
from kafka import KafkaConsumer, KafkaProducer

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import DEAD_LETTER_TOPIC_CONFIG, ensure_topics, open_admin
from reviewpulse.kafka.consumer import get_beginning_offsets, scan_to_end
from reviewpulse.kafka.producer import open_producer
from reviewpulse.kafka.transaction import call_with_timeout
from reviewpulse.kafka.transactional_producer import split_batches
from reviewpulse.kafka.types import (
    MAX_RECORD_BYTES,
    ConsumerRecord,
    PartitionOffsets,
    TopicPartition,
    compute_record_size,
    get_forwarded_headers,
    get_truncated_parts,
)

_TIMEOUT_SECONDS = 15


def remove_records(
    connection: ConnectionConfig,
    consumer: KafkaConsumer,
    topic: str,
    should_remove: Callable[[ConsumerRecord], bool],
    transactional_id: str | None,
) -> None:
    """Remove the records that satisfy `should_remove`. Removals with one `transactional_id` are exclusive."""
    topic_info = ensure_topics(connection, {topic: DEAD_LETTER_TOPIC_CONFIG}, 1)[topic]
    with (
        open_admin(connection) as admin,
        open_producer(
            connection,
            [topic_info.max_message_bytes, MAX_RECORD_BYTES],
            transactional_id=transactional_id,
            transaction_timeout_ms=_TIMEOUT_SECONDS * 1000,
            enable_idempotence=transactional_id is not None,
            acks="all",
        ) as producer,
    ):
        # This deletes nothing. It fails before any record is copied, if this user may not delete.
        admin.delete_records({TopicPartition(topic, 0): 0})
        if transactional_id:
            call_with_timeout(2 * _TIMEOUT_SECONDS, producer.init_transactions)

        new_start_offsets: PartitionOffsets = {}
        last_offsets: dict[bytes, int] = {}
        for record in scan_to_end(consumer, get_beginning_offsets(consumer, [topic])):
            if should_remove(record):
                new_start_offsets[TopicPartition(topic, record.partition)] = record.offset + 1
            else:
                last_offsets[_compute_digest(record)] = record.offset

        retained_records = (
            record
            for record in scan_to_end(consumer, get_beginning_offsets(consumer, [topic]))
            if record.offset < new_start_offsets.get(TopicPartition(topic, record.partition), 0)
            and last_offsets.get(_compute_digest(record)) == record.offset
        )
        for batch in split_batches(retained_records, _compute_size):
            call_with_timeout(_TIMEOUT_SECONDS, partial(_append_copies, producer, batch))
        if new_start_offsets:
            admin.delete_records(new_start_offsets)


def _compute_size(record: ConsumerRecord) -> int:
    return compute_record_size(record.key, record.value, get_forwarded_headers(record.headers))


def _compute_digest(record: ConsumerRecord) -> bytes:
    content = record.partition, record.timestamp, record.key, record.value, list(record.headers)
    return blake2b(msgspec.msgpack.encode(content), digest_size=16).digest()


def _append_copies(producer: KafkaProducer, records: Sequence[ConsumerRecord]) -> None:
    if record := next(filter(get_truncated_parts, records), None):
        raise UserError(
            f"Offset {record.offset} of {record.topic}-{record.partition} is too large to be copied, "
            "so no later record can be deleted. Delete it with kafka-delete-records."
        )
    if is_transactional := producer.config["transactional_id"] is not None:
        producer.begin_transaction()
    futures = [
        producer.send(
            record.topic,
            record.value,
            record.key,
            get_forwarded_headers(record.headers),
            record.partition,
            record.timestamp,
        )
        for record in records
    ]
    producer.flush()
    for future in futures:
        future.get()
    if is_transactional:
        producer.commit_transaction()
