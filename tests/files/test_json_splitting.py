import json
from itertools import chain, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.config.input_format import UnreadableFileError
from reviewpulse.files.readers.json_splitting import split_entries
from tests.files.helpers import read_texts

JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text('a好😀"\\[],\n', max_size=6),
    lambda values: (
        st.lists(values, max_size=3) | st.dictionaries(st.text("a]", max_size=2), values, max_size=3)
    ),
    max_leaves=6,
)


@given(st.lists(JSON_VALUES, max_size=4), st.integers(1, 9), st.sampled_from([None, 2]), st.booleans())
def test_entries_do_not_depend_on_chunk_boundaries(values, chunk_size, indent, ensure_ascii):
    document = json.dumps(values, indent=indent, ensure_ascii=ensure_ascii).encode()
    chunks = [document[offset : offset + chunk_size] for offset in range(0, len(document), chunk_size)]
    assert [json.loads(entry) for batch in split_entries(chunks, is_array=True) for entry in batch] == values


@pytest.mark.parametrize(
    "document", [b"[{}", b"[{},]", b"[{} {}]", b"[,{}]", b"[{}] x", b'[{"a": tru}, {}, {}, {}]']
)
def test_malformed_array_is_rejected(document):
    with pytest.raises(UnreadableFileError, match="malformed"):
        list(split_entries([document], is_array=True))


@pytest.mark.parametrize("text", ["Cut \ud83d", "Cut \ud83dé here", "\ude00 cut"], ids=range(3))
def test_lone_surrogate_invalidates_only_its_entry(tmp_path, text):
    document = json.dumps([{"text": "Fine 😀"}, {"text": text}, text, "\\ud83d"])
    expected = [(1, "Fine 😀"), (2, "invalid_json"), (3, "invalid_json"), (4, "\\ud83d")]
    assert read_texts(tmp_path / "a.json", document) == expected


def test_oversized_entry_is_rejected_without_reading_to_its_end():
    chunks = chain([b'[{}, {"text": "'], repeat(b"a" * (1 << 20), 300))
    with pytest.raises(UnreadableFileError, match="Entry 2 is over the limit"):
        list(split_entries(chunks, is_array=True))
    assert len(list(chunks)) > 290
