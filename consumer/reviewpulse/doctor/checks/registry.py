"""Checks the Schema Registry, without registering a schema."""

from collections.abc import Iterator

from reviewpulse.avro.registry_client import RegistryClient, get_subject_name
from reviewpulse.config.schema_registry import RegistryUnavailableError
from reviewpulse.config.service import WorkerConfig
from reviewpulse.contracts.avro_schema import build_avro_schema
from reviewpulse.doctor.findings import Finding
from reviewpulse.errors import UserError


def check_registry(config: WorkerConfig) -> Iterator[Finding]:
    try:
        client = RegistryClient(config.registry)
        for topic in config.topics.topics:
            yield _check_input_subject(client, topic)
        if config.service.output_format == "avro":
            for topic in config.topics.output_topics:
                yield _check_output_subject(client, topic)
    except (RegistryUnavailableError, UserError) as error:
        yield Finding("problem", "registry", str(error))


def _check_input_subject(client: RegistryClient, topic: str) -> Finding:
    if client.has_subject(topic):
        return Finding("ok", "registry", f"The registry has schemas for {topic}.")
    return Finding(
        "warning",
        "registry",
        f"There is no subject {get_subject_name(topic)}. "
        f"If {topic} contains Avro, check that its producers use this registry.",
    )


def _check_output_subject(client: RegistryClient, topic: str) -> Finding:
    subject = get_subject_name(topic)
    if client.find_schema_id(topic, build_avro_schema()):
        return Finding("ok", "registry", f"{subject} has the sentiment record schema.")
    if client.has_subject(topic):
        message = f"{subject} has another schema. `run` exits if the sentiment record schema is incompatible."
        return Finding("warning", "registry", message)
    return Finding("ok", "registry", f"`run` will register {subject}, if it has write permission.")
