"""Verification that ONNX Runtime and torch agree on input shapes other than the traced one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from reviewpulse.errors import UserError
from reviewpulse.model.batching import HEAD_TOKEN_COUNT, TAIL_TOKEN_COUNT, BatchBuilder
from reviewpulse.model.network import ForwardFunction, load_onnx_graph
from reviewpulse.text.ragged import RaggedIndex
from reviewpulse.text.vocabulary import START_ID, UNKNOWN_EMOTICON_ID, EncodedReviews, Vocabulary
from reviewpulse_training.network.bilstm import BiLstmEa

TOLERANCE = 5e-4
BATCH_SHAPES = (
    (1, 1),
    (1, 19),
    (2, 5),
    (5, 64),
    (33, 12),
    (130, 30),
    (4, HEAD_TOKEN_COUNT + TAIL_TOKEN_COUNT),
)
"""Pairs of batch size and maximum review length in tokens."""


def check_parity(network: BiLstmEa, graph: bytes, vocabulary: Vocabulary) -> None:
    run_onnx, rng = load_onnx_graph(graph), np.random.default_rng(0)
    for batch_size, max_length in BATCH_SHAPES:
        encoded_reviews = _generate_reviews(batch_size, max_length, vocabulary, rng)
        builder = BatchBuilder(
            encoded_reviews, rng.integers(0, 2, batch_size), vocabulary, network.emoticons_as_words
        )
        single_reviews = [builder.build_batch(np.array([index])) for index in range(batch_size)]
        compare_outputs(network, run_onnx, builder.build_batch(np.arange(batch_size)), single_reviews)


def compare_outputs(
    network: torch.nn.Module,
    run_onnx: ForwardFunction,
    batch: Sequence[NDArray[Any]],
    single_reviews: Sequence[Sequence[NDArray[Any]]],
) -> None:
    """Compare ONNX on a padded batch with torch on single reviews, which also detects padding dependence."""
    error_prefix = (
        f"Nothing was exported. On a batch of {len(single_reviews)} reviews of up to {len(batch[0])} tokens,"
    )
    try:
        logits, attention, tags = run_onnx(batch)
    except Exception as error:  # ONNX Runtime's errors have no common base class.
        raise UserError(f"{error_prefix} the ONNX graph fails: {error}") from None
    for index, single_review in enumerate(single_reviews):
        with torch.no_grad():
            torch_outputs = network(*map(torch.from_numpy, single_review))
        length = len(torch_outputs[1])
        actual = np.concatenate([logits[index], attention[:length, index], tags[:length, index].ravel()])
        expected = torch.cat([tensor.flatten() for tensor in torch_outputs]).numpy()
        max_error = (abs(actual - expected) / np.maximum(abs(expected), 1)).max()
        if not max_error <= TOLERANCE:  # Also true for NaN.
            raise UserError(
                f"{error_prefix} ONNX and torch differ by {max_error:.2g}. The tolerance is {TOLERANCE}."
            )


def _generate_reviews(
    review_count: int, max_length: int, vocabulary: Vocabulary, rng: np.random.Generator
) -> EncodedReviews:
    lengths = np.array([max_length, *rng.integers(1, max_length + 1, review_count - 1)])
    reviews = RaggedIndex.from_lengths(lengths)
    token_count = reviews.bounds[-1]
    word_ids = rng.integers(vocabulary.first_word_id, len(vocabulary), token_count)
    emoticon_ids = rng.integers(UNKNOWN_EMOTICON_ID, vocabulary.first_word_id, token_count)
    token_ids = np.where(rng.random(token_count) < 0.1, emoticon_ids, word_ids).astype(np.int32)
    token_ids[reviews.starts] = START_ID
    return EncodedReviews(token_ids, reviews)
