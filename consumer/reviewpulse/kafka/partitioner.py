"""Hashes record keys as other Kafka clients do, so that a key has the same partition in all of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from reviewpulse.config.topics import Partitioner

_MURMUR2_SEED = 0x9747B28C
_MURMUR2_MULTIPLIER = np.uint32(0x5BD1E995)
_WORD_BYTES = 4


def compute_key_hashes(
    keys: Sequence[bytes | None], fallback_hashes: Iterable[int], partitioner: Partitioner
) -> list[int]:
    """Return one non-negative hash per key. A null key gets the corresponding item of `fallback_hashes`."""
    hashes = list(fallback_hashes)
    keys_by_length: dict[int, dict[int, bytes]] = defaultdict(dict)
    for index, key in enumerate(keys):
        if key is not None:
            keys_by_length[len(key)][index] = key
    for keys_by_index in keys_by_length.values():
        group = list(keys_by_index.values())
        group_hashes = _compute_murmur2(group).tolist() if partitioner == "murmur2" else map(crc32, group)
        for index, key_hash in zip(keys_by_index, group_hashes, strict=True):
            hashes[index] = key_hash
    return hashes


def _compute_murmur2(keys: Sequence[bytes]) -> NDArray[np.uint32]:
    """Return the Java client's `toPositive(murmur2(key))` for `keys`, which all have the same length.

    kafka-python's implementation is a Python loop per key, which costs more than decoding the review.
    """
    key_length = len(keys[0])
    padding = bytes(_WORD_BYTES - key_length % _WORD_BYTES)
    words = np.frombuffer(padding.join(keys) + padding, "<u4").reshape(len(keys), -1).T
    blocks, tails = words[:-1] * _MURMUR2_MULTIPLIER, words[-1]
    blocks = (blocks ^ (blocks >> 24)) * _MURMUR2_MULTIPLIER
    hashes = np.full(len(keys), _MURMUR2_SEED ^ key_length, np.uint32)
    for block in blocks:
        hashes *= _MURMUR2_MULTIPLIER
        hashes ^= block
    if key_length % _WORD_BYTES:
        hashes = (hashes ^ tails) * _MURMUR2_MULTIPLIER
    hashes = (hashes ^ (hashes >> 13)) * _MURMUR2_MULTIPLIER
    return (hashes ^ (hashes >> 15)) & np.uint32(0x7FFFFFFF)
