"""Pauses consumption while the Schema Registry is unavailable, so that an outage causes no dead letters."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event

from reviewpulse.config.schema_registry import RegistryUnavailableError
from reviewpulse.kafka.transaction import Session
from reviewpulse.kafka.types import ConsumerRecord
from reviewpulse.monitoring.health import HealthState
from reviewpulse.service.lag_reporter import LagReporter
from reviewpulse.service.pipeline import Pipeline

log = logging.getLogger(__name__)

_BACKOFF_SECONDS = 0.5


@dataclass(frozen=True)
class RegistryPause:
    session: Session
    pipeline: Pipeline
    health: HealthState
    lag_reporter: LagReporter
    stop_event: Event

    def wait_for_registry(self, records: Sequence[ConsumerRecord] = ()) -> None:
        """Wait until the output schema is registered and `records` can be deserialized, and then resume."""
        logged_message = None
        try:
            while not self.stop_event.is_set():
                try:
                    self.pipeline.deserialize_values(records)
                except RegistryUnavailableError as error:
                    self.health.is_paused = True
                    if logged_message != str(error):
                        logged_message = str(error)
                        log.warning("Paused. %s", error)
                else:
                    if logged_message:
                        log.info("The Schema Registry is available again. Resuming")
                    self.session.resume_partitions()
                    return
                # Polling keeps the worker in its group. A newly assigned partition is not paused yet.
                if batch := self.session.poll_batch():
                    self.session.rewind_and_pause(batch)
                self.lag_reporter.report_iteration(self.session, is_idle=True)
                self.stop_event.wait(_BACKOFF_SECONDS)
        finally:
            self.health.is_paused = False
