"""Asks partition leaders for topic ids and log offsets.

The requests use a dedicated client. On the consumer's connection they would queue behind a fetch, which waits
for records or for a quota.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.protocol.consumer import ListOffsetsRequest
from kafka.protocol.metadata import MetadataRequest

from reviewpulse.kafka.client_patches import send_request
from reviewpulse.kafka.errors import TopicChangedError
from reviewpulse.kafka.types import PartitionOffsets, TopicPartition

LOG_START, LOG_END = -2, -1
"""The timestamps with which ListOffsets requests the bounds of a log."""

_REQUEST_TIMEOUT_MS = 1500
_RETRY_INTERVAL_SECONDS = 0.1
_METADATA_TIMEOUT_SECONDS = 12


class LogInspector:
    def __init__(self, admin: KafkaAdminClient, topics: Collection[str]) -> None:
        self._admin = admin
        self._topics = topics
        self.cluster_id = ""
        self.topic_ids: dict[str, str] = {}
        """Fixed for the lifetime of this object. An id is empty before Kafka 2.8."""
        self.leaders: dict[TopicPartition, int] = {}
        """The broker id of each partition's leader, or -1."""
        for _ in _iterate_attempts("topic metadata"):
            if self.refresh_metadata():
                break

    def refresh_metadata(self, node_id: int | None = None) -> bool:
        """Update `leaders`, and return whether the broker responded. Raise if a topic's id has changed."""
        request = MetadataRequest(
            topics=[MetadataRequest.MetadataRequestTopic(name=topic) for topic in self._topics],
            allow_auto_topic_creation=False,
        )
        if (response := self._send_request(request, node_id)) is None:
            return False
        self.cluster_id = response.cluster_id or ""
        for topic in response.topics:
            error_class = errors.for_code(topic.error_code)
            if error_class is errors.UnknownTopicOrPartitionError:
                raise TopicChangedError(f"The topic {topic.name} was deleted.")
            if error_class is not errors.NoError:
                raise error_class(topic.name)
            topic_id = str(topic.topic_id or "")
            if self.topic_ids.setdefault(topic.name, topic_id) != topic_id:
                raise TopicChangedError(f"The topic {topic.name} was deleted and created again.")
            for partition in topic.partitions:
                self.leaders[TopicPartition(topic.name, partition.partition_index)] = partition.leader_id
        return True

    def validate_topic_ids(self, partitions: Iterable[TopicPartition]) -> None:
        """Raise unless everything read from `partitions` so far belongs to the topics of `topic_ids`.

        The client fetches by topic name. The leaders are asked, because another broker's metadata may be
        older than the records.
        """
        pending_partitions = set(partitions)
        for _ in _iterate_attempts("the partition leaders"):
            for leader_id, led_partitions in self._group_by_leader(pending_partitions).items():
                if self.refresh_metadata(leader_id):
                    pending_partitions -= {
                        partition for partition in led_partitions if self.leaders[partition] == leader_id
                    }
            if not pending_partitions:
                return
            self.refresh_metadata()

    def check_read_access(self) -> None:
        """Raise if the broker reports that this user may not read one of the topics."""
        if denied_topics := {
            topic["name"]
            for topic in self._admin.describe_topics(list(self._topics))
            if "READ" not in (topic.get("authorized_operations") or ["READ"])
        }:
            raise errors.TopicAuthorizationFailedError(denied_topics)

    def fetch_offsets(
        self, partitions: Iterable[TopicPartition], timestamp: int, *, read_committed: bool = False
    ) -> PartitionOffsets:
        """Return the first offset at or after `timestamp`, or -1. Unavailable partitions are omitted."""
        topic_class = ListOffsetsRequest.ListOffsetsTopic
        offsets: PartitionOffsets = {}
        for leader_id, led_partitions in self._group_by_leader(partitions).items():
            requests_by_topic = defaultdict(list)
            for topic, index in led_partitions:
                requests_by_topic[topic].append(
                    topic_class.ListOffsetsPartition(partition_index=index, timestamp=timestamp)
                )
            request = ListOffsetsRequest(
                replica_id=-1,
                isolation_level=int(read_committed),
                topics=[
                    topic_class(name=name, partitions=items) for name, items in requests_by_topic.items()
                ],
                max_version=6,
            )
            if (response := self._send_request(request, leader_id)) is not None:
                offsets |= {
                    TopicPartition(topic.name, partition.partition_index): partition.offset
                    for topic in response.topics
                    for partition in topic.partitions
                    if not partition.error_code
                }
        return offsets

    def fetch_high_watermarks(self) -> PartitionOffsets:
        """Return the end offset of every partition. Raise if a partition remains unavailable."""
        for _ in _iterate_attempts(f"the end offsets of {', '.join(self._topics)}"):
            if len(offsets := self.fetch_offsets(self.leaders, LOG_END)) == len(self.leaders):
                break
            self.refresh_metadata()
        return offsets

    def _group_by_leader(self, partitions: Iterable[TopicPartition]) -> dict[int, list[TopicPartition]]:
        partitions_by_leader = defaultdict(list)
        for partition in partitions:
            if (leader_id := self.leaders.get(partition, -1)) >= 0:
                partitions_by_leader[leader_id].append(partition)
        return partitions_by_leader

    def _send_request(self, request: Any, node_id: int | None) -> Any:
        try:
            return send_request(self._admin, request, node_id, _REQUEST_TIMEOUT_MS)
        except errors.RetriableError, errors.UnknownBrokerIdError, errors.Cancelled:
            return None


def _iterate_attempts(description: str) -> Iterator[None]:
    """Yield once per attempt, with a backoff, and raise after `_METADATA_TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + _METADATA_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(_RETRY_INTERVAL_SECONDS)
    raise errors.KafkaTimeoutError(
        f"Timed out after {_METADATA_TIMEOUT_SECONDS} s waiting for {description}."
    )
