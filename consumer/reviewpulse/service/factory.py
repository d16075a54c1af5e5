"""Builds a worker's components from its settings.

Imports are deferred, so that the supervisor does not load the model's libraries and Avro stays optional.
"""

import logging
from typing import TYPE_CHECKING

from reviewpulse.config.service import WorkerConfig

if TYPE_CHECKING:
    from reviewpulse.service.pipeline import AvroCodecs
    from reviewpulse.service.processor import StreamProcessor

log = logging.getLogger(__name__)


def create_avro_codecs(config: WorkerConfig) -> AvroCodecs:
    from reviewpulse.service.pipeline import AvroCodecs

    if not config.registry.schema_registry:
        return AvroCodecs()
    from reviewpulse.avro.deserializer import AvroDeserializer
    from reviewpulse.avro.registry_client import RegistryClient
    from reviewpulse.avro.serializer import AvroSerializer

    registry_client = RegistryClient(config.registry)
    return AvroCodecs(
        AvroDeserializer(registry_client, plain_text=config.input_format.plain_text),
        AvroSerializer(registry_client) if config.service.output_format == "avro" else None,
    )


def create_processor(config: WorkerConfig) -> StreamProcessor:
    """Load the model, and return a processor that has not connected to Kafka yet."""
    from reviewpulse.decoding.decoder import Decoder
    from reviewpulse.monitoring.health import HealthState
    from reviewpulse.monitoring.service_metrics import ServiceMetrics
    from reviewpulse.scoring.custom_aspects import parse_seed_words
    from reviewpulse.scoring.scorer import Scorer
    from reviewpulse.service.processor import StreamProcessor

    service = config.service
    scorer = Scorer.load(service.model, threads=service.threads, aspects=parse_seed_words(service.aspects))
    log.info("Loaded the model %s", scorer.name)
    return StreamProcessor(
        connection=config.connection,
        topics=config.topics,
        group=service.group,
        decoder=Decoder(config.input_format),
        score_reviews=scorer.score_reviews,
        metrics=ServiceMetrics(scorer.name, scorer.custom_aspect_names, service.items),
        health=HealthState(service.stall_seconds),
        at_least_once=service.at_least_once,
        start_time=service.start_time,
        stop_at_end=service.stop_at_end,
        avro=create_avro_codecs(config),
    )
