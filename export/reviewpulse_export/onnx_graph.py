"""Tracing of the network to an ONNX graph, with its word vectors quantized to int8."""

import copy
import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reviewpulse.model.batching import NetworkInput
from reviewpulse.model.network import ONNX_INPUT_NAMES, ONNX_OUTPUT_NAMES
from reviewpulse_export.fused_lstm import FusedBiLstm
from reviewpulse_training.network.bilstm import BiLstmEa

_TRACED_WORD_COUNT, _TRACED_EMOTICON_COUNT, _TRACED_REVIEW_COUNT = 7, 2, 3
TOKEN_AXES = {0: "words", 1: "reviews"}
_INPUT_AXES = dict(
    zip(ONNX_INPUT_NAMES, (TOKEN_AXES, {0: "emoticons", 1: "reviews"}, {0: "reviews"}), strict=True)
)
_OUTPUT_AXES = dict(zip(ONNX_OUTPUT_NAMES, ({0: "reviews"}, TOKEN_AXES, TOKEN_AXES), strict=True))


class QuantizedEmbedding(nn.Module):
    """An int8 embedding. Each word has a static scale, so no score depends on the rest of its batch."""

    codes: Tensor
    scales: Tensor

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        scales = vectors.abs().amax(dim=1, keepdim=True).clamp(min=1e-8) / 127
        self.register_buffer("codes", (vectors / scales).round().to(torch.int8))
        self.register_buffer("scales", scales)

    def forward(self, word_ids: Tensor) -> Tensor:
        return self.codes[word_ids].float() * self.scales[word_ids]


@torch.no_grad()
def quantize_word_vectors(network: BiLstmEa) -> None:
    network.word_embedding.table = QuantizedEmbedding(network.word_embedding.table.get_parameter("weight"))


def trace_network(network: BiLstmEa) -> bytes:
    example_input = NetworkInput(
        np.ones((_TRACED_WORD_COUNT, _TRACED_REVIEW_COUNT), np.int32),
        np.zeros((_TRACED_EMOTICON_COUNT, _TRACED_REVIEW_COUNT), np.int32),
        np.zeros(_TRACED_REVIEW_COUNT, np.int32),
    )
    network = copy.deepcopy(network)
    network.register_module("bilstm", FusedBiLstm(network.bilstm))
    # Without constant folding, initializers keep their state dict keys, which fine-tuning loads.
    return trace_module(network, example_input, _INPUT_AXES, fold_constants=False)


def trace_module(
    network: nn.Module,
    example_input: Sequence[NDArray[Any]],
    input_axes: dict[str, dict[int, str]],
    *,
    fold_constants: bool,
) -> bytes:
    """`input_axes` has the name and the dynamic axes of each input, in order."""
    buffer = io.BytesIO()
    # The tracer warns that the graph may be wrong for other shapes. `check_parity` tests those shapes.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            tuple(map(torch.from_numpy, example_input)),
            buffer,  # type: ignore[arg-type]
            dynamo=False,  # The TorchScript exporter keeps an LSTM as one operator with a dynamic length.
            opset_version=17,
            do_constant_folding=fold_constants,
            input_names=list(input_axes),
            output_names=list(ONNX_OUTPUT_NAMES),
            dynamic_axes=input_axes | _OUTPUT_AXES,
        )
    return buffer.getvalue()
