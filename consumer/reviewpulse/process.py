"""Process-wide setup for the CLI and its worker processes: memory, logging and signals."""

import ctypes
import gc
import json
import logging
import os
import platform
import signal
import sys
from datetime import UTC, datetime
from threading import Event

_M_ARENA_MAX = -8  # The mallopt parameter, from glibc's malloc.h.


class _JsonLogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        timestamp = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {"time": timestamp, "level": record.levelname, "pid": record.process}
        return json.dumps(fields | {"message": super().format(record)})


def configure_process() -> None:
    """Configure the garbage collector, the allocator and logging. Call once per process."""
    _replace_closed_stderr()
    _configure_memory()
    _configure_logging()


def install_stop_handlers() -> Event:
    """Return an event that a stop signal sets, so that the caller can finish its current batch."""
    stop_event = Event()
    for signal_number in _get_stop_signals():
        signal.signal(signal_number, lambda *_: stop_event.set())
    return stop_event


def install_interrupt_handlers() -> list[int]:
    """Make stop signals raise KeyboardInterrupt, so that context managers run. Return the received ones."""
    received_signals: list[int] = []

    def raise_interrupt(signal_number: int, _: object) -> None:
        # A closing terminal sends SIGHUP twice, and the second must not interrupt the cleanup.
        if signal_number != signal.SIGHUP or not received_signals:
            received_signals.append(signal_number)
            raise KeyboardInterrupt

    for signal_number in _get_stop_signals():
        signal.signal(signal_number, raise_interrupt)
    return received_signals


def redirect_to_devnull(file_descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), file_descriptor)
    os.set_inheritable(file_descriptor, True)


def _get_stop_signals() -> list[signal.Signals]:
    is_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [signal.SIGTERM, signal.SIGINT, *([] if is_nohup else [signal.SIGHUP])]


def _replace_closed_stderr() -> None:
    """Occupy descriptor 2, or a socket would get it and receive the diagnostics of native libraries."""
    if sys.__stderr__ is None:
        redirect_to_devnull(2)
        sys.stderr = os.fdopen(2, "w", errors="backslashreplace")


def _configure_memory() -> None:
    # A batch allocates thousands of lists and no reference cycles. With a threshold of 700, cycle
    # detection takes 10% of the run time.
    gc.set_threshold(30_000)
    if platform.libc_ver()[0] == "glibc":
        # By default each Kafka client thread gets a separate malloc arena, about 15 MB in total.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _configure_logging() -> None:
    handler = logging.StreamHandler()
    text_formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(text_formatter if sys.stderr.isatty() else _JsonLogFormatter())
    logging.basicConfig(handlers=[handler])
    # Route warnings through logging so that stderr stays valid JSON Lines. Drop deprecation warnings,
    # which the user cannot act on.
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").addFilter(lambda record: "Deprecation" not in record.getMessage())
    logging.getLogger("reviewpulse").setLevel(logging.INFO)
    # kafka-python logs every retry at ERROR level, and raises an exception for a permanent failure.
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
