"""The service loop: poll a batch, process it, and commit its outputs together with its offsets."""

import logging
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from threading import Event
from uuid import uuid4

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.schema_registry import RegistryUnavailableError
from reviewpulse.config.topics import TopicConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.kafka.admin import build_topic_configs, check_connection, ensure_topics, open_admin
from reviewpulse.kafka.catch_up import CatchUpTarget
from reviewpulse.kafka.errors import translate_kafka_errors
from reviewpulse.kafka.offset_backup import (
    OffsetBackup,
    check_start_without_backup,
    create_backup,
    describe_backup_topic,
    find_backup_problem,
)
from reviewpulse.kafka.producer import fail_on_permanent_rejection
from reviewpulse.kafka.throttling import ThrottleController
from reviewpulse.kafka.transaction import Session, open_session
from reviewpulse.kafka.types import Batch, TopicInfo
from reviewpulse.monitoring.health import HealthState, ServiceStatus
from reviewpulse.monitoring.service_metrics import ServiceMetrics
from reviewpulse.scoring.merging import ScoreFunction
from reviewpulse.service.lag_reporter import LagReporter
from reviewpulse.service.pipeline import AvroCodecs, BatchResult, Pipeline
from reviewpulse.service.registry_pause import RegistryPause
from reviewpulse.service.retry import RetryPolicy

log = logging.getLogger(__name__)


@dataclass
class _WorkerState:
    """State that outlives a session."""

    lag_reporter: LagReporter
    throttle: ThrottleController = field(default_factory=ThrottleController)
    catch_up_target: CatchUpTarget = field(default_factory=CatchUpTarget)
    has_caught_up: bool = False
    backup_problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class StreamProcessor:
    connection: ConnectionConfig
    topics: TopicConfig
    group: str
    decoder: Decoder
    score_reviews: ScoreFunction
    metrics: ServiceMetrics
    health: HealthState = field(default_factory=HealthState)
    at_least_once: bool = False
    start_time: datetime | None = None
    """The time to start from in a partition without a committed offset."""
    stop_at_end: bool = False
    avro: AvroCodecs = field(default_factory=AvroCodecs)
    worker_id: str = field(default_factory=lambda: uuid4().hex)
    """Makes the transactional id unique, so that replicas with the same settings do not fence one another."""

    def run(self, stop_event: Event, *, config_verified: bool = False) -> bool:
        """Process batches until `stop_event` is set. After a Kafka error, restart from the committed offsets.

        Kafka must be reachable at startup, unless `config_verified` says that another worker has been ready.
        Return whether the run ended because of `stop_at_end`.
        """
        with translate_kafka_errors(self.connection):
            if not config_verified:
                check_connection(self.connection)
            retry_policy = RetryPolicy(
                self.health,
                self.metrics,
                self.connection.connect_timeout,
                self.ensure_topics,
                config_verified,
            )
            state = _WorkerState(LagReporter(self.health, self.metrics))
            retry_policy.call_with_retries(partial(self._run_session, state), stop_event)
        return state.has_caught_up

    def _run_session(self, state: _WorkerState, stop_event: Event) -> None:
        # The topics are described for every session, because a change to one may have ended the last.
        topic_infos = self.ensure_topics()
        pipeline = Pipeline(self.decoder, self.score_reviews, self.topics, topic_infos, self.avro)
        with (
            fail_on_permanent_rejection(topic_infos, self.ensure_topics),
            self._open_session(topic_infos, state) as session,
        ):
            if self.stop_at_end:
                state.catch_up_target.start_session(session)
            log.info(
                "Reading %s as group %s, worker %s", ", ".join(self.topics.topics), self.group, self.worker_id
            )
            registry_pause = RegistryPause(session, pipeline, self.health, state.lag_reporter, stop_event)
            registry_pause.wait_for_registry()
            while not stop_event.is_set():
                has_committed = self._process_batch(session, pipeline, registry_pause)
                if stop_event.is_set():
                    break
                has_measured = state.lag_reporter.report_iteration(session, is_idle=not has_committed)
                if has_measured and self.stop_at_end and state.catch_up_target.is_reached(session):
                    log.info("The group has caught up")
                    state.has_caught_up = True
                    stop_event.set()

    def _process_batch(self, session: Session, pipeline: Pipeline, registry_pause: RegistryPause) -> bool:
        """Poll, process and commit one batch. Return whether a batch was committed."""
        batch = session.poll_batch()
        if batch is None:
            return False
        try:
            # Scoring precedes the transaction, because an open transaction blocks read_committed subscribers.
            result = pipeline.process_records(batch.records)
        except RegistryUnavailableError:
            session.rewind_and_pause(batch)
            registry_pause.wait_for_registry(batch.records)
            return False
        with self.metrics.measure_commit():
            session.commit_batch(batch, result.messages)
        self._record_metrics(batch, result)
        return True

    def ensure_topics(self) -> dict[str, TopicInfo]:
        return ensure_topics(
            self.connection,
            build_topic_configs(self.topics),
            self.topics.partitions,
            warn_on_create=self.health.was_ready,
        )

    def get_status(self) -> ServiceStatus:
        return self.metrics.collect_status(self.health)

    def _prepare_backup(self, state: _WorkerState) -> OffsetBackup | None:
        """Return None if the backup topic is unusable, and the group can safely run without it."""
        with open_admin(self.connection) as admin:
            problem = find_backup_problem(describe_backup_topic(admin, self.topics))
        if not problem:
            return create_backup(self.connection, self.topics, self.group)
        if not self.start_time:
            check_start_without_backup(self.connection, self.topics, self.group, problem)
        if problem != state.backup_problem:
            state.backup_problem = problem
            log.warning("%s", problem)
        return None

    def _open_session(
        self, topic_infos: Mapping[str, TopicInfo], state: _WorkerState
    ) -> AbstractContextManager[Session]:
        return open_session(
            self.connection,
            self.topics.topics,
            self.group,
            transactional_id=None if self.at_least_once else f"{self.group}-{self.worker_id}",
            topic_byte_limits=[topic.max_message_bytes for topic in topic_infos.values()],
            start_time=self.start_time,
            backup=self._prepare_backup(state),
            throttle=state.throttle,
        )

    def _record_metrics(self, batch: Batch, result: BatchResult) -> None:
        self.metrics.record_committed_batch(
            input_timestamps_ms=[record.timestamp for record in batch.records],
            scored_reviews=result.scored_reviews,
            dead_letter_reasons=result.dead_letter_reasons,
            tombstone_count=result.tombstone_count,
            stage_seconds=result.stage_seconds,
        )
