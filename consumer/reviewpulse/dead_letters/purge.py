"""Deletes the dead letters whose review has been erased."""

from collections.abc import Collection

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.topics import get_erasure_log_topic
from reviewpulse.dead_letters.codec import decode_dead_letter
from reviewpulse.dead_letters.erasure_log import ErasureIndex
from reviewpulse.dead_letters.replay_log import read_dead_letters
from reviewpulse.errors import UserError
from reviewpulse.kafka.admin import check_topic_access, open_admin
from reviewpulse.kafka.consumer import get_beginning_offsets, open_consumer, scan_to_end
from reviewpulse.kafka.errors import PRODUCER_FENCED_ERRORS, AuthorizationError
from reviewpulse.kafka.record_removal import remove_records
from reviewpulse.kafka.types import ConsumerRecord
from reviewpulse.schema.records import Source


def purge_erased_dead_letters(
    connection: ConnectionConfig,
    dead_letter_topic: str,
    transactional_id: str | None,
    input_topics: Collection[str] = (),
) -> set[Source]:
    """Delete the dead letters that have a later tombstone from their own input topic.

    Tombstones are read from the erasure log and `input_topics`. Return the sources of the deleted letters.
    """
    log_topic = get_erasure_log_topic(dead_letter_topic)
    erased_sources: set[Source] = set()

    def is_erased(record: ConsumerRecord) -> bool:
        if (dead_letter := decode_dead_letter(record)) and erasures.is_erased(dead_letter):
            erased_sources.add(dead_letter.source)
            return True
        return False

    try:
        with open_admin(connection) as admin:
            check_topic_access(admin, [dead_letter_topic, log_topic, *input_topics])
        with open_consumer(connection, fetch_max_wait_ms=50) as consumer:
            dead_letters = filter(None, read_dead_letters(consumer, dead_letter_topic))
            if not (key_digests := {dead_letter.key_digest for dead_letter in dead_letters} - {None}):
                return set()
            erasures = ErasureIndex(key_digests)
            erasures.read_log(consumer, dead_letter_topic)
            erasures.add_inputs(scan_to_end(consumer, get_beginning_offsets(consumer, input_topics)))
            if any(map(erasures.is_erased, filter(None, read_dead_letters(consumer, dead_letter_topic)))):
                remove_records(connection, consumer, dead_letter_topic, is_erased, transactional_id)
    except PRODUCER_FENCED_ERRORS as error:
        raise UserError(
            f"This purge of {dead_letter_topic} was fenced by another purge or a replay, or its transaction "
            "timed out. The next purge completes it."
        ) from error
    except AuthorizationError as error:
        raise UserError(
            f"Kafka denies this user access. A purge needs Read, Write and Delete on "
            f"{dead_letter_topic}, and Read on {', '.join([log_topic, *input_topics])}."
            + (
                f" It also needs Write on the transactional id {transactional_id}."
                if transactional_id
                else ""
            )
        ) from error
    return erased_sources


def format_purge_summary(erased_sources: Collection[Source]) -> str:
    positions = sorted((source.topic, source.partition, source.offset) for source in erased_sources)
    inputs = "".join(f" {topic}-{partition}-{offset}" for topic, partition, offset in positions)
    return f"Deleted {len(positions):,} dead letters of erased reviews.{inputs and ' Their inputs:'}{inputs}"
