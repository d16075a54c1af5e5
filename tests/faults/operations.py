"""What operators and retention do to a cluster, through clients that share no code with the service's."""

from contextlib import closing, suppress
from uuid import uuid4

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from kafka import KafkaAdminClient, KafkaConsumer, errors
from kafka import TopicPartition as KafkaTopicPartition
from kafka.protocol.admin import AlterClientQuotasRequest

from reviewpulse.kafka.client_patches import send_request
from tests.support.wait import TIMEOUT_SECONDS, wait_until


def recreate_topic(kafka, topic, partition_count=1):
    """Delete `topic` and create it again, unless a worker creates it first."""
    admin = AdminClient(kafka.options)
    kafka.delete_topic(topic)

    def create_topic():
        (future,) = admin.create_topics([NewTopic(topic, partition_count)]).values()
        error = future.exception()
        return error is None or "already exists" in str(error)

    wait_until(create_topic, f"the topic {topic} to be created")
    wait_until(lambda: kafka.get_partition_counts().get(topic), f"the partitions of {topic}")


def delete_group(kafka, group):
    """Remove the offsets of `group`, with the same result as their expiry."""
    admin = AdminClient(kafka.options)
    wait_until(lambda: not admin.delete_consumer_groups([group])[group].exception(), "the group to be empty")


def delete_records(kafka, topic, partition, offset=-1):
    """Delete the records below `offset`, by default all, as retention does."""
    admin = AdminClient(kafka.options)
    (future,) = admin.delete_records([TopicPartition(topic, partition, offset)]).values()
    return future.result().low_watermark


def fetch_offset(kafka, group, topic, partition=0):
    with closing(Consumer(kafka.options | {"group.id": group})) as consumer:
        return consumer.committed([TopicPartition(topic, partition)], TIMEOUT_SECONDS)[0]


def fetch_offset_metadata(kafka, group, topic, partition=0):
    """Uses kafka-python, because confluent-kafka 2.17 occasionally fails to decode ASCII metadata."""
    with closing(
        KafkaConsumer(bootstrap_servers=kafka.address, group_id=group, enable_auto_commit=False)
    ) as consumer:
        committed = consumer.committed(KafkaTopicPartition(topic, partition), metadata=True)
    return committed and committed.metadata


def commit_offset(kafka, group, topic, offset, metadata="", partition=0):
    """Commit from outside the group, as `kafka-consumer-groups.sh --reset-offsets` does."""

    def try_commit():
        with suppress(KafkaException):
            return consumer.commit(
                offsets=[TopicPartition(topic, partition, offset, metadata)], asynchronous=False
            )

    with closing(Consumer(kafka.options | {"group.id": group})) as consumer:
        wait_until(try_commit, "the group to be empty")


def produce_in_transaction(kafka, topic, records, partition=0):
    """Append `records` and a commit marker."""
    producer = Producer(kafka.options | {"transactional.id": uuid4().hex})
    producer.list_topics(topic, TIMEOUT_SECONDS)
    producer.init_transactions()
    producer.begin_transaction()
    for record in records:
        producer.produce(topic, record.value, record.key, partition, headers=list(record.headers))
    producer.commit_transaction()


def set_quota(kafka, bytes_per_second, names=("producer_byte_rate", "consumer_byte_rate")):
    """Limit the service's client id, or remove the limit if `bytes_per_second` is None.

    librdkafka has no API for quotas, and kafka-python has only the request.
    """
    entry_class = AlterClientQuotasRequest.EntryData
    entry = entry_class(
        entity=[entry_class.EntityData(entity_type="client-id", entity_name="reviewpulse")],
        ops=[
            entry_class.OpData(key=name, value=float(bytes_per_second or 0), remove=not bytes_per_second)
            for name in names
        ],
    )
    request = AlterClientQuotasRequest(entries=[entry], validate_only=False)

    def try_request():
        # A broker may be offline.
        with (
            suppress(errors.RetriableError),
            closing(KafkaAdminClient(bootstrap_servers=kafka.address.split(","))) as admin,
        ):
            return not send_request(admin, request, None, 5000).entries[0].error_code

    wait_until(try_request, "the quota to change")
