from prometheus_client import CollectorRegistry, Histogram

from reviewpulse.monitoring.collectors import BatchHistogram, count_occurrences, create_counter_series


def get_sample_values(registry):
    samples = [sample for family in registry.collect() for sample in family.samples]
    return {
        (sample.name, *sample.labels.values()): sample.value
        for sample in samples
        if not sample.name.endswith("_created")
    }


def test_batch_histogram_matches_prometheus_histogram():
    upper_bounds, values = (0.5, 1, 1000), [0, 0.5, 0.75, 1, 2, 1000, 5000]
    actual_registry, expected_registry = CollectorRegistry(), CollectorRegistry()
    BatchHistogram(actual_registry, "latency", "Latency.", upper_bounds).observe_values(values)
    histogram = Histogram("reviewpulse_latency", "Latency.", buckets=upper_bounds, registry=expected_registry)
    for value in values:
        histogram.observe(value)
    assert get_sample_values(actual_registry) == get_sample_values(expected_registry)


def test_counter_exports_exactly_the_declared_series():
    registry = CollectorRegistry()
    series = create_counter_series(registry, "stars_total", "Stars.", ["stars"], [(1,), (2,)])
    count_occurrences(series, [(1,), (1,), (3,)])
    assert get_sample_values(registry) == {
        ("reviewpulse_stars_total", "1"): 2,
        ("reviewpulse_stars_total", "2"): 0,
    }
