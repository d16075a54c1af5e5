from pathlib import Path
from typing import Annotated, Literal, get_args

import cyclopts
from cyclopts import Parameter

from benchmarks.speed import breakdown, comparison, interfaces, latency, scale
from benchmarks.speed.harness import open_harness
from benchmarks.speed.reviews import BenchmarkReviews

BenchmarkName = Literal[
    "rivals", "breakdown", "latency", "workers", "memory", "start", "interfaces", "training"
]


def run_benchmarks(
    data_directory: Annotated[Path, Parameter(name="--data")],
    *,
    benchmark_names: Annotated[tuple[BenchmarkName, ...], Parameter(name="--only")] = get_args(BenchmarkName),
    scale_factor: Annotated[float, Parameter(name="--size")] = 1,
    chart_path: Annotated[Path | None, Parameter(name="--chart")] = None,
) -> None:
    """Benchmark the service and the baselines on a local Apache Kafka, and print Markdown tables.

    Parameters
    ----------
    data_directory
        Directory of datasets. Their test splits are used.
    benchmark_names
        Benchmarks to run.
    scale_factor
        Multiplies the review counts of `memory` and `interfaces`.
    chart_path
        Output path of the chart of F1 against CPU time.
    """
    reviews = BenchmarkReviews(data_directory)
    with open_harness() as harness:
        benchmarks = {
            "rivals": lambda: comparison.compare_cpu_times(harness, reviews, chart_path),
            "breakdown": lambda: breakdown.profile_stages(reviews),
            "latency": lambda: latency.measure_latency(harness, reviews),
            "workers": lambda: scale.measure_worker_scaling(harness, reviews),
            "memory": lambda: scale.measure_memory(harness, reviews, scale_factor),
            "start": interfaces.measure_startup,
            "interfaces": lambda: interfaces.measure_interfaces(harness, reviews, scale_factor),
            "training": lambda: interfaces.measure_training(harness.temporary_directory, data_directory),
        }
        for name in benchmark_names:
            print(f"\n## {name}\n")
            for row_index, row in enumerate(benchmarks[name]()):
                print(f"| {' | '.join(row)} |", flush=True)
                if row_index == 0:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    cyclopts.run(run_benchmarks)
