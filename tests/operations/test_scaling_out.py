"""Follows "Scaling out" on the operations page, using the queries and command from that page."""

import re
import signal
import time
from contextlib import contextmanager
from dataclasses import replace
from threading import Event, Thread

from tests.operations.artifacts import OPERATIONS_PAGE
from tests.operations.prometheus import requires_prometheus, run_prometheus
from tests.support.kafka_client import make_review_record
from tests.support.wait import wait_until

SCALING_SECTION = OPERATIONS_PAGE.partition("## Scaling out")[2].partition("\n## ")[0]
LAG_QUERY, SCALE_OUT_COMMAND, ASSIGNMENT_QUERY = (
    block.strip() for block in re.findall(r"```\w+(.*?)```", SCALING_SECTION, re.DOTALL)
)
REVIEW = make_review_record(
    "The acting was wonderful, but the plot is slow and the ending makes no sense at all."
)


@contextmanager
def throttle_service(service):
    """Suspend `service` for 80% of the time, so that a small backlog persists."""
    stop_event = Event()

    def suspend_periodically():
        while not stop_event.wait(0.025):
            service.process.send_signal(signal.SIGSTOP)
            time.sleep(0.1)
            service.process.send_signal(signal.SIGCONT)

    thread = Thread(target=suspend_periodically)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()


@requires_prometheus
def test_added_consumer_receives_partitions_and_lag_drains(kafka, deployment, tmp_path):
    sent_count = 0

    def send_reviews(count_per_partition):
        nonlocal sent_count
        for topic in deployment.movie_topic, deployment.library_topic:
            kafka.produce_records(
                topic, [replace(REVIEW, partition=partition) for partition in (0, 1)] * count_per_partition
            )
            sent_count += 2 * count_per_partition

    with run_prometheus(tmp_path, "1s") as prometheus:

        def is_lag_reported():
            # A fast machine can clear a backlog between two lag measurements.
            if kafka.get_lag(deployment.group, [deployment.movie_topic, deployment.library_topic]) < 4000:
                send_reviews(2500)
            return any(prometheus.query_values(LAG_QUERY))

        def get_partition_counts():
            return {
                labels["instance"]: partition_count
                for labels, partition_count in prometheus.query_series(ASSIGNMENT_QUERY)
            }

        first_service = deployment.start_service()
        first_instance = prometheus.add_target(first_service)
        wait_until(
            lambda: get_partition_counts() == {first_instance: 4}, "one consumer to own every partition"
        )
        assert prometheus.query_values(LAG_QUERY) == [0]

        with throttle_service(first_service):
            wait_until(is_lag_reported, "the lag metric to be non-zero")
            _, flags = SCALE_OUT_COMMAND.split("reviewpulse run")
            second_instance = prometheus.add_target(deployment.start_service(*flags.split()))
            wait_until(
                lambda: get_partition_counts() == {first_instance: 2, second_instance: 2},
                "the partitions to be rebalanced",
            )

        send_reviews(10)
        prometheus.wait_for_series(f"sum(reviewpulse_inputs_total) == {sent_count}")
        wait_until(lambda: prometheus.query_values(LAG_QUERY) == [0], "the lag to drain")
        assert prometheus.query_values("count(reviewpulse_inputs_total > 0)") == [2]

    sources = [record.json["source"] for record in kafka.iterate_records(deployment.output_topic)]
    assert (
        len(sources)
        == len({(source["topic"], source["partition"], source["offset"]) for source in sources})
        == sent_count
    )
