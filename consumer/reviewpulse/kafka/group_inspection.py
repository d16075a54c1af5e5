"""Reads the offsets of a consumer group without joining it."""

import time
from collections.abc import Collection, Mapping
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.structs import OffsetAndMetadata

from reviewpulse.kafka.types import TopicPartition

_RETRY_INTERVAL_SECONDS = 0.1


def fetch_committed_offsets(
    admin: KafkaAdminClient, group: str, topics: Collection[str] | None, timeout_seconds: float
) -> dict[TopicPartition, OffsetAndMetadata]:
    """Return the offsets that `group` has committed in `topics`, or in any topic if that is None."""
    deadline = time.monotonic() + timeout_seconds
    while True:
        try:
            offsets = admin.list_group_offsets(group)[group]
        except errors.RetriableError:
            # A new cluster initializes its group coordinator on the first request.
            if time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_INTERVAL_SECONDS)
        else:
            return {
                partition: position
                for partition, position in offsets.items()
                if (topics is None or partition.topic in topics) and position.offset >= 0
            }


def get_member_partitions(member: Mapping[str, Any]) -> set[TopicPartition]:
    """Return the assignment of a `member` of a described group. It is empty during a rebalance."""
    return {
        TopicPartition(entry["topic"], index)
        for entry in (member["member_assignment"] or {}).get("assigned_partitions", [])
        for index in entry["partitions"]
    }
