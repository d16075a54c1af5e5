"""Every command on every secured listener, with only the ACLs of docs/security.md."""

import json

import pytest

from tests.support.cli_runner import BackgroundCommand, run_cli
from tests.support.kafka_client import Record, make_review_record
from tests.support.wait import TIMEOUT_SECONDS


@pytest.mark.parametrize("security_mode", ["TLS", "MUTUAL", "PLAIN", "SCRAM-SHA-512", "OAUTHBEARER"])
def test_every_command_works_with_the_documented_acls(deployment, tmp_path, security_mode):
    kafka, review_line = deployment.kafka, '{"id": "a", "text": "A joy to watch."}\n'
    deployment.run_command(security_mode, "send", "-", "--domain", "movie", stdin=review_line)
    kafka.produce_records(deployment.input_topic, [Record(b'{"text": 7}', b"b")])
    deployment.run_service_until_committed(security_mode, deployment.read_documented_acls("run"))
    assert json.loads(deployment.run_command(security_mode, "tail", "--count", 1).stdout)["id"] == "a"
    report_result = deployment.run_command(security_mode, "report", "--output", tmp_path / "page.html")
    assert "Reviews in it: 1." in report_result.stderr
    assert json.loads(deployment.run_command(security_mode, "dead-letters list").stdout)["waiting"] == 1
    deployment.run_command(security_mode, "dead-letters replay", "--all")
    assert [record.key for record in kafka.read_records(deployment.input_topic)] == [b"a", b"b", b"b"]


def test_unauthorized_output_topic_stops_the_service_without_data_loss(deployment, tmp_path):
    kafka, output_topic = deployment.kafka, deployment.output_topic
    inputs = [make_review_record("A joy.", key="a"), Record(b'{"text": 7}', b"b")]
    kafka.produce_records(deployment.input_topic, inputs)
    acls = deployment.read_documented_acls("run")
    non_output_acls = [acl for acl in acls if acl[1] != output_topic]
    for output_acls in ([], [("TOPIC", output_topic, "DESCRIBE")]):
        variables = deployment.authorize_user("OAUTHBEARER", non_output_acls + output_acls)
        with BackgroundCommand(tmp_path, "run", env=variables) as service:
            assert service.process.wait(TIMEOUT_SECONDS) == 1
            assert f"denies this user access to the topic {output_topic}." in service.stderr.splitlines()[-1]
    deployment.run_service_until_committed("OAUTHBEARER", acls)
    assert [record.key for record in kafka.read_records(output_topic)] == [b"a"]
    assert [record.key for record in kafka.read_records(deployment.dead_letter_topic)] == [b"b"]


@pytest.mark.parametrize(
    ("command", "omitted_acl", "message_template"),
    [
        (["run"], "GROUP", "the consumer group"),
        (["run"], "TRANSACTIONAL_ID", "the transactional id"),
        (["run"], "READ", "the topic {0.input_topic}"),
        (["send", "-", "--domain", "movie"], "WRITE", "the topic {0.input_topic}"),
        (["tail"], "READ", "the topic {0.output_topic}"),
    ],
)
def test_error_names_the_resource_of_a_missing_acl(deployment, command, omitted_acl, message_template):
    acls = [
        (resource, name, operation)
        for resource, name, operation in deployment.read_documented_acls(command[0])
        if resource != omitted_acl and (resource, operation) != ("TOPIC", omitted_acl)
    ]
    variables = deployment.authorize_user(
        "OAUTHBEARER", [*acls, ("TOPIC", deployment.input_topic, "DESCRIBE")]
    )
    result = run_cli(*command, stdin='{"text": "A joy."}\n', env=variables)
    assert result.returncode == 1
    assert message_template.format(deployment) in result.stderr.splitlines()[-1]
