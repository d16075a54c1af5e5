"""Prints results as styled text if stdout is a terminal, and as JSON Lines otherwise."""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.schema.records import Aspect, Problem, Review, Sentiment, Stars

# rich is slow to import, so it is imported only when stdout is a terminal.
if TYPE_CHECKING:
    from rich.text import Text

LABEL_COLOURS = {"negative": "red", "neutral": "yellow", "positive": "green"}
_LABEL_SYMBOLS = {"negative": "−", "neutral": "○", "positive": "+"}
_MAX_DISPLAYED_CHARACTERS = 400
# Control characters can inject escape sequences, and bidirectional overrides can reorder the output.
_UNSAFE_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class _EvidenceSpan(msgspec.Struct, frozen=True):
    start: int
    end: int
    field: str | None = None


class _DisplayedRecord(msgspec.Struct, frozen=True):
    """The displayed fields of a sentiment record, an error line or a tombstone line."""

    id: str | int | None = None
    review: msgspec.Raw = msgspec.Raw(b"{}")
    domain: str = ""
    language: str = ""
    sentiment: Sentiment | None = None
    stars: Stars | None = None
    aspects: tuple[Aspect, ...] = ()
    evidence: tuple[_EvidenceSpan, ...] = ()
    error: Problem | None = None
    erased: bool = False
    question: str = ""
    text_fields: tuple[str, str] | None = None
    other_answers: tuple[_DisplayedRecord, ...] = ()


class RecordPrinter:
    def __init__(self, text_field: str = "text") -> None:
        self._is_terminal = sys.stdout.isatty()
        self._text_field = text_field

    def print_lines(self, json_lines: Sequence[bytes]) -> None:
        if not self._is_terminal:
            sys.stdout.buffer.write(b"\n".join([*json_lines, b""]))
            sys.stdout.buffer.flush()
            return
        from rich.console import Console
        from rich.padding import Padding

        console = Console(highlight=False)
        for json_line in json_lines:
            for heading, body in self._format_line(json_line):
                console.print(heading)
                console.print(Padding(body, (0, 0, 1, 2), expand=False))

    def _format_line(self, json_line: bytes) -> list[tuple[Text, Text]]:
        """Return a heading and a body for each answer in `json_line`."""
        from rich.text import Text

        try:
            record = msgspec.json.decode(json_line, type=_DisplayedRecord)
        except msgspec.DecodeError, ValueError, RecursionError:
            record = _DisplayedRecord()
        if record.id is None:
            raw_text = sanitize_text(json_line.decode(errors="replace"))
            return [(Text("not a sentiment record", "magenta"), raw_text)]
        answers = [msgspec.structs.replace(answer, id=record.id) for answer in record.other_answers]
        return list(map(self._format_record, [record, *answers]))

    def _format_record(self, record: _DisplayedRecord) -> tuple[Text, Text]:
        from rich.text import Text

        record_id = sanitize_text(str(record.id))
        if record.error:
            heading = Text.assemble((record.error.reason, "magenta"), "  ", record_id)
            return heading, sanitize_text(record.error.detail)
        if not (record.sentiment and record.stars):
            return Text.assemble(("erased" if record.erased else "no score", "dim"), "  ", record_id), Text()

        colour = LABEL_COLOURS[record.sentiment.label]
        stars = "".join("★" if index < record.stars.value else "☆" for index in range(5))
        metadata = (
            " (mixed)" * record.sentiment.mixed
            + f"  {record.sentiment.confidence:.0%} sure · {record.domain} · {record.language} · {record.id}"
            + f" · {record.question}" * bool(record.question)
        )
        heading = Text.assemble(
            (f"{stars} {record.sentiment.label:8}", f"bold {colour}"), sanitize_text(metadata, "dim")
        )
        return heading, self._format_body(record, colour)

    def _format_body(self, record: _DisplayedRecord, colour: str) -> Text:
        """Return the review text with its evidence underlined, followed by the distinct aspects."""
        title_field, text_field = record.text_fields or (None, self._text_field)
        review = _get_decoder(text_field, title_field).decode(bytes(record.review), 0)
        text, context = (review.text, review.context) if isinstance(review, Review) else ("", None)
        body = sanitize_text(text)
        for span in record.evidence:
            offset = context.text_start if context and span.field == text_field else 0
            body.stylize(f"underline {colour}", span.start + offset, span.end + offset)
        aspect_labels = dict.fromkeys((mention.aspect, mention.label) for mention in record.aspects)
        for index, (aspect, label) in enumerate(aspect_labels):
            body.append("  " if index else "\n")
            body.append(sanitize_text(f"{_LABEL_SYMBOLS[label]} {aspect}", LABEL_COLOURS[label]))
        return body


@lru_cache(16)
def _get_decoder(text_field: str, title_field: str | None) -> Decoder:
    return Decoder(InputFormat(text_field=text_field, title_field=title_field))


def sanitize_text(text: str, style: str = "") -> Text:
    """Truncate untrusted `text`, and replace unsafe characters with spaces to preserve offsets."""
    from rich.text import Text

    ellipsis = "…" if len(text) > _MAX_DISPLAYED_CHARACTERS else ""
    return Text(_UNSAFE_CHARACTERS.sub(" ", text[:_MAX_DISPLAYED_CHARACTERS]) + ellipsis, style)
