"""Tests the three procedures in docs/changing-the-model.md."""

import json
import shutil
import time
from datetime import UTC, datetime

import pytest

from reviewpulse.model.persistence import DEFAULT_MODEL_DIRECTORY
from tests.faults.audit import audit_delivery
from tests.faults.load import LoadGenerator
from tests.support.deployment import Deployment
from tests.support.kafka_client import make_review_record
from tests.support.metrics_client import get_metric_samples
from tests.support.wait import wait_until


@pytest.fixture
def candidate_model(tmp_path):
    directory = shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path / "candidate")
    manifest = json.loads((directory / "manifest.json").read_text())
    (directory / "manifest.json").write_text(json.dumps(manifest | {"name": "candidate"}))
    return directory


def wait_for_first_commit(service):
    wait_until(lambda: get_metric_samples(service, "inputs_total")[0].value, "a commit")


def test_rolling_restart_delivers_exactly_once_and_records_name_their_model(
    kafka, deployment, candidate_model
):
    old_services = [deployment.start_service(), deployment.start_service()]
    with LoadGenerator(kafka, deployment, lambda _: 300) as load_generator:
        for service in old_services:
            wait_for_first_commit(service)
        for service in old_services:
            wait_for_first_commit(deployment.start_service("--model", candidate_model))
            assert service.stop() == 0
        load_generator.finish()
    deployment.wait_until_committed()
    assert audit_delivery(kafka, deployment).violations == {}
    model_names = {
        record.json["model"].partition("-")[0]
        for record in kafka.read_records(deployment.output_topic)
        if record.value
    }
    assert model_names == {"default", "candidate"}


def test_shadow_run_and_rescoring_do_not_modify_live_output(kafka, deployment, candidate_model, tmp_path):
    deployment.start_service()
    early_records = [make_review_record("Dull.", f"early{index}") for index in range(50)]
    kafka.produce_records(deployment.movie_topic, early_records)
    kafka.produce_records(
        deployment.library_topic, early_records
    )  # This topic has no record after `start_time`.
    time.sleep(0.01)
    start_time = datetime.now(UTC).isoformat()
    kafka.produce_records(
        deployment.movie_topic, [make_review_record("A joy.", f"late{index}") for index in range(50)]
    )

    for flags, expected_count in {(): 150, ("--start-from", start_time): 50}.items():
        with Deployment(kafka, tmp_path) as shadow_deployment:
            shadow_deployment.movie_topic, shadow_deployment.library_topic = (
                deployment.movie_topic,
                deployment.library_topic,
            )
            shadow_deployment.start_service("--model", candidate_model, *flags)
            shadow_deployment.wait_until_committed()
            records = kafka.read_records(shadow_deployment.output_topic)
        assert len(records) == expected_count
        assert {record.json["model"] for record in records} == {"candidate"}
    assert {record.key[:4] for record in records} == {b"late"}
    deployment.wait_until_committed()
    assert len(kafka.read_records(deployment.output_topic)) == 150
