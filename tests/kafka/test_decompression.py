"""Compressed batches are read with bounded memory, and give the records that were written."""

import tracemalloc
from io import BytesIO
from random import Random

import pytest
import snappy
from hypothesis import given
from hypothesis import strategies as st
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from reviewpulse.kafka import client_patches, decompression
from reviewpulse.kafka.record_stream import MAX_HEADER_COUNT, SMALL_RECORD_BYTES, read_record
from reviewpulse.kafka.types import MAX_RECORD_BYTES, get_truncated_parts

CODECS = pytest.mark.parametrize("codec", [1, 2, 3, 4], ids=["gzip", "snappy", "lz4", "zstd"])
OVERSIZED = bytes(MAX_RECORD_BYTES + 1)
PREFIX = bytes(1 << 20)


def build_batch(codec, records):
    client_patches.bound_decompression()
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 1 << 30)
    for offset, (key, value, headers) in enumerate(records):
        builder.append(offset, 1000 * offset, key, value, headers)
    record_batch = DefaultRecordBatch(builder.build())
    assert record_batch.compression_type == codec
    return record_batch


@CODECS
def test_only_the_oversized_part_of_a_record_is_truncated(codec):
    headers, large_value = [("name", b"v"), ("null", None)], b"v" * (SMALL_RECORD_BYTES + 1)
    cases = [
        ((b"key", large_value, headers), (b"key", large_value, headers, [])),
        ((b"key", OVERSIZED, headers), (b"key", PREFIX, headers, ["value"])),
        ((OVERSIZED, None, headers), (PREFIX, None, headers, ["key"])),
        ((None, b"", [("name", OVERSIZED)]), (None, b"", [], ["headers"])),
        ((b"key", b"value", [("", None)] * (MAX_HEADER_COUNT + 1)), (b"key", b"value", [], ["headers"])),
        ((b"key", b"value", headers), (b"key", b"value", headers, [])),
    ]
    records = list(build_batch(codec, [record for record, _ in cases]))
    assert [(record.offset, record.timestamp) for record in records] == [(i, 1000 * i) for i in range(6)]
    assert [
        (record.key, record.value, record.headers, get_truncated_parts(record)) for record in records
    ] == [expected for _, expected in cases]


@CODECS
def test_memory_does_not_depend_on_the_decompressed_size(codec):
    record_batch = build_batch(codec, [(None, bytes(40 << 20), []), *[(None, PREFIX, [])] * 24])
    tracemalloc.start()
    try:
        assert sum(record.value == PREFIX for record in record_batch) == 25
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_raw_snappy_block_larger_than_the_window_is_streamed(monkeypatch):
    monkeypatch.setattr(decompression, "_SNAPPY_WINDOW_BYTES", 1 << 16)
    rng = Random(0)
    fragments = [rng.randbytes(length) for length in (1, 2, 5, 11, 59, 64, 70, 300, 3000)]
    data = b"".join(rng.choice(fragments) * rng.randrange(1, 9) + rng.randbytes(2) for _ in range(500))
    chunks = list(decompression._decompress_snappy(BytesIO(snappy.compress(data))))
    assert b"".join(chunks) == data
    assert max(map(len, chunks)) < len(data) / 4


@given(st.binary(max_size=30))
def test_arbitrary_bytes_are_a_record_or_a_kafka_error(data):
    try:
        record, _ = read_record(BytesIO(data))
    except CorruptRecordError:
        return
    assert len(record) <= len(data)
