"""Reports each iteration of the loop, and each lag measurement, to the health state and the metrics."""

import logging
import time

from reviewpulse.kafka.lag import StallDetector, format_partitions
from reviewpulse.kafka.transaction import Session
from reviewpulse.kafka.types import PartitionOffsets
from reviewpulse.monitoring.health import HealthState
from reviewpulse.monitoring.service_metrics import ServiceMetrics

log = logging.getLogger(__name__)

_INTERVAL_SECONDS = 2


class LagReporter:
    """Outlives the sessions of a worker."""

    def __init__(self, health: HealthState, metrics: ServiceMetrics) -> None:
        self._health = health
        self._metrics = metrics
        self._stall_detector = StallDetector(health.stall_seconds / 2)
        self._lags: PartitionOffsets = {}
        self._next_measurement_time = 0.0

    def report_iteration(self, session: Session, *, is_idle: bool) -> bool:
        """Update liveness and, if a measurement is due, readiness and lag. Return whether it was due."""
        self._health.record_iteration()
        self._metrics.record_poll(session.generation_id)
        # A new assignment is measured before its first batch, which may end the session.
        if resolution := session.take_resolution():
            for (topic, partition), offsets in resolution.expired_offsets.items():
                self._metrics.expired_offsets.inc(len(offsets))
                log.error(
                    "Retention deleted offsets %d to %d of %s-%d before they were scored",
                    *(offsets[0], offsets[-1], topic, partition),
                )
        elif time.monotonic() < self._next_measurement_time:
            return False
        is_connected = session.inspector.refresh_metadata()
        # A committed batch proves that Kafka is reachable, even if the metadata request timed out.
        if is_connected and session.is_stable:
            self._report_progress(session)
        elif is_idle and not is_connected:
            self._metrics.set_partition_lags({})
        self._health.set_connected(is_connected or not is_idle)
        self._next_measurement_time = time.monotonic() + _INTERVAL_SECONDS
        return True

    def _report_progress(self, session: Session) -> None:
        snapshot = session.measure_progress()
        self._lags = {
            partition: self._lags.get(partition, 0) if progress.lag is None else progress.lag
            for partition, progress in snapshot.items()
        }
        self._metrics.set_partition_lags(self._lags)
        stalled_partitions = self._stall_detector.find_stalled_partitions(snapshot)
        if stalled_partitions and not self._health.is_stalled:
            log.error("No progress on %s, which may have records", format_partitions(stalled_partitions))
        elif self._health.is_stalled and not stalled_partitions:
            log.info("All partitions make progress again")
        self._health.is_stalled = bool(stalled_partitions)
