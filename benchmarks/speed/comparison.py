"""CPU time per review of the service and the baselines. Rounds are interleaved to distribute noise evenly."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.baseline_models import TextScorer, load_bert, load_snownlp, load_vader
from benchmarks.speed.chart import draw_chart
from benchmarks.speed.harness import ConsumerProcess, Harness
from benchmarks.speed.reviews import SHORT_DATASETS, BenchmarkReviews, Row
from tests.support.wait import wait_until

_DATASETS = (*SHORT_DATASETS, "imdb-long")
_ROUND_COUNT = 3
_LONG_REVIEW_DIVISOR = 6
"""Divides the sample size of a round for the dataset of long reviews."""
_SERVICE_NAME = "ReviewPulse"
_KAFKA_CONSUMERS = {
    _SERVICE_NAME: ("service", 4000),
    "ReviewPulse without scoring": ("without-scoring", 4000),
    "Quix Streams, batched": ("quix-batched", 4000),
    "Quix Streams, row by row": ("quix-per-row", 400),
    "Naive consumer": ("naive", 400),
}
"""The consumer type, and the sample size of a round."""
_BASELINE_MODELS = {
    "VADER": (load_vader, 4000, {"places", "imdb-short", "imdb-long"}),
    "SnowNLP": (load_snownlp, 200, {"douban"}),
    "BERT": (load_bert, 24, set(_DATASETS)),
}
"""The loader, the sample size of a round, and the datasets in the model's languages."""

Timer = Callable[[list[Row]], float]
"""Processes the rows, and returns the CPU time in seconds."""


def compare_cpu_times(
    harness: Harness, reviews: BenchmarkReviews, chart_path: Path | None
) -> Iterator[list[str]]:
    warm_up_rows = [row for name in SHORT_DATASETS for row in reviews.datasets[name][-200:]]
    cpu_seconds: Counter[tuple[str, str]] = Counter()
    review_counts: Counter[tuple[str, str]] = Counter()
    with ExitStack() as exit_stack:
        consumers, systems = [], {}
        for name, (consumer_type, sample_size) in _KAFKA_CONSUMERS.items():
            consumers.append(exit_stack.enter_context(harness.start_consumer(consumer_type, warm_up_rows)))
            systems[name] = _create_consumer_timer(consumers[-1]), sample_size, set(_DATASETS)
        for name, (load_model, sample_size, supported_datasets) in _BASELINE_MODELS.items():
            timer = _create_model_timer(load_model())
            timer(warm_up_rows[-8:])
            systems[name] = timer, sample_size, supported_datasets
        for round_index in range(_ROUND_COUNT):
            for dataset in _DATASETS:
                for name, (timer, sample_size, supported_datasets) in systems.items():
                    if dataset in supported_datasets:
                        rows = reviews.datasets[dataset][:-200][round_index::_ROUND_COUNT]
                        rows = rows[
                            : sample_size // (1 if dataset in SHORT_DATASETS else _LONG_REVIEW_DIVISOR)
                        ]
                        cpu_seconds[name, dataset] += timer(rows)
                        review_counts[name, dataset] += len(rows)
        for consumer in consumers:
            _check_output_count(harness, consumer)
    costs = {key: 1e6 * cpu_seconds[key] / review_counts[key] for key in review_counts}
    if chart_path:
        draw_chart(costs, chart_path)
    yield ["µs of CPU per review (ratio to ReviewPulse)", *_DATASETS]
    for name in systems:
        cost_pairs = [(costs.get((name, dataset)), costs[_SERVICE_NAME, dataset]) for dataset in _DATASETS]
        yield [name, *(_format_cost(cost, service_cost) if cost else "" for cost, service_cost in cost_pairs)]


def _format_cost(cost: float, service_cost: float) -> str:
    ratio = cost / service_cost
    return f"{cost:,.0f} ({ratio:,.{2 if ratio < 10 else 0}f}×)"


def _create_consumer_timer(consumer: ConsumerProcess) -> Timer:
    return lambda rows: consumer.measure_backlog(rows).cpu_seconds


def _create_model_timer(score_texts: TextScorer) -> Timer:
    def measure_cpu_seconds(rows: list[Row]) -> float:
        start_time = time.thread_time()
        score_texts([row["text"] for row in rows])
        return time.thread_time() - start_time

    return measure_cpu_seconds


def _check_output_count(harness: Harness, consumer: ConsumerProcess) -> None:
    """Exit if `consumer` dropped reviews. The 0.5% tolerance covers `unsupported_language` refusals."""
    wait_until(lambda: harness.kafka.is_stable(consumer.output_topic), "the last commit")
    output_count = sum(1 for _ in harness.kafka.iterate_records(consumer.output_topic))
    if not 0.995 * consumer.sent_count <= output_count <= consumer.sent_count:
        sys.exit(f"{consumer.process.args} wrote {output_count} records for {consumer.sent_count} reviews.")
