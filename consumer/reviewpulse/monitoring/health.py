"""Liveness and readiness. The loop updates both, because Kafka heartbeats continue while the loop hangs."""

import logging
import time
from dataclasses import dataclass

from prometheus_client import Metric

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class ServiceStatus:
    """A snapshot of one worker or of all workers, as served by the HTTP endpoint."""

    is_alive: bool
    is_ready: bool
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        """Implement Prometheus's collector protocol."""
        return self.metrics


class HealthState:
    def __init__(self, stall_seconds: float = 60) -> None:
        self.stall_seconds = stall_seconds
        self._last_iteration_time = time.monotonic()
        self._is_connected = False
        self.was_ready = False
        """Whether the loop has been connected to Kafka at least once."""
        self.is_paused = False
        """Whether the loop is waiting for the Schema Registry."""
        self.is_stalled = False
        """Whether an assigned partition may have records, but its committed offset does not advance."""

    def record_iteration(self) -> None:
        """Record an iteration of the loop, whether it processed a batch, was idle or retried."""
        self._last_iteration_time = time.monotonic()

    def set_connected(self, is_connected: bool) -> None:
        """Update the connection state. Only transitions are logged, so an outage is logged once."""
        if self.was_ready and is_connected != self._is_connected:
            if is_connected:
                log.info("Kafka is reachable again")
            else:
                log.warning("Kafka is unreachable. Retrying")
        self._is_connected = is_connected
        self.was_ready |= is_connected

    @property
    def is_alive(self) -> bool:
        return time.monotonic() - self._last_iteration_time < self.stall_seconds

    @property
    def is_ready(self) -> bool:
        return self.is_alive and self._is_connected and not (self.is_paused or self.is_stalled)
