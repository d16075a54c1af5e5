"""Deterministic splits of one set of reviews."""

import zlib
from collections.abc import Sequence
from hashlib import blake2b

from reviewpulse_training.data.reviews import LabelledReview


def split_train_dev_test(
    reviews: Sequence[LabelledReview],
) -> tuple[list[LabelledReview], list[LabelledReview], list[LabelledReview]]:
    """Split 7:1:2 by a hash of the text, so that duplicates fall in the same split."""
    splits: tuple[list[LabelledReview], list[LabelledReview], list[LabelledReview]] = ([], [], [])
    for review in reviews:
        # The hash differs from that of `split_train_dev`, or its output would get an empty dev split here.
        bucket = int.from_bytes(blake2b(review.text.encode(), digest_size=4).digest()) % 10
        splits[(bucket >= 7) + (bucket >= 8)].append(review)
    return splits


def split_train_dev(
    reviews: Sequence[LabelledReview], bucket_count: int
) -> tuple[list[LabelledReview], list[LabelledReview]]:
    """Assign one of `bucket_count` hash buckets to dev, so that duplicates fall in the same split."""
    splits: tuple[list[LabelledReview], list[LabelledReview]] = ([], [])
    for review in reviews:
        splits[zlib.crc32(review.text.encode()) % bucket_count == 0].append(review)
    return splits
