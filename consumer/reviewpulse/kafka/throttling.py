"""Adapts the batch size and the transaction timeout to a broker's quota."""

import logging
import time

log = logging.getLogger(__name__)

MAX_BATCH_BYTES = 900_000
TRANSACTION_TIMEOUT_MS = 8000
"""Also the group session timeout. A killed worker blocks its partitions and subscribers for this long."""

_INITIAL_BATCH_BYTES = 64_000
_MIN_BATCH_BYTES = 1000
_GROWTH_FACTOR = 1.25
_TARGET_THROTTLE_SECONDS = 1
_MAX_TRANSACTION_TIMEOUT_MS = 45_000
_LOG_INTERVAL_SECONDS = 60


class ThrottleController:
    """Outlives the sessions of a worker, because a quota does.

    A broker accepts a request that exceeds a quota, and then mutes the connection for as long as the excess
    takes at the permitted rate. That delay counts against the open transaction. Batches start small, because
    a quota first permits a burst, and so shows only after it.
    """

    def __init__(self) -> None:
        self.max_batch_bytes = _INITIAL_BATCH_BYTES
        self.transaction_timeout_ms = TRANSACTION_TIMEOUT_MS
        self._batch_throttle_seconds = 0.0
        self._throttle_end_time = self._next_log_time = 0.0

    @property
    def remaining_seconds(self) -> float:
        """How long the producer is still throttled."""
        return max(self._throttle_end_time - time.monotonic(), 0)

    def record_consumer_throttle(self, seconds: float) -> None:
        self._log_throttle("consumer", seconds)

    def record_producer_throttle(self, seconds: float) -> None:
        """Called on the producer's I/O thread."""
        self._batch_throttle_seconds += seconds
        self._throttle_end_time = max(self._throttle_end_time, time.monotonic() + seconds)
        self._log_throttle("producer", seconds)

    def record_transaction(self, batch_bytes: int, *, has_failed: bool) -> bool:
        """Adapt to a transaction of `batch_bytes` of input. Return whether it was throttled significantly."""
        throttle_seconds, self._batch_throttle_seconds = self._batch_throttle_seconds, 0
        is_throttled = throttle_seconds > _TARGET_THROTTLE_SECONDS
        if is_throttled and batch_bytes:
            reduced_bytes = (
                min(batch_bytes, self.max_batch_bytes) * _TARGET_THROTTLE_SECONDS / throttle_seconds
            )
            self.max_batch_bytes = max(int(reduced_bytes), _MIN_BATCH_BYTES)
        elif not (throttle_seconds or has_failed) and batch_bytes >= self.max_batch_bytes:
            self.max_batch_bytes = min(int(self.max_batch_bytes * _GROWTH_FACTOR), MAX_BATCH_BYTES)
        if is_throttled and has_failed:
            # A single large record cannot be split, so the next session's transactions may take longer.
            timeout_ms = max(self.transaction_timeout_ms, TRANSACTION_TIMEOUT_MS + 2000 * throttle_seconds)
            self.transaction_timeout_ms = min(int(timeout_ms), _MAX_TRANSACTION_TIMEOUT_MS)
        return is_throttled

    def _log_throttle(self, client_name: str, seconds: float) -> None:
        if time.monotonic() >= self._next_log_time:
            self._next_log_time = time.monotonic() + _LOG_INTERVAL_SECONDS
            log.warning(
                "Kafka throttled the %s for %.1f s. Raise the quota of this user, or of the client id "
                "reviewpulse, for more throughput",
                *(client_name, seconds),
            )
