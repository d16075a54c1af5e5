"""Every access to a private attribute of kafka-python.

Each docstring gives the reason, and tests/kafka/test_client_patches.py tests each patch. Review this module
when upgrading kafka-python.
"""

from collections.abc import Callable, Collection, Iterator
from io import BufferedIOBase, BytesIO
from typing import Any
from weakref import WeakKeyDictionary

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.net.connection import KafkaConnection
from kafka.net.manager import KafkaConnectionManager
from kafka.protocol.admin import DescribeGroupsRequest
from kafka.record.default_records import DefaultRecordBatch
from kafka.structs import OffsetAndMetadata, TopicPartition

from reviewpulse.kafka.decompression import DECOMPRESSORS
from reviewpulse.kafka.record_stream import SMALL_RECORD_BYTES, read_record
from reviewpulse.kafka.types import Message, PartitionOffsets, RecordsByPartition, TruncatedHeaders

# Consumer

_read_record_strictly = DefaultRecordBatch._read_msg
_iterate_whole_batch = DefaultRecordBatch.__iter__


def allow_invalid_header_names() -> None:
    """Make all consumers replace invalid UTF-8 in header names with U+FFFD.

    Kafka accepts such a record, but kafka-python raises in every poll that reaches it, which blocks the
    partition. The client has no option for this.
    """
    DefaultRecordBatch._read_msg = _read_record_leniently


def _read_record_leniently(record_batch: Any) -> Any:
    try:
        return _read_record_strictly(record_batch)
    except UnicodeDecodeError:
        record_batch._buffer = _LenientBuffer(record_batch._buffer)
        return _read_record_strictly(record_batch)


class _LenientBuffer(bytearray):
    """Decodes with replacement. The record reader decodes only header names, each from a buffer slice."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _LenientBuffer(item) if isinstance(index, slice) else item

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def bound_decompression() -> None:
    """Make all consumers decompress a large batch one record at a time, and truncate an oversized record.

    kafka-python decompresses a whole batch at once, and 15 kB of zstd can expand to 300 MiB.
    """
    DefaultRecordBatch.__iter__ = _iterate_batch


def _iterate_batch(record_batch: Any) -> Any:
    if record_batch._decompressed or not (open_stream := DECOMPRESSORS.get(record_batch.compression_type)):
        return _iterate_whole_batch(record_batch)
    payload = bytes(record_batch._buffer[record_batch._pos :])
    head = open_stream(BytesIO(payload)).read(SMALL_RECORD_BYTES + 1)
    if len(head) > SMALL_RECORD_BYTES:
        return _stream_records(record_batch, open_stream(BytesIO(payload)))
    record_batch._buffer, record_batch._pos, record_batch._decompressed = bytearray(head), 0, True
    return record_batch


def _stream_records(record_batch: Any, stream: BufferedIOBase) -> Iterator[Any]:
    for _ in range(record_batch.records_count):
        record_batch._buffer, truncated_parts = read_record(stream)
        record_batch._pos = 0
        record = record_batch._read_msg()
        if truncated_parts:
            record._headers = TruncatedHeaders(record.headers, truncated_parts)
        yield record


def take_buffered_records(consumer: KafkaConsumer, max_records: int) -> RecordsByPartition:
    """Return up to `max_records` records that are already fetched.

    `poll` also runs the group protocol, so a second call could revoke a partition in the middle of a batch.
    """
    records: RecordsByPartition
    records, _ = consumer._fetcher.fetched_records(max_records)
    return records


def is_group_stable(consumer: KafkaConsumer) -> bool:
    """Return whether the generation of `consumer` is the one in which it received its assignment.

    A poll can time out during a rebalance, which then changes the generation on the I/O thread.
    """
    return bool(consumer._coordinator.stable() and not consumer._coordinator.rejoining)


def get_positions(consumer: KafkaConsumer) -> PartitionOffsets:
    """Return the known positions. `position` takes time linear in the assignment, and may send requests."""
    return {
        partition: item.offset for partition, item in consumer._subscription.all_consumed_offsets().items()
    }


def fetch_stable_offsets(
    consumer: KafkaConsumer, partitions: Collection[TopicPartition], timeout_ms: int
) -> dict[TopicPartition, OffsetAndMetadata]:
    """Return the committed offsets of `partitions` from one new request.

    `committed` takes one partition, and may return the late response to an earlier request, however stale.
    """
    consumer._coordinator._offset_fetch_futures.clear()
    return dict(consumer._coordinator.fetch_committed_offsets(list(partitions), timeout_ms))


# Producer


def append_to_open_batch(
    producer: KafkaProducer,
    partition: TopicPartition,
    send_future: Any,
    messages: Iterator[Message],
    timestamp_ms: int,
) -> tuple[Any, Message | None]:
    """Append `messages` to the record batch of `send_future`, until the batch is full or closed.

    `send` validates its arguments, looks up metadata and creates a future for every record, which costs four
    times as much as writing the record. The appended messages succeed or fail together with `send_future`.

    Return the future of the batch, and the first message that was not appended, if any.
    """
    accumulator = producer._accumulator
    message = next(messages, None)
    # The sender thread dequeues batches under this lock. A batch that it has requeued is closed.
    with accumulator._tp_lock(partition):
        batch_future, queued_batches = send_future._produce_future, accumulator._batches[partition]
        if queued_batches and queued_batches[-1].produce_future is batch_future:
            append_record = queued_batches[-1].records.append
            while message and append_record(timestamp_ms, message.key, message.value, message.headers):
                message = next(messages, None)
    return batch_future, message


def was_batch_split(send_future: Any, batch_future: Any) -> bool:
    """Return whether the client split the batch of `batch_future` after the broker rejected its size.

    A split rebinds `send_future` to a new batch, so it no longer covers the records appended after it.
    """
    return send_future._produce_future is not batch_future


def get_last_transaction_error(producer: KafkaProducer) -> Exception | None:
    """Return the error that failed the current transaction, if any.

    The public methods report an authorization failure inside a transaction as a generic error or a timeout.
    """
    return getattr(producer._transaction_manager, "last_error", None)


def force_close_producer(producer: KafkaProducer) -> None:
    """Stop the sender thread, and discard unsent records.

    With unsent records, `close` raises before it stops that thread, which would continue to send them.
    """
    producer._sender.force_close()
    producer._closed = True


# Admin client


def send_request(admin: KafkaAdminClient, request: Any, node_id: int | None, timeout_ms: int) -> Any:
    """Send `request` to the broker `node_id`, or to any broker. No public method takes a broker id."""
    manager = admin._manager

    async def await_response() -> Any:
        return await manager.wait_for(manager.send(request, node_id, timeout_ms), timeout_ms)

    return manager.run(await_response)


def get_bootstrap_metadata_brokers(admin: KafkaAdminClient) -> list[tuple[str, int]]:
    """Return the advertised host and port of each broker, from the cached bootstrap metadata.

    `describe_cluster` sends a request to an advertised address, and times out if that is unreachable.
    """
    return [(broker.host, broker.port) for broker in admin._manager.cluster.brokers()]


def describe_group_with_acls(admin: KafkaAdminClient, group: str) -> dict[str, Any]:
    """Describe `group` with its `authorized_operations`, even if the group does not exist yet.

    From version 6 of DescribeGroups, an unknown group is an error without authorized operations, and
    `describe_groups` has no parameter for the version.
    """
    admin._describe_groups_request = lambda groups: DescribeGroupsRequest(
        groups=list(groups), include_authorized_operations=True, max_version=5
    )
    description: dict[str, Any] = admin.describe_groups([group])[group]
    return description


# Connections

_apply_throttle = KafkaConnection._maybe_throttle
_throttle_listeners: WeakKeyDictionary[Any, Callable[[float], None]] = WeakKeyDictionary()


def watch_throttling(client: KafkaConsumer | KafkaProducer, listener: Callable[[float], None]) -> None:
    """Call `listener` with the seconds of each throttle of `client`.

    The client reports throttles only in a log line, or in metrics that cost time for every record.
    """
    owner = client._sender if isinstance(client, KafkaProducer) else client
    _throttle_listeners[owner._client._manager._net] = listener
    KafkaConnection._maybe_throttle = _report_and_apply_throttle


def _report_and_apply_throttle(connection: Any, response: Any) -> None:
    throttle_ms = getattr(response, "throttle_time_ms", 0)
    if throttle_ms and (listener := _throttle_listeners.get(connection.net)):
        listener(throttle_ms / 1000)
    _apply_throttle(connection, response)


class ProbeConnectionManager(KafkaConnectionManager):  # type: ignore[misc]
    """Delivers the data that arrives in the same read as a disconnect.

    A broker closes the connection right after it rejects an authentication. kafka-python then discards the
    response, and reports only the disconnect.
    """

    async def _build_transport(self, node: Any, timeout_at: float | None = None) -> Any:
        transport = await super()._build_transport(node, timeout_at)
        receive_data = transport._sock_recv

        def receive_before_close() -> tuple[bytes, Exception | None]:
            data, error = receive_data()
            if data and error:
                transport.pause_reading()
            return data, None if data else error

        transport._sock_recv = receive_before_close
        return transport
