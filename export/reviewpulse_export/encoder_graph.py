"""Tracing of a fine-tuned encoder to an ONNX graph, and its parity check."""

import numpy as np
import torch

from reviewpulse.model.encoder import MAX_PIECE_COUNT, ONNX_INPUT_NAMES, EncoderInput
from reviewpulse.model.network import load_onnx_graph
from reviewpulse_export.onnx_graph import TOKEN_AXES, trace_module
from reviewpulse_export.parity import compare_outputs
from reviewpulse_training.network.encoder import EncoderTagger

_BATCH_SHAPES = ((1, 2), (2, 5), (9, 40), (2, MAX_PIECE_COUNT))


def export_encoder(network: EncoderTagger) -> bytes:
    """The weights stay in float32, because dynamic quantization would make a score depend on its batch."""
    rng = np.random.default_rng(0)
    axes = dict(zip(ONNX_INPUT_NAMES, (TOKEN_AXES, TOKEN_AXES, {0: "reviews"}), strict=True))
    network.encoder.set_attn_implementation("eager")
    graph = trace_module(network, _generate_batch(3, 7, network, rng), axes, fold_constants=True)
    forward = load_onnx_graph(graph, torch.get_num_threads(), ONNX_INPUT_NAMES)
    for batch_size, max_length in _BATCH_SHAPES:
        batch = _generate_batch(batch_size, max_length, network, rng)
        single_reviews = [
            EncoderInput(batch.pieces[:length, [index]], batch.mask[:length, [index]], batch.domains[[index]])
            for index, length in enumerate(batch.mask.sum(axis=0))
        ]
        compare_outputs(network, forward, batch, single_reviews)
    return graph


def _generate_batch(
    batch_size: int, max_length: int, network: EncoderTagger, rng: np.random.Generator
) -> EncoderInput:
    lengths = np.array([max_length, *rng.integers(1, max_length + 1, batch_size - 1)])
    return EncoderInput(
        rng.integers(network.tokenizer.get_vocab_size(), size=(max_length, batch_size), dtype=np.int32),
        np.arange(max_length)[:, None] < lengths,
        rng.integers(2, size=batch_size, dtype=np.int32),
    )
