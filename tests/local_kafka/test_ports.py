import errno
import os
import re
import socket

import pytest

from reviewpulse.errors import UserError
from reviewpulse.local_kafka.broker import HOST, LocalBroker, find_free_port
from tests.support.kafka_client import KafkaTestClient


def create_broker(port=0):
    return LocalBroker(port, maven_repository=os.environ.get("REVIEWPULSE_MAVEN_REPOSITORY"))


def test_a_selected_port_is_reserved_for_a_server_with_so_reuseaddr():
    port = find_free_port()
    with (
        socket.socket() as other_socket,
        pytest.raises(OSError, check=lambda error: error.errno == errno.EADDRINUSE),
    ):
        other_socket.bind((HOST, port))
    with socket.create_server((HOST, port)) as server:
        assert server.getsockname() == (HOST, port)


@pytest.mark.parametrize("listener", ["PLAINTEXT", "CONTROLLER"])
def test_kafka_starts_on_new_ports_when_a_selected_port_is_bound_first(listener):
    broker = create_broker()
    properties = (broker.directory / "server.properties").read_text()
    port = int(re.search(rf"{listener}://{HOST}:(\d+)", properties)[1])
    with socket.create_server((HOST, port)), broker:
        assert broker.address != f"{HOST}:{port}"
        assert KafkaTestClient(broker.address, log_level=0).get_partition_counts() == {}


def test_a_requested_port_that_is_bound_first_is_reported_and_not_replaced():
    port = find_free_port()
    broker = create_broker(port)
    with (
        socket.create_server((HOST, port)),
        pytest.raises(UserError, match=f"Cannot listen on {HOST}:{port}"),
        broker,
    ):
        pass
    assert not broker.directory.exists()
