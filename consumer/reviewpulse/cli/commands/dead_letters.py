"""`reviewpulse dead-letters list`, `replay` and `purge`."""

import sys
from typing import Annotated

import msgspec
from cyclopts import App, Parameter

from reviewpulse.cli.options import DEFAULT_CONNECTION, DEFAULT_TOPICS, ConnectionFlags
from reviewpulse.errors import UserError
from reviewpulse.progress import print_status
from reviewpulse.schema.records import Reason

dead_letters_app = App(
    name="dead-letters", help="List, replay and purge the inputs that could not be scored."
)

_PENDING_OUTCOME_MESSAGES = {
    "unreadable": "not in a dead-letter format that this version can decode",
    "other_topic": "the source topic does not exist or is not in --topics. Pass the service's --topics",
    "unverified": "the source record has expired or has no key, so a later tombstone can be missed. "
    "--unverified sends them",
    "incomplete": "truncated, and the source record has expired",
    "unsendable": "too large for the input topic, from a deleted partition, or with a null key and value",
    "changing": "its key was written, or a purge ran, during the replay. Run the replay again",
}


@dead_letters_app.command(name="list")
def list_dead_letters(
    *,
    dead_letter_topic: str = DEFAULT_TOPICS.dead_letter_topic,
    connection: ConnectionFlags = DEFAULT_CONNECTION,
) -> None:
    """Count the dead letters by reason, and print the error detail of the newest for each reason.

    Parameters
    ----------
    dead_letter_topic
        Topic that contains the dead letters.
    """
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from reviewpulse.dead_letters.summary import summarize_dead_letters
    from reviewpulse.kafka.errors import translate_kafka_errors

    with translate_kafka_errors(connection):
        summaries = summarize_dead_letters(connection, dead_letter_topic)
    if not summaries:
        print_status(f"{dead_letter_topic} contains no dead letters.")
    elif sys.stdout.isatty():
        table = Table("Reason", "Waiting", "Replayed", "Superseded", "Newest", box=None)
        for summary in summaries:
            counts = summary.waiting_count, summary.replayed_count, summary.superseded_count
            cells = map(str, (summary.reason, *counts, summary.detail))
            table.add_row(*(Text("".join(filter(str.isprintable, cell))) for cell in cells))
        Console().print(table)
    else:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(summaries))


@dead_letters_app.command(name="replay")
def run_replay(
    *,
    reason: Reason | None = None,
    all_reasons: Annotated[bool, Parameter(name="--all", negative=())] = False,
    include_unverified: Annotated[bool, Parameter(name="--unverified", negative=())] = False,
    input_topics: Annotated[tuple[str, ...], Parameter(name="--topics")] = DEFAULT_TOPICS.topics,
    dead_letter_topic: str = DEFAULT_TOPICS.dead_letter_topic,
    connection: ConnectionFlags = DEFAULT_CONNECTION,
) -> None:
    """Republish each dead letter to its input topic once, unless a later record has the same key.

    Parameters
    ----------
    reason
        Replay the dead letters with this reason.
    all_reasons
        Replay the dead letters of every reason.
    include_unverified
        Also replay dead letters whose source record has expired. This can restore a deleted review.
    input_topics
        The service's input topics. All are scanned for later records with a dead letter's key.
    dead_letter_topic
        Topic that contains the dead letters.
    """
    if all_reasons == (reason is not None):
        raise UserError("Pass either --reason REASON or --all.")

    from reviewpulse.dead_letters.replay import replay_dead_letters
    from reviewpulse.kafka.errors import translate_kafka_errors

    with translate_kafka_errors(connection):
        outcome_counts = replay_dead_letters(
            connection, dead_letter_topic, input_topics, reason, include_unverified=include_unverified
        )
    replayed_count, superseded_count = outcome_counts.pop("replayed", 0), outcome_counts.pop("superseded", 0)
    print_status(f"Replayed {replayed_count:,}. Skipped {superseded_count:,} that a later record superseded.")
    if outcome_counts:
        details = "".join(
            f"\n  {count:,}: {_PENDING_OUTCOME_MESSAGES[outcome]}."
            for outcome, count in outcome_counts.items()
        )
        raise UserError(f"These dead letters were not replayed:{details}")


@dead_letters_app.command(name="purge")
def run_purge(
    *,
    input_topics: Annotated[tuple[str, ...], Parameter(name="--topics")] = DEFAULT_TOPICS.topics,
    dead_letter_topic: str = DEFAULT_TOPICS.dead_letter_topic,
    connection: ConnectionFlags = DEFAULT_CONNECTION,
) -> None:
    """Delete the dead letters of erased reviews now. The service also does this periodically.

    Parameters
    ----------
    input_topics
        The service's input topics. They are scanned for tombstones that the erasure log does not contain.
    dead_letter_topic
        Topic that contains the dead letters.
    """
    from reviewpulse.dead_letters.purge import format_purge_summary, purge_erased_dead_letters
    from reviewpulse.dead_letters.replay_log import get_replay_log_topic
    from reviewpulse.kafka.errors import translate_kafka_errors

    transactional_id = get_replay_log_topic(dead_letter_topic)
    with translate_kafka_errors(connection):
        sources = purge_erased_dead_letters(connection, dead_letter_topic, transactional_id, input_topics)
    print_status(format_purge_summary(sources))
