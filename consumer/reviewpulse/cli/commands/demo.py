"""`reviewpulse demo`."""

import sys
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

from reviewpulse.cli.options import CountOption, MavenRepositoryOption, ModelOption, PortOption
from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.progress import print_status

SAMPLES_PATH = Path(__file__).with_name("samples.jsonl")
_DISPLAY_INTERVAL_SECONDS = 0.7


def run_demo(
    *,
    review_count: CountOption = None,
    port: PortOption = 0,
    model_directory: ModelOption = None,
    maven_repository: MavenRepositoryOption = None,
) -> None:
    """Start a local Kafka broker, stream sample reviews through the service, and print the results.

    Parameters
    ----------
    review_count
        Number of reviews to send. By default each sample is sent once.
    port
        Port of the local broker. 0 selects a free port.
    """
    from reviewpulse.cli.views.records import RecordPrinter
    from reviewpulse.local_kafka.broker import LocalBroker
    from reviewpulse.scoring.scorer import Scorer
    from reviewpulse.workflows.demo_pipeline import open_demo_pipeline

    scorer, printer, topics = Scorer.load(model_directory), RecordPrinter(), TopicConfig()
    samples = SAMPLES_PATH.read_bytes().splitlines()
    print_status("Starting Apache Kafka...")
    with (
        suppress(KeyboardInterrupt),
        LocalBroker(port, maven_repository=maven_repository) as broker,
        open_demo_pipeline(ConnectionConfig(brokers=(broker.address,)), topics, scorer) as process_review,
    ):
        print_status(f"{broker.address}: {', '.join(topics.topics)} → {topics.output_topic}")
        for sample in islice(cycle(samples), review_count or len(samples)):
            printer.print_lines(process_review(sample))
            if sys.stdout.isatty():
                time.sleep(_DISPLAY_INTERVAL_SECONDS)
    print_status('To score another text, run: reviewpulse score --text "Lovely staff :)"')
