"""Scorer exceptions inside the service loop, on a real broker."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from reviewpulse import Scorer
from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.errors import UserError
from reviewpulse.monitoring.service_metrics import ServiceMetrics
from reviewpulse.service.processor import StreamProcessor
from tests.support.kafka_client import make_review_record
from tests.support.wait import wait_until


def run_processor(kafka, deployment, reviews, should_fail):
    scorer = Scorer.load()

    def score_reviews(batch):
        if any(should_fail(item.text) for item in batch):
            raise IndexError("simulated model failure")
        return scorer.score_reviews(batch)

    input_topics = (deployment.movie_topic,)
    processor = StreamProcessor(
        connection=ConnectionConfig(brokers=(kafka.address,)),
        topics=TopicConfig(
            topics=input_topics,
            output_topic=deployment.output_topic,
            dead_letter_topic=deployment.dead_letter_topic,
            partitions=1,
        ),
        group=deployment.group,
        decoder=Decoder(),
        score_reviews=score_reviews,
        metrics=ServiceMetrics(scorer.name),
    )
    processor.ensure_topics()
    kafka.produce_records(deployment.movie_topic, reviews)
    stop_event = Event()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(processor.run, stop_event)
        try:
            wait_until(
                lambda: future.done() or not kafka.get_lag(deployment.group, input_topics),
                "the last review to be committed",
            )
        finally:
            stop_event.set()
        future.result()


def test_scorer_exception_dead_letters_only_the_failing_review(kafka, deployment):
    reviews = [
        make_review_record("Poison." if index == 3 else "A fine film.", str(index)) for index in range(7)
    ]
    run_processor(kafka, deployment, reviews, lambda text: text == "Poison.")
    assert [record.json["id"] for record in kafka.read_records(deployment.output_topic)] == list("012456")
    (dead_letter,) = kafka.read_records(deployment.dead_letter_topic)
    assert (dead_letter.key, dead_letter.get_header("reason")) == (b"3", "scoring_failed")


def test_scorer_that_always_fails_stops_the_service_without_committing(kafka, deployment):
    with pytest.raises(UserError, match="IndexError"):
        run_processor(kafka, deployment, [make_review_record("A fine film.")] * 3, lambda _: True)
    assert kafka.read_records(deployment.dead_letter_topic) == []
    assert kafka.get_lag(deployment.group, [deployment.movie_topic]) == 3
