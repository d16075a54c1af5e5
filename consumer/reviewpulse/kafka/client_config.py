"""Builds kafka-python's client options from the connection settings and the files that they name."""

import ssl
from pathlib import Path

from kafka.cluster import collect_hosts
from kafka.net.sasl.oauth import AbstractTokenProvider

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.secrets import read_secret, read_secret_file
from reviewpulse.errors import UserError


def build_client_options(connection: ConnectionConfig) -> dict[str, object]:
    """Return the options common to all clients. They contain secrets, and must not be logged."""
    protocol = "SSL" if connection.uses_tls else "PLAINTEXT"
    return {
        "bootstrap_servers": list(connection.brokers),
        "bootstrap_timeout_ms": int(connection.connect_timeout * 1000),
        "client_id": "reviewpulse",
        "reconnect_backoff_max_ms": 1000,
        "security_protocol": f"SASL_{protocol}" if connection.sasl_mechanism else protocol,
        **(_build_tls_options(connection) if connection.uses_tls else {}),
        **(_build_sasl_options(connection) if connection.sasl_mechanism else {}),
    }


def parse_broker_address(address: str) -> tuple[str, int]:
    """Return the host and port that the client connects to for `address`."""
    ((host, port, _),) = collect_hosts([address])
    return host, port


def _build_tls_options(connection: ConnectionConfig) -> dict[str, object]:
    # With a password of None, OpenSSL would prompt for one on the terminal.
    key_password = read_secret(connection.tls_key_password, connection.tls_key_password_file) or ""
    _validate_tls_files(connection, key_password)
    # The client gets paths instead of an SSLContext, so that it loads renewed certificates.
    return {
        "ssl_check_hostname": connection.tls_check_hostname,
        "ssl_cafile": connection.tls_ca_file,
        "ssl_certfile": connection.tls_cert_file,
        "ssl_keyfile": connection.tls_key_file,
        "ssl_password": key_password,
    }


def _validate_tls_files(connection: ConnectionConfig, key_password: str) -> None:
    """Load the TLS files once, because the client does not report an invalid one."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        hint = "--tls-ca-file. It must be a PEM file of certificates"
        if connection.tls_ca_file:
            context.load_verify_locations(connection.tls_ca_file)
        hint = "--tls-cert-file and its key. Both must be PEM; an encrypted key needs --tls-key-password"
        if connection.tls_cert_file:
            context.load_cert_chain(connection.tls_cert_file, connection.tls_key_file, key_password)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load {hint}. {error}") from error


def _build_sasl_options(connection: ConnectionConfig) -> dict[str, object]:
    options: dict[str, object] = {"sasl_mechanism": connection.sasl_mechanism}
    if connection.sasl_token_file:
        token_provider = _FileTokenProvider(connection.sasl_token_file, connection.sasl_extensions)
        token_provider.token()  # Fail now: an exception on the client's I/O thread is not propagated.
        return options | {"sasl_oauth_token_provider": token_provider}
    username = connection.sasl_username or ""
    if connection.sasl_mechanism != "PLAIN":
        # RFC 5802 requires this escaping, and kafka-python omits it.
        username = username.replace("=", "=3D").replace(",", "=2C")
    password = read_secret(connection.sasl_password, connection.sasl_password_file)
    return options | {"sasl_plain_username": username, "sasl_plain_password": password}


class _FileTokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """Rereads the file at every authentication, because the issuer replaces the token before it expires."""

    def __init__(self, path: Path, extensions: tuple[str, ...]) -> None:
        self._path = path
        self._extensions = dict(extension.split("=", 1) for extension in extensions)

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def token(self) -> str:
        return read_secret_file(self._path, "--sasl-token-file").strip()
