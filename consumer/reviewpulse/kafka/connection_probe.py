"""Diagnoses TLS and SASL failures with a single connection, before a client is created.

kafka-python retries a rejected authentication until its timeout, and then reports only the timeout. A broker
that is starting or stopping also drops connections, so only a response that proves the settings wrong counts
as a rejection.
"""

from typing import Any

from kafka import errors
from kafka.net.selector import NetworkSelector
from kafka.protocol.sasl import SaslHandshakeRequest

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.errors import UserError
from reviewpulse.kafka.client_config import build_client_options
from reviewpulse.kafka.client_patches import ProbeConnectionManager

_PROBE_TIMEOUT_SECONDS = 3
_CLIENT_CERTIFICATE_ALERTS = ("CERTIFICATE_REQUIRED", "BAD_CERTIFICATE", "CERTIFICATE_UNKNOWN", "UNKNOWN_CA")


def build_verified_options(connection: ConnectionConfig) -> dict[str, object]:
    """Return the client options. Raise `UserError` if a broker rejects them and no broker accepts them."""
    options = build_client_options(connection)
    rejection_message = None
    for address in connection.brokers:
        timeout_ms = min(connection.connect_timeout, _PROBE_TIMEOUT_SECONDS) * 1000 / len(connection.brokers)
        probe_options = options | {"bootstrap_servers": [address], "request_timeout_ms": timeout_ms}
        error = _probe_broker(probe_options)
        if error is None:
            return options
        if diagnosis := _diagnose_error(connection, probe_options, error):
            rejection_message = f"Kafka at {address} {diagnosis}"
    if rejection_message:
        raise UserError(rejection_message)
    return options


def _diagnose_error(connection: ConnectionConfig, options: dict[str, object], error: Exception) -> str | None:
    """Return the cause of `error` and its remedy, or None if `error` may be transient."""
    # The text of a SASL error is never included: it comes from the broker, and may quote the credentials.
    match error:
        case errors.SaslAuthenticationFailedError() if connection.sasl_token_file:
            return "rejected the token in --sasl-token-file. It is invalid or has expired."
        case errors.SaslAuthenticationFailedError():
            return f"rejected the credentials: wrong user name or password for {connection.sasl_mechanism}."
        case errors.UnsupportedSaslMechanismError() if connection.sasl_mechanism:
            return f"does not offer {connection.sasl_mechanism}. Change --sasl-mechanism."
        case errors.UnsupportedSaslMechanismError():
            return f"requires SASL authentication. Set --sasl-mechanism to one of: {error.args[0]}."
        case errors.IllegalSaslStateError():
            return (
                "does not accept SASL authentication on this port. "
                "Remove the --sasl settings, or change --brokers."
            )
        case errors.KafkaTimeoutError() | errors.RequestTimedOutError():
            return None
    return _diagnose_tls_error(connection, options, error)


def _diagnose_tls_error(
    connection: ConnectionConfig, options: dict[str, object], error: Exception
) -> str | None:
    # The client keeps only the text of a TLS error, not its type.
    error_text = str(error)
    if "CERTIFICATE_VERIFY_FAILED" in error_text:
        detail = error_text.partition("certificate verify failed: ")[2].partition(" (_ssl")[0].rstrip(".")
        if "mismatch" in detail:
            return f"has a certificate for another host name ({detail}). Use that name in --brokers."
        return f"has a certificate that is not trusted ({detail}). Check it, and --tls-ca-file."
    if connection.uses_tls:
        if any(f"ALERT_{alert}" in error_text for alert in _CLIENT_CERTIFICATE_ALERTS):
            return "requires a trusted client certificate. Check --tls-cert-file and --tls-key-file."
        if "Handshake failed" in error_text:
            plaintext_error = _probe_broker(options | {"security_protocol": "PLAINTEXT"})
            if _is_kafka_response(plaintext_error):
                return "does not support TLS on this port. Change --brokers, or remove the --tls settings."
    elif (
        isinstance(error, errors.InvalidReceiveError) or "disconnected" in error_text or "reset" in error_text
    ):
        tls_error = _probe_broker(options | {"security_protocol": "SSL"})
        if _is_kafka_response(tls_error) or "CERTIFICATE" in str(tls_error):
            return "expects TLS on this port. Add --tls, or --tls-ca-file for a private CA."
    return None


def _is_kafka_response(probe_error: Exception | None) -> bool:
    return probe_error is None or isinstance(probe_error, errors.UnsupportedSaslMechanismError)


def _probe_broker(options: dict[str, Any]) -> Exception | None:
    """Open one connection, and return its error. Credentials are sent only with a SASL protocol."""
    selector = NetworkSelector()
    manager = ProbeConnectionManager(selector, **options)

    async def open_connection() -> None:
        (broker,) = manager.cluster.bootstrap_brokers()
        timeout_ms = options["request_timeout_ms"]
        connection = manager.get_connection(broker.node_id, timeout_ms, refresh_metadata_on_err=False)
        await manager.wait_for(connection.init_future, timeout_ms)
        if not connection.sasl_enabled:
            # A SASL listener lists its mechanisms in response to a request for an unsupported one.
            response = await connection.send_request(SaslHandshakeRequest(mechanism="NONE", max_version=1))
            if response.error_code == errors.UnsupportedSaslMechanismError.errno and response.mechanisms:
                raise errors.UnsupportedSaslMechanismError(", ".join(sorted(response.mechanisms)))

    try:
        manager.run(open_connection)
    except (errors.KafkaError, OSError, ValueError) as error:
        return error
    finally:
        manager.close()
        selector.close()
    return None
