"""Checks connectivity and authentication for the bootstrap and advertised broker addresses."""

import socket
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.doctor.findings import Finding
from reviewpulse.errors import UserError
from reviewpulse.kafka.client_config import parse_broker_address
from reviewpulse.kafka.client_patches import get_bootstrap_metadata_brokers
from reviewpulse.kafka.connection_probe import build_verified_options
from reviewpulse.kafka.types import KafkaAdminClient


def check_bootstrap_addresses(connection: ConnectionConfig) -> Iterator[Finding]:
    """Connect over TCP. A Kafka client would retry a closed port until its timeout, and hide the cause."""
    if connection_errors := _find_connection_errors(connection.brokers, connection.connect_timeout):
        yield Finding(
            "problem" if connection_errors.keys() == set(connection.brokers) else "warning",
            "broker",
            f"Cannot reach Kafka at {_format_connection_errors(connection_errors)}. "
            "Check --brokers, or start a local one with `reviewpulse broker`.",
        )


def check_advertised_addresses(admin: KafkaAdminClient, connection: ConnectionConfig) -> Iterator[Finding]:
    # Use the bootstrap response: a new request would go to an advertised address, which may be unreachable.
    addresses = [
        f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        for host, port in get_bootstrap_metadata_brokers(admin)
    ]
    if connection_errors := _find_connection_errors(addresses, connection.connect_timeout):
        yield Finding(
            "problem",
            "broker",
            f"Kafka advertises the unreachable address {_format_connection_errors(connection_errors)}. "
            "Correct the broker's advertised.listeners, or allow connections to that address.",
        )
        return
    yield Finding("ok", "broker", f"Kafka is reachable at {', '.join(sorted(addresses))}.")
    for address in sorted(set(addresses) - set(connection.brokers)):
        try:
            build_verified_options(replace(connection, brokers=(address,)))
        except UserError as error:
            yield Finding("problem", "login", f"{error} This address is from its advertised.listeners.")
            return
    mechanism = connection.sasl_mechanism or (connection.tls_cert_file and "a client certificate")
    authentication = f"Authenticated with {mechanism}" if mechanism else "No authentication is required"
    yield Finding("ok", "login", f"{authentication}, {'over' if connection.uses_tls else 'without'} TLS.")


def _find_connection_errors(addresses: Sequence[str], timeout_seconds: float) -> dict[str, str]:
    """Return the error message of each address that accepts no TCP connection."""

    def probe_address(address: str) -> str | None:
        host, port = parse_broker_address(address)
        try:
            socket.create_connection((host, port), timeout_seconds).close()
        except (OSError, ValueError) as error:
            return getattr(error, "strerror", None) or str(error)
        return None

    with ThreadPoolExecutor() as executor:
        results = zip(addresses, executor.map(probe_address, addresses), strict=True)
        return {address: message for address, message in results if message}


def _format_connection_errors(connection_errors: Mapping[str, str]) -> str:
    return ", ".join(f"{address} ({message})" for address, message in connection_errors.items())
