"""Wall time of the Python API, the CLI and the service on the same reviews."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from benchmarks.speed.harness import Harness
from benchmarks.speed.reviews import BenchmarkReviews, Row, repeat_rows
from reviewpulse import Scorer


def _measure_command(*arguments: object) -> tuple[float, float]:
    """Return the CLI's wall time in seconds, and its peak resident memory in MB."""
    start_time, peak_rss = time.monotonic(), 0
    command = [sys.executable, "-m", "reviewpulse", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak_rss = max(peak_rss, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{command} exited with status {process.returncode}.")
    return time.monotonic() - start_time, peak_rss / 1e6


def _measure_call(function: Callable[..., object], *arguments: object) -> float:
    start_time = time.monotonic()
    function(*arguments)
    return time.monotonic() - start_time


def measure_startup() -> Iterator[list[str]]:
    yield ["Command", "Median of nine"]
    for arguments in (["--help"], ["score", "--text", "Lovley staff"], ["score", "--text", "馆员很热情"]):
        seconds = statistics.median(_measure_command(*arguments)[0] for _ in range(9))
        yield [f"`{' '.join(arguments)}`", f"{seconds:.2f} s"]


def measure_interfaces(
    harness: Harness, reviews: BenchmarkReviews, scale_factor: float
) -> Iterator[list[str]]:
    review_count, input_path, scorer = (
        int(100_000 * scale_factor),
        harness.temporary_directory / "reviews.jsonl",
        Scorer.load(),
    )
    rows_by_category = {
        "English, short": reviews.datasets["imdb-short"],
        "Chinese, short": reviews.datasets["douban"],
        "English, long": reviews.datasets["imdb-long"],
        "Chinese, long": reviews.long_chinese,
    }

    def measure_score_command(rows: list[Row]) -> tuple[float, float]:
        with input_path.open("w", encoding="utf-8") as input_file:
            input_file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        return _measure_command("score", input_path)

    single_headings, bulk_headings = (
        ["One: `Scorer`", "`score`"],
        [f"{review_count:,}: `Scorer`", "`score`", "Topic"],
    )
    yield ["Reviews", *single_headings, *bulk_headings, "Memory of `score`"]
    scorer.score(reviews.mixed_short[:2000])
    with harness.start_consumer("service", reviews.mixed_short[:2000]) as service:
        for category, rows in rows_by_category.items():
            single_call_seconds = statistics.median(_measure_call(scorer.score, [row]) for row in rows[:200])
            single_command_seconds = statistics.median(measure_score_command([row])[0] for row in rows[:3])
            rows = repeat_rows(rows, review_count)
            seconds, peak_rss_mb = measure_score_command(rows)
            bulk_durations = (
                _measure_call(scorer.score, rows),
                seconds,
                service.measure_backlog(rows).wall_seconds,
            )
            cells = (
                f"{1000 * single_call_seconds:.1f} ms",
                f"{single_command_seconds:.2f} s",
                *(f"{duration:.1f} s" for duration in bulk_durations),
            )
            yield [category, *cells, f"{peak_rss_mb:.0f} MB"]


def measure_training(output_directory: Path, data_directory: Path) -> Iterator[list[str]]:
    yield ["Command", "Time", "Peak memory"]
    for title, arguments in {
        "`train` on the 7,468 reviews of `mr`": (
            "train",
            data_directory / "mr/train.jsonl.gz",
            "--output",
            output_directory / "checkpoint",
        ),
        "`export`": ("export", output_directory / "checkpoint", "--output", output_directory / "model"),
        "`evaluate` on the 12,768 of `imdb-short`": ("evaluate", data_directory / "imdb-short/test.jsonl.gz"),
    }.items():
        seconds, peak_rss_mb = _measure_command(*arguments)
        yield [title, f"{seconds:.1f} s", f"{peak_rss_mb:.0f} MB"]
