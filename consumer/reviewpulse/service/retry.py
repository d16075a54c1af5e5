"""Decides whether a Kafka error stops the service or starts a new session."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

from reviewpulse.errors import UserError
from reviewpulse.kafka.errors import (
    FATAL_ERRORS,
    FENCED_ERRORS,
    TRANSACTIONS_UNAVAILABLE_MESSAGE,
    UNAVAILABLE_ERRORS,
    KafkaError,
    KafkaTimeoutError,
    TransactionsUnavailableError,
)
from reviewpulse.monitoring.health import HealthState
from reviewpulse.monitoring.service_metrics import ServiceMetrics

log = logging.getLogger(__name__)

_BACKOFF_SECONDS = 0.5


@dataclass(frozen=True)
class RetryPolicy:
    health: HealthState
    metrics: ServiceMetrics
    connect_timeout: float
    check_cluster: Callable[[], object]
    """Raises if Kafka is unreachable. Distinguishes an outage from a cluster without transactions."""
    config_verified: bool
    """Whether another worker has been ready with the same settings."""

    def call_with_retries(self, run_session: Callable[[Event], None], stop_event: Event) -> None:
        """Call `run_session` until `stop_event` is set, or an error is fatal."""
        # Long enough for a cluster to replace a failed transaction coordinator.
        startup_deadline = time.monotonic() + 3 * self.connect_timeout
        previous_error: Exception | None = None
        while not stop_event.is_set():
            try:
                run_session(stop_event)
            except FATAL_ERRORS:
                raise
            except KafkaError as error:
                if not (self.config_verified or self.health.was_ready):
                    self._raise_if_startup_failed(error, is_past_deadline=time.monotonic() > startup_deadline)
                self._record_failure(error, previous_error)
                previous_error = error
                stop_event.wait(_BACKOFF_SECONDS)

    def _raise_if_startup_failed(self, error: Exception, *, is_past_deadline: bool) -> None:
        """Before the first readiness, an error that outlasts the deadline indicates wrong settings."""
        if isinstance(error, TransactionsUnavailableError):
            if is_past_deadline or not isinstance(error.__cause__, KafkaTimeoutError):
                self.check_cluster()
                raise UserError(TRANSACTIONS_UNAVAILABLE_MESSAGE) from error
        elif is_past_deadline and isinstance(error, UNAVAILABLE_ERRORS):
            raise error

    def _record_failure(self, error: Exception, previous_error: Exception | None) -> None:
        """Update health and metrics. A failure is logged and counted once, not once per attempt."""
        is_outage = self.health.was_ready and isinstance(error, UNAVAILABLE_ERRORS)
        if self.health.is_ready or not (is_outage or type(error) is type(previous_error)):
            log.warning("Restarting from the committed offsets: %s", error)
            self.metrics.recoveries.inc()
        if not isinstance(error, FENCED_ERRORS):
            self.health.set_connected(False)
        if isinstance(error, UNAVAILABLE_ERRORS):
            self.metrics.set_partition_lags({})
        self.health.record_iteration()
