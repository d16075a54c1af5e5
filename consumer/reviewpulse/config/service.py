"""Settings of `reviewpulse run`."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.input_format import InputFormat
from reviewpulse.config.schema_registry import RegistryConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.errors import UserError

DEFAULT_METRICS_PORT = 9464
MAX_ITEM_COUNT = 500

_VALID_RANGES = {
    "workers": (1, 256),
    "threads": (1, 256),
    "stall_seconds": (2, 86_400),
    "metrics_port": (0, 65_535),
}


@dataclass(frozen=True, kw_only=True)
class ServiceConfig:
    """Runtime settings of the service.

    Parameters
    ----------
    group
        Consumer group. Processes in the same group share the input partitions.
    workers
        Number of single-core worker processes. If above 1, a worker that exits or stalls is restarted.
    model
        Model directory. The default is the bundled model.
    aspects
        Custom aspects, each with its seed words: 'cafe=coffee|latte|咖啡'.
    threads
        Number of inference threads.
    start_from
        Start time for a new group, as an ISO 8601 date or time. The default time zone is UTC.
    stop_at_end
        Exit once the group has committed every review that was in the input topics at startup.
    at_least_once
        For brokers without transactions. No record is lost, but a failure can duplicate records.
    output_format
        Format of the sentiment records. Avro needs --schema-registry.
    stall_seconds
        /healthz fails when the loop has not completed an iteration for this many seconds. /readyz fails when
        a partition with records has not advanced for half as long.
    items
        Films or branches that get per-item metrics.
    metrics_host
        Address to serve Prometheus metrics on. Use 0.0.0.0 in a container.
    metrics_port
        Port for the metrics. 0 selects a free port, as does the default port if it is in use.
    """

    group: str = "reviewpulse"
    workers: int = 1
    model: Path | None = None
    aspects: tuple[str, ...] = ()
    threads: int = 1
    start_from: str | None = None
    stop_at_end: bool = False
    at_least_once: bool = False
    output_format: Literal["json", "avro"] = "json"
    stall_seconds: float = 60
    items: tuple[str, ...] = ()
    metrics_host: str = "127.0.0.1"
    metrics_port: int = DEFAULT_METRICS_PORT

    def __post_init__(self) -> None:
        if not self.group.strip():
            raise UserError("--group is empty. Name the consumer group, or omit the setting.")
        for name, (minimum, maximum) in _VALID_RANGES.items():
            if not minimum <= (value := getattr(self, name)) <= maximum:
                flag = f"--{name.replace('_', '-')}"
                raise UserError(f"{flag} must be from {minimum} to {maximum}, but is {value}.")
        if len(self.items) > MAX_ITEM_COUNT:
            raise UserError(
                f"Set at most {MAX_ITEM_COUNT} --items, not {len(self.items)}. Each adds Prometheus series."
            )
        if self.start_time and self.start_time > datetime.now(UTC):
            raise UserError(
                f"--start-from is in the future: {self.start_from}. Add your UTC offset, as in +08:00."
            )

    @property
    def start_time(self) -> datetime | None:
        """`start_from` as a timezone-aware datetime."""
        if not self.start_from:
            return None
        try:
            parsed_time = datetime.fromisoformat(self.start_from)
        except ValueError:
            raise UserError(
                "--start-from must be an ISO 8601 date or time, such as 2026-03-01 or "
                f"2026-03-01T09:00+08:00, but is {self.start_from!r}."
            ) from None
        return parsed_time.replace(tzinfo=parsed_time.tzinfo or UTC)


@dataclass(frozen=True)
class WorkerConfig:
    """All settings of a worker. Picklable, so that the supervisor can pass it to a child process."""

    service: ServiceConfig
    connection: ConnectionConfig
    topics: TopicConfig
    input_format: InputFormat
    registry: RegistryConfig = field(default_factory=RegistryConfig)

    def __post_init__(self) -> None:
        if self.service.output_format == "avro" and not self.registry.schema_registry:
            raise UserError("--output-format avro needs --schema-registry.")
