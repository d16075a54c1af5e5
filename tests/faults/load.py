"""Produces numbered inputs in the background while faults are injected."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

from confluent_kafka import Producer

from tests.faults.audit import make_numbered_record
from tests.support.wait import TIMEOUT_SECONDS

_TICK_SECONDS = 0.1


class LoadGenerator:
    def __init__(self, kafka, deployment, get_rate):
        """`get_rate` takes the number of records sent so far, and returns the records per second."""
        self.sent_count = self.aborted_count = 0
        self._kafka = kafka
        self._topics = deployment.movie_topic, deployment.library_topic
        self._get_rate = get_rate
        self._serial_numbers = count()
        self._delivery_errors = []
        self._stop_event = Event()
        self._producer = Producer(
            kafka.options
            | {
                "enable.idempotence": True,
                "linger.ms": 20,
                "queue.buffering.max.messages": 0,
                "topic.metadata.refresh.interval.ms": 2000,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self._delivery_errors.append(error),
            }
        )

    def __enter__(self):
        self._pool = ThreadPoolExecutor(1)
        self._future = self._pool.submit(self._generate_load)
        return self

    def __exit__(self, *_):
        self._stop_event.set()
        self._pool.shutdown()

    def make_records(self, record_count):
        return [make_numbered_record(next(self._serial_numbers)) for _ in range(record_count)]

    def send_aborted_records(self, record_count):
        """Produce `record_count` inputs in a transaction that is then aborted."""
        records = self.make_records(record_count)
        self._kafka.produce_records(self._topics[self.aborted_count % 2], records, abort=True)
        self.aborted_count += record_count

    def finish(self, min_sent_count=0):
        self._stop_event.set()
        self._future.result()
        self._send_records(min_sent_count - self.sent_count)
        assert self._producer.flush(TIMEOUT_SECONDS) == 0
        assert not any(self._delivery_errors), self._delivery_errors[:3]

    def _generate_load(self):
        last_tick_time = time.monotonic()
        while not self._stop_event.wait(_TICK_SECONDS):
            elapsed_seconds, last_tick_time = time.monotonic() - last_tick_time, time.monotonic()
            self._send_records(max(2, round(self._get_rate(self.sent_count) * elapsed_seconds)))

    def _send_records(self, record_count):
        for _ in range(record_count):
            record = make_numbered_record(serial_number := next(self._serial_numbers))
            topic = self._topics[serial_number // 7 % 2]
            self._producer.produce(topic, record.value, record.key, headers=record.headers)
            self.sent_count += 1
        self._producer.poll(0)
