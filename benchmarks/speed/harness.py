"""Runs consumers against a local Kafka broker, and measures their CPU time and memory."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import psutil
from confluent_kafka import Consumer, Producer, TopicPartition

from benchmarks.speed.reviews import Row
from reviewpulse.local_kafka.broker import LocalBroker
from tests.support.kafka_client import KafkaTestClient

PARTITION_COUNT = 6
_MAX_BACKLOG_SIZE = 100_000


@dataclass(frozen=True)
class ResourceUsage:
    cpu_seconds: float
    """Summed over the consumer's processes and threads. The broker is excluded."""
    wall_seconds: float
    peak_rss_mb: float
    """The peak resident memory of the consumer's largest process."""


class ConsumerProcess:
    """A running consumer that reads `topic` in a group of the same name, and writes to `topic`.out."""

    def __init__(self, kafka: KafkaTestClient, topic: str, process: psutil.Popen) -> None:
        self.topic, self.output_topic, self.process = topic, f"{topic}.out", process
        self.sent_count = 0
        buffer_options = {"message.max.bytes": 4 << 20, "queue.buffering.max.messages": 0}
        self.producer = Producer(kafka.options | buffer_options | {"compression.type": "lz4"})
        self.producer.list_topics(topic)
        self._offset_client = Consumer(kafka.options | {"group.id": topic})

    def send_review(self, row: Row) -> None:
        value = json.dumps(row, ensure_ascii=False)
        self.producer.produce(self.topic, value, row["id"], partition=self.sent_count % PARTITION_COUNT)
        self.sent_count += 1

    def measure_backlog(self, rows: Sequence[Row]) -> ResourceUsage:
        """Send `rows` while the consumer is suspended, then measure it until it has committed them."""
        usages = [
            self._measure_chunk(rows[start : start + _MAX_BACKLOG_SIZE])
            for start in range(0, len(rows), _MAX_BACKLOG_SIZE)
        ]
        return ResourceUsage(
            sum(usage.cpu_seconds for usage in usages),
            sum(usage.wall_seconds for usage in usages),
            max(usage.peak_rss_mb for usage in usages),
        )

    def _measure_chunk(self, rows: Sequence[Row]) -> ResourceUsage:
        process_tree = [self.process, *self.process.children(recursive=True)]
        for process in process_tree:
            process.suspend()
        for row in rows:
            self.send_review(row)
        self.producer.flush()
        initial_cpu_seconds, start_time, peak_rss = _get_cpu_seconds(process_tree), time.monotonic(), 0
        for process in process_tree:
            process.resume()
        while self.get_committed_count() < self.sent_count:
            peak_rss = max(peak_rss, *(process.memory_info().rss for process in process_tree))
            time.sleep(0.03)
        return ResourceUsage(
            _get_cpu_seconds(process_tree) - initial_cpu_seconds,
            time.monotonic() - start_time,
            peak_rss / 1e6,
        )

    def get_committed_count(self) -> int:
        if self.process.poll() is not None:
            sys.exit(f"{self.process.args} exited with status {self.process.returncode}.")
        partitions = [TopicPartition(self.topic, index) for index in range(PARTITION_COUNT)]
        return sum(max(partition.offset, 0) for partition in self._offset_client.committed(partitions))


def _get_cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


@dataclass(frozen=True)
class Harness:
    kafka: KafkaTestClient
    temporary_directory: Path

    @contextmanager
    def start_consumer(
        self, consumer_type: str, warm_up_rows: Sequence[Row], *flags: str
    ) -> Iterator[ConsumerProcess]:
        """`consumer_type` is `service`, or a key of `baseline_consumers.CONSUMERS`."""
        topic = f"b{uuid4().hex[:8]}"
        for topic_name in (topic, f"{topic}.out"):
            self.kafka.create_topic(topic_name, PARTITION_COUNT, {"max.message.bytes": str(4 << 20)})
        command = ["benchmarks.speed.baseline_consumers", consumer_type, self.kafka.address, topic]
        if consumer_type == "service":
            command = ["reviewpulse", "run", "--brokers", self.kafka.address, "--group", topic, *flags]
            command += ["--topics", topic, "--output-topic", f"{topic}.out", "--metrics-port", "0"]
        process = psutil.Popen([sys.executable, "-m", *command], stderr=subprocess.DEVNULL)
        try:
            consumer = ConsumerProcess(self.kafka, topic, process)
            consumer.measure_backlog(warm_up_rows)
            yield consumer
        finally:
            process.kill()
            process.wait()
        self.kafka.delete_topic(topic)
        self.kafka.delete_topic(f"{topic}.out")


@contextmanager
def open_harness() -> Iterator[Harness]:
    with LocalBroker() as broker, tempfile.TemporaryDirectory() as temporary_directory:
        yield Harness(KafkaTestClient(broker.address, log_level=0), Path(temporary_directory))
