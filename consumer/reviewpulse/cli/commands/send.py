"""`reviewpulse send`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewpulse.cli.options import DEFAULT_CONNECTION, DEFAULT_FILE_FORMAT, ConnectionFlags, FileFlags
from reviewpulse.config.topics import INPUT_TOPIC, Partitioner, TopicConfig
from reviewpulse.errors import UserError
from reviewpulse.progress import print_status
from reviewpulse.schema.records import Domain


def send_reviews(
    file: Path,
    *,
    topic_pattern: Annotated[str, Parameter(name="--topic")] = INPUT_TOPIC,
    domain: Domain | None = None,
    partitioner: Partitioner = TopicConfig.partitioner,
    connection: ConnectionFlags = DEFAULT_CONNECTION,
    input_format: FileFlags = DEFAULT_FILE_FORMAT,
) -> None:
    """Publish a file of reviews to Kafka, with each review's id as its key.

    Parameters
    ----------
    file
        File of reviews, in any format that `score` reads.
    topic_pattern
        Destination topic. {domain} in the name is replaced with each review's domain.
    domain
        Value of {domain} for the reviews that have no domain field. By default it is inferred from the text.
    partitioner
        Hash from a key to its partition. Select that of the topic's other producers: murmur2 for Java and
        kafka-python, or crc32 for librdkafka.
    """
    from reviewpulse.workflows.file_sending import FileSender

    sender = FileSender(connection, topic_pattern, domain, partitioner)
    sender.send_file(file, input_format)
    topic_summaries = [f"{count:,} to {topic}" for topic, count in sorted(sender.sent_counts.items())]
    print_status(f"Sent {' and '.join(topic_summaries) or 'nothing'}.")
    if sender.service_flags:
        print_status(f"Run the service with {' and '.join(sender.service_flags)} to read them.")
    if line_numbers := sender.oversized_line_numbers:
        raise UserError(
            f"Skipped {len(line_numbers):,} over the size limit, the first on line {min(line_numbers)}."
        )
