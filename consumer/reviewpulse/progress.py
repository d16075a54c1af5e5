"""Progress reporting on stderr: a progress bar on a terminal, and periodic status lines otherwise."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import length_hint

type ProgressCallback = Callable[[int, float | None], None]
"""Takes the number of steps since the previous call, and the completed fraction or None if unknown."""

_STATUS_INTERVAL_SECONDS = 30


def print_status(message: str) -> None:
    """Print `message` on stderr, because stdout is reserved for results."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def track_progress(title: str, *, enabled: bool = True) -> Iterator[ProgressCallback]:
    """Yield a callback that reports progress. Pass `enabled=False` if results go to the same terminal."""
    if not enabled:
        yield lambda step_count, completed_fraction: None
    elif sys.stderr.isatty():
        with _open_progress_bar(title) as update_progress:
            yield update_progress
    else:
        yield _create_line_reporter(title)


def iterate_with_progress[T](items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` and report progress. Pass `total` if `items` has no length."""
    total = total or length_hint(items)
    with track_progress(title) as update_progress:
        for completed_count, item in enumerate(items, 1):
            yield item
            update_progress(1, completed_count / total if total else None)


@contextmanager
def _open_progress_bar(title: str) -> Iterator[ProgressCallback]:
    from rich.console import Console
    from rich.progress import Progress

    completed_count = 0

    def update_progress(step_count: int, completed_fraction: float | None) -> None:
        nonlocal completed_count
        completed_count += step_count
        progress_bar.update(
            task_id,
            total=None if completed_fraction is None else 1,
            completed=completed_fraction,
            description=f"{title}: {completed_count:,}",
        )

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress_bar:
        task_id = progress_bar.add_task(title, total=None)
        yield update_progress


def _create_line_reporter(title: str) -> ProgressCallback:
    completed_count, last_report_time = 0, time.monotonic()

    def update_progress(step_count: int, completed_fraction: float | None) -> None:
        nonlocal completed_count, last_report_time
        completed_count += step_count
        if time.monotonic() - last_report_time > _STATUS_INTERVAL_SECONDS:
            percentage = "" if completed_fraction is None else f" ({completed_fraction:.0%})"
            print_status(f"{title}: {completed_count:,}{percentage}")
            last_report_time = time.monotonic()

    return update_progress
