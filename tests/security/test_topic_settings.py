"""Topic settings that the service may not read, and settings that hosted clusters require."""

import pytest
from kafka.net.sasl.oauth import SaslMechanismOAuth

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import open_admin
from reviewpulse.kafka.client_config import build_client_options
from tests.security.test_authentication import make_connection
from tests.support.cli_runner import run_cli
from tests.support.kafka_client import make_review_record


@pytest.mark.parametrize(("name", "value"), [("max.message.bytes", "200"), ("cleanup.policy", "compact")])
def test_rejection_without_describe_configs_names_the_topic_and_setting(deployment, name, value):
    deployment.output_topic += ".restricted"
    deployment.kafka.create_topic(deployment.output_topic, 1, {name: value})
    deployment.kafka.produce_records(deployment.input_topic, [make_review_record("A joy.")] * 2)
    acls = [acl for acl in deployment.read_documented_acls("run") if acl[2] != "DESCRIBE_CONFIGS"]
    result = run_cli("run", env=deployment.authorize_user("OAUTHBEARER", acls))
    assert result.returncode == 1
    assert f"The topic {deployment.output_topic} rejected" in result.stderr.splitlines()[-1]
    assert name in result.stderr.splitlines()[-1]


def test_extensions_are_sent_with_the_token(cluster):
    connection = make_connection(cluster, "OAUTHBEARER", sasl_extensions=("logicalCluster=lkc-1", "pool=a=b"))
    request = SaslMechanismOAuth(**build_client_options(connection)).auth_bytes()
    assert request.endswith(b"\x01logicalCluster=lkc-1\x01pool=a=b\x01\x01")
    with open_admin(connection) as admin:
        assert admin.describe_topics(["absent"])[0]["name"] == "absent"


@pytest.mark.parametrize("extensions", [("name",), ("auth=x",), ("a=1", "a=2"), ("a=\x01",), ("a-b=1",)])
def test_malformed_extensions_are_rejected(extensions):
    with pytest.raises(UserError, match="NAME=VALUE"):
        ConnectionConfig(
            tls=True, sasl_mechanism="OAUTHBEARER", sasl_token_file="token", sasl_extensions=extensions
        )
