"""The two LSTMs as one bidirectional ONNX operator, which reverses each review by its own length."""

from typing import Any

import torch
from torch import Tensor, nn

from reviewpulse_training.network.bilstm import BiLstm

_ONNX_GATE_ORDER = (0, 3, 1, 2)
"""torch stores the gates as input, forget, cell, output, and ONNX as input, output, forget, cell."""


class FusedBiLstm(nn.Module):
    """For tracing only: in torch, its output has the right shape but not the right values."""

    def __init__(self, bilstm: BiLstm) -> None:
        super().__init__()
        self.forward_lstm, self.backward_lstm = bilstm.forward_lstm, bilstm.backward_lstm

    def forward(self, x: Tensor, token_mask: Tensor) -> Tensor:
        biases = torch.cat(
            [self._stack_directions("bias_ih_l0"), self._stack_directions("bias_hh_l0")], dim=1
        )
        weights = self._stack_directions("weight_ih_l0"), self._stack_directions("weight_hh_l0"), biases
        lengths, hidden_size = token_mask.sum(0).int(), self.forward_lstm.hidden_size
        states: Tensor = _LstmOperator.apply(x, *weights, lengths, hidden_size)
        return states.transpose(1, 2).flatten(2)

    def _stack_directions(self, name: str) -> Tensor:
        gates_by_direction = (
            lstm.get_parameter(name).chunk(4) for lstm in (self.forward_lstm, self.backward_lstm)
        )
        return torch.stack(
            [torch.cat([gates[index] for index in _ONNX_GATE_ORDER]) for gates in gates_by_direction]
        )


class _LstmOperator(torch.autograd.Function):
    @staticmethod
    def forward(_context: Any, x: Tensor, *arguments: Any) -> Tensor:
        return x.new_zeros(x.shape[0], 2, x.shape[1], arguments[-1])

    @staticmethod
    def symbolic(graph: Any, *arguments: Any) -> Any:
        *inputs, hidden_size = arguments
        return graph.op("LSTM", *inputs, direction_s="bidirectional", hidden_size_i=hidden_size, outputs=3)[0]
