"""Prometheus scrapes two workers over two periods, between which each domain's sentiment reverses."""

import math
import re
import subprocess
import time
from dataclasses import dataclass, replace
from string import Template
from urllib.request import urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.operations.artifacts import ALERT_RULES, DASHBOARDS, OPERATIONS_PAGE
from tests.operations.prometheus import Prometheus, requires_prometheus, run_prometheus
from tests.support.deployment import Deployment
from tests.support.kafka_client import make_review_record
from tests.support.metrics_client import get_base_url

pytestmark = requires_prometheus

POSITIVE_LIBRARY_REVIEW = make_review_record(
    "The staff are wonderful and very helpful.", domain="library", item="central", rating=5
)
NEGATIVE_LIBRARY_REVIEW = make_review_record(
    "The staff were rude and unhelpful.", domain="library", item="central", rating=1
)
POSITIVE_MOVIE_REVIEW = make_review_record("剧情很精彩", domain="movie", rating=5)
NEGATIVE_MOVIE_REVIEW = make_review_record("剧情太烂了，很无聊", domain="movie", rating=1)
PREVIOUS_RECORDS = [POSITIVE_LIBRARY_REVIEW] * 10 + [NEGATIVE_MOVIE_REVIEW] * 5
CURRENT_RECORDS = [NEGATIVE_LIBRARY_REVIEW] * 15 + [POSITIVE_MOVIE_REVIEW] * 5 + [make_review_record(" ")] * 2
PARTITION_COUNT = 4


@dataclass
class MonitoredRun:
    prometheus: Prometheus
    metrics_text: str
    end_time: float
    range_seconds: int

    def substitute_variables(self, query, **variables):
        """Substitute the dashboard variables as Grafana does."""
        durations = dict.fromkeys(["__range", "__rate_interval", "window"], f"{self.range_seconds}s")
        return Template(query).substitute(
            durations | {"job": "reviewpulse", "domain": ".*", "language": ".*"} | variables
        )

    def run_query(self, query, **variables):
        return self.prometheus.query_series(self.substitute_variables(query, **variables), time=self.end_time)

    def query_panel(self, dashboard, title, key_label=None, **variables):
        (panel,) = [panel for panel in DASHBOARDS[dashboard]["panels"] if panel["title"] == title]
        series = self.run_query(panel["targets"][0]["expr"], **variables)
        return {labels[key_label]: value for labels, value in series} if key_label else series[0][1]


@pytest.fixture(scope="module")
def monitored_run(kafka, tmp_path_factory):
    directory = tmp_path_factory.mktemp("monitored_run")
    with run_prometheus(directory, "300ms") as prometheus, Deployment(kafka, directory) as deployment:
        service = deployment.start_service("--workers", 2, "--items", "central")
        prometheus.add_target(service)
        prometheus.wait_for_series("count(reviewpulse_owned_partitions == 2) == 2")

        def produce_period(records, cumulative_count):
            start_time = time.time()
            prometheus.wait_for_scrape()
            for topic in deployment.movie_topic, deployment.library_topic:
                kafka.produce_records(
                    topic,
                    [replace(record, partition=partition) for record in records for partition in (0, 1)],
                )
            prometheus.wait_for_series(
                f"sum(reviewpulse_inputs_total) == {cumulative_count * PARTITION_COUNT}"
            )
            prometheus.wait_for_scrape()
            return start_time, time.time() - start_time

        _, previous_duration = produce_period(PREVIOUS_RECORDS, len(PREVIOUS_RECORDS))
        current_start_time, current_duration = produce_period(
            CURRENT_RECORDS, len(PREVIOUS_RECORDS + CURRENT_RECORDS)
        )
        # Many scrapes long, so that Prometheus's extrapolation to the period's ends is small.
        range_seconds = math.ceil(max(previous_duration, current_duration, 4)) + 1
        prometheus.wait_for_scrape(after=current_start_time + range_seconds)
        metrics_text = urlopen(f"{get_base_url(service)}/metrics").read().decode()
        assert service.stop() == 0
        yield MonitoredRun(prometheus, metrics_text, current_start_time + range_seconds, range_seconds)


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_panel_has_data(monitored_run, name):
    panels = [panel for panel in DASHBOARDS[name]["panels"] if panel["type"] != "row"]
    for panel in panels:
        for target in panel["targets"]:
            values = [value for _, value in monitored_run.run_query(target["expr"])]
            assert values and all(map(math.isfinite, values)), (panel["title"], target["expr"], values)


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_variable_lists_expected_options(monitored_run, name):
    options = {}
    for variable in DASHBOARDS[name]["templating"]["list"]:
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            parameters = {"match[]": monitored_run.substitute_variables(series)}
            options[variable["name"]] = monitored_run.prometheus.call_api(
                f"label/{label}/values", **parameters
            )
    assert options == {"job": ["reviewpulse"], "domain": ["library", "movie"], "language": ["en", "zh"]}


def approximate_count(count):
    """Prometheus extrapolates `increase`. An omitted or double-counted worker exceeds this tolerance."""
    return pytest.approx(count, rel=0.3)


def test_panels_aggregate_both_workers(monitored_run):
    inputs_by_worker = {
        labels["worker"]: value for labels, value in monitored_run.run_query("reviewpulse_inputs_total")
    }
    assert inputs_by_worker == dict.fromkeys("01", 2 * len(PREVIOUS_RECORDS + CURRENT_RECORDS))
    assert [monitored_run.query_panel("operations", title) for title in ("Workers", "Ready", "Spare")] == [
        2,
        2,
        0,
    ]
    assert monitored_run.query_panel(
        "operations", "Inputs a second"
    ) * monitored_run.range_seconds == approximate_count(len(CURRENT_RECORDS) * PARTITION_COUNT)
    assert monitored_run.query_panel("operations", "Dead letters") == approximate_count(2 * PARTITION_COUNT)
    assert monitored_run.query_panel("sentiment", "Reviews") == approximate_count(20 * PARTITION_COUNT)
    assert monitored_run.query_panel("sentiment", "Reviews", domain="library") == approximate_count(
        15 * PARTITION_COUNT
    )
    assert monitored_run.query_panel("sentiment", "Reviews", language="zh") == approximate_count(
        5 * PARTITION_COUNT
    )
    assert monitored_run.query_panel("sentiment", "Negative") == pytest.approx(15 / 20, abs=0.02)


def test_sentiment_panels_show_negative_aspects_and_changes(monitored_run):
    assert monitored_run.query_panel("sentiment", "Most blamed", "aspect") == {
        "staff": approximate_count(15 * PARTITION_COUNT)
    }
    assert monitored_run.query_panel("sentiment", "Getting worse", "aspect") == {"staff": 100}
    assert monitored_run.query_panel("sentiment", "Getting better", "aspect") == {"plot": 100}
    assert monitored_run.query_panel("sentiment", "Losing favour", "item") == {"central": 100}
    assert monitored_run.query_panel("sentiment", "Change in negative") == pytest.approx(
        100 * (15 / 20 - 5 / 15), abs=2
    )


def test_every_series_in_alert_rules_exists(monitored_run):
    selectors = {
        name for rule in ALERT_RULES for name in re.findall(r"reviewpulse_\w+(?:{.*?})?", rule["expr"])
    }
    assert selectors and not [selector for selector in selectors if not monitored_run.run_query(selector)]


def test_metrics_pass_promtool_lint(monitored_run):
    subprocess.run(["promtool", "check", "metrics"], input=monitored_run.metrics_text, text=True, check=True)


def test_operations_page_lists_every_metric_with_its_type_and_labels(monitored_run):
    rows = re.findall(r"^\| `(reviewpulse_\w+)` \| (\w+) \|(.*?)\|", OPERATIONS_PAGE, re.MULTILINE)
    exposed_metrics = {
        family.name + "_total" * (family.type == "counter"): (
            family.type,
            {label for sample in family.samples for label in sample.labels} - {"le", "worker"},
        )
        for family in text_string_to_metric_families(monitored_run.metrics_text)
        if not family.name.startswith("process_")
    }
    assert {
        name: (metric_type, set(re.findall(r"\w+", labels))) for name, metric_type, labels in rows
    } == exposed_metrics
