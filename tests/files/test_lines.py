from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.files.readers.lines import split_lines


@given(st.lists(st.lists(st.sampled_from([b"a", b"\r", b"\n"]), max_size=4).map(b"".join), max_size=8))
def test_lines_are_independent_of_chunk_boundaries(chunks):
    assert [line for lines in split_lines(chunks) for line in lines] == b"".join(chunks).splitlines()
