"""Classifies kafka-python's exceptions, and translates them to `UserError`."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors
from kafka.errors import (
    AuthorizationError,
    CoordinatorNotAvailableError,
    GroupAuthorizationFailedError,
    InvalidProducerEpochError,
    KafkaError,
    KafkaTimeoutError,
    ProducerFencedError,
    RetriableError,
    TransactionalIdAuthorizationFailedError,
)

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.errors import UserError

__all__ = [
    "FATAL_ERRORS",
    "FENCED_ERRORS",
    "INIT_TRANSACTIONS_ERRORS",
    "PRODUCER_FENCED_ERRORS",
    "TRANSACTIONS_UNAVAILABLE_MESSAGE",
    "UNAVAILABLE_ERRORS",
    "AuthorizationError",
    "CoordinatorNotAvailableError",
    "GroupAuthorizationFailedError",
    "InvalidProducerEpochError",
    "KafkaError",
    "KafkaTimeoutError",
    "ProducerFencedError",
    "RetriableError",
    "ThrottledError",
    "TransactionalIdAuthorizationFailedError",
    "TransactionsUnavailableError",
    "translate_kafka_errors",
]

TRANSACTIONS_UNAVAILABLE_MESSAGE = (
    "Kafka is reachable, but does not start transactions. On a small cluster, lower its "
    "transaction.state.log.replication.factor and .min.isr. "
    "If it does not support transactions, set --at-least-once."
)


class TransactionsUnavailableError(KafkaError):  # type: ignore[misc]
    """Kafka did not assign a producer id to a transactional producer."""


class ThrottledError(KafkaError):  # type: ignore[misc]
    """A transaction failed while the broker delayed the producer because of a quota."""


class TopicChangedError(KafkaError):  # type: ignore[misc]
    """An input topic was deleted or recreated during the session."""


FATAL_ERRORS = (
    AuthorizationError,
    errors.SaslAuthenticationFailedError,
    errors.IncompatibleBrokerVersion,
    errors.UnsupportedVersionError,
    errors.InvalidGroupIdError,
    errors.InvalidRecordError,
    errors.InvalidSessionTimeoutError,
    errors.InconsistentGroupProtocolError,
)
"""A retry with the same settings would fail again."""

UNAVAILABLE_ERRORS = (KafkaTimeoutError, errors.KafkaConnectionError, TransactionsUnavailableError)
"""A broker or the transaction coordinator did not respond."""

PRODUCER_FENCED_ERRORS = (ProducerFencedError, InvalidProducerEpochError)
"""The transaction timed out, or another producer initialized the same transactional id."""

FENCED_ERRORS = (errors.CommitFailedError, ThrottledError, TopicChangedError, *PRODUCER_FENCED_ERRORS)
"""Kafka is reachable, but this session's producer, group member or positions are no longer valid."""

INIT_TRANSACTIONS_ERRORS = (
    KafkaTimeoutError,
    errors.UnsupportedVersionError,
    errors.IncompatibleBrokerVersion,
)
"""Raised by `init_transactions` on a cluster that cannot run transactions."""


@contextmanager
def translate_kafka_errors(connection: ConnectionConfig) -> Iterator[None]:
    """Reraise a `KafkaError` as a `UserError` that names the broker addresses."""
    addresses = ",".join(connection.brokers)
    try:
        yield
    except (KafkaTimeoutError, errors.KafkaConnectionError) as error:
        raise UserError(
            f"Cannot reach Kafka at {addresses}. "
            "Check --brokers, or start a local one with `reviewpulse broker`."
        ) from error
    except AuthorizationError as error:
        raise UserError(
            f"Kafka at {addresses} denies this user access to {_describe_denied_resource(error)}. "
            "docs/security.md lists the ACLs."
        ) from error
    except KafkaError as error:
        raise UserError(f"Kafka at {addresses} returned an error: {error}") from error


def _describe_denied_resource(error: AuthorizationError) -> str:
    match error, error.args:
        case errors.TopicAuthorizationFailedError(), [str(topic)]:
            return f"the topic {topic}"
        case errors.TopicAuthorizationFailedError(), [set(topics) | list(topics)]:
            return f"the topic {', '.join(sorted(topics))}"
        case GroupAuthorizationFailedError(), _:
            return "the consumer group"
        case TransactionalIdAuthorizationFailedError(), _:
            return "the transactional id, which is the group name, a hyphen and a random suffix"
    return f"a resource ({error})"
