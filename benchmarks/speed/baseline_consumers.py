"""Baselines for the service: `python -m benchmarks.speed.baseline_consumers TYPE BROKERS TOPIC`."""

import json
import sys
import tempfile
from collections.abc import Sequence
from threading import Event
from typing import Any

from reviewpulse import Scorer


def _create_quix_app(brokers: str, topic: str, guarantee: str) -> tuple[Any, Any]:
    from quixstreams import Application

    app = Application(
        brokers,
        consumer_group=topic,
        auto_offset_reset="earliest",
        processing_guarantee=guarantee,
        commit_interval=1,
        state_dir=tempfile.gettempdir(),
    )
    return app, app.dataframe(app.topic(topic))


def run_quix_per_row(brokers: str, topic: str) -> None:
    scorer = Scorer.load()
    app, dataframe = _create_quix_app(brokers, topic, "exactly-once")
    dataframe.apply(lambda row: scorer.score([row])[0]).to_topic(app.topic(f"{topic}.out"))
    app.run()


def run_quix_batched(brokers: str, topic: str) -> None:
    """At-least-once, because only a sink receives a batch from Quix Streams without a state store."""
    from quixstreams.sinks import BatchingSink

    scorer = Scorer.load()
    app, dataframe = _create_quix_app(brokers, topic, "at-least-once")
    producer, output_topic = app.get_producer(), app.topic(f"{topic}.out")

    class ScoringSink(BatchingSink):
        def write(self, batch: Any) -> None:
            items = list(batch)
            for item, record in zip(items, scorer.score([item.value for item in items]), strict=True):
                producer.produce(output_topic.name, output_topic.serialize(value=record).value, item.key)
            producer.flush()

    dataframe.sink(ScoringSink())
    app.run()


def run_naive_consumer(brokers: str, topic: str) -> None:
    """Run only the network, on one review at a time, with at-least-once delivery."""
    import jieba
    import torch
    from kafka import KafkaConsumer, KafkaProducer

    from reviewpulse.model.persistence import DEFAULT_MODEL_DIRECTORY
    from reviewpulse.text.vocabulary import START_ID, UNKNOWN_ID
    from reviewpulse_training.checkpoint import TrainedModel

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model, producer = (
        TrainedModel.from_model_directory(DEFAULT_MODEL_DIRECTORY),
        KafkaProducer(bootstrap_servers=brokers),
    )
    token_ids, zero_tensor = model.parameters.vocabulary.ids, torch.zeros(1, dtype=torch.long)
    options = {"group_id": topic, "auto_offset_reset": "earliest", "auto_commit_interval_ms": 300}
    for message in KafkaConsumer(topic, bootstrap_servers=brokers, **options):
        review = json.loads(message.value)
        word_ids = [
            token_ids.get(word, UNKNOWN_ID) for word in jieba.cut(review["text"].lower()) if word.strip()
        ]
        logits, _, _ = model.network(
            torch.tensor([START_ID, *word_ids])[:, None], zero_tensor[:, None], zero_tensor
        )
        record = {"review": review, "stars": logits[0].softmax(dim=0).tolist()}
        producer.send(f"{topic}.out", json.dumps(record).encode(), message.key)


def run_without_scoring(brokers: str, topic: str) -> None:
    """Run the service loop with a precomputed record instead of the model."""
    from msgspec.structs import replace

    from reviewpulse.config.connection import ConnectionConfig
    from reviewpulse.config.topics import TopicConfig
    from reviewpulse.decoding.decoder import Decoder
    from reviewpulse.monitoring.service_metrics import ServiceMetrics
    from reviewpulse.process import configure_process
    from reviewpulse.schema.records import Review
    from reviewpulse.service.processor import StreamProcessor

    configure_process()
    (template_record,) = Scorer.load().score_reviews([Review(0, "The cast is great, but it drags.", None)])

    def score_reviews(reviews: Sequence[Review]) -> list[Any]:
        return [
            replace(template_record, id=review.id, review=review.original, source=review.source)
            for review in reviews
        ]

    StreamProcessor(
        connection=ConnectionConfig(brokers=(brokers,)),
        topics=TopicConfig(topics=(topic,), output_topic=f"{topic}.out"),
        group=topic,
        decoder=Decoder(),
        score_reviews=score_reviews,
        metrics=ServiceMetrics("none"),
    ).run(Event())


CONSUMERS = {
    "quix-per-row": run_quix_per_row,
    "quix-batched": run_quix_batched,
    "naive": run_naive_consumer,
    "without-scoring": run_without_scoring,
}

if __name__ == "__main__":
    CONSUMERS[sys.argv[1]](*sys.argv[2:])
