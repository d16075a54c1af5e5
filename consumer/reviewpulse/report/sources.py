"""Loads a report's entries from a file or from the output topics."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from reviewpulse.avro.output_decoder import create_output_decoder
from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.input_format import FileFormat
from reviewpulse.config.schema_registry import RegistryConfig
from reviewpulse.errors import UserError
from reviewpulse.files import ReviewFile, Row
from reviewpulse.files.readers.scored_table import ScoredTableParser
from reviewpulse.kafka.admin import check_topic_access, open_admin
from reviewpulse.kafka.consumer import get_beginning_offsets, open_consumer, scan_to_end
from reviewpulse.kafka.errors import translate_kafka_errors
from reviewpulse.kafka.types import ConsumerRecord
from reviewpulse.progress import iterate_with_progress, track_progress
from reviewpulse.report.entries import EntryCollection, OutputPosition
from reviewpulse.report.record_reader import EmbeddedReviewDecoder, Tombstone, decode_stored_record
from reviewpulse.report.table_entries import add_scored_row
from reviewpulse.schema.records import Domain, Problem, Refusal, Review, SentimentRecord
from reviewpulse.scoring.merging import ScoreFunction

_INVALID_RECORD_PROBLEM = Problem("invalid_json", "This is not a sentiment record. Check --output-topic.")


def load_file_entries(
    path: Path, file_format: FileFormat, score_reviews: ScoreFunction, domain: Domain | None
) -> EntryCollection:
    """Score the reviews in `path`, and add its stored records and scored rows without rescoring them."""
    collection = EntryCollection()
    review_file = ReviewFile(path, file_format)
    review_decoder = EmbeddedReviewDecoder(file_format)
    table_parser = ScoredTableParser(review_file)
    for rows in _read_batches_with_progress(review_file):
        row_decoder = EmbeddedReviewDecoder(review_file.row_format)
        reviews = []
        for row in rows:
            if results := table_parser.parse_row(row):
                add_scored_row(collection, results, row_decoder.decode_review(row.value), domain)
                continue
            match decode_stored_record(row.value) or review_file.decode_row(row, domain):
                case Review() as review:
                    reviews.append(review)
                case SentimentRecord() as record:
                    for answer, review in review_decoder.decode_answers(record):
                        collection.add_record(answer, review, OutputPosition(str(record.id)))
                case Refusal(review_id, problem):
                    collection.add_refusal(review_id, problem)
                case Tombstone(review_id):
                    collection.apply_tombstone(OutputPosition(str(review_id)))
        # `score_reviews` may load the model on its first call, which a file of records does not need.
        for review, result in zip(reviews, score_reviews(reviews) if reviews else [], strict=True):
            if isinstance(result, Refusal):
                collection.add_refusal(result.id, result.error)
            else:
                collection.add_record(result, review, OutputPosition())
    collection.apply_updates()
    _validate_field_flags(collection, file_format)
    return collection


def _read_batches_with_progress(review_file: ReviewFile) -> Iterator[list[Row]]:
    with track_progress("Reading") as update_progress:
        for rows in review_file.read_batches():
            yield rows
            update_progress(len(rows), review_file.fraction_read)


def _validate_field_flags(collection: EntryCollection, file_format: FileFormat) -> None:
    """Reject a non-default --item-field or --date-field for which no entry has a value."""
    entries = collection.entries.values()
    for field, configured_name in (("item", file_format.item_field), ("date", file_format.date_field)):
        if configured_name != field and entries and not any(getattr(entry, field) for entry in entries):
            raise UserError(
                f"No review has a value for --{field}-field {configured_name!r}. Correct or omit the flag."
            )


def load_topic_entries(
    messages: Iterable[ConsumerRecord], review_decoder: EmbeddedReviewDecoder
) -> EntryCollection:
    collection = EntryCollection()
    for message in iterate_with_progress(messages, "Reading"):
        position = OutputPosition(message.key or None, message.topic, message.timestamp)
        if message.value is None:
            collection.apply_tombstone(position)
        elif isinstance(record := decode_stored_record(message.value), SentimentRecord):
            for answer, review in review_decoder.decode_answers(record):
                collection.add_record(answer, review, position)
        else:
            message_id = f"{message.topic}-{message.partition}-{message.offset}"
            collection.add_refusal(message_id, _INVALID_RECORD_PROBLEM)
    collection.apply_updates()
    return collection


def read_topics(
    connection: ConnectionConfig, topics: Sequence[str], registry: RegistryConfig
) -> Iterator[ConsumerRecord]:
    """Yield the committed records of `topics` up to the current end offsets, with values as JSON."""
    decode_value = create_output_decoder(registry)
    with translate_kafka_errors(connection), open_consumer(connection) as consumer:
        if missing_topics := set(topics) - consumer.topics():
            with open_admin(connection) as admin:
                check_topic_access(admin, missing_topics)
            raise UserError(
                f"There is no topic {', '.join(sorted(missing_topics))}. "
                "Check --output-topic, or pass a FILE."
            )
        for record in scan_to_end(consumer, get_beginning_offsets(consumer, topics)):
            yield record._replace(value=decode_value(record))
