"""`reviewpulse run`."""

import logging
import os
import sys

from reviewpulse.cli.options import (
    DEFAULT_CONNECTION,
    DEFAULT_INPUT_FORMAT,
    DEFAULT_REGISTRY,
    DEFAULT_SERVICE_CONFIG,
    DEFAULT_TOPICS,
    ConnectionFlags,
    InputFlags,
    RegistryFlags,
    ServiceFlags,
    TopicFlags,
)
from reviewpulse.config.service import WorkerConfig
from reviewpulse.errors import UserError
from reviewpulse.process import install_stop_handlers

logger = logging.getLogger(__name__)


def run_service(
    *,
    service: ServiceFlags = DEFAULT_SERVICE_CONFIG,
    connection: ConnectionFlags = DEFAULT_CONNECTION,
    topics: TopicFlags = DEFAULT_TOPICS,
    input_format: InputFlags = DEFAULT_INPUT_FORMAT,
    registry: RegistryFlags = DEFAULT_REGISTRY,
) -> None:
    """Run the service: read reviews from Kafka, and publish one sentiment record for each."""
    # Scoring does not use BLAS, but importing numpy would start one OpenBLAS thread per core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    stop_event = install_stop_handlers()
    config = WorkerConfig(service, connection, topics, input_format, registry)

    from reviewpulse.monitoring.http_server import start_http_server
    from reviewpulse.service.factory import create_avro_codecs, create_processor
    from reviewpulse.service.purge_thread import attempt_purge, start_purge_thread
    from reviewpulse.service.supervisor import Supervisor

    try:
        if registry.schema_registry:
            create_avro_codecs(config)  # Reports a missing extra in this process, before any worker starts.
        runner = create_processor(config) if service.workers == 1 else Supervisor(config)
        port = start_http_server(service.metrics_host, service.metrics_port, runner.get_status)
        logger.info("Serving metrics at http://%s:%d/metrics", service.metrics_host, port)
        start_purge_thread(config, stop_event)
        has_caught_up = runner.run(stop_event)
        if has_caught_up:
            attempt_purge(config)
    except UserError as error:
        logger.error("%s", error)
        sys.exit(1)
    logger.info("Stopped")
