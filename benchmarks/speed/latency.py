"""End-to-end latency, from the producer's call to the receipt by a `read_committed` consumer."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle

import numpy as np
from confluent_kafka import OFFSET_END, Consumer, TopicPartition

from benchmarks.speed.harness import PARTITION_COUNT, ConsumerProcess, Harness
from benchmarks.speed.reviews import BenchmarkReviews

_DURATION_SECONDS, _ROUND_COUNT = 20, 3
_TIMESTAMP_PATTERN = re.compile(rb'"timestamp":(\d+)')


def measure_latency(harness: Harness, reviews: BenchmarkReviews) -> Iterator[list[str]]:
    with harness.start_consumer("service", reviews.mixed_short[:2000]) as service:
        max_throughput = len(reviews.mixed_short) / service.measure_backlog(reviews.mixed_short).wall_seconds
        _sample_latencies(harness, service, reviews, 500)  # Warms up the broker's JIT compiler.
        yield ["Load", "Reviews per second", "Median", "p99"]
        for load_name, rate in {"Single reviews": 5, "Half of full load": max_throughput / 2}.items():
            percentiles = [
                np.percentile(_sample_latencies(harness, service, reviews, rate), [50, 99])
                for _ in range(_ROUND_COUNT)
            ]
            cells = (
                ", ".join(f"{milliseconds:.0f}" for milliseconds in column) + " ms"
                for column in zip(*percentiles, strict=True)
            )
            yield [load_name, f"{rate:,.0f}", *cells]


def _sample_latencies(
    harness: Harness, service: ConsumerProcess, reviews: BenchmarkReviews, rate: float
) -> list[float]:
    options = {"group.id": "subscriber", "isolation.level": "read_committed", "fetch.wait.max.ms": 100}
    rows, latencies, initial_count = cycle(reviews.mixed_short), [], service.sent_count
    with closing(Consumer(harness.kafka.options | options)) as subscriber:
        subscriber.assign(
            [
                TopicPartition(service.output_topic, partition, OFFSET_END)
                for partition in range(PARTITION_COUNT)
            ]
        )
        subscriber.poll(1)
        start_time = time.monotonic()
        while (elapsed_seconds := time.monotonic() - start_time) < _DURATION_SECONDS + 1:
            while service.sent_count - initial_count < rate * min(elapsed_seconds, _DURATION_SECONDS):
                service.send_review(next(rows))
            for message in subscriber.consume(1000, 0.004):
                value = message.value()
                latencies.append(
                    time.time() * 1000 - int(_TIMESTAMP_PATTERN.search(value, len(value) - 30)[1])
                )
    # A missing record counts as 1e6 ms. The 0.2% tolerance covers `unsupported_language` refusals.
    return latencies + [1e6] * int(0.998 * (service.sent_count - initial_count) - len(latencies))
