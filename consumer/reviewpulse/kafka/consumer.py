"""The consumer, and three ways to read with it: a bounded poll, a scan to the end, and an endless follow."""

import logging
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from kafka import KafkaConsumer, errors

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.kafka.admin import check_topic_access, open_admin
from reviewpulse.kafka.client_patches import (
    allow_invalid_header_names,
    bound_decompression,
    take_buffered_records,
)
from reviewpulse.kafka.connection_probe import build_verified_options
from reviewpulse.kafka.types import ConsumerRecord, PartitionOffsets, RecordsByPartition, TopicPartition

log = logging.getLogger(__name__)

DECOMPRESSION_STEP = 8
"""Records that `poll_bounded` takes at a time. After more than `_LARGE_CHUNK_BYTES`, it takes only one."""
_LARGE_CHUNK_BYTES = 1 << 15
_HEADER_OVERHEAD_BYTES = 64
_MAX_POLL_BYTES = 8 << 20
_SCAN_STALL_TIMEOUT_SECONDS = 30


@contextmanager
def open_consumer(connection: ConnectionConfig, **options: Any) -> Iterator[KafkaConsumer]:
    """Open a consumer that neither commits offsets nor creates topics implicitly."""
    allow_invalid_header_names()
    bound_decompression()
    consumer = KafkaConsumer(
        **build_verified_options(connection),
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        metrics_enabled=False,
        metadata_max_age_ms=30_000,
        fetch_max_bytes=2 << 20,
        **{"auto_offset_reset": "earliest", "isolation_level": "read_committed", **options},
    )
    try:
        yield consumer
    finally:
        consumer.close(autocommit=False, timeout_ms=2000)


def poll_bounded(
    consumer: KafkaConsumer, timeout_ms: int, max_records: int, max_bytes: int
) -> RecordsByPartition:
    return poll_with_size(consumer, timeout_ms, max_records, max_bytes)[0]


def poll_with_size(
    consumer: KafkaConsumer, timeout_ms: int, max_records: int, max_bytes: int
) -> tuple[RecordsByPartition, int]:
    """Poll up to `max_records` records, and exceed `max_bytes` by fewer than `DECOMPRESSION_STEP` records.

    kafka-python limits only the compressed size of a fetch, and large records can decompress to gigabytes.
    Return the records and their size in bytes.
    """
    records_by_partition: RecordsByPartition = {}
    remaining_records, remaining_bytes = max_records, max_bytes
    chunk = consumer.poll(timeout_ms, 1)
    while chunk:
        chunk_bytes = 0
        for partition, records in chunk.items():
            records_by_partition.setdefault(partition, []).extend(records)
            remaining_records -= len(records)
            for record in records:
                chunk_bytes += (
                    record.serialized_key_size + record.serialized_value_size + record.serialized_header_size
                ) + _HEADER_OVERHEAD_BYTES * len(record.headers)
        remaining_bytes -= chunk_bytes
        if remaining_records <= 0 or remaining_bytes <= 0:
            break
        record_count = 1 if chunk_bytes > _LARGE_CHUNK_BYTES else min(DECOMPRESSION_STEP, remaining_records)
        chunk = take_buffered_records(consumer, record_count)
    return records_by_partition, max_bytes - remaining_bytes


def get_beginning_offsets(consumer: KafkaConsumer, topics: Iterable[str]) -> PartitionOffsets:
    """Return the first offset of each partition of `topics`. Topics that do not exist are omitted."""
    partitions = [
        TopicPartition(topic, index)
        for topic in consumer.topics() & set(topics)
        for index in consumer.partitions_for_topic(topic)
    ]
    return dict(consumer.beginning_offsets(partitions)) if partitions else {}


def scan_to_end(consumer: KafkaConsumer, positions: PartitionOffsets) -> Iterator[ConsumerRecord]:
    """Yield the records from `positions` to the current end offsets, and advance `positions` in place."""
    end_offsets = consumer.end_offsets(list(positions)) if positions else {}
    pending_partitions = {
        partition for partition in end_offsets if positions[partition] < end_offsets[partition]
    }
    if not pending_partitions:
        return
    consumer.assign(list(pending_partitions))
    consumer.resume(*pending_partitions)
    for partition in pending_partitions:
        consumer.seek(partition, positions[partition])
    last_progress_time = time.monotonic()
    while pending_partitions:
        for partition, records in poll_bounded(consumer, 50, 2000, _MAX_POLL_BYTES).items():
            yield from (record for record in records if record.offset < end_offsets[partition])
        for partition in list(pending_partitions):
            # Unlike the last record's offset, the position passes transaction markers and aborted records.
            position = consumer.position(partition, _SCAN_STALL_TIMEOUT_SECONDS * 1000) or 0
            if position > positions[partition]:
                positions[partition] = min(position, end_offsets[partition])
                last_progress_time = time.monotonic()
            if position >= end_offsets[partition]:
                pending_partitions.remove(partition)
                consumer.pause(partition)
        if time.monotonic() - last_progress_time > _SCAN_STALL_TIMEOUT_SECONDS:
            raise errors.KafkaTimeoutError(f"No records received for {_SCAN_STALL_TIMEOUT_SECONDS} seconds.")


def follow_topics(
    connection: ConnectionConfig, topics: Sequence[str], *, from_beginning: bool = True
) -> Generator[list[ConsumerRecord]]:
    """Yield the committed records of each poll, or an empty list after a timeout. Joins no group."""
    with open_consumer(connection, auto_offset_reset="earliest" if from_beginning else "latest") as consumer:
        if missing_topics := set(topics) - consumer.topics():
            with open_admin(connection) as admin:
                check_topic_access(admin, missing_topics)
            log.warning("Waiting for %s, which `reviewpulse run` creates", ", ".join(sorted(missing_topics)))
            while missing_topics - consumer.topics():
                time.sleep(0.5)
        consumer.subscribe(list(topics))
        while True:
            records_by_partition = poll_bounded(consumer, 500, 500, _MAX_POLL_BYTES)
            yield [record for records in records_by_partition.values() for record in records]
