"""One test per access to a private attribute of kafka-python, to detect changes in a new release."""

import ast
import random
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import pytest
from kafka import errors
from kafka.net.selector import NetworkSelector
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.kafka import client_patches
from reviewpulse.kafka.admin import open_admin
from reviewpulse.kafka.client_config import build_client_options, parse_broker_address
from reviewpulse.kafka.consumer import open_consumer
from reviewpulse.kafka.producer import RecordRejectedError, open_producer, publish_messages
from reviewpulse.kafka.types import Message, TopicPartition
from tests.support.kafka_client import Record
from tests.support.wait import wait_until

TOPIC_BYTE_LIMITS = [1 << 20]


@pytest.fixture
def connection(kafka):
    return ConnectionConfig(brokers=(kafka.address,))


@pytest.fixture
def topic(kafka, deployment):
    kafka.create_topic(deployment.output_topic, 1, {"max.message.bytes": "5000"})
    return deployment.output_topic


def test_other_kafka_modules_access_no_private_attribute():
    patches_path = Path(client_patches.__file__)
    private_accesses = [
        f"{path.name}: {ast.unparse(node)}"
        for path in patches_path.parent.glob("*.py")
        if path != patches_path
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute)
        and node.attr.startswith("_")
        and not node.attr.endswith("__")
        and ast.unparse(node.value) != "self"
    ]
    assert private_accesses == []


def test_invalid_utf8_in_header_name_is_replaced():
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1000)
    builder.append(0, 1, b"key", b"value", [("na?me", b"\xff")])
    client_patches.allow_invalid_header_names()
    (record,) = DefaultRecordBatch(bytes(builder.build()).replace(b"na?me", b"na\xffme"))
    assert (record.key, record.value, record.headers) == (b"key", b"value", [("na\ufffdme", b"\xff")])


def test_buffered_records_continue_after_the_poll_and_advance_the_position(kafka, connection, topic):
    kafka.produce_records(topic, [Record(b"value")] * 10)
    partition = TopicPartition(topic, 0)
    with open_consumer(connection) as consumer:
        consumer.assign([partition])
        wait_until(lambda: consumer.poll(500, 1), "the first record")
        records = client_patches.take_buffered_records(consumer, 3)[partition]
        assert [record.offset for record in records] == [1, 2, 3]
        assert consumer.position(partition) == 4


def test_appended_messages_arrive_in_order_with_one_send_per_batch(kafka, connection, topic, monkeypatch):
    messages = [Message(topic, 0, b"%d" % index, b"value", [("name", b"v")]) for index in range(500)]
    send_calls = []
    with open_producer(connection, [5000]) as producer:
        send_record = producer.send
        monkeypatch.setattr(producer, "send", lambda *args: send_calls.append(args) or send_record(*args))
        publish_messages(producer, messages)
    assert 1 < len(send_calls) < len(messages) / 10
    assert [(record.key, record.value, record.headers) for record in kafka.read_records(topic)] == [
        (message.key, message.value, message.headers) for message in messages
    ]


@pytest.mark.parametrize(("value_bytes", "expected_split"), [(100, False), (3000, True)])
def test_batch_split_is_detected(connection, topic, value_bytes, expected_split):
    rng = random.Random(0)
    with open_producer(connection, TOPIC_BYTE_LIMITS) as producer:
        send_future = producer.send(topic, rng.randbytes(value_bytes), partition=0)
        messages = iter([Message(topic, 0, None, rng.randbytes(value_bytes), [])])
        batch_future, remaining_message = client_patches.append_to_open_batch(
            producer, TopicPartition(topic, 0), send_future, messages, int(time.time() * 1000)
        )
        with suppress(errors.UnknownError):  # Raised if the batch is split during the flush.
            producer.flush()
        wait_until(lambda: send_future.is_done, "the first record to be acknowledged")
        assert remaining_message is None
        assert client_patches.was_batch_split(send_future, batch_future) == expected_split


def test_last_transaction_error_is_the_cause_of_the_failure(connection, topic):
    oversized_message = Message(topic, 0, None, random.Random(0).randbytes(6000), [])
    with open_producer(connection, TOPIC_BYTE_LIMITS, transactional_id=uuid4().hex) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        assert client_patches.get_last_transaction_error(producer) is None
        with pytest.raises(RecordRejectedError, match=r"max\.message\.bytes"):
            publish_messages(producer, [oversized_message])
        error = wait_until(
            lambda: client_patches.get_last_transaction_error(producer), "the transaction to fail"
        )
        assert isinstance(error, errors.MessageSizeTooLargeError)


def test_force_close_stops_the_sender_thread(connection, topic):
    existing_threads = set(threading.enumerate())
    with open_producer(connection, TOPIC_BYTE_LIMITS) as producer:
        producer.send(topic, b"value")
        producer_threads = set(threading.enumerate()) - existing_threads
        assert producer_threads
        client_patches.force_close_producer(producer)
        wait_until(lambda: not any(thread.is_alive() for thread in producer_threads), "the threads to exit")
        with pytest.raises((AssertionError, errors.KafkaError), match="closed"):
            producer.send(topic, b"value")


def test_bootstrap_metadata_contains_the_advertised_address(kafka, connection):
    with open_admin(connection) as admin:
        assert client_patches.get_bootstrap_metadata_brokers(admin) == [parse_broker_address(kafka.address)]


def test_nonexistent_group_is_described_with_authorized_operations(connection, deployment):
    def describe_group():
        try:
            return client_patches.describe_group_with_acls(admin, deployment.group)
        except errors.RetriableError:  # A new cluster creates its group coordinator on demand.
            return None

    with open_admin(connection) as admin:
        assert "READ" in wait_until(describe_group, "the group coordinator")["authorized_operations"]


def test_probe_transport_delivers_data_received_with_a_disconnect():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connection = ConnectionConfig(brokers=(f"127.0.0.1:{listener.getsockname()[1]}",))
        selector = NetworkSelector()
        manager = client_patches.ProbeConnectionManager(selector, **build_client_options(connection))

        async def read_twice():
            (broker,) = manager.cluster.bootstrap_brokers()
            transport = await manager._build_transport(broker)
            with listener.accept()[0] as server_socket:
                server_socket.sendall(b"rejection")
            reads = transport._sock_recv(), transport._sock_recv()
            transport.close()
            return reads

        try:
            first_read, (_, second_error) = manager.run(read_twice)
        finally:
            manager.close()
            selector.close()
    assert first_read == (b"rejection", None)
    assert isinstance(second_error, errors.KafkaConnectionError)
