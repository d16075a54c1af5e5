"""Opens a compressed record batch as a stream, so that memory does not depend on its decompressed size."""

import gzip
from collections.abc import Buffer, Callable, Iterator
from compression import zstd
from io import BufferedIOBase, BufferedReader, BytesIO, RawIOBase

import lz4.frame
import snappy
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecordBatch

_XERIAL_MAGIC = b"\x82SNAPPY\0"
_XERIAL_HEADER_BYTES = 16
_SNAPPY_WINDOW_BYTES = 16 << 20
"""The maximum distance of a back-reference. The reference encoder stays within 64 KiB."""


def read_unsigned_varint(stream: BufferedIOBase) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := stream.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise CorruptRecordError("A varint in a compressed record batch is incomplete.")


class _ChunkStream(RawIOBase):
    def __init__(self, chunks: Iterator[Buffer]) -> None:
        self._chunks, self._chunk_stream = chunks, BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        while not (byte_count := self._chunk_stream.readinto(buffer)):
            if (chunk := next(self._chunks, None)) is None:
                break
            self._chunk_stream = BytesIO(chunk)
        return byte_count


def _decompress_snappy(stream: BytesIO) -> Iterator[Buffer]:
    """The Java client writes blocks in xerial framing. librdkafka writes the batch as one raw block."""
    if stream.read(_XERIAL_HEADER_BYTES).startswith(_XERIAL_MAGIC):
        while length_bytes := stream.read(4):
            yield from _decompress_snappy_block(stream.read(int.from_bytes(length_bytes)))
    else:
        yield from _decompress_snappy_block(stream.getvalue())


def _decompress_snappy_block(block: bytes) -> Iterator[Buffer]:
    stream = BytesIO(block)
    if read_unsigned_varint(stream) <= _SNAPPY_WINDOW_BYTES:
        yield snappy.decompress(block)
        return
    # The library can only decompress a whole block, which can be 21 times its compressed size.
    window = bytearray()
    while tag_byte := stream.read(1):
        element_type, length = tag_byte[0] & 3, (tag_byte[0] >> 2) + 1
        if element_type == 0:
            if length > 60:
                length = int.from_bytes(stream.read(length - 60), "little") + 1
            window += stream.read(length)
        else:
            distance = int.from_bytes(stream.read(1 << (element_type - 1)), "little")
            if element_type == 1:
                distance, length = distance | (tag_byte[0] >> 5) << 8, (tag_byte[0] >> 2 & 7) + 4
            if not 0 < distance <= len(window):
                raise CorruptRecordError(f"A snappy back-reference of {distance} bytes is out of range.")
            if distance > length:
                window += window[-distance : length - distance]
            else:
                window += (window[-distance:] * (length // distance + 1))[:length]
        if len(window) > _SNAPPY_WINDOW_BYTES * 5 // 4:
            yield window[:-_SNAPPY_WINDOW_BYTES]
            del window[:-_SNAPPY_WINDOW_BYTES]
    yield window


DECOMPRESSORS: dict[int, Callable[[BytesIO], BufferedIOBase]] = {
    DefaultRecordBatch.CODEC_GZIP: lambda stream: gzip.GzipFile(fileobj=stream),
    DefaultRecordBatch.CODEC_SNAPPY: lambda stream: BufferedReader(_ChunkStream(_decompress_snappy(stream))),
    DefaultRecordBatch.CODEC_LZ4: lz4.frame.LZ4FrameFile,
    DefaultRecordBatch.CODEC_ZSTD: zstd.ZstdFile,
}
"""For each codec id, a function from the compressed stream to the decompressed one."""
