"""The key hashes equal those of other clients."""

from zlib import crc32

from hypothesis import given
from hypothesis import strategies as st
from kafka.partitioner import murmur2

from reviewpulse.kafka.partitioner import compute_key_hashes

KEY_LISTS = st.lists(st.none() | st.binary(max_size=9) | st.binary(max_size=300), max_size=40)


@given(KEY_LISTS)
def test_hashes_equal_the_reference_implementations(keys):
    for partitioner, hash_key in [("murmur2", lambda key: murmur2(key) & 0x7FFFFFFF), ("crc32", crc32)]:
        expected = [index if key is None else hash_key(key) for index, key in enumerate(keys)]
        assert compute_key_hashes(keys, range(len(keys)), partitioner) == expected
