from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.input_format import InputFormat
from reviewpulse.config.schema_registry import RegistryConfig
from reviewpulse.config.service import ServiceConfig, WorkerConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.doctor.checks.inputs import check_inputs
from tests.support.kafka_client import Record


def test_settings_that_match_no_record_are_reported_with_the_field_names(kafka, deployment):
    def check_settings(**settings):
        topics = TopicConfig(topics=(deployment.movie_topic, deployment.library_topic))
        connection = ConnectionConfig(brokers=(kafka.address,))
        config = WorkerConfig(ServiceConfig(), connection, topics, InputFormat(**settings), RegistryConfig())
        return list(check_inputs(config))

    kafka.create_topic(deployment.movie_topic)
    event = b'{"op": "c", "after": {"pk": 1, "body": {"comment": "Secret."}}}'
    kafka.produce_records(deployment.movie_topic, [Record(event, b"1"), Record(None, b"1")])
    (finding,) = check_settings()
    assert finding.level == "problem" and "'pk', 'body.comment'" in finding.message
    assert "Secret" not in finding.message
    findings = check_settings(text_field="body.comment", id_field="pk", item_field="film")
    assert [finding.level for finding in findings] == ["ok", "warning"]
    assert "--item-field" in findings[1].message
