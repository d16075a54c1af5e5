"""Runs the checks in order, and skips those whose prerequisites failed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from reviewpulse.config.service import WorkerConfig
from reviewpulse.doctor.checks.brokers import check_advertised_addresses, check_bootstrap_addresses
from reviewpulse.doctor.checks.group import check_group
from reviewpulse.doctor.checks.inputs import check_inputs
from reviewpulse.doctor.checks.local import check_metrics_port, check_model, check_settings
from reviewpulse.doctor.checks.topics import check_topics
from reviewpulse.doctor.checks.transactions import check_transactions
from reviewpulse.doctor.findings import Finding, collect_findings
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import open_admin
from reviewpulse.kafka.errors import translate_kafka_errors

_CLUSTER_CHECKS_SKIPPED = Finding(
    "warning", "unchecked", "Topics, permissions, group and transactions. Fix the connection, and run again."
)


def run_checks(config: WorkerConfig) -> Iterator[Finding]:
    settings_findings = list(check_settings(config.connection))
    yield from settings_findings
    yield check_model(config.service)
    address_findings = list(check_bootstrap_addresses(config.connection))
    yield from address_findings
    if _has_problem(settings_findings + address_findings):
        yield _CLUSTER_CHECKS_SKIPPED
    else:
        yield from _run_cluster_checks(config)
    if config.registry.schema_registry:
        from reviewpulse.doctor.checks.registry import check_registry  # Requires the avro extra.

        yield from check_registry(config)
    yield check_metrics_port(config.service)


def _run_cluster_checks(config: WorkerConfig) -> Iterator[Finding]:
    connection = config.connection
    with ExitStack() as stack:
        try:
            with translate_kafka_errors(connection):
                admin = stack.enter_context(open_admin(connection))
        except UserError as error:
            broker_findings = [Finding("problem", "broker", str(error))]
        else:
            broker_findings = collect_findings(
                "broker", connection, check_advertised_addresses(admin, connection)
            )
        yield from broker_findings
        if _has_problem(broker_findings):
            yield _CLUSTER_CHECKS_SKIPPED
            return
        topic_findings = collect_findings("topic", connection, check_topics(admin, config))
        yield from topic_findings
        if not _has_problem(topic_findings):
            yield from collect_findings("input", connection, check_inputs(config))
        yield from collect_findings("group", connection, check_group(admin, config))
        yield from collect_findings("transactions", connection, check_transactions(config))


def _has_problem(findings: Sequence[Finding]) -> bool:
    return any(finding.level == "problem" for finding in findings)
