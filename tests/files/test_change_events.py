import json

import pytest

from reviewpulse.config.input_format import InputFormat
from reviewpulse.errors import UserError
from reviewpulse.files import ReviewFile

ROWS = [{"id": 1, "text": "Kind staff."}, {"id": 2, "text": "座位太少"}]


def read_reviews(tmp_path, values):
    path = tmp_path / "dump"
    lines = [value if isinstance(value, bytes) else json.dumps(value).encode() for value in values]
    path.write_bytes(b"\n".join(lines) + b"\n")
    review_file = ReviewFile(path, InputFormat())
    reviews = [review_file.decode_row(row, None) for rows in review_file.read_batches() for row in rows]
    return [{"id": review.id, "text": review.text} for review in reviews]


@pytest.mark.parametrize(
    "wrap_row",
    [
        lambda row: {"schema": {}, "payload": row},
        lambda row: {"before": None, "after": row, "op": "r"},
        lambda row: row | {"rating": float("nan")},
        lambda row: b"\0\0\0\0\x07" + json.dumps(row).encode(),
        lambda row: b"\0\0\0\0\n" + json.dumps(row).encode(),
        json.dumps,
    ],
)
def test_dumped_values_are_unwrapped(tmp_path, wrap_row):
    assert read_reviews(tmp_path, map(wrap_row, ROWS)) == ROWS


def test_only_the_last_version_of_each_remaining_row_is_read(tmp_path):
    events = [
        {"op": "c", "after": {"review_id": 1, "comment": "An old text."}},
        {"op": "c", "after": {"review_id": 2, "comment": "A deleted text.", "padding": "x" * 600_000}},
        {"op": "u", "after": {"review_id": 1, "comment": "Kind staff."}},
        {"review_id": 2, "comment": "A deleted text.", "__deleted": "true"},
    ]
    assert read_reviews(tmp_path, events) == ROWS[:1]


def test_delete_without_an_id_is_an_error(tmp_path):
    with pytest.raises(UserError, match="line 2 has no id"):
        read_reviews(tmp_path, [ROWS[0], {"text": "Kind staff.", "__deleted": "true"}])
