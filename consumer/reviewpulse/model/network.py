"""Inference of the Bi-LSTM with emoticon attention (doi:10.1007/978-3-030-26142-9_21) in ONNX Runtime."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from reviewpulse.model.batching import BatchBuilder, group_by_length
from reviewpulse.model.output_layout import OutputLayout
from reviewpulse.model.plts import Floats
from reviewpulse.text.tokenizer import Tokens

# These names are stored in every exported graph and must not change. Their order is the field order of
# `NetworkInput` and `NetworkOutput`.
ONNX_INPUT_NAMES = ("words", "emoticons", "domains")
ONNX_OUTPUT_NAMES = ("logits", "attention", "tags")

# A batch's activations should fit in the CPU cache, and the overhead of one call equals about 80 tokens.
_MAX_BATCH_CELLS, _CELLS_PER_PADDING_CELL = 1280, 16


class NetworkOutput(NamedTuple):
    logits: Floats
    attention: Floats
    tags: Floats


ForwardFunction = Callable[[Sequence[NDArray[Any]]], NetworkOutput]


class Network(Protocol):
    def predict_outputs(
        self, texts: Sequence[str], tokens: Tokens, builder: BatchBuilder
    ) -> tuple[NetworkOutput, NDArray[np.bool_]]:
        """Return logits per review, attention and tags per token, and whether each review was truncated.

        Omitted tokens get zeros.
        """


def load_onnx_graph(
    graph: bytes, thread_count: int = 1, input_names: Sequence[str] = ONNX_INPUT_NAMES
) -> ForwardFunction:
    options = onnxruntime.SessionOptions()
    # By default, ONNX Runtime starts one thread per host core, regardless of the CPU quota.
    options.intra_op_num_threads = thread_count
    options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It caches one allocation plan per shape, and shapes rarely repeat.
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    session._model_bytes = None  # This copy of the graph is used only to fall back to another provider.
    session.disable_fallback()
    # The exporter omits an input that the network does not use.
    field_index_by_name = {node.name: input_names.index(node.name) for node in session.get_inputs()}

    def run_forward_pass(batch: Sequence[NDArray[Any]]) -> NetworkOutput:
        inputs = {name: batch[index] for name, index in field_index_by_name.items()}
        return NetworkOutput(*session.run(ONNX_OUTPUT_NAMES, inputs))

    return run_forward_pass


@dataclass(frozen=True)
class LstmNetwork:
    forward: ForwardFunction
    layout: OutputLayout
    max_cells: int = _MAX_BATCH_CELLS

    def predict_outputs(
        self, texts: Sequence[str], tokens: Tokens, builder: BatchBuilder
    ) -> tuple[NetworkOutput, NDArray[np.bool_]]:
        token_count = len(tokens.words)
        reviews = builder.words.reviews
        output = NetworkOutput(
            logits=np.zeros((len(reviews), self.layout.logit_count), np.float32),
            attention=np.zeros(token_count, np.float32),
            tags=np.zeros((token_count, self.layout.tag_count), np.float32),
        )
        for review_indices in group_by_length(
            reviews.lengths, self.max_cells, self.max_cells // _CELLS_PER_PADDING_CELL
        ):
            word_indices, is_valid = reviews.build_padded_indices(review_indices)
            batch_output = self.forward(builder.build_batch(review_indices, (word_indices, is_valid)))
            valid_cells = np.flatnonzero(is_valid)
            token_indices = builder.token_indices.take(word_indices.take(valid_cells))
            output.logits[review_indices] = batch_output.logits
            output.attention[token_indices] = batch_output.attention.take(valid_cells)
            _view_packed_rows(output.tags)[token_indices] = _view_packed_rows(batch_output.tags).take(
                valid_cells
            )
        return output, builder.is_truncated


def _view_packed_rows(tags: Floats) -> NDArray[np.void]:
    """View each token's tags as one element, which numpy copies several times faster than a row."""
    return tags.view(f"V{4 * tags.shape[-1]}").ravel()
