import pytest

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import OUTPUT_TOPIC_CONFIG, ensure_topics
from reviewpulse.kafka.types import TopicInfo


def test_existing_topic_is_described_and_not_modified(kafka, deployment):
    topic = deployment.output_topic
    kafka.create_topic(topic, 3, {"max.message.bytes": "5000"})
    topic_infos = ensure_topics(ConnectionConfig(brokers=(kafka.address,)), {topic: OUTPUT_TOPIC_CONFIG}, 6)
    assert topic_infos == {topic: TopicInfo(topic, 3, 5000)}


def test_topic_creation_error_names_the_topic(kafka, deployment):
    # Kafka rejects a name that differs from an existing one only by dots and underscores.
    kafka.create_topic(deployment.output_topic.replace(".", "_"))
    with pytest.raises(UserError, match=f"could not be created(?s:.*){deployment.output_topic}"):
        ensure_topics(
            ConnectionConfig(brokers=(kafka.address,)), {deployment.output_topic: OUTPUT_TOPIC_CONFIG}, 1
        )
