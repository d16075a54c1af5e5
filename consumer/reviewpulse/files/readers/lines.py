"""Splits a stream of UTF-8 chunks into lines incrementally."""

from collections.abc import Iterable, Iterator

from reviewpulse.config.input_format import UnreadableFileError
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.files.readers.encoding import ENCODING_HINT


def split_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield the lines that each chunk completes.

    An oversized line is truncated to bound memory, but remains longer than `MAX_REVIEW_BYTES`.
    """
    partial_line = b""
    for chunk in chunks:
        buffer = partial_line + chunk
        # A trailing CR may be the first byte of a CRLF.
        end = max(buffer.rfind(b"\n"), buffer.rfind(b"\r", 0, -1)) + 1
        partial_line = buffer[end:]
        if len(partial_line) > MAX_REVIEW_BYTES + 2:
            partial_line = partial_line[: MAX_REVIEW_BYTES + 1] + partial_line[-1:]
        if end:
            yield buffer[:end].splitlines()
    if partial_line:
        yield partial_line.splitlines()


def decode_line(line: bytes, line_number: int) -> str:
    if len(line) > MAX_REVIEW_BYTES:
        raise UnreadableFileError(
            f"Line {line_number} is over the limit of {MAX_REVIEW_BYTES:,} bytes. Shorten it."
        )
    try:
        return line.decode()
    except UnicodeDecodeError:
        raise UnreadableFileError(
            f"Line {line_number} is not UTF-8, though the preceding lines are. {ENCODING_HINT}"
        ) from None
