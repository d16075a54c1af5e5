"""A worker process, and the pipe over which the supervisor requests its status."""

import multiprocessing
import os
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Lock, Thread

from reviewpulse.config.service import WorkerConfig
from reviewpulse.errors import UserError
from reviewpulse.monitoring.health import ServiceStatus
from reviewpulse.process import configure_process, install_stop_handlers
from reviewpulse.service.factory import create_processor

SHUTDOWN_TIMEOUT_SECONDS = 20
"""Time for a stopping worker to commit its batch and leave the group."""

# A fork would copy the locks of the supervisor's threads, and the pipes of the other workers.
_SPAWN_CONTEXT = multiprocessing.get_context("spawn")
_CAUGHT_UP = "caught up"
_STARTING_STATUS = ServiceStatus(is_alive=True, is_ready=False, metrics=[])


class WorkerProcess:
    """Starts a worker, and serves as the supervisor's handle to it."""

    def __init__(self, config: WorkerConfig, config_verified: bool) -> None:
        self._pipe, child_pipe = _SPAWN_CONTEXT.Pipe()
        self.process = _SPAWN_CONTEXT.Process(target=_run_worker, args=(config, config_verified, child_pipe))
        self.process.start()
        child_pipe.close()
        self.status = _STARTING_STATUS
        self.last_response_time = time.monotonic()
        self.fatal_error: UserError | None = None
        """The error that stopped the worker, if a restart would fail in the same way."""
        self.has_caught_up = False
        self._has_pending_request = False

    def request_status(self) -> None:
        if not self._has_pending_request:
            self._has_pending_request = True
            with suppress(OSError):
                self._pipe.send(None)

    def receive_status(self, deadline: float) -> None:
        """Update `status` or `fatal_error`. Without a response by `deadline`, keep the previous status."""
        with suppress(OSError, EOFError):
            while self._pipe.poll(max(deadline - time.monotonic(), 0) if self._has_pending_request else 0):
                if isinstance(response := self._pipe.recv(), UserError):
                    self.fatal_error = response
                elif response == _CAUGHT_UP:
                    self.has_caught_up = True
                else:
                    self.status, self.last_response_time = response, time.monotonic()
                    self._has_pending_request = False


def _run_worker(config: WorkerConfig, config_verified: bool, pipe: Connection) -> None:
    configure_process()
    stop_event, send_lock = install_stop_handlers(), Lock()
    processor = None

    def serve_status_requests() -> None:
        with suppress(OSError, EOFError):
            while True:
                pipe.recv()
                with send_lock:
                    pipe.send(processor.get_status() if processor else _STARTING_STATUS)
        # The pipe closes when the supervisor exits, even on SIGKILL.
        stop_event.set()
        time.sleep(SHUTDOWN_TIMEOUT_SECONDS)
        os._exit(1)

    Thread(target=serve_status_requests, name="status-server", daemon=True).start()
    try:
        processor = create_processor(config)
        if processor.run(stop_event, config_verified=config_verified):
            with send_lock, suppress(OSError):
                pipe.send(_CAUGHT_UP)
    except UserError as error:
        with send_lock, suppress(OSError):
            pipe.send(error)
