import gzip
import json
import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from reviewpulse.errors import UserError
from reviewpulse.files import ReviewFile
from tests.files.helpers import read_reviews, read_texts


def test_blank_lines_are_skipped_but_counted(tmp_path):
    content = b'{"text": "One"}\n\n  \nbroken\n{"text": "Five"}'
    assert read_texts(tmp_path / "a.jsonl", content) == [(1, "One"), (4, "invalid_json"), (5, "Five")]


def test_text_file_with_bom_and_crlf_has_one_review_per_line(tmp_path):
    content = '\ufeffSaid "wow"\r\n很好看\r\n'.encode()
    assert read_texts(tmp_path / "a.TXT", content) == [(1, 'Said "wow"'), (2, "很好看")]


def test_plain_text_flag_applies_to_any_suffix(tmp_path):
    assert read_texts(tmp_path / "a.log", b"Fine.", plain_text=True, text_field="body.comment") == [
        (1, "Fine.")
    ]


def test_non_utf8_json_line_invalidates_only_that_line(tmp_path):
    assert read_texts(tmp_path / "a.jsonl", b'{"text": "caf\xe9"}\n{"text": "\xc3\xa9"}') == [
        (1, "invalid_json"),
        (2, "é"),
    ]


@pytest.mark.parametrize("filler", [b"a", b" "])
def test_oversized_line_invalidates_only_that_line(tmp_path, filler):
    content = filler * 3 * MAX_REVIEW_BYTES + b"end" + filler * MAX_REVIEW_BYTES + b"\nFine."
    assert read_texts(tmp_path / "a.txt", content) == [(1, "too_large"), (2, "Fine.")]


def test_no_line_is_lost_or_split_across_chunks(tmp_path):
    lines = [f"第{index}条评论，写得不长。" for index in range(20_000)]
    assert read_texts(tmp_path / "a.txt", "\n".join(lines).encode()) == list(enumerate(lines, 1))


def test_piped_json_is_yielded_before_end_of_input():
    read_fd, write_fd = os.pipe()
    with os.fdopen(read_fd, "rb"), os.fdopen(write_fd, "wb", buffering=0) as pipe:
        pipe.write(b'{"text": "One"}\n{"te')
        batches = ReviewFile(Path(f"/dev/fd/{read_fd}"), InputFormat()).read_batches()
        assert [row.value for row in next(batches)] == [b'{"text": "One"}']
        pipe.write(b'xt": "Two"}\n')
        assert [row.value for row in next(batches)] == [b'{"text": "Two"}']


def test_missing_file_error_names_the_path(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read .*absent\.jsonl: No such file"):
        next(ReviewFile(tmp_path / "absent.jsonl", InputFormat()).read_batches())


def test_piped_table_is_yielded_before_end_of_input():
    read_fd, write_fd = os.pipe()
    with os.fdopen(read_fd, "rb"), os.fdopen(write_fd, "wb", buffering=0) as pipe:
        pipe.write("id,评论\n01,很好\n02,".encode())
        batches = ReviewFile(Path(f"/dev/fd/{read_fd}"), InputFormat()).read_batches()
        assert [json.loads(row.value) for row in next(batches)] == [{"id": "01", "text": "很好"}]
        pipe.write(b"Two\n")
        assert [json.loads(row.value) for row in next(batches)] == [{"id": "02", "text": "Two"}]


ENTRIES = [{"id": "01", "text": "很好", "rating": 4.5}, {"id": 2**70, "text": "Dull."}]


@pytest.mark.parametrize("name", ["a.json", "a.json.gz", "unnamed"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "document",
    [
        json.dumps(ENTRIES, ensure_ascii=False),
        json.dumps(ENTRIES, indent=2).replace('"text"', '"Comment"'),
        "\n".join(json.dumps(entry, indent=2) for entry in ENTRIES),
        "\n".join(json.dumps(entry).replace('"text"', '"review"') for entry in ENTRIES),
    ],
    ids=["array", "indented array", "indented objects", "lines"],
)
def test_all_json_layouts_yield_the_same_reviews(tmp_path, name, encoding, document):
    content = gzip.compress(document.encode(encoding)) if name.endswith(".gz") else document.encode(encoding)
    actual = [(review.id, review.text, review.rating) for review in read_reviews(tmp_path / name, content)]
    assert actual == [("01", "很好", 4.5), (2**70, "Dull.", None)]


def test_sentiment_records_pass_through_unchanged(tmp_path):
    lines = [b'{"id":1,"error":{"reason":"x"}}', b'{"id": 2, "review": {"text": "Fine."}, "stars": {}}']
    (tmp_path / "a.jsonl").write_bytes(b"\n".join(lines))
    batches = ReviewFile(tmp_path / "a.jsonl", InputFormat()).read_batches()
    assert [row.value for rows in batches for row in rows] == lines


def test_prose_with_commas_is_not_detected_as_a_table(tmp_path):
    assert read_texts(tmp_path / "a.txt", "Comments, none\nSlow, dull") == [
        (1, "Comments, none"),
        (2, "Slow, dull"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "hint"),
    [
        ("a.json", b'[{"text": "One"}, {"text": "Tw', "truncated or not UTF-8 after entry 1"),
        ("a.json", b'[{"text": "One"}]\n[{"text": "Two"}]', "malformed"),
        ("a.json", b'{"reviews": [{"text": "One"}]}', "array is inside an object"),
        ("a.csv.gz", gzip.compress(b"text\nFine.\n")[:-9], "ended before"),
        ("a.xlsx", b"PK\x03\x04 and no more", "not a workbook"),
        ("a.parquet", b"PAR1 and no more", "not valid Parquet"),
        ("a.csv", b"\x89PNG\0\0\1\2\xff" * 9, "--encoding"),
    ],
    ids=range(7),
)
def test_corrupt_file_raises_user_error(tmp_path, name, content, hint):
    with pytest.raises(UserError, match=hint):
        read_texts(tmp_path / name, content)


FRAGMENTS = [
    *b'text id , ; " [ ] { } : 1 \xff \xe5\xa5\xbd \0 \x1f\x8b PAR1'.split(),
    b"\n",
    b"\r",
    b"\t",
    b" ",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=24), st.sampled_from(["a.csv", "a.txt", "a.json", "a"]))
def test_arbitrary_bytes_yield_ordered_rows_or_user_error(tmp_path_factory, fragments, name):
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(b"".join(fragments))
    with suppress(UserError):
        line_numbers = [
            row.line_number for rows in ReviewFile(path, InputFormat()).read_batches() for row in rows
        ]
        assert line_numbers == sorted(set(line_numbers))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        {"count": 2, "message": "ok", "reviews": ENTRIES},
        {"count": 2, "reviews": ["One", "Two"]},
        {"id": {"0": 1}, "text": {"0": "One"}},
        {"columns": ["text"], "data": [["One"]]},
        {"count": 30_000, "data": ENTRIES * 15_000},
    ],
    ids=["wrapped", "strings", "pandas", "pandas split", "large"],
)
def test_wrapper_object_is_rejected_with_the_cause(tmp_path, document, indent):
    with pytest.raises(UserError, match="one object, not a list of reviews"):
        read_texts(tmp_path / "a.json", json.dumps(document, indent=indent))


def test_single_review_with_nested_fields_is_not_a_wrapper_object(tmp_path):
    assert read_texts(tmp_path / "a.json", '{"text": "One", "photos": [{}]}') == [(1, "One")]
    assert read_texts(tmp_path / "a.json", '{"a": {"b": "One"}}', text_field="a.b") == [(1, "One")]
