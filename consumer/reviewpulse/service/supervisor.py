"""Runs several worker processes in one consumer group, restarts failed ones, and merges their status."""

import logging
import time
from threading import Event, Lock

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily

from reviewpulse.config.service import WorkerConfig
from reviewpulse.errors import UserError
from reviewpulse.monitoring.health import ServiceStatus
from reviewpulse.service.worker import SHUTDOWN_TIMEOUT_SECONDS, WorkerProcess

log = logging.getLogger(__name__)

_STATUS_TIMEOUT_SECONDS = 0.5


class Supervisor:
    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        self._worker_count = config.service.workers
        self._workers: list[WorkerProcess] = []
        self._restart_count = 0
        self._config_verified = False
        self._pipe_lock = Lock()

    def run(self, stop_event: Event) -> bool:
        """Supervise the workers until `stop_event` is set, or one has caught up or reports a fatal error.

        Return whether the run ended because of `--stop-at-end`.
        """
        try:
            for _ in range(self._worker_count):
                self._workers.append(WorkerProcess(self._config, config_verified=False))
            while not (self._has_caught_up() or stop_event.wait(1)):
                self._restart_failed_workers()
            return not stop_event.is_set()
        finally:
            for worker in self._workers:
                worker.process.terminate()
            deadline = time.monotonic() + SHUTDOWN_TIMEOUT_SECONDS
            for worker in self._workers:
                worker.process.join(max(deadline - time.monotonic(), 0))
                worker.process.kill()

    def get_status(self) -> ServiceStatus:
        """Label each series with its worker's index, so that a restart appears as a counter reset."""
        self._refresh_statuses()
        restarts = CounterMetricFamily(
            "reviewpulse_worker_restarts", "Workers restarted.", self._restart_count
        )
        families: dict[str, Metric] = {restarts.name: restarts}
        for index, worker in enumerate(self._workers):
            for metric in worker.status.metrics:
                family = families.setdefault(
                    metric.name, Metric(metric.name, metric.documentation, metric.type)
                )
                family.samples += [
                    sample._replace(labels=sample.labels | {"worker": str(index)})
                    for sample in metric.samples
                ]
        ready_count = sum(worker.status.is_ready and worker.process.is_alive() for worker in self._workers)
        return ServiceStatus(
            is_alive=True, is_ready=ready_count == self._worker_count, metrics=list(families.values())
        )

    def _refresh_statuses(self) -> None:
        with self._pipe_lock:
            for worker in self._workers:
                worker.request_status()
            deadline = time.monotonic() + _STATUS_TIMEOUT_SECONDS
            for worker in self._workers:
                worker.receive_status(deadline)

    def _restart_failed_workers(self) -> None:
        # Read the exit codes before the pipes, so that an exited worker's fatal error is always received.
        exit_codes = [worker.process.exitcode for worker in self._workers]
        self._refresh_statuses()
        self._config_verified |= any(worker.status.is_ready for worker in self._workers)
        for index, (worker, exit_code) in enumerate(zip(self._workers, exit_codes, strict=True)):
            if worker.fatal_error:
                raise worker.fatal_error
            if self._has_caught_up():
                continue
            if exit_code is not None:
                if exit_code > 0 and not self._config_verified:
                    raise UserError(
                        f"Worker {index} exited with status {exit_code} during startup. "
                        "Report this as a bug, with the log."
                    )
                log.warning("Worker %d exited with status %d. Restarting it", index, exit_code)
            elif self._has_stalled(worker):
                log.warning("Worker %d has stalled. Restarting it", index)
                worker.process.kill()
            else:
                continue
            self._workers[index] = WorkerProcess(self._config, self._config_verified)
            self._restart_count += 1

    def _has_caught_up(self) -> bool:
        """One worker suffices, because it checks the offsets of the whole group."""
        return any(worker.has_caught_up for worker in self._workers)

    def _has_stalled(self, worker: WorkerProcess) -> bool:
        status_age_seconds = time.monotonic() - worker.last_response_time
        return not worker.status.is_alive or status_age_seconds > self._config.service.stall_seconds
