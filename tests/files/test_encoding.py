import gzip
import json
import subprocess
import sys

import pytest

from reviewpulse.errors import UserError
from reviewpulse.files.readers.encoding import transcode_to_utf8
from tests.files.helpers import read_texts

ASCII_TEXT = "Helpful staff and plenty of seats"


@pytest.mark.parametrize("ascii_row_count", [0, 50, 9000], ids=["short", "mostly ASCII", "late"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[("很好看", name) for name in ("utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be")],
        ("這部電影很好看", "big5"),
        ("The café was lovely", "cp1252"),
        ("It’s fine", "cp1252"),
        ("Only £5", "cp1252"),
        ("It’s fine", "utf-8"),
    ],
)
def test_common_encodings_are_detected_and_non_unicode_ones_are_reported(
    tmp_path, capsys, text, encoding, ascii_row_count
):
    content = "review\r\n" + f"{ASCII_TEXT}\r\n" * ascii_row_count + f"{text}\r\n"
    assert read_texts(tmp_path / "a.csv", content.encode(encoding))[-1] == (ascii_row_count + 2, text)
    assert ("--encoding" in capsys.readouterr().err) == (not encoding.startswith("utf"))


def test_encoding_flag_overrides_detection(tmp_path):
    assert read_texts(tmp_path / "a.txt", "It’s fine".encode("gbk"), encoding="gbk") == [(1, "It’s fine")]


@pytest.mark.parametrize("row_count", [50, 20_000])
def test_file_with_mixed_encodings_is_rejected(tmp_path, row_count):
    content = ("评论\n" + "很好看，服务不错\n" * row_count).encode() + b"caf\xe9\n"
    with pytest.raises(UserError, match="--encoding"):
        read_texts(tmp_path / "a.csv", content)


def test_unknown_encoding_error_names_the_value(tmp_path):
    with pytest.raises(UserError, match="--encoding ansi is unknown"):
        read_texts(tmp_path / "a.csv", "", encoding="ansi")


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "big5", "cp1252"])
def test_late_non_ascii_text_is_decoded_from_standard_input(encoding, is_compressed):
    text = "The café was lovely" if encoding == "cp1252" else "這部電影很好看"
    content = ("review\n" + f"{ASCII_TEXT}\n" * 9000 + f"{text}\n").encode(encoding)
    script = """
import sys
from reviewpulse.config.input_format import FileFormat
from reviewpulse.files.readers.review_file import STDIN_PATH, ReviewFile
*_, last_batch = ReviewFile(STDIN_PATH, FileFormat()).read_batches()
sys.stdout.buffer.write(last_batch[-1].value)
"""
    stdin = gzip.compress(content) if is_compressed else content
    output = subprocess.check_output([sys.executable, "-c", script], input=stdin, timeout=60)
    assert json.loads(output) == {"text": text}


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_first_non_ascii_character_may_span_a_chunk_boundary(encoding):
    content = "review\n很好看\n".encode(encoding)
    for offset in range(1, len(content)):
        chunks = iter([content[:offset], content[offset:]])
        assert b"".join(transcode_to_utf8(chunks, None)).decode() == "review\n很好看\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-le"])
def test_json_in_a_wide_encoding_is_detected(tmp_path, encoding):
    text = "馆员的态度非常好" * 5
    assert read_texts(tmp_path / "a.json", f'["{text}"]'.encode(encoding)) == [(1, text)]


@pytest.mark.parametrize(
    "invalid_line", [b"\0" * 500, '{"text": "很好看"}'.encode("gbk")], ids=["NUL", "GBK"]
)
def test_late_invalid_bytes_in_json_lines_invalidate_only_their_line(tmp_path, invalid_line):
    content = b'{"text": "Fine."}\n' * 20_000 + invalid_line + '\n{"text": "很好"}'.encode()
    assert read_texts(tmp_path / "a.jsonl", content)[-2:] == [(20_001, "invalid_json"), (20_002, "很好")]
