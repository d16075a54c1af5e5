"""The result of a check, and the error handling that isolates checks from each other."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.errors import UserError
from reviewpulse.kafka.errors import translate_kafka_errors
from reviewpulse.kafka.transaction import call_with_timeout

Level = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Finding:
    level: Level
    """A problem stops `run` or makes it lose records. A warning does not prevent it from working."""
    subject: str
    message: str


def collect_findings(subject: str, connection: ConnectionConfig, check: Iterable[Finding]) -> list[Finding]:
    """Consume the generator `check`. If it fails or times out, append a problem with `subject`."""
    findings: list[Finding] = []
    try:
        with translate_kafka_errors(connection):
            # Twice `connect_timeout`, so that a check that reaches that timeout can still report the cause.
            call_with_timeout(2 * connection.connect_timeout, lambda: findings.extend(check))
    except UserError as error:
        return [*findings, Finding("problem", subject, str(error))]
    return findings
