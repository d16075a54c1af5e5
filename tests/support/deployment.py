"""Runs `reviewpulse run` with topic names and a consumer group that are unique to one test.

service = deployment.start_service("--model", model_directory)
kafka.produce_records(deployment.movie_topic, [make_review_record("A joy.", key="a")])
deployment.wait_until_committed()
records = kafka.read_records(deployment.output_topic)
"""

from contextlib import ExitStack
from pathlib import Path
from typing import Self
from uuid import uuid4

from tests.support.cli_runner import BackgroundCommand
from tests.support.kafka_client import KafkaTestClient
from tests.support.wait import wait_until


class Deployment:
    def __init__(self, kafka: KafkaTestClient, output_directory: Path, brokers: str | None = None) -> None:
        self.group = self.prefix = f"t{uuid4().hex[:12]}"
        self.movie_topic = f"{self.prefix}.movie"
        self.library_topic = f"{self.prefix}.library"
        self.output_topic = f"{self.prefix}.sentiment"
        self.dead_letter_topic = f"{self.prefix}.dead-letter"
        self.brokers = brokers or kafka.address
        self._kafka = kafka
        self._output_directory = output_directory
        self._services: list[BackgroundCommand] = []
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exit_stack.close()

    def start_service(self, *flags: object) -> BackgroundCommand:
        """Launch a replica, and wait until its topics exist. `flags` override the deployment's settings."""
        service = self.launch_service(*flags)
        service.wait_for_output("Reading .* as group")
        return service

    def launch_service(self, *flags: object) -> BackgroundCommand:
        """Launch a replica without waiting for it."""
        variables = {
            "REVIEWPULSE_BROKERS": self.brokers,
            "REVIEWPULSE_GROUP": self.group,
            "REVIEWPULSE_TOPICS": f"{self.movie_topic},{self.library_topic}",
            "REVIEWPULSE_OUTPUT_TOPIC": self.output_topic,
            "REVIEWPULSE_DEAD_LETTER_TOPIC": self.dead_letter_topic,
            "REVIEWPULSE_PARTITIONS": "2",
            "REVIEWPULSE_METRICS_PORT": "0",
        }
        service = BackgroundCommand(self._output_directory, "run", *flags, env=variables)
        self._services.append(self._exit_stack.enter_context(service))
        return service

    def wait_until_committed(self) -> None:
        """Wait until the group's lag is 0, which implies that all output records are committed too."""

        def is_committed() -> bool:
            if self._services:
                self._services[-1].assert_running()
            return self._kafka.get_lag(self.group, [self.movie_topic, self.library_topic]) == 0

        wait_until(is_committed, f"group {self.group} to commit every input offset")
