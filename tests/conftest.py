"""Shared fixtures: one Kafka broker per test session, and unique topic and group names per test."""

import os
import socket
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from reviewpulse.local_kafka.broker import LocalBroker
from tests.support.deployment import Deployment
from tests.support.kafka_client import KafkaTestClient

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def broker() -> Iterator[LocalBroker]:
    # With automatic creation disabled, a topic exists only if the product or the test created it.
    with LocalBroker(
        properties={"auto.create.topics.enable": "false"},
        maven_repository=os.environ.get("REVIEWPULSE_MAVEN_REPOSITORY"),
    ) as local_broker:
        yield local_broker


@pytest.fixture(scope="session")
def kafka(broker: LocalBroker) -> KafkaTestClient:
    return KafkaTestClient(broker.address)


@pytest.fixture
def deployment(kafka: KafkaTestClient, tmp_path: Path) -> Iterator[Deployment]:
    with Deployment(kafka, tmp_path) as test_deployment:
        yield test_deployment


@pytest.fixture
def unreachable_address() -> Iterator[str]:
    """An address that refuses connections. The port stays bound, so no other process can listen on it."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound_socket.getsockname()[1]}"
