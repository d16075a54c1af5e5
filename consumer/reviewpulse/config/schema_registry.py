"""Schema Registry connection settings. The CLI imports them at startup, so this module imports no client."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from reviewpulse.errors import UserError

# The pattern excludes credentials, because the URL is logged.
_URL_PATTERN = re.compile(r"https?://(?:[\w.-]+|\[[\w:.]+\])(?::(\d{1,5}))?(?:/[\w.~/%-]*)?")


@dataclass(frozen=True, kw_only=True)
class RegistryConfig:
    """Schema Registry connection settings.

    Parameters
    ----------
    schema_registry
        URL of the Schema Registry. Enables Avro input, and requires the avro extra.
    registry_username
        User name or API key for the registry.
    registry_password
        Password for the registry. Flags are visible to other users, so prefer the variable or the file.
    registry_password_file
        File that contains the password. It is read again after an authentication failure.
    registry_ca_file
        PEM file of the certificate authorities to trust for the registry.
    registry_login_without_tls
        Allow credentials to be sent unencrypted over http.
    """

    schema_registry: str | None = None
    registry_username: str | None = None
    registry_password: str | None = field(default=None, repr=False)
    registry_password_file: Path | None = None
    registry_ca_file: Path | None = None
    registry_login_without_tls: bool = False

    def __post_init__(self) -> None:
        password_count = bool(self.registry_password) + bool(self.registry_password_file)
        if not self.schema_registry:
            if self.registry_username or password_count or self.registry_ca_file:
                raise UserError("The --registry-* settings require --schema-registry.")
            return
        if not (match := _URL_PATTERN.fullmatch(self.schema_registry)) or int(match[1] or 0) > 65535:
            # The value is omitted, because an invalid URL can contain a password.
            raise UserError(
                "--schema-registry must be one URL, such as https://registry:8081. "
                "Pass credentials in --registry-username and --registry-password."
            )
        if password_count != bool(self.registry_username):
            raise UserError(
                "Registry authentication requires --registry-username and one of --registry-password and "
                "--registry-password-file."
            )
        if (
            password_count
            and self.schema_registry.startswith("http:")
            and not self.registry_login_without_tls
        ):
            raise UserError(
                f"The credentials for --schema-registry {self.schema_registry} would be sent unencrypted. "
                "Use https, or set --registry-login-without-tls."
            )


class RegistryUnavailableError(Exception):
    """A registry request failed for a reason unrelated to any record. The message contains no secret."""
