import pytest

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.input_format import InputFormat
from reviewpulse.config.schema_registry import RegistryConfig
from reviewpulse.config.service import ServiceConfig, WorkerConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.doctor.checks.registry import check_registry
from reviewpulse.errors import UserError
from reviewpulse.service.factory import create_avro_codecs
from tests.support.fake_schema_registry import make_record_schema


def make_worker_config(registry_url):
    return WorkerConfig(
        ServiceConfig(output_format="avro"),
        ConnectionConfig(),
        TopicConfig(),
        InputFormat(),
        RegistryConfig(schema_registry=registry_url),
    )


def test_doctor_reports_missing_subjects_and_registers_nothing(registry):
    config = make_worker_config(registry.url)
    registry.create_serializer(make_record_schema(), "reviews.movie")({"text": ""})
    assert [finding.level for finding in check_registry(config)] == ["ok", "warning", "ok"]
    assert list(registry.subjects) == ["reviews.movie-value"]
    registry.fault = 401
    (finding,) = check_registry(config)
    assert finding.level == "problem" and "--registry-username" in finding.message


def test_incompatible_output_subject_stops_the_service(registry):
    registry.fault = 409
    with pytest.raises(UserError, match="incompatible"):
        create_avro_codecs(make_worker_config(registry.url)).serializer.register_schemas(["out"])


def test_avro_output_requires_a_registry():
    with pytest.raises(UserError, match="--schema-registry"):
        make_worker_config(None)
