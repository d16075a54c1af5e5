"""Sends dead letters back to their source partitions, each at most once.

A replayed record and its replay log entry are committed in one transaction. All replays of a topic share a
transactional ID, and read the log only after initializing it, which fences any earlier replay and completes
or aborts its open transaction.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import get_erasure_log_topic
from reviewpulse.dead_letters.codec import DeadLetter
from reviewpulse.dead_letters.erasure_log import ErasureIndex
from reviewpulse.dead_letters.key_history import KeyHistory
from reviewpulse.dead_letters.replay_log import (
    ReplayStatus,
    encode_log_entry,
    get_replay_log_topic,
    read_dead_letters,
    read_replay_statuses,
)
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import (
    DEAD_LETTER_TOPIC_CONFIG,
    INPUT_TOPIC_CONFIG,
    check_topic_access,
    ensure_topics,
    open_admin,
)
from reviewpulse.kafka.consumer import get_beginning_offsets, open_consumer, scan_to_end
from reviewpulse.kafka.errors import PRODUCER_FENCED_ERRORS
from reviewpulse.kafka.transactional_producer import (
    RecordPosition,
    TransactionalProducer,
    open_transactional_producer,
    split_batches,
)
from reviewpulse.kafka.types import KafkaConsumer, Message, PartitionOffsets, TopicInfo, compute_record_size
from reviewpulse.schema.records import Source

ReplayOutcome = (
    ReplayStatus | Literal["unreadable", "other_topic", "unverified", "incomplete", "unsendable", "changing"]
)

_TIMEOUT_SECONDS = 15


class _ReplayDecision(NamedTuple):
    source: Source
    outcome: ReplayOutcome
    message: Message

    def compute_size(self) -> int:
        return compute_record_size(self.message.key, self.message.value, self.message.headers)


def replay_dead_letters(
    connection: ConnectionConfig,
    dead_letter_topic: str,
    input_topics: Collection[str],
    reason: str | None,
    *,
    include_unverified: bool,
) -> Counter[ReplayOutcome]:
    """Replay the dead letters with `reason`, or all of them if it is None, and count the outcomes."""
    log_topic = get_replay_log_topic(dead_letter_topic)
    with open_admin(connection) as admin:
        # An input topic that this user cannot describe could contain a tombstone.
        check_topic_access(
            admin, [dead_letter_topic, log_topic, get_erasure_log_topic(dead_letter_topic), *input_topics]
        )
    with open_consumer(connection, fetch_max_wait_ms=50) as consumer:
        read_dead_letters(consumer, dead_letter_topic)  # Rejects a missing topic before its log is created.
        input_positions = get_beginning_offsets(consumer, input_topics)
        topic_configs = {partition.topic: INPUT_TOPIC_CONFIG for partition in input_positions}
        topic_infos = ensure_topics(connection, topic_configs | {log_topic: DEAD_LETTER_TOPIC_CONFIG}, 1)
        byte_limits = [topic_info.max_message_bytes for topic_info in topic_infos.values()]
        del topic_infos[log_topic]
        with (
            _translate_fencing(dead_letter_topic),
            open_transactional_producer(
                connection,
                byte_limits,
                transactional_id=log_topic,
                transaction_timeout_ms=_TIMEOUT_SECONDS * 1000,
            ) as producer,
            open_consumer(
                connection, isolation_level="read_uncommitted", fetch_max_wait_ms=50
            ) as uncommitted_consumer,
        ):
            producer.init_transactions(2 * _TIMEOUT_SECONDS)
            history, outcome_counts = _select_candidates(consumer, dead_letter_topic, reason)
            if history.truncated_sources:
                history.restore_truncated_inputs(scan_to_end(consumer, dict(input_positions)))
            if keys := {key for key in history.candidate_keys.values() if key is not None}:
                history.add_inputs(scan_to_end(consumer, input_positions))
            else:
                input_positions = {}  # A record without a key cannot conflict with another.

            erasures = ErasureIndex(history.candidate_key_digests)
            erasures.read_log(consumer, dead_letter_topic)
            sender = _ReplaySender(producer, uncommitted_consumer, input_positions, dead_letter_topic, keys)
            dead_letters = read_dead_letters(consumer, dead_letter_topic)
            decisions = _classify_candidates(dead_letters, history, erasures, topic_infos, include_unverified)
            for batch in split_batches(decisions, _ReplayDecision.compute_size):
                outcome_counts.update(sender.send_batch(batch))
    if history.candidate_keys:  # A concurrent purge has moved or deleted them.
        outcome_counts["changing"] += len(history.candidate_keys)
    return outcome_counts


@contextmanager
def _translate_fencing(dead_letter_topic: str) -> Iterator[None]:
    try:
        yield
    except PRODUCER_FENCED_ERRORS as error:
        raise UserError(
            f"This replay of {dead_letter_topic} was fenced by another replay or a purge, or its transaction "
            "timed out. Run it again for the remaining dead letters."
        ) from error


def _select_candidates(
    consumer: KafkaConsumer, dead_letter_topic: str, reason: str | None
) -> tuple[KeyHistory, Counter[ReplayOutcome]]:
    """Select the dead letters with `reason` that are not in the replay log, and count unreadable records."""
    statuses, history = read_replay_statuses(consumer, dead_letter_topic), KeyHistory()
    outcome_counts: Counter[ReplayOutcome] = Counter()
    for dead_letter in read_dead_letters(consumer, dead_letter_topic):
        if dead_letter:
            is_candidate = reason in (None, dead_letter.reason) and dead_letter.source not in statuses
            history.add_dead_letter(dead_letter, is_candidate=is_candidate)
        elif reason is None:
            outcome_counts["unreadable"] += 1
    return history, outcome_counts


def _classify_candidates(
    dead_letters: Iterable[DeadLetter | None],
    history: KeyHistory,
    erasures: ErasureIndex,
    input_topic_infos: Mapping[str, TopicInfo],
    include_unverified: bool,
) -> Iterator[_ReplayDecision]:
    for dead_letter in dead_letters:
        if dead_letter is None or (source := dead_letter.source) not in history.candidate_keys:
            continue
        message = history.restored_messages.get(source, dead_letter.original)
        topic_info = input_topic_infos.get(source.topic)
        outcome: ReplayOutcome
        if erasures.has_later_tombstone(dead_letter):
            outcome = "superseded"
        elif topic_info is None:
            outcome = "other_topic"
        elif history.is_superseded(source):
            outcome = "superseded"
        elif dead_letter.is_truncated and source not in history.restored_messages:
            outcome = "incomplete"
        elif dead_letter.key_digest and source not in history.retained_sources and not include_unverified:
            # This includes a keyless change event, whose later events cannot be found by key.
            outcome = "unverified"
        elif (
            (message.key is None and message.value is None)
            or not 0 <= message.partition < topic_info.partition_count
            or compute_record_size(message.key, message.value, message.headers) > topic_info.max_payload_bytes
        ):
            outcome = "unsendable"
        else:
            outcome = "replayed"
        del history.candidate_keys[source]  # An input that was consumed twice has two dead letters.
        yield _ReplayDecision(source, outcome, message)


@dataclass
class _ReplaySender:
    """Commits batches optimistically: a concurrent write to a replayed key aborts the transaction."""

    producer: TransactionalProducer
    uncommitted_consumer: KafkaConsumer
    input_positions: PartitionOffsets
    """The offsets up to which the input topics have been checked for conflicts."""
    dead_letter_topic: str
    candidate_keys: set[bytes]
    conflicting_keys: set[bytes] = field(default_factory=set)
    """The candidate keys that another producer has written since the key history was read."""

    def send_batch(self, batch: Sequence[_ReplayDecision]) -> list[ReplayOutcome]:
        self._detect_conflicts(sent_positions=())
        while True:
            batch = [self._exclude_conflict(decision) for decision in batch]
            if self._run_transaction(batch):
                return [decision.outcome for decision in batch]

    def _exclude_conflict(self, decision: _ReplayDecision) -> _ReplayDecision:
        if decision.outcome == "replayed" and decision.message.key in self.conflicting_keys:
            return decision._replace(outcome="changing")
        return decision

    def _run_transaction(self, batch: Sequence[_ReplayDecision]) -> bool:
        """Write `batch` and its log entries. Return False if a conflict aborted the transaction."""
        messages = [message for _, outcome, message in batch if outcome == "replayed"]
        log_entries = [
            encode_log_entry(self.dead_letter_topic, source, outcome)
            for source, outcome, _ in batch
            if outcome == "replayed" or outcome == "superseded"
        ]
        if not log_entries:
            return True
        self.producer.begin_transaction()
        sent_positions = self.producer.send_messages(messages + log_entries, _TIMEOUT_SECONDS)
        # A correction written since the last check precedes the replayed record, which would revert it.
        self._detect_conflicts(sent_positions)
        if any(message.key in self.conflicting_keys for message in messages):
            self.producer.abort_transaction(_TIMEOUT_SECONDS)
            return False
        self.producer.commit_transaction(_TIMEOUT_SECONDS)
        return True

    def _detect_conflicts(self, sent_positions: Collection[RecordPosition]) -> None:
        for record in scan_to_end(self.uncommitted_consumer, self.input_positions):
            position = (record.topic, record.partition, record.offset)
            if record.key in self.candidate_keys and position not in sent_positions:
                self.conflicting_keys.add(record.key)
