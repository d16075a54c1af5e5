import pytest

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import open_admin
from reviewpulse.kafka.consumer import open_consumer
from reviewpulse.kafka.producer import open_producer
from tests.security.cluster import PASSWORD, USER, create_token
from tests.support.cli_runner import run_cli


def make_connection(cluster, security_mode, listener=None, **overrides):
    fields = cluster.get_connection_fields(security_mode) | {
        name: cluster.directory / value if name.endswith("_file") and value else value
        for name, value in overrides.items()
    }
    address = cluster.addresses[listener] if listener else fields["brokers"]
    return ConnectionConfig(**fields | {"brokers": (address,)})


SASL_PLAINTEXT_OVERRIDES = {"listener": "SASL_NO_TLS", "tls_ca_file": None, "sasl_without_tls": True}


@pytest.mark.parametrize(
    ("security_mode", "overrides", "expected_message"),
    [
        ("PLAIN", {"sasl_password": "sesame?"}, "wrong user name or password"),
        ("SCRAM-SHA-256", {"sasl_password": "sesame?"}, "wrong user name or password"),
        ("SCRAM-SHA-512", {"sasl_username": "nobody"}, "wrong user name or password"),
        ("OAUTHBEARER", {"sasl_token_file": "expired-token"}, "rejected the token"),
        ("TLS", {"tls_ca_file": "untrusted-ca.pem"}, "not trusted"),
        ("TLS", {"tls_ca_file": None, "tls": True}, "not trusted"),
        ("TLS", {"tls_ca_file": "untrusted-ca.pem", "tls_check_hostname": False}, "not trusted"),
        ("TLS", {"listener": "MISNAMED"}, "another host name"),
        ("TLS", {"tls_ca_file": None}, "expects TLS"),
        ("TLS", {"listener": "PLAINTEXT"}, "does not support TLS"),
        ("PLAIN", {"listener": "SASL_NO_TLS"}, "does not support TLS"),
        ("TLS", {"listener": "MUTUAL"}, "client certificate"),
        ("TLS", {"listener": "MUTUAL", "tls_cert_file": "untrusted-client.pem"}, "client certificate"),
        ("TLS", {"listener": "SASL_TLS"}, "requires SASL authentication.*SCRAM-SHA-512"),
        ("PLAIN", {"listener": "TLS"}, "does not accept SASL authentication"),
        ("SCRAM-SHA-256", SASL_PLAINTEXT_OVERRIDES, "does not offer SCRAM-SHA-256"),
        ("MUTUAL", {"tls_key_password_file": None}, "encrypted key needs"),
        ("TLS", {"tls_ca_file": "password"}, "Cannot load --tls-ca-file"),
        ("SCRAM-SHA-512", {"sasl_password_file": "sesame"}, "Cannot read the password file"),
        ("OAUTHBEARER", {"sasl_token_file": "sesame"}, "Cannot read --sasl-token-file"),
    ],
)
def test_every_client_reports_the_cause_of_a_rejected_connection(
    cluster, security_mode, overrides, expected_message
):
    for open_client in (open_admin, open_consumer, lambda connection: open_producer(connection, [1000])):
        with (
            pytest.raises(UserError, match=expected_message) as error_info,
            open_client(make_connection(cluster, security_mode, **overrides)),
        ):
            pass
        assert "sesame" not in str(error_info.value)


@pytest.mark.parametrize(
    ("security_mode", "overrides"),
    [
        ("PLAIN", SASL_PLAINTEXT_OVERRIDES),
        ("TLS", {"listener": "MISNAMED", "tls_check_hostname": False}),
        ("SCRAM-SHA-256", {"sasl_username": "ou=films,cn=pulse"}),
    ],
)
def test_uncommon_valid_settings_connect(cluster, security_mode, overrides):
    with open_admin(make_connection(cluster, security_mode, **overrides)) as admin:
        assert admin.describe_topics(["absent"])[0]["name"] == "absent"


def test_client_reads_the_rotated_token_when_it_reconnects(cluster, tmp_path):
    cluster.kafka.create_topic("renewed")
    cluster.grant_acls([("TOPIC", "renewed", "DESCRIBE")])
    token_path = tmp_path / "token"
    token_path.write_text(create_token("nobody"))
    with open_admin(make_connection(cluster, "OAUTHBEARER", sasl_token_file=token_path)) as admin:
        assert "renewed" not in admin.list_topics()
        token_path.write_text(create_token(USER))
        admin._manager.run(admin._manager.close, 1)  # Simulates a disconnection by the broker.
        assert "renewed" in admin.list_topics()


@pytest.mark.parametrize(
    "command", [["run", "--metrics-port", 0], ["send", "-"], ["tail"], ["dead-letters", "list"]], ids=str
)
def test_wrong_password_fails_immediately_and_is_not_printed(cluster, command):
    variables = cluster.get_environment("PLAIN") | {"REVIEWPULSE_SASL_PASSWORD": "sesame?"}
    result = run_cli(*command, "--connect-timeout", 3600, env=variables)
    assert result.returncode == 1
    assert "wrong user name or password" in result.stderr.splitlines()[-1]
    assert "sesame" not in result.stdout + result.stderr


def test_help_and_repr_contain_no_secret(cluster):
    result = run_cli("run", "--help", env=cluster.get_environment("SCRAM-SHA-256"))
    assert "--sasl-password" in result.stdout
    assert "sesame" not in result.stdout + result.stderr
    connection = make_connection(cluster, "PLAIN", tls_cert_file="client.pem", tls_key_password=PASSWORD)
    assert "sesame" not in repr(connection)


SASL_FIELDS = {"sasl_mechanism": "PLAIN", "sasl_username": USER, "sasl_password": PASSWORD}


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        (SASL_FIELDS, "--sasl-without-tls"),
        ({"sasl_mechanism": "OAUTHBEARER", "sasl_token_file": "token"}, "--sasl-without-tls"),
        (SASL_FIELDS | {"sasl_mechanism": None}, "needs --sasl-mechanism"),
        (SASL_FIELDS | {"sasl_password_file": "password"}, "one of --sasl-password and"),
        (SASL_FIELDS | {"sasl_username": None}, "needs --sasl-username"),
        (SASL_FIELDS | {"sasl_mechanism": "OAUTHBEARER"}, "needs --sasl-token-file"),
        ({"tls_key_file": "key"}, "Add --tls-cert-file"),
        ({"tls_check_hostname": False}, "needs --tls"),
    ],
)
def test_unsafe_or_incomplete_settings_are_rejected(fields, expected_message):
    with pytest.raises(UserError, match=expected_message):
        ConnectionConfig(**fields)
