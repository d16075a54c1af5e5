"""`reviewpulse doctor`."""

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

_LEVEL_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


def run_doctor(
    *,
    service: ServiceFlags = DEFAULT_SERVICE_CONFIG,
    connection: ConnectionFlags = DEFAULT_CONNECTION,
    topics: TopicFlags = DEFAULT_TOPICS,
    input_format: InputFlags = DEFAULT_INPUT_FORMAT,
    registry: RegistryFlags = DEFAULT_REGISTRY,
) -> None:
    """Check that `run` would work with these settings, and print how to fix problems. It is read-only."""
    from rich.console import Console
    from rich.text import Text

    from reviewpulse.doctor.runner import run_checks

    console, has_problem = Console(soft_wrap=True), False
    for finding in run_checks(WorkerConfig(service, connection, topics, input_format, registry)):
        # A broker's error message or a model's name can contain newlines or escape sequences.
        message = "".join(character if character.isprintable() else " " for character in finding.message)
        styled_level = (f"{finding.level:8}", _LEVEL_STYLES[finding.level])
        console.print(Text.assemble(styled_level, f" {finding.subject:13}", message))
        has_problem |= finding.level == "problem"
    if has_problem:
        sys.exit(1)
