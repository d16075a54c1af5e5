from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient

from tests.support.kafka_client import make_review_record
from tests.support.metrics_client import get_base_url, get_http_status, get_metric_samples
from tests.support.wait import wait_until


def test_offsets_deleted_by_retention_are_logged_and_counted(kafka, deployment):
    kafka.create_topic(deployment.movie_topic, partition_count=1)
    kafka.produce_records(deployment.movie_topic, [make_review_record("Fine.")] * 3)
    first_service = deployment.start_service()
    deployment.wait_until_committed()
    first_service.stop()
    kafka.produce_records(deployment.movie_topic, [make_review_record("Fine.")] * 10)
    admin = AdminClient(kafka.options)
    for future in admin.delete_records([TopicPartition(deployment.movie_topic, 0, 9)]).values():
        future.result()

    service = deployment.start_service()
    service.wait_for_output(f"Retention deleted offsets 3 to 8 of {deployment.movie_topic}-0")
    deployment.wait_until_committed()
    assert get_metric_samples(service, "expired_offsets_total")[0].value == 6
    assert len(kafka.read_records(deployment.output_topic)) == 3 + 4


def test_lag_series_follows_partition_assignment_and_idle_worker_is_ready(kafka, deployment):
    def get_assigned_partitions(service):
        return {
            (lag.labels["topic"], lag.labels["partition"])
            for lag in get_metric_samples(service, "partition_lag")
        }

    kafka.create_topic(deployment.movie_topic, partition_count=2)
    kafka.produce_records(deployment.movie_topic, [make_review_record("Never committed.")], abort=True)
    first_worker = deployment.start_service("--topics", deployment.movie_topic)
    wait_until(
        lambda: len(get_assigned_partitions(first_worker)) == 2,
        "the first worker to be assigned both partitions",
    )
    workers = [
        first_worker,
        *(deployment.start_service("--topics", deployment.movie_topic) for _ in range(2)),
    ]
    wait_until(
        lambda: sorted(len(get_assigned_partitions(worker)) for worker in workers) == [0, 1, 1],
        "a partition to be reassigned",
    )

    assert len(set().union(*map(get_assigned_partitions, workers))) == 2
    for worker in workers:
        wait_until(
            lambda worker=worker: get_http_status(f"{get_base_url(worker)}/readyz") == 200,
            "a worker to be ready",
        )
        assert get_metric_samples(worker, "expired_offsets_total")[0].value == 0
        assert sum(lag.value for lag in get_metric_samples(worker, "partition_lag")) == 0
