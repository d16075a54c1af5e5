"""A deployment with the ACLs of release 0.1.0, which do not cover the offset backup."""

from tests.faults.operations import delete_group
from tests.support.cli_runner import run_cli
from tests.support.kafka_client import make_review_record


def test_service_runs_without_the_backup_but_does_not_rescore_an_expired_group(deployment):
    kafka, backup_topic = deployment.kafka, f"{deployment.dead_letter_topic}.offsets"
    acls = [acl for acl in deployment.read_documented_acls("run") if acl[1] != backup_topic]
    variables = deployment.authorize_user("OAUTHBEARER", acls)
    kafka.produce_records(deployment.input_topic, [make_review_record("A joy.")])
    for expected_status in (0, 1):
        result = run_cli("run", "--stop-at-end", env=variables)
        assert result.returncode == expected_status, result.stderr
        assert backup_topic in result.stderr
        assert "Read and Write" in result.stderr
        if expected_status == 0:
            delete_group(kafka, deployment.group)
    assert "--start-from" in result.stderr
    assert len(kafka.read_records(deployment.output_topic)) == 1
