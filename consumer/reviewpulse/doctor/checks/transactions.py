"""Checks that this user can initialize a transactional producer."""

from collections.abc import Iterator
from uuid import uuid4

from reviewpulse.config.service import WorkerConfig
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.doctor.findings import Finding
from reviewpulse.kafka.errors import (
    INIT_TRANSACTIONS_ERRORS,
    TRANSACTIONS_UNAVAILABLE_MESSAGE,
    TransactionalIdAuthorizationFailedError,
)
from reviewpulse.kafka.throttling import TRANSACTION_TIMEOUT_MS
from reviewpulse.kafka.transactional_producer import open_transactional_producer


def check_transactions(config: WorkerConfig) -> Iterator[Finding]:
    if config.service.at_least_once:
        yield Finding("ok", "transactions", "Not needed with --at-least-once.")
        return
    id_prefix = f"{config.service.group}-"
    try:
        # The prefixed ACL of the workers covers this ID. It is random, so it fences no worker.
        with open_transactional_producer(
            config.connection,
            [MAX_REVIEW_BYTES],
            transactional_id=id_prefix + uuid4().hex,
            transaction_timeout_ms=TRANSACTION_TIMEOUT_MS,
        ) as producer:
            producer.init_transactions(config.connection.connect_timeout)
    except TransactionalIdAuthorizationFailedError:
        yield Finding("problem", "rights", f"Grant this user Write on the transactional ids {id_prefix}*.")
    except INIT_TRANSACTIONS_ERRORS:
        yield Finding("problem", "transactions", TRANSACTIONS_UNAVAILABLE_MESSAGE)
    else:
        yield Finding("ok", "transactions", f"This user can use the transactional ids {id_prefix}*.")
