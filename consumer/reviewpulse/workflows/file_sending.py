"""Publishes the rows of a review file to the input topics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr
from functools import cached_property
from io import StringIO
from pathlib import Path

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.input_format import FileFormat, InputFormat
from reviewpulse.config.topics import Partitioner, expand_topic_pattern
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.errors import UserError
from reviewpulse.files import ReviewFile, Row
from reviewpulse.files.readers.column_names import format_names
from reviewpulse.files.readers.review_file import STDIN_PATH
from reviewpulse.kafka.errors import translate_kafka_errors
from reviewpulse.kafka.producer import open_review_sender
from reviewpulse.progress import track_progress
from reviewpulse.schema.records import DOMAINS, Domain, Refusal, Review, SentimentRecord
from reviewpulse.scoring.merging import score_decoded
from reviewpulse.scoring.scorer import Scorer


class FileSender:
    def __init__(
        self,
        connection: ConnectionConfig,
        topic_pattern: str,
        default_domain: Domain | None,
        partitioner: Partitioner,
    ) -> None:
        self._connection = connection
        self._topic_pattern = topic_pattern
        self._default_domain = default_domain
        self._partitioner = partitioner
        self.sent_counts: Counter[str] = Counter()
        """The number of sent rows by topic."""
        self.oversized_line_numbers: list[int] = []
        """The rows that were skipped because they exceed a size limit."""
        self.service_flags: list[str] = []
        """The flags that `run` needs to read the rows as `score` would."""

    def send_file(self, path: Path, input_format: FileFormat) -> None:
        """Send each row unchanged, with its review's id as the key."""
        if path != STDIN_PATH and path.is_file():
            _validate_file(ReviewFile(path, input_format))
        review_file = ReviewFile(path, input_format)
        topic_by_domain = expand_topic_pattern(self._topic_pattern)
        with (
            translate_kafka_errors(self._connection),
            open_review_sender(self._connection, self._topic_pattern, self._partitioner) as send_reviews,
            track_progress("Sending") as update_progress,
        ):
            for batch in self._read_batches(review_file):
                update_progress(len(batch), review_file.fraction_read)
                rows = self._skip_oversized_rows(batch)
                file_domain = self._default_domain or review_file.domain
                decoded_reviews = [review_file.decoder.decode(row.value, "", file_domain) for row in rows]
                keys = [_build_key(review, review_file.row_format) for review in decoded_reviews]
                domains = self._resolve_domains(decoded_reviews, file_domain)
                sent_flags = send_reviews(zip(domains, keys, [row.value for row in rows], strict=True))
                for row, domain, is_sent in zip(rows, domains, sent_flags, strict=True):
                    if is_sent:
                        self.sent_counts[topic_by_domain[domain]] += 1
                    else:
                        self.oversized_line_numbers.append(row.line_number)
        self.service_flags = _list_service_flags(review_file.row_format)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer.load()

    def _read_batches(self, review_file: ReviewFile) -> Iterator[list[Row]]:
        try:
            yield from review_file.read_batches()
        except UserError as error:
            raise UserError(f"{error} Already sent: {self.sent_counts.total():,}.") from error

    def _skip_oversized_rows(self, rows: list[Row]) -> list[Row]:
        """The reader truncates a line that exceeds MAX_REVIEW_BYTES, so such a row must not be sent."""
        self.oversized_line_numbers += [row.line_number for row in rows if len(row.value) > MAX_REVIEW_BYTES]
        return [row for row in rows if len(row.value) <= MAX_REVIEW_BYTES]

    def _resolve_domains(
        self, decoded: Sequence[Review | Refusal], default_domain: Domain | None
    ) -> list[Domain]:
        """Infer missing domains if they select the topic, because the service trusts a topic's domain."""
        reviews_without_domain = [
            review if isinstance(review, Review) and not review.domain else None for review in decoded
        ]
        domains = [review.domain if isinstance(review, Review) else None for review in decoded]
        if "{domain}" in self._topic_pattern and any(reviews_without_domain):
            for index, result in enumerate(score_decoded(self._scorer.score_reviews, reviews_without_domain)):
                if isinstance(result, SentimentRecord):
                    domains[index] = result.domain
        return [domain or default_domain or DOMAINS[0] for domain in domains]


def _build_key(review: Review | Refusal, row_format: InputFormat) -> bytes | None:
    """The answers of one response share an id. With one key, compaction would retain only the last."""
    question = isinstance(review, Review) and review.context and review.context.question
    if question and review.id != "" and question not in (row_format.question, row_format.text_field):
        return f"{review.id}/{question}".encode()
    return str(review.id).encode() or None


def _list_service_flags(row_format: InputFormat) -> list[str]:
    names = ("text_field", "title_field", "question_field", "question")
    flags = [
        f"--{name.replace('_', '-')} {format_names([value])}"
        for name in names
        if (value := getattr(row_format, name)) and value != getattr(InputFormat, name)
    ]
    return flags + ["the same --question-kinds"] * bool(row_format.question_kinds)


def _validate_file(review_file: ReviewFile) -> None:
    """Read the whole file first. After a partial send, sending the corrected file would duplicate rows."""
    with redirect_stderr(StringIO()):  # The second pass prints the same warnings.
        for _ in review_file.read_batches():
            pass
