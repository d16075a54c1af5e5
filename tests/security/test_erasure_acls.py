"""A user with the ACLs that release 0.1.0 documented gets messages that name the missing ones."""

from tests.support.cli_runner import BackgroundCommand, run_cli
from tests.support.kafka_client import Record


def test_missing_acls_are_named_and_no_dead_letter_is_copied(deployment, tmp_path):
    kafka, topic = deployment.kafka, deployment.dead_letter_topic
    acls = deployment.read_documented_acls("run")
    variables = deployment.authorize_user("OAUTHBEARER", [acl for acl in acls if acl[1] != f"{topic}.erased"])
    result = run_cli("run", env=variables)
    assert result.returncode == 1
    assert f"access to the topic {topic}.erased." in result.stderr

    kafka.produce_records(deployment.input_topic, [Record(b"{"), Record(b"{", b"a"), Record(None, b"a")])
    variables = deployment.authorize_user("OAUTHBEARER", [acl for acl in acls if acl[2] != "DELETE"])
    with BackgroundCommand(tmp_path, "run", "--purge-seconds", 1, env=variables) as service:
        service.wait_for_output(f"needs Read, Write and Delete on {topic}")
        assert service.stop() == 0
    assert [record.key for record in kafka.read_records(topic)] == [None, b"a"]
    deployment.run_command("OAUTHBEARER", "dead-letters purge")
    assert [record.key for record in kafka.read_records(topic)] == [None]
