"""A Schema Registry client that distinguishes "not found" responses from all other failures."""

import json
from collections.abc import Callable
from typing import Any

import httpx2
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from reviewpulse.avro.wire_format import SchemaId
from reviewpulse.config.schema_registry import RegistryConfig, RegistryUnavailableError
from reviewpulse.config.secrets import read_secret
from reviewpulse.errors import UserError

_TIMEOUT_SECONDS = 3
# Subject, version and schema not found. A 404 without one of these codes can come from any HTTP server.
_NOT_FOUND_ERROR_CODES = (40401, 40402, 40403)


def get_subject_name(topic: str) -> str:
    return f"{topic}-value"


def build_registry_options(config: RegistryConfig) -> dict[str, object]:
    """Return the options of `SchemaRegistryClient`. They contain the password, so never log them."""
    options: dict[str, object] = {
        "url": config.schema_registry,
        "timeout": _TIMEOUT_SECONDS,
        # The service loop retries, because it must poll Kafka between attempts.
        "max.retries": 0,
    }
    if config.registry_ca_file:
        options["ssl.ca.location"] = str(config.registry_ca_file)
    if password := read_secret(config.registry_password, config.registry_password_file):
        options["basic.auth.user.info"] = f"{config.registry_username}:{password}"
    return options


class RegistryClient:
    """Each request raises `RegistryUnavailableError` unless it receives a valid registry response."""

    def __init__(self, config: RegistryConfig) -> None:
        self.description = f"The Schema Registry at {config.schema_registry}"
        self._config = config
        self._client = self._create_client()

    def fetch_schemas(self, schema_id: SchemaId) -> list[Schema] | None:
        """Return the schemas that `schema_id` references, then its own. None if the ID is unknown."""
        get_schema = (
            self._client.get_schema if isinstance(schema_id, int) else self._client.get_schema_by_guid
        )
        return self._send_request(lambda: self._resolve_references(get_schema(schema_id), set()))

    def has_subject(self, topic: str) -> bool:
        return bool(self._send_request(lambda: self._client.get_versions(get_subject_name(topic))))

    def find_schema_id(self, topic: str, schema: dict[str, Any]) -> int | None:
        subject, definition = get_subject_name(topic), Schema(json.dumps(schema))
        return self._send_request(
            lambda: _validate_schema_id(self._client.lookup_schema(subject, definition).schema_id)
        )

    def register_schema(self, topic: str, schema: dict[str, Any]) -> int:
        """Return the ID of `schema`. A schema that is already registered requires no write permission."""
        subject, definition = get_subject_name(topic), Schema(json.dumps(schema))
        schema_id = self.find_schema_id(topic, schema) or self._send_request(
            lambda: _validate_schema_id(self._client.register_schema(subject, definition))
        )
        if schema_id is None:
            raise RegistryUnavailableError(f"{self.description} did not register the subject {subject}.")
        return schema_id

    def _resolve_references(self, schema: Schema, visited_versions: set[object]) -> list[Schema]:
        if not isinstance(schema.schema_str, str):
            raise ValueError("The response contains no schema string.")
        dependencies = []
        for reference in schema.references or ():
            if (version := (reference.subject, reference.version)) not in visited_versions:
                visited_versions.add(version)
                referenced_schema = self._client.get_version(*version, deleted=True).schema
                dependencies += self._resolve_references(referenced_schema, visited_versions)
        return [*dependencies, schema]

    def _create_client(self) -> Any:
        options = build_registry_options(self._config)
        try:
            return SchemaRegistryClient(options)
        except OSError as error:
            raise UserError(f"Cannot load --registry-ca-file. It must be a PEM file. {error}") from error

    def _send_request[T](self, request: Callable[[], T]) -> T | None:
        # No message includes the response body, because a proxy's error page can echo the credentials.
        try:
            return request()
        except SchemaRegistryError as error:
            status = error.http_status_code
            if status == 404 and error.error_code in _NOT_FOUND_ERROR_CODES:
                return None
            if status == 409:
                raise UserError(
                    f"{self.description} has an incompatible schema for the output topic. "
                    "Change --output-topic."
                ) from None
            failure = f"returned HTTP status {status}."
            if status in (401, 403):
                failure += " Check --registry-username, its password and its permissions."
                self._client = self._create_client()  # Reads the password file again.
            elif status < 500 and status != 429:
                failure += " Check --schema-registry."
        except httpx2.TransportError as error:
            cause = error if isinstance(error, httpx2.ConnectError) else type(error).__name__
            failure = f"does not respond: {cause}."
        except httpx2.HTTPError, ValueError, TypeError, KeyError, AttributeError:
            failure = "returned an invalid response. Check --schema-registry."
        raise RegistryUnavailableError(f"{self.description} {failure}")


def _validate_schema_id(schema_id: object) -> int:
    if not isinstance(schema_id, int):
        raise ValueError("The schema ID in the response is not an integer.")
    return schema_id
