"""The checks that need no broker."""

from collections.abc import Iterator

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.service import ServiceConfig
from reviewpulse.doctor.findings import Finding
from reviewpulse.errors import UserError
from reviewpulse.kafka.client_config import build_client_options
from reviewpulse.monitoring.health import ServiceStatus
from reviewpulse.monitoring.http_server import start_http_server
from reviewpulse.schema.records import Refusal, Review
from reviewpulse.scoring.custom_aspects import parse_seed_words
from reviewpulse.scoring.error_isolation import ErrorIsolatingScorer
from reviewpulse.scoring.scorer import Scorer

_SAMPLE_TEXTS = {"English": "A warm and funny film.", "Chinese": "图书馆很安静，馆员也很热情。"}


def check_settings(connection: ConnectionConfig) -> Iterator[Finding]:
    """Check the files that the settings name. The CLI has already validated the names and values."""
    try:
        build_client_options(connection)
    except UserError as error:
        yield Finding("problem", "settings", str(error))
    else:
        yield Finding("ok", "settings", "Every name and value is valid.")
    if not connection.tls_check_hostname:
        message = "Any host with a trusted certificate can impersonate Kafka. Remove --no-tls-check-hostname."
        yield Finding("warning", "settings", message)
    if connection.sasl_mechanism and not connection.uses_tls:
        yield Finding("warning", "settings", "The SASL credentials are sent unencrypted. Add --tls.")


def check_model(config: ServiceConfig) -> Finding:
    try:
        scorer = Scorer.load(config.model, threads=config.threads, aspects=parse_seed_words(config.aspects))
    except UserError as error:
        return Finding("problem", "model", str(error))
    reviews = [Review(language, text, text) for language, text in _SAMPLE_TEXTS.items()]
    results = ErrorIsolatingScorer(scorer.score_reviews)(reviews)
    problems_by_language = {str(result.id): result.error for result in results if isinstance(result, Refusal)}
    if any(problem.reason != "unsupported_language" for problem in problems_by_language.values()):
        return Finding("problem", "model", f"{scorer.name} loads, but cannot score. Export it again.")
    if problems_by_language:
        return Finding(
            "warning",
            "model",
            f"With {scorer.name}, {' and '.join(problems_by_language)} reviews would become dead letters. "
            "If the input contains any, change --model.",
        )
    return Finding("ok", "model", f"{scorer.name} loads, and scores {' and '.join(_SAMPLE_TEXTS)}.")


def check_metrics_port(config: ServiceConfig) -> Finding:
    """Bind the metrics port. It stays bound until the process exits, so run this check last."""
    host, requested_port = config.metrics_host, config.metrics_port
    status = ServiceStatus(is_alive=False, is_ready=False, metrics=[])
    try:
        bound_port = start_http_server(host, requested_port, lambda: status)
    except UserError as error:
        return Finding("problem", "metrics", str(error))
    if requested_port in (0, bound_port):
        port_description = f"port {bound_port}" if requested_port else "a free port"
        return Finding("ok", "metrics", f"Can be served on {host}, at {port_description}.")
    return Finding(
        "warning",
        "metrics",
        f"{host}:{requested_port} is in use, so another port would be selected. "
        "For a fixed port, set --metrics-port.",
    )
