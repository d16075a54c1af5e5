"""Describes the service's topics. A missing topic is described as `run` would create it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from reviewpulse.config.topics import TopicConfig
from reviewpulse.kafka.admin import build_topic_configs


@dataclass(frozen=True, kw_only=True)
class TopicDescription:
    name: str
    authorized_operations: list[str] | None
    """None if the broker does not report them."""
    exists: bool = False
    creation_error: str | None = None
    """Why a missing topic cannot be created, and how to fix that."""
    partition_count: int = 0
    replication_factor: int | None = None
    leaderless_partition_count: int = 0
    config: Mapping[str, str] = field(default_factory=dict)
    """Empty if the user lacks DescribeConfigs."""

    @property
    def is_existence_unknown(self) -> bool:
        """Kafka does not disclose whether a topic exists to a user with no permission on it."""
        return not self.exists and self.authorized_operations == []


def describe_topics(admin: KafkaAdminClient, topic_config: TopicConfig) -> dict[str, TopicDescription]:
    return {
        name: describe_topic(admin, name, topic_config.partitions, config)
        for name, config in build_topic_configs(topic_config).items()
    }


def describe_topic(
    admin: KafkaAdminClient, name: str, partition_count: int, config: Mapping[str, str]
) -> TopicDescription:
    """Describe the topic `name`. `partition_count` and `config` apply if it is missing."""
    (metadata,) = admin.describe_topics([name])
    if metadata["error_code"] == errors.TopicAuthorizationFailedError.errno:
        return TopicDescription(name=name, authorized_operations=[])
    if metadata["partitions"]:
        return _describe_existing_topic(admin, metadata)
    return _describe_missing_topic(admin, metadata, partition_count, config)


def _describe_existing_topic(admin: KafkaAdminClient, metadata: dict[str, Any]) -> TopicDescription:
    name, partitions = metadata["name"], metadata["partitions"]
    config = admin.describe_configs([ConfigResource("topic", name)], config_filter="all")["topic"][name]
    return TopicDescription(
        name=name,
        authorized_operations=metadata.get("authorized_operations"),
        exists=True,
        partition_count=len(partitions),
        replication_factor=min(len(partition["replica_nodes"]) for partition in partitions),
        leaderless_partition_count=sum(partition["leader_id"] < 0 for partition in partitions),
        config={key: entry["value"] for key, entry in config.items()},
    )


def _describe_missing_topic(
    admin: KafkaAdminClient, metadata: dict[str, Any], partition_count: int, config: Mapping[str, str]
) -> TopicDescription:
    request = {metadata["name"]: {"num_partitions": partition_count, "configs": config}}
    (result,) = admin.create_topics(request, validate_only=True, raise_errors=False)["topics"]
    error_type = errors.for_code(result["error_code"])
    creation_error = None
    if issubclass(error_type, errors.AuthorizationError):
        creation_error = "Create it manually, or grant this user Create on it."
    elif error_type not in (errors.NoError, errors.TopicAlreadyExistsError):
        creation_error = (
            f"Create it manually, or fix this error: {result['error_message'] or error_type.__name__}"
        )
    replication_factor = result.get("replication_factor", -1)
    return TopicDescription(
        name=metadata["name"],
        authorized_operations=metadata.get("authorized_operations"),
        creation_error=creation_error,
        partition_count=partition_count,
        replication_factor=replication_factor if replication_factor > 0 and not creation_error else None,
        config=config,
    )
