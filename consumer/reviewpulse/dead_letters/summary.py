"""Counts the dead letters by reason, for `dead-letters list`."""

from msgspec import Struct, field

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.dead_letters.replay_log import get_replay_log_topic, read_dead_letters, read_replay_statuses
from reviewpulse.kafka.admin import check_topic_access, open_admin
from reviewpulse.kafka.consumer import open_consumer
from reviewpulse.schema.records import Source


class ReasonSummary(Struct):
    """One line of `dead-letters list`. `detail` and `source` are those of the newest dead letter.

    The JSON keys are a documented output format.
    """

    reason: str = field(name="reason")
    waiting_count: int = field(name="waiting", default=0)
    replayed_count: int = field(name="replayed", default=0)
    superseded_count: int = field(name="superseded", default=0)
    detail: str = field(name="detail", default="Not a dead letter that this version can read.")
    source: Source | None = field(name="source", default=None)


def summarize_dead_letters(connection: ConnectionConfig, dead_letter_topic: str) -> list[ReasonSummary]:
    """Return one summary per reason, in descending order of `waiting_count`."""
    summaries: dict[str, ReasonSummary] = {}
    with open_admin(connection) as admin:
        check_topic_access(admin, [dead_letter_topic, get_replay_log_topic(dead_letter_topic)])
    with open_consumer(connection, fetch_max_wait_ms=50) as consumer:
        statuses = read_replay_statuses(consumer, dead_letter_topic)
        for dead_letter in read_dead_letters(consumer, dead_letter_topic):
            reason = dead_letter.reason if dead_letter else "unreadable"
            summary = summaries.setdefault(reason, ReasonSummary(reason))
            match statuses.get(dead_letter.source) if dead_letter else None:
                case "replayed":
                    summary.replayed_count += 1
                case "superseded":
                    summary.superseded_count += 1
                case None:
                    summary.waiting_count += 1
            if dead_letter and (
                summary.source is None or dead_letter.source.timestamp >= summary.source.timestamp
            ):
                summary.detail, summary.source = dead_letter.detail, dead_letter.source
    return sorted(summaries.values(), key=lambda summary: (-summary.waiting_count, summary.reason))
