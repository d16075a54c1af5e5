"""Runs the service, a producer and a subscriber in one process, for `reviewpulse demo`."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from threading import Event

import msgspec

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import INPUT_TOPIC, TopicConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.kafka.consumer import follow_topics
from reviewpulse.kafka.errors import translate_kafka_errors
from reviewpulse.kafka.producer import open_review_sender
from reviewpulse.monitoring.service_metrics import ServiceMetrics
from reviewpulse.scoring.scorer import Scorer
from reviewpulse.service.processor import StreamProcessor


@contextmanager
def open_demo_pipeline(
    connection: ConnectionConfig, topics: TopicConfig, scorer: Scorer
) -> Iterator[Callable[[bytes], list[bytes]]]:
    """Start the service in a thread. Yield a function that sends a JSON review and returns the outputs."""
    with translate_kafka_errors(connection), ExitStack() as exit_stack:
        processor = StreamProcessor(
            connection=connection,
            topics=topics,
            group="demo",
            decoder=Decoder(),
            score_reviews=scorer.score_reviews,
            metrics=ServiceMetrics(scorer.name),
        )
        processor.ensure_topics()
        stop_event = Event()
        processor_future = exit_stack.enter_context(ThreadPoolExecutor(1)).submit(processor.run, stop_event)
        exit_stack.callback(stop_event.set)
        send_reviews = exit_stack.enter_context(
            open_review_sender(connection, INPUT_TOPIC, TopicConfig.partitioner)
        )
        output_topics = [topics.output_topic, topics.dead_letter_topic]
        output_batches = exit_stack.enter_context(closing(follow_topics(connection, output_topics)))

        def process_review(json_line: bytes) -> list[bytes]:
            review = msgspec.json.decode(json_line)
            send_reviews([(review["domain"], review["id"].encode(), json_line)])
            while not (records := next(output_batches)):
                if processor_future.done():
                    processor_future.result()  # Re-raises the processor's exception.
            return [record.value for record in records]

        yield process_review
