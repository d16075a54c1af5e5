"""Runs the processor on a thread, so that a test can intercept a batch and needs no subprocess."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pytest

from reviewpulse import Scorer
from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.monitoring.service_metrics import ServiceMetrics
from reviewpulse.service.processor import StreamProcessor
from tests.faults.cluster import Cluster
from tests.support.wait import TIMEOUT_SECONDS, wait_until


class ProcessorThread:
    def __init__(self, deployment, scorer, on_before_scoring, options):
        def score_reviews(reviews):
            on_before_scoring()
            return scorer.score_reviews(reviews)

        self.processor = StreamProcessor(
            connection=ConnectionConfig(brokers=(deployment.brokers,), connect_timeout=3),
            topics=TopicConfig(
                topics=(deployment.movie_topic, deployment.library_topic),
                output_topic=deployment.output_topic,
                dead_letter_topic=deployment.dead_letter_topic,
                partitions=2,
            ),
            decoder=Decoder(),
            score_reviews=score_reviews,
            metrics=ServiceMetrics(scorer.name),
            **{"group": deployment.group} | options,
        )
        self._stop_event = Event()
        self._future = ThreadPoolExecutor(1).submit(self.processor.run, self._stop_event)

    def get_counter_value(self, name):
        if self._future.done():
            self._future.result()
        families = self.processor.metrics.registry.collect()
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"reviewpulse_{name}_total"
        )

    def wait_for_counter(self, name, minimum=1):
        wait_until(lambda: self.get_counter_value(name) >= minimum, f"{name} to reach {minimum}")

    def wait_for_exit(self):
        """Wait until the processor returns, and reraise its error, once."""
        future, self._future = self._future, Future()
        self._future.set_result(None)
        try:
            future.result(TIMEOUT_SECONDS)
        finally:
            self._stop_event.set()

    def stop(self):
        self._stop_event.set()
        self.wait_for_exit()


@pytest.fixture(scope="module")
def cluster():
    """A broker of its own, for tests that restart or reconfigure it."""
    with Cluster(1) as started_cluster:
        yield started_cluster


@pytest.fixture(scope="session")
def scorer():
    return Scorer.load()


@pytest.fixture
def start_processor(scorer):
    def start_thread(deployment, on_before_scoring=lambda: None, **options):
        processor_thread = ProcessorThread(deployment, scorer, on_before_scoring, options)
        exit_stack.callback(processor_thread.stop)
        processor_thread.processor.ensure_topics()
        return processor_thread

    with ExitStack() as exit_stack:
        yield start_thread
