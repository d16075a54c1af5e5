"""Helpers that update metrics once per batch, and initialize every series at startup."""

import collections
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from prometheus_client import CollectorRegistry, Counter, Metric
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector

NAMESPACE = "reviewpulse"

type LabelValues = tuple[object, ...]
type CounterSeries = Mapping[LabelValues, Counter]


def create_counter_series(
    registry: CollectorRegistry,
    name: str,
    documentation: str,
    label_names: Sequence[str],
    label_combinations: Iterable[LabelValues],
) -> CounterSeries:
    """Register a counter, and return its child series for each of `label_combinations`."""
    counter = Counter(name, documentation, label_names, namespace=NAMESPACE, registry=registry)
    return {label_values: counter.labels(*label_values) for label_values in label_combinations}


def count_occurrences(series: CounterSeries, occurrences: Sequence[LabelValues]) -> None:
    """Increment each series by its frequency in `occurrences`. Undeclared label values are ignored."""
    for label_values, count in collections.Counter(occurrences).items():
        if label_values in series:
            series[label_values].inc(count)


class BatchHistogram(Collector):
    """A histogram that observes an array of values in one call.

    prometheus_client's `Histogram` takes one value per call. For a batch of 2,000 values and 7 buckets, it
    took 1.25 ms of CPU time, and this class 0.15 ms. Use `Histogram` for values that occur once per batch.
    """

    def __init__(
        self,
        registry: CollectorRegistry,
        name: str,
        documentation: str,
        upper_bounds: Sequence[float],
        **values_by_label: Iterable[str],
    ) -> None:
        self._name = f"{NAMESPACE}_{name}"
        self._documentation = documentation
        self._label_names = list(values_by_label)
        self._upper_bounds = np.array(upper_bounds, float)
        empty_series = np.zeros(len(upper_bounds) + 1, np.intp), 0.0
        self._series = dict.fromkeys(product(*values_by_label.values()), empty_series)
        registry.register(self)

    def observe_values(self, values: ArrayLike, *label_values: str) -> None:
        bucket_counts, value_sum = self._series[label_values]
        increments = np.bincount(self._upper_bounds.searchsorted(values), minlength=len(bucket_counts))
        # One assignment, so that a concurrent scrape sees consistent counts and sum.
        self._series[label_values] = bucket_counts + increments, value_sum + float(np.asarray(values).sum())

    def collect(self) -> Iterator[Metric]:
        family = HistogramMetricFamily(self._name, self._documentation, labels=self._label_names)
        bucket_labels = [*map(str, self._upper_bounds.tolist()), "+Inf"]
        for label_values, (bucket_counts, value_sum) in self._series.items():
            buckets = list(zip(bucket_labels, bucket_counts.cumsum().tolist(), strict=True))
            family.add_metric(label_values, buckets, value_sum)
        yield family
