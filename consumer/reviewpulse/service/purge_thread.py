"""Deletes the dead letters of erased reviews periodically, without blocking the service loop."""

import logging
from threading import Event, Lock, Thread

from reviewpulse.config.service import WorkerConfig
from reviewpulse.errors import UserError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 60
"""Also the delay of the first purge, so that frequent restarts do not postpone it."""
_purge_lock = Lock()
"""Serializes the periodic purge and the final one of `--stop-at-end`, which would fence each other."""


def start_purge_thread(config: WorkerConfig, stop_event: Event) -> None:
    Thread(target=_purge_periodically, args=(config, stop_event), name="purge", daemon=True).start()


def _purge_periodically(config: WorkerConfig, stop_event: Event) -> None:
    interval_seconds, has_succeeded = config.topics.purge_seconds, False
    while not stop_event.wait(interval_seconds if has_succeeded else min(interval_seconds, _RETRY_SECONDS)):
        has_succeeded = attempt_purge(config)


def attempt_purge(config: WorkerConfig) -> bool:
    """Purge once, log a failure, and return whether the purge succeeded."""
    try:
        with _purge_lock:
            _purge_dead_letters(config)
    except UserError as error:
        log.error("The dead letters of erased reviews were not deleted: %s", error)
    except Exception:
        log.exception("The dead letters of erased reviews were not deleted")
    else:
        return True
    return False


def _purge_dead_letters(config: WorkerConfig) -> None:
    # Deferred, so that a supervisor starts without the Kafka client.
    from reviewpulse.dead_letters.purge import format_purge_summary, purge_erased_dead_letters
    from reviewpulse.kafka.errors import translate_kafka_errors

    # All replicas share this id, so a purge fences a concurrent one.
    transactional_id = None if config.service.at_least_once else f"{config.service.group}-purge"
    with translate_kafka_errors(config.connection):
        sources = purge_erased_dead_letters(
            config.connection, config.topics.dead_letter_topic, transactional_id
        )
    if sources:
        log.info("%s", format_purge_summary(sources))
