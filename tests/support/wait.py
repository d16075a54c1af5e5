"""Polling for tests, which wait for a condition and never for a fixed duration."""

import time
from collections.abc import Callable

TIMEOUT_SECONDS = 120
"""Turns a hang into a failure. No passing test depends on its value."""

_POLL_INTERVAL_SECONDS = 0.05


def wait_until[T](condition: Callable[[], T | None], description: str) -> T:
    """Poll `condition` and return its first truthy result. `description` goes into the timeout message."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out after {TIMEOUT_SECONDS} s waiting for {description}."
        time.sleep(_POLL_INTERVAL_SECONDS)
    return result
