"""A real Kafka broker with an authorizer, and one listener for each security mode."""

import base64
import json
import os
import time
from uuid import uuid4

import trustme
from confluent_kafka import admin
from cryptography.hazmat.primitives import serialization

from reviewpulse.local_kafka.broker import HOST, LocalBroker, find_free_port
from tests.support.kafka_client import KafkaTestClient
from tests.support.wait import wait_until

USER = "pulse"
PASSWORD = "{open sesame, 芝麻}"
PLAIN_PASSWORD = "open, sesame"
MECHANISMS = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER"
LISTENERS = {
    "PLAINTEXT": "PLAINTEXT",
    "TLS": "SSL",
    "MISNAMED": "SSL",
    "MUTUAL": "SSL",
    "SASL_TLS": "SASL_SSL",
    "SASL_NO_TLS": "SASL_PLAINTEXT",
}


def create_token(user, lifetime_seconds=3600):
    """Return an unsigned JWT, which Kafka's default validator accepts."""
    parts = {"alg": "none"}, {"sub": user, "exp": int(time.time()) + lifetime_seconds}
    encoded_parts = (
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts
    )
    return ".".join(encoded_parts) + "."


def _encode_private_key(certificate, password=None):
    """Return the private key of `certificate` in PKCS #8, the only PEM format that Kafka reads."""
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    encryption = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)


class SecuredCluster:
    def __init__(self, directory):
        self.directory = directory
        self.addresses = {name: f"{HOST}:{find_free_port()}" for name in LISTENERS}
        self._write_credential_files()
        controller_address = f"{HOST}:{find_free_port()}"
        listeners = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        protocols = ",".join(f"{name}:{protocol}" for name, protocol in LISTENERS.items())
        format_jaas_config = "org.apache.kafka.common.security.{}LoginModule required {};".format
        plain_jaas_config = format_jaas_config("plain.Plain", f'user_{USER}="{PLAIN_PASSWORD}"')
        self.broker = LocalBroker(
            int(self.addresses["PLAINTEXT"].split(":")[1]),
            maven_repository=os.environ.get("REVIEWPULSE_MAVEN_REPOSITORY"),
            properties={
                "controller.quorum.voters": f"1@{controller_address}",
                "listeners": f"{listeners},CONTROLLER://{controller_address}",
                "advertised.listeners": listeners,
                "listener.security.protocol.map": f"{protocols},CONTROLLER:PLAINTEXT",
                "num.network.threads": 1,
                "auto.create.topics.enable": "false",
                "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                # The test client, and the clients of listeners without authentication.
                "super.users": "User:ANONYMOUS",
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": directory / "broker.pem",
                "ssl.truststore.type": "PEM",
                "ssl.truststore.location": directory / "ca.pem",
                "listener.name.misnamed.ssl.keystore.location": directory / "misnamed.pem",
                "listener.name.mutual.ssl.client.auth": "required",
                "ssl.principal.mapping.rules": "RULE:^.*CN=([^,]*).*$/$1/,DEFAULT",
                "listener.name.sasl_tls.sasl.enabled.mechanisms": MECHANISMS,
                "listener.name.sasl_tls.plain.sasl.jaas.config": plain_jaas_config,
                "listener.name.sasl_tls.scram-sha-256.sasl.jaas.config": format_jaas_config(
                    "scram.Scram", ""
                ),
                "listener.name.sasl_tls.scram-sha-512.sasl.jaas.config": format_jaas_config(
                    "scram.Scram", ""
                ),
                "listener.name.sasl_tls.oauthbearer.sasl.jaas.config": format_jaas_config(
                    "oauthbearer.OAuthBearer", 'unsecuredLoginStringClaim_sub="broker"'
                ),
                "listener.name.sasl_no_tls.sasl.enabled.mechanisms": "PLAIN",
                "listener.name.sasl_no_tls.plain.sasl.jaas.config": plain_jaas_config,
            },
        )

    def __enter__(self):
        self.broker.__enter__()
        self.kafka = KafkaTestClient(self.broker.address)
        self._admin = admin.AdminClient(self.kafka.options)
        for mechanism in (admin.ScramMechanism.SCRAM_SHA_256, admin.ScramMechanism.SCRAM_SHA_512):
            for user in (USER, "ou=films,cn=pulse"):
                credential_info = admin.ScramCredentialInfo(mechanism, 4096)
                upsertion = admin.UserScramCredentialUpsertion(user, credential_info, PASSWORD.encode())
                self._admin.alter_user_scram_credentials([upsertion])[user].result()
        # Metadata is applied in order, so the users exist once this ACL is visible.
        self.grant_acls([("TOPIC", uuid4().hex, "DESCRIBE")])
        return self

    def __exit__(self, *_):
        self.broker.close()

    def get_connection_fields(self, security_mode):
        """Return the `ConnectionConfig` fields for `security_mode`."""
        get_path = self.directory.joinpath
        tls_fields = {"tls_ca_file": get_path("ca.pem")}
        sasl_fields = tls_fields | {"sasl_mechanism": security_mode}
        user_fields = sasl_fields | {"sasl_username": USER}
        listener, fields = {
            "TLS": ("TLS", tls_fields),
            "MUTUAL": (
                "MUTUAL",
                tls_fields
                | {"tls_cert_file": get_path("client.pem"), "tls_key_file": get_path("client.key")}
                | {"tls_key_password_file": get_path("password")},
            ),
            "PLAIN": ("SASL_TLS", user_fields | {"sasl_password": PLAIN_PASSWORD}),
            "SCRAM-SHA-256": ("SASL_TLS", user_fields | {"sasl_password": PASSWORD}),
            "SCRAM-SHA-512": ("SASL_TLS", user_fields | {"sasl_password_file": get_path("password")}),
            "OAUTHBEARER": ("SASL_TLS", sasl_fields | {"sasl_token_file": get_path("token")}),
        }[security_mode]
        return {"brokers": self.addresses[listener], **fields}

    def get_environment(self, security_mode):
        return {
            f"REVIEWPULSE_{name.upper()}": str(value)
            for name, value in self.get_connection_fields(security_mode).items()
        }

    def grant_acls(self, acls, user=USER):
        """Grant `user` each (resource, name, operation) in `acls`. A name that ends in * is a prefix."""
        bindings = [
            admin.AclBinding(
                resource,
                name.rstrip("*"),
                "PREFIXED" if name.endswith("*") else "LITERAL",
                f"User:{user}",
                "*",
                operation,
                "ALLOW",
            )
            for resource, name, operation in acls
        ]
        for future in self._admin.create_acls(bindings).values():
            future.result()
        acl_filter = admin.AclBindingFilter("ANY", None, "ANY", None, None, "ANY", "ANY")
        wait_until(lambda: set(bindings) <= set(self._admin.describe_acls(acl_filter).result()), "the ACLs")

    def _write_credential_files(self):
        authority, untrusted_authority = trustme.CA(), trustme.CA(organization_name="other")
        client_certificate = authority.issue_cert("client.invalid", common_name=USER)
        files = {
            "ca.pem": authority.cert_pem.bytes(),
            "untrusted-ca.pem": untrusted_authority.cert_pem.bytes(),
            "client.pem": client_certificate.cert_chain_pems[0].bytes(),
            "client.key": _encode_private_key(client_certificate, PASSWORD.encode()),
            "password": f"{PASSWORD}\n".encode(),
            "token": f"{create_token(USER)}\n".encode(),
            "expired-token": create_token(USER, -3600).encode(),
        }
        for name, certificate in {
            "broker.pem": authority.issue_cert(HOST),
            "misnamed.pem": authority.issue_cert("elsewhere.invalid"),
            "untrusted-client.pem": untrusted_authority.issue_cert("client.invalid", common_name=USER),
        }.items():
            files[name] = _encode_private_key(certificate) + certificate.cert_chain_pems[0].bytes()
        for name, content in files.items():
            (self.directory / name).write_bytes(content)
