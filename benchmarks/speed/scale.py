"""CPU time by worker count, and memory over a long run."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

from benchmarks.speed.harness import Harness
from benchmarks.speed.reviews import BenchmarkReviews, repeat_rows
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES

_WORKER_COUNTS = (1, 2, 4)
_ROUND_COUNT = 3
_MEMORY_SAMPLE_COUNT = 10


def measure_worker_scaling(harness: Harness, reviews: BenchmarkReviews) -> Iterator[list[str]]:
    """One worker is also measured with a background service, since more workers leave no core idle."""
    rows = reviews.mixed_short
    cpu_seconds: Counter[str] = Counter()
    with ExitStack() as exit_stack:
        services = {
            worker_count: exit_stack.enter_context(
                harness.start_consumer("service", rows[:2000], "--workers", str(worker_count))
            )
            for worker_count in _WORKER_COUNTS
        }
        background_service = exit_stack.enter_context(harness.start_consumer("service", rows[:2000]))
        time.sleep(3)  # Wait for the last worker's partition assignment.
        for service in services.values():
            service.measure_backlog(rows[:6000])
        for _ in range(_ROUND_COUNT):
            cpu_seconds["1, on an idle machine"] += services[1].measure_backlog(rows).cpu_seconds
            for row in repeat_rows(rows, len(rows) * 5 // 4):
                background_service.send_review(row)
            cpu_seconds["1, with a background service"] += services[1].measure_backlog(rows).cpu_seconds
            background_service.measure_backlog(rows[:1])
            for worker_count in _WORKER_COUNTS[1:]:
                cpu_seconds[str(worker_count)] += services[worker_count].measure_backlog(rows).cpu_seconds
    yield ["Workers", "µs of CPU per review, including the supervisor"]
    for name, seconds in cpu_seconds.items():
        yield [name, f"{1e6 * seconds / len(rows) / _ROUND_COUNT:.0f}"]


def measure_memory(harness: Harness, reviews: BenchmarkReviews, scale_factor: float) -> Iterator[list[str]]:
    rows = repeat_rows(reviews.mixed_short, int(2_000_000 * scale_factor / _MEMORY_SAMPLE_COUNT))
    yield ["One worker", "Peak resident memory"]
    with harness.start_consumer("service", rows[:2000]) as service:
        peak_rss_samples = [service.measure_backlog(rows).peak_rss_mb for _ in range(_MEMORY_SAMPLE_COUNT)]
        yield [
            f"Each tenth of {len(rows) * _MEMORY_SAMPLE_COUNT:,} reviews",
            ", ".join(f"{megabytes:.0f}" for megabytes in peak_rss_samples) + " MB",
        ]
        for language, name in {"English": "imdb-short", "Chinese": "douban"}.items():
            concatenated_text = " ".join(row["text"] for row in reviews.datasets[name]).encode()
            text = concatenated_text[: MAX_REVIEW_BYTES * 95 // 100].decode(errors="ignore")
            peak_rss_mb = service.measure_backlog([{"id": "large", "text": text}] * 40).peak_rss_mb
            yield [f"Then a backlog of forty 1 MB reviews in {language}", f"{peak_rss_mb:.0f} MB"]
