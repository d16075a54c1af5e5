"""Transcodes a byte stream to UTF-8. chardet alone determines the source encoding."""

import codecs
from collections.abc import Iterator
from itertools import chain

from reviewpulse.config.input_format import UnreadableFileError
from reviewpulse.progress import print_status

ENCODING_HINT = "Set --encoding, such as gbk, cp1252 or utf-16-le, or save the file as UTF-8."

_UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# The encodings of English and Chinese. With all of chardet's candidates, short files are misdetected.
_TEXT_ENCODINGS = (*_UNICODE_ENCODINGS, "gb18030", "big5", "cp1252")
# JSON is Unicode by definition, so an invalid byte invalidates one line and does not change the encoding.
_JSON_ENCODINGS = (*_UNICODE_ENCODINGS, "utf-32", "utf-32-le", "utf-32-be")
_JSON_SAMPLE_BYTES = 32


def transcode_to_utf8(
    chunks: Iterator[bytes], encoding: str | None, *, json_prefix: bytes | None = None
) -> Iterator[bytes]:
    """Yield `chunks` as UTF-8 without a byte order mark, detecting the encoding if `encoding` is None.

    `json_prefix` is the start of the stream if it is JSON. Leading ASCII chunks are yielded unchanged, so
    a pipe is not buffered and detection sees the first non-ASCII byte at any offset.
    """
    for chunk in chunks:
        if not chunk.isascii() or b"\0" in chunk:
            break
        yield chunk
    else:
        return
    if not chunk.endswith(b"\n") and chunk.rpartition(b"\n")[0].isascii():
        chunk += next(chunks, b"")  # The only non-ASCII character may span the chunk boundary.
    sample = _select_sample(chunk) if json_prefix is None else json_prefix[:_JSON_SAMPLE_BYTES]
    encoding = codecs.lookup(encoding or _detect_encoding(sample, is_json=json_prefix is not None)).name
    if encoding in ("utf-8", "utf-8-sig"):
        # Nothing to transcode. The readers validate each line, and report an invalid one by its number.
        yield from chain([chunk.removeprefix(codecs.BOM_UTF8)], chunks)
        return
    try:
        for text in codecs.iterdecode(chain([chunk], chunks), encoding):
            yield text.encode().removeprefix(codecs.BOM_UTF8)
    except UnicodeError:
        raise UnreadableFileError(f"It contains bytes that are not {encoding}. {ENCODING_HINT}") from None


def _select_sample(chunk: bytes) -> bytes:
    """Drop the ASCII lines: after 50 lines of English, chardet reports a line of GBK or Big5 as cp1252."""
    if b"\0" in chunk:
        return chunk  # Splitting at line-break bytes would misalign 16-bit code units.
    return b"\n".join(line for line in chunk.splitlines() if not line.isascii())


def _detect_encoding(sample: bytes, *, is_json: bool) -> str:
    import chardet

    encoding = chardet.detect(
        sample,
        include_encodings=_JSON_ENCODINGS if is_json else _TEXT_ENCODINGS,
        no_match_encoding="utf-8" if is_json else None,
        compat_names=False,
    )["encoding"]
    if not encoding:
        raise UnreadableFileError(f"It is not text in a single supported encoding. {ENCODING_HINT}")
    if not encoding.startswith("utf"):
        print_status(f"The file is not UTF-8, and is read as {encoding}. If that is wrong, set --encoding.")
    return encoding
