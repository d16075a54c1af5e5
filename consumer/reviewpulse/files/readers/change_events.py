"""Removes the envelopes from a topic's dump, and applies its updates and deletes."""

import marshal
from collections.abc import Iterator
from itertools import chain
from tempfile import TemporaryFile

from reviewpulse.config.input_format import InputFormat, UnreadableFileError
from reviewpulse.decoding.envelopes import EnvelopeReader, Payload, parse_id
from reviewpulse.files.readers.column_names import find_candidate_columns
from reviewpulse.progress import print_status

_SCHEMA_PREFIX_BYTES = 5


def unwrap_lines(batches: Iterator[list[bytes]], input_format: InputFormat) -> Iterator[list[bytes]]:
    """Yield each line's review. An obsolete line becomes blank, which preserves the line numbers."""
    reader = EnvelopeReader(input_format)
    line_count = 0
    for lines in batches:
        if not reader.is_plain_batch(filter(None, lines)):
            payloads = _unwrap_batch(reader, lines)
            if any(payload.operation for payload in payloads):
                remaining_batches = chain([payloads], (_unwrap_batch(reader, batch) for batch in batches))
                yield from _apply_changes(remaining_batches, input_format, line_count)
                return
            lines = [payload.value for payload in payloads]
        line_count += len(lines)
        yield lines


def _unwrap_batch(reader: EnvelopeReader, lines: list[bytes]) -> list[Payload]:
    payloads, fragment = [], b""
    for line in lines:
        line, fragment = fragment + line, b""
        if line.startswith(b"\0") and len(line) < _SCHEMA_PREFIX_BYTES:
            # A schema ID such as 10 contains a line break.
            line, fragment = b"", line + b"\n"
        payloads.append(reader.unwrap(line))
    return payloads


def _apply_changes(
    batches: Iterator[list[Payload]], input_format: InputFormat, line_count: int
) -> Iterator[list[bytes]]:
    """Yield the last version of each row. Any later line can delete a row, so all lines are spooled first."""
    print_status("The input has change events. It is read to the end, to apply its updates and deletes.")
    reader, line_number, batch_count = EnvelopeReader(input_format), line_count, 0
    line_numbers_by_id: dict[str, int] = {}
    obsolete_line_numbers = set()
    with TemporaryFile() as spool_file:
        for payloads in batches:
            for payload in payloads:
                line_number += 1
                if payload.problem or payload.operation == "delete":
                    obsolete_line_numbers.add(line_number)
                if payload.problem:
                    print_status(f"Line {line_number} is skipped. {payload.problem.detail}")
                elif (row_id := _find_row_id(reader, payload, input_format)) is not None:
                    obsolete_line_numbers.add(line_numbers_by_id.get(str(row_id), 0))
                    line_numbers_by_id[str(row_id)] = line_number
                elif payload.operation in ("update", "delete") and payload.row != {}:
                    raise UnreadableFileError(
                        f"The {payload.operation} on line {line_number} has no id. Set --id-field."
                    )
            marshal.dump([payload.value for payload in payloads], spool_file)
            batch_count += 1
        spool_file.seek(0)
        for _ in range(batch_count):
            lines = marshal.load(spool_file)
            yield [
                b"" if number in obsolete_line_numbers else line
                for number, line in enumerate(lines, line_count + 1)
            ]
            line_count += len(lines)


def _find_row_id(reader: EnvelopeReader, payload: Payload, input_format: InputFormat) -> str | int | None:
    row = payload.row or {}
    if (row_id := reader.get_id(row)) is not None:
        return row_id
    columns = find_candidate_columns(row, "id", input_format)
    return parse_id(row[columns[0]]) if len(columns) == 1 else None
