"""Checks the permissions and committed offsets of the consumer group, without joining it."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from reviewpulse.config.service import WorkerConfig
from reviewpulse.doctor.findings import Finding
from reviewpulse.errors import UserError
from reviewpulse.kafka.bound_offsets import describe_truncation, parse_committed_offset
from reviewpulse.kafka.client_patches import describe_group_with_acls
from reviewpulse.kafka.errors import CoordinatorNotAvailableError, GroupAuthorizationFailedError
from reviewpulse.kafka.group_inspection import fetch_committed_offsets, get_member_partitions
from reviewpulse.kafka.lag import (
    PartitionProgress,
    ProgressSnapshot,
    find_waiting_partitions,
    format_partitions,
    is_draining_backlog,
)
from reviewpulse.kafka.log_inspector import LOG_END, LOG_START, LogInspector
from reviewpulse.kafka.offset_backup import (
    OffsetBackup,
    check_start_without_backup,
    describe_backup_topic,
    find_backup_problem,
    find_missing_operations,
)
from reviewpulse.kafka.positions import describe_ambiguous_offset
from reviewpulse.kafka.topic_inspection import TopicDescription
from reviewpulse.kafka.types import KafkaAdminClient, TopicPartition

_NO_COORDINATOR_MESSAGE = (
    "Kafka is reachable, but has no coordinator for the group. "
    "On a small cluster, lower its offsets.topic.replication.factor."
)
_SAMPLE_INTERVAL_SECONDS = 0.25
_REJOIN_SECONDS = 2
"""A worker that fails on every batch is absent from the group for up to this long."""


def check_group(admin: KafkaAdminClient, config: WorkerConfig) -> Iterator[Finding]:
    group = config.service.group
    backup_topic = describe_backup_topic(admin, config.topics)
    for operation in find_missing_operations(backup_topic):
        message = f"Grant this user {operation} on the topic {backup_topic.name}, which backs up the offsets."
        yield Finding("warning", "rights", message)
    missing_permission = Finding("problem", "rights", f"Grant this user Read on the group {group}.")
    try:
        committed_offsets = fetch_committed_offsets(
            admin, group, config.topics.topics, config.connection.connect_timeout
        )
    except GroupAuthorizationFailedError:
        yield missing_permission
        return
    except CoordinatorNotAvailableError:
        yield Finding("problem", "group", _NO_COORDINATOR_MESSAGE)
        return
    description = describe_group_with_acls(admin, group)
    if (operations := description.get("authorized_operations")) is None:
        message = f"Kafka reports no permissions for the group {group}. Verify that this user has Read."
        yield Finding("warning", "rights", message)
    elif "READ" not in operations:
        yield missing_permission
    else:
        message = f"This user has Read on the group {group}. Members: {len(description['members'])}."
        yield Finding("ok", "group", message)
    yield from _check_positions(admin, config, committed_offsets, backup_topic)


def _check_positions(
    admin: KafkaAdminClient,
    config: WorkerConfig,
    committed_offsets: Mapping[TopicPartition, Any],
    backup_topic: TopicDescription,
) -> Iterator[Finding]:
    group, existing_topics = config.service.group, set(admin.list_topics())
    inspector = LogInspector(admin, [topic for topic in config.topics.topics if topic in existing_topics])
    stored_offsets = dict(committed_offsets)
    if backup_problem := find_backup_problem(backup_topic):
        yield Finding("warning", "offsets", backup_problem)
        if not config.service.start_time and existing_topics.issuperset(config.topics.output_topics):
            try:
                check_start_without_backup(config.connection, config.topics, group, backup_problem)
            except UserError as error:
                yield Finding("problem", "offsets", str(error))
                return
    elif backup_topic.exists and (
        uncommitted_partitions := inspector.leaders.keys() - committed_offsets.keys()
    ):
        backups = OffsetBackup(config.connection, backup_topic.name, group).read_offsets(
            admin, uncommitted_partitions
        )
        stored_offsets |= {partition: backup.to_committed_offset() for partition, backup in backups.items()}
    yield from _check_offsets(inspector, stored_offsets, config)
    if stalled_partitions := _find_stalled_partitions(admin, inspector, config):
        yield Finding(
            "problem",
            "progress",
            f"The group has members, but committed nothing on {format_partitions(stalled_partitions)} for "
            f"{config.connection.connect_timeout:g} seconds, although records are waiting. "
            "See the workers' logs.",
        )


def _check_offsets(
    inspector: LogInspector, stored_offsets: Mapping[TopicPartition, Any], config: WorkerConfig
) -> Iterator[Finding]:
    start_time = config.service.start_time
    if not stored_offsets:
        start = start_time.isoformat() if start_time else "the earliest review"
        yield Finding("ok", "offsets", f"The group has no committed offsets, and will start from {start}.")
        return
    if start_time:
        yield Finding(
            "warning",
            "offsets",
            "--start-from is ignored where the group has committed offsets: "
            f"{format_partitions(stored_offsets)}. Use a new --group.",
        )
    start_offsets = inspector.fetch_offsets(stored_offsets, LOG_START)
    findings, expired_counts, lag = [], {}, 0
    for partition, end_offset in sorted(inspector.fetch_offsets(start_offsets, LOG_END).items()):
        offset, truncated_at = stored_offsets[partition].offset, None
        if bound_offset := parse_committed_offset(stored_offsets[partition], inspector.cluster_id):
            if bound_offset.is_for_topic(inspector.topic_ids[partition.topic]):
                truncated_at = bound_offset.truncated_at
            else:
                offset = 0
        deleted_count = start_offsets[partition] - offset
        if truncated_at is not None or offset > end_offset:
            truncated_at = end_offset if truncated_at is None else truncated_at
            message = describe_truncation(config.service.group, partition, offset, truncated_at)
            findings.append(Finding("problem", "offsets", message))
        elif deleted_count == 1 and not bound_offset:
            findings.append(Finding("warning", "offsets", f"{describe_ambiguous_offset(partition, offset)}."))
        elif deleted_count > 0:
            expired_counts[partition] = deleted_count
        lag += end_offset - offset
    if expired_counts:
        message = (
            f"Retention deleted {sum(expired_counts.values()):,} offsets of "
            f"{format_partitions(expired_counts)} before they were scored. "
            "Send those reviews again, and raise the topic's retention.ms or retention.bytes."
        )
        findings.append(Finding("warning", "offsets", message))
    yield from findings or [
        Finding("ok", "offsets", f"Retention has deleted no unread offset. Lag: {lag:,}.")
    ]


def _find_stalled_partitions(
    admin: KafkaAdminClient, inspector: LogInspector, config: WorkerConfig
) -> set[TopicPartition]:
    """Watch the partitions with records for up to `connect_timeout`, and return those that do not advance."""
    group, timeout_seconds = config.service.group, config.connection.connect_timeout
    start_offsets = inspector.fetch_offsets(inspector.leaders, LOG_START)
    end_offsets = inspector.fetch_offsets(start_offsets, LOG_END, read_committed=True)

    def take_snapshot() -> ProgressSnapshot:
        committed_offsets = fetch_committed_offsets(admin, group, config.topics.topics, timeout_seconds)
        offsets = start_offsets | {partition: item.offset for partition, item in committed_offsets.items()}
        return {
            partition: PartitionProgress(offsets[partition], end) for partition, end in end_offsets.items()
        }

    initial_snapshot = take_snapshot()
    waiting_partitions, has_members = find_waiting_partitions(initial_snapshot, initial_snapshot), False
    start_time = time.monotonic()
    while waiting_partitions and (elapsed_seconds := time.monotonic() - start_time) < timeout_seconds:
        members, current_snapshot = describe_group_with_acls(admin, group)["members"], take_snapshot()
        has_members |= bool(members)
        if not has_members and elapsed_seconds > _REJOIN_SECONDS:
            break
        waiting_partitions &= find_waiting_partitions(initial_snapshot, current_snapshot)
        for assignment in map(get_member_partitions, members):
            if is_draining_backlog(
                initial_snapshot,
                {
                    partition: current_snapshot[partition]
                    for partition in assignment & current_snapshot.keys()
                },
            ):
                waiting_partitions -= assignment
        time.sleep(_SAMPLE_INTERVAL_SECONDS)
    return waiting_partitions if has_members else set()
