"""Kafka connection settings: broker addresses, TLS and SASL."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from reviewpulse.errors import UserError


@dataclass(frozen=True, kw_only=True)
class ConnectionConfig:
    """Kafka connection settings.

    Parameters
    ----------
    brokers
        Bootstrap broker addresses, each as HOST:PORT.
    connect_timeout
        Timeout in seconds for the first response from a broker.
    compression
        Compression codec of the records that are produced.
    tls
        Use TLS and verify the broker's certificate. Implied by a CA or certificate file.
    tls_ca_file
        PEM file of trusted CA certificates. Replaces the system's trust store.
    tls_cert_file
        PEM file of the client certificate, for mutual TLS.
    tls_key_file
        PEM file of the client's private key, if the certificate file does not contain it.
    tls_key_password
        Password of the private key. Flags are visible to other users, so prefer the variable or the file.
    tls_key_password_file
        File that contains the key's password.
    tls_check_hostname
        Require that the broker's certificate matches the host name.
    sasl_mechanism
        SASL authentication mechanism.
    sasl_username
        User name for PLAIN and SCRAM.
    sasl_password
        Password for PLAIN and SCRAM. Flags are visible to other users, so prefer the variable or the file.
    sasl_password_file
        File that contains the password.
    sasl_token_file
        File that contains the token for OAUTHBEARER. It is reread at every authentication.
    sasl_extensions
        SASL extensions for OAUTHBEARER, each as NAME=VALUE.
    sasl_without_tls
        Allow SASL authentication over an unencrypted connection, which exposes the credentials.
    """

    brokers: tuple[str, ...] = ("127.0.0.1:9092",)
    connect_timeout: float = 10
    compression: Literal["lz4", "zstd", "snappy", "gzip", "none"] = "lz4"
    tls: bool = False
    tls_ca_file: Path | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_key_password: str | None = field(default=None, repr=False)
    tls_key_password_file: Path | None = None
    tls_check_hostname: bool = True
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = None
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)
    sasl_password_file: Path | None = None
    sasl_token_file: Path | None = None
    sasl_extensions: tuple[str, ...] = field(default=(), repr=False)
    sasl_without_tls: bool = False

    def __post_init__(self) -> None:
        for address in self.brokers or ("",):
            match = re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\])(?::(\d{1,5}))?", address)
            if not match or int(match[1] or 0) > 65535:
                # The value is omitted, because a URL passed by mistake can contain a password.
                raise UserError("Each address in --brokers must be HOST:PORT, such as 127.0.0.1:9092.")
        self._validate_tls()
        self._validate_sasl()
        self._validate_sasl_extensions()

    @property
    def uses_tls(self) -> bool:
        return self.tls or bool(self.tls_ca_file or self.tls_cert_file)

    def _validate_tls(self) -> None:
        if self.tls_key_password and self.tls_key_password_file:
            raise UserError("Set only one of --tls-key-password and --tls-key-password-file.")
        if not self.tls_cert_file and (
            self.tls_key_file or self.tls_key_password or self.tls_key_password_file
        ):
            raise UserError("A TLS key requires a certificate. Add --tls-cert-file.")
        if not self.tls_check_hostname and not self.uses_tls:
            raise UserError("--no-tls-check-hostname needs --tls.")

    def _validate_sasl_extensions(self) -> None:
        if self.sasl_extensions and self.sasl_mechanism != "OAUTHBEARER":
            raise UserError("--sasl-extensions needs --sasl-mechanism OAUTHBEARER.")
        names = {extension.partition("=")[0] for extension in self.sasl_extensions}
        # The syntax is that of RFC 7628, section 3.1. No value is printed, because it can be a secret.
        if len(names - {"auth"}) < len(self.sasl_extensions) or not all(
            re.fullmatch(r"[A-Za-z]+=[ -~]+", extension) for extension in self.sasl_extensions
        ):
            raise UserError(
                "Each of --sasl-extensions must be NAME=VALUE. NAME must be unique, consist of letters and "
                "not be `auth`. VALUE must be printable ASCII."
            )

    def _validate_sasl(self) -> None:
        password_count = bool(self.sasl_password) + bool(self.sasl_password_file)
        if self.sasl_mechanism is None:
            if self.sasl_username or password_count or self.sasl_token_file:
                raise UserError("SASL authentication needs --sasl-mechanism.")
            return
        if self.sasl_mechanism == "OAUTHBEARER":
            if not self.sasl_token_file or self.sasl_username or password_count:
                raise UserError("OAUTHBEARER needs --sasl-token-file, and takes no user name or password.")
        elif not self.sasl_username or password_count != 1 or self.sasl_token_file:
            raise UserError(
                f"{self.sasl_mechanism} needs --sasl-username and one of --sasl-password and "
                "--sasl-password-file, and takes no token."
            )
        if not self.uses_tls and not self.sasl_without_tls:
            raise UserError(
                "SASL credentials would be sent unencrypted. Add --tls, or allow it with --sasl-without-tls."
            )
