"""Metrics of the service loop. Label values are bounded, and record counts increase only after a commit."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import get_args

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
)

from reviewpulse.monitoring.collectors import (
    NAMESPACE,
    BatchHistogram,
    count_occurrences,
    create_counter_series,
)
from reviewpulse.monitoring.health import HealthState, ServiceStatus
from reviewpulse.monitoring.sentiment_metrics import ScoredReview, SentimentMetrics
from reviewpulse.schema.records import Reason

_STAGES = ("decode", "score", "encode", "commit")
_DURATION_BUCKETS = (0.001, 0.003, 0.01, 0.03, 0.05, 0.1, 0.2, 0.5, 1, 3, 10)


class ServiceMetrics:
    def __init__(
        self, model_name: str, custom_aspects: Sequence[str] = (), items: Sequence[str] = ()
    ) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("model", "The model in use.", namespace=NAMESPACE, registry=registry).info({"model": model_name})

        def create_counter(name: str, documentation: str) -> Counter:
            return Counter(name, documentation, namespace=NAMESPACE, registry=registry)

        def create_gauge(name: str, documentation: str, *label_names: str) -> Gauge:
            return Gauge(name, documentation, label_names, namespace=NAMESPACE, registry=registry)

        self._inputs = create_counter("inputs_total", "Input records whose offsets were committed.")
        self._tombstones = create_counter("tombstones_total", "Tombstones forwarded.")
        self._dead_letters = create_counter_series(
            registry, "dead_letters_total", "Dead letters.", ["reason"], product(get_args(Reason))
        )
        self._transactions = create_counter("transactions_total", "Transactions committed.")
        self._aborts = create_counter("transaction_aborts_total", "Transactions that failed or timed out.")
        self.recoveries = create_counter("recoveries_total", "Restarts from the committed offsets.")
        self._rebalances = create_counter("rebalances_total", "Group generations that this worker joined.")
        self.expired_offsets = create_counter(
            "expired_offsets_total", "Input offsets that retention deleted before they were consumed."
        )

        self._ready = create_gauge("ready", "1 while the loop is live, connected and making progress.")
        self._paused = create_gauge("registry_paused", "1 while the loop waits for the Schema Registry.")
        self._last_poll_time = create_gauge("last_poll_timestamp_seconds", "Unix time of the last poll.")
        self._last_poll_time.set_to_current_time()
        self._partition_count = create_gauge("owned_partitions", "Input partitions assigned to this worker.")
        self._lag = create_gauge(
            "partition_lag", "Consumer lag of an assigned partition.", "topic", "partition"
        )

        self._batch_records = Histogram(
            "batch_records",
            "Input records in a transaction.",
            buckets=(1, 3, 10, 30, 100, 300, 1000, 2000),
            namespace=NAMESPACE,
            registry=registry,
        )
        self._end_to_end_latency = BatchHistogram(
            registry,
            "end_to_end_seconds",
            "Time from an input's Kafka timestamp to the commit of its output.",
            (*_DURATION_BUCKETS[2:], 60, 600, 3600, 86_400),
        )
        stage_histogram = Histogram(
            "stage_seconds",
            "Time that a batch spends in a stage of the loop.",
            ["stage"],
            buckets=_DURATION_BUCKETS,
            namespace=NAMESPACE,
            registry=registry,
        )
        self._stage_durations = {stage: stage_histogram.labels(stage) for stage in _STAGES}
        self._sentiment_metrics = SentimentMetrics(registry, custom_aspects, items)
        self._reported_partitions: set[tuple[str, int]] = set()
        self._generation_id = -1

    def collect_status(self, health: HealthState) -> ServiceStatus:
        """Return a snapshot of `health` and of all metrics."""
        self._ready.set(health.is_ready)
        self._paused.set(health.is_paused)
        return ServiceStatus(health.is_alive, health.is_ready, list(self.registry.collect()))

    def record_poll(self, generation_id: int) -> None:
        self._last_poll_time.set_to_current_time()
        if generation_id not in (-1, self._generation_id):
            self._rebalances.inc()
            self._generation_id = generation_id

    def set_partition_lags(self, lags: Mapping[tuple[str, int], int]) -> None:
        """Set the lag of each (topic, partition), and remove the stale series of revoked partitions."""
        for partition in self._reported_partitions - lags.keys():
            self._lag.remove(*partition)
        for partition, lag in lags.items():
            self._lag.labels(*partition).set(lag)
        self._reported_partitions = set(lags)
        self._partition_count.set(len(lags))

    @contextmanager
    def measure_commit(self) -> Iterator[None]:
        """Time the commit stage, and count an exception as an aborted transaction."""
        with self._stage_durations["commit"].time(), self._aborts.count_exceptions():
            yield

    def record_committed_batch(
        self,
        *,
        input_timestamps_ms: Sequence[int],
        scored_reviews: Sequence[ScoredReview],
        dead_letter_reasons: Sequence[Reason],
        tombstone_count: int,
        stage_seconds: Mapping[str, float],
    ) -> None:
        """Update the metrics of one batch. `input_timestamps_ms` has one entry per input record."""
        self._transactions.inc()
        self._inputs.inc(len(input_timestamps_ms))
        self._tombstones.inc(tombstone_count)
        count_occurrences(self._dead_letters, [(reason,) for reason in dead_letter_reasons])
        self._batch_records.observe(len(input_timestamps_ms))
        for stage, seconds in stage_seconds.items():
            self._stage_durations[stage].observe(seconds)
        # A record may have no timestamp, and a producer's clock may be ahead of the local clock.
        timestamps_ms = np.array(input_timestamps_ms, float)
        latencies = time.time() - timestamps_ms[timestamps_ms > 0] / 1000
        self._end_to_end_latency.observe_values(np.maximum(latencies, 0))
        self._sentiment_metrics.record_reviews(scored_reviews)
