"""Measures how long output pauses after a fault: `python -m tests.faults.recovery`.

Two workers share six partitions on one broker with Kafka's default timers. Each partition gets an input every
20 ms. The result is the maximum latency from an input to its output at a `read_committed` subscriber.
"""

import argparse
import io
import random
import statistics
import tempfile
import time
from contextlib import closing, redirect_stderr
from pathlib import Path
from threading import Event, Thread

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from tests.faults.chaos import FaultInjector
from tests.faults.cluster import Cluster
from tests.support.deployment import Deployment
from tests.support.kafka_client import make_review_record
from tests.support.wait import wait_until

PARTITION_COUNT = 6
# The only timer that the local broker overrides.
DEFAULT_TIMERS = {"group.initial.rebalance.delay.ms": 3000}


class LatencyProbe(Thread):
    def __init__(self, kafka, deployment):
        super().__init__(daemon=True)
        self.stop_event = Event()
        self._kafka, self._deployment = kafka, deployment
        self._last_acknowledged_times = [0.0] * PARTITION_COUNT
        self._max_latency = 0.0

    def run(self):
        producer, value, next_send_time = (
            Producer(self._kafka.options),
            make_review_record("A fine film.").value,
            0,
        )
        options = {"group.id": "latency-probe", "isolation.level": "read_committed", "fetch.wait.max.ms": 20}
        with closing(Consumer(self._kafka.options | options)) as consumer:
            output_topic = self._deployment.output_topic
            consumer.assign(
                [
                    TopicPartition(output_topic, partition, OFFSET_BEGINNING)
                    for partition in range(PARTITION_COUNT)
                ]
            )
            while not self.stop_event.is_set():
                if (now := time.monotonic()) > next_send_time:
                    next_send_time = now + 0.02
                    for partition in range(PARTITION_COUNT):
                        headers = {"sent": f"{partition} {now}"}
                        producer.produce(
                            self._deployment.movie_topic, value, partition=partition, headers=headers
                        )
                    producer.poll(0)
                for message in consumer.consume(1000, 0.01):
                    partition, send_time = message.headers()[0][1].split()
                    self._last_acknowledged_times[int(partition)] = float(send_time)
                    self._max_latency = max(self._max_latency, time.monotonic() - float(send_time))

    def measure_max_latency(self, delay_seconds):
        """Return the maximum since the last call, once inputs sent `delay_seconds` from now have outputs."""
        start_time = time.monotonic() + delay_seconds
        wait_until(lambda: min(self._last_acknowledged_times) > start_time, "output from every partition")
        resume_time = time.monotonic()
        wait_until(lambda: min(self._last_acknowledged_times) > resume_time, "the remaining backlog")
        max_latency, self._max_latency = self._max_latency, 0.0
        return max_latency


def measure_recovery(log_directory, round_count):
    with (
        Cluster(1, DEFAULT_TIMERS) as cluster,
        Deployment(cluster.kafka, log_directory, cluster.address) as deployment,
    ):
        for topic in (deployment.movie_topic, deployment.output_topic):
            cluster.kafka.create_topic(topic, PARTITION_COUNT)
        injector = FaultInjector(cluster, deployment, random.Random(1))
        injector.workers.append(deployment.start_service())
        probe = LatencyProbe(cluster.kafka, deployment)
        probe.start()
        probe.measure_max_latency(1)

        def scale_up():
            injector.workers.append(deployment.start_service())

        faults = {
            "clean stop": lambda: injector.stop_worker(injector.workers.pop(0)),
            "SIGKILL": lambda: injector.workers.pop(0).process.kill(),
            "SIGKILL before a commit": injector.kill_before_commit,
        }
        latencies = {name: [] for name in ("scale-up", *faults)}
        for _ in range(round_count):
            for name, inject_fault in faults.items():
                scale_up()
                latencies["scale-up"].append(probe.measure_max_latency(3))
                time.sleep(random.random())
                inject_fault()
                latencies[name].append(probe.measure_max_latency(1))
        probe.stop_event.set()
        probe.join()
        return latencies


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.faults.recovery", description=__doc__)
    parser.add_argument("--rounds", dest="round_count", type=int, default=3)
    round_count = parser.parse_args().round_count
    with tempfile.TemporaryDirectory() as log_directory, redirect_stderr(io.StringIO()):
        latencies_by_fault = measure_recovery(Path(log_directory), round_count)
    for name, latencies in latencies_by_fault.items():
        print(
            f"{name:24} median {statistics.median(latencies):4.1f} s, "
            f"worst {max(latencies):4.1f} s of {len(latencies)}"
        )
