import signal

import psutil

from tests.support.kafka_client import make_review_record
from tests.support.metrics_client import get_base_url, get_http_status, get_metric_samples
from tests.support.wait import TIMEOUT_SECONDS, wait_until


def get_worker_processes(service):
    children = psutil.Process(service.process.pid).children()
    return [
        child for child in children if child.status() != "zombie" and "spawn_main" in str(child.cmdline())
    ]


def has_two_assigned_workers(service):
    return {sample.labels["worker"] for sample in get_metric_samples(service, "partition_lag")} == {"0", "1"}


def test_workers_share_an_endpoint_are_restarted_and_exit_with_the_supervisor(kafka, deployment):
    def send_reviews(keys):
        kafka.produce_records(
            deployment.movie_topic, [make_review_record("A joy.", f"m{key}") for key in keys]
        )
        kafka.produce_records(
            deployment.library_topic, [make_review_record("No seats.", f"l{key}") for key in keys]
        )

    service = deployment.start_service("--workers", 2, "--stall-seconds", 15)
    wait_until(lambda: has_two_assigned_workers(service), "both workers to be assigned partitions")
    send_reviews(range(100))
    wait_until(
        lambda: sum(sample.value for sample in get_metric_samples(service, "reviews_total")) == 200,
        "200 reviews to be counted",
    )
    assert all(sample.value for sample in get_metric_samples(service, "inputs_total"))

    killed_worker, suspended_worker = get_worker_processes(service)
    killed_worker.kill()
    suspended_worker.send_signal(signal.SIGSTOP)
    send_reviews(range(100, 200))
    service.wait_for_output("(?s)exited with status -9.*has stalled")
    deployment.wait_until_committed()
    wait_until(lambda: get_http_status(f"{get_base_url(service)}/readyz") == 200, "readiness")
    assert get_metric_samples(service, "worker_restarts_total")[0].value == 2
    keys = [record.key for record in kafka.read_records(deployment.output_topic)]
    assert len(keys) == len(set(keys)) == 400

    orphaned_workers = get_worker_processes(service)
    assert len(orphaned_workers) == 2
    service.process.kill()
    wait_until(lambda: not any(map(is_running, orphaned_workers)), "the workers to exit")


def is_running(process):
    try:
        return process.status() != "zombie"
    except psutil.NoSuchProcess:
        return False


def test_sigterm_stops_every_worker_cleanly(deployment):
    service = deployment.start_service("--workers", 2)
    workers = get_worker_processes(service)
    assert service.stop() == 0
    assert len(workers) == 2
    assert not any(map(is_running, workers))


def test_fatal_worker_error_is_logged_once(deployment, tmp_path):
    service = deployment.launch_service("--workers", 2, "--model", tmp_path / "absent")
    assert service.process.wait(TIMEOUT_SECONDS) == 1
    assert service.stderr.count("Cannot read the model file") == 1
