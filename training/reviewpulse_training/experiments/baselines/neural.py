"""The neural baselines of the Bi-LSTM+EA paper. They accept its three inputs, and use only the word ids."""

from typing import Literal

import torch
from torch import Tensor, nn

from reviewpulse.model.ensemble import STAR_COUNT
from reviewpulse.text.vocabulary import PADDING_ID
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.network.bilstm import Attention, BiLstm, WordEmbedding

Architecture = Literal["LSTM", "Bi-LSTM", "CNN", "Bi-LSTM + attention"]
_KERNEL_SIZES = (3, 4, 5)


class NeuralBaseline(nn.Module):
    def __init__(
        self,
        architecture: Architecture,
        vocabulary_size: int,
        emoticons_as_words: bool,
        config: TrainingConfig,
    ) -> None:
        super().__init__()
        self.architecture, self.emoticons_as_words = architecture, emoticons_as_words
        input_size, hidden_size = config.embedding_size, config.hidden_size
        self.word_embedding = WordEmbedding(vocabulary_size, config)
        self.dropout = nn.Dropout(0.25)
        if architecture == "CNN":
            self.convolutions = nn.ModuleList(
                nn.Conv1d(input_size, hidden_size, kernel_size, padding=kernel_size - 1)
                for kernel_size in _KERNEL_SIZES
            )
        elif architecture == "LSTM":
            self.lstm = nn.LSTM(input_size, hidden_size)
        else:
            self.bilstm, self.attention = BiLstm(input_size, hidden_size), Attention(2 * hidden_size)
        feature_size = hidden_size * {"LSTM": 1, "CNN": len(_KERNEL_SIZES)}.get(architecture, 2)
        self.classifier = nn.Linear(feature_size, STAR_COUNT)

    def forward(self, word_ids: Tensor, *_: Tensor) -> tuple[Tensor]:
        token_mask = word_ids != PADDING_ID
        x = self.word_embedding(word_ids) * token_mask[:, :, None]
        return (self.classifier(self.dropout(self._encode_reviews(x, token_mask))),)

    def _encode_reviews(self, x: Tensor, token_mask: Tensor) -> Tensor:
        lengths = token_mask.sum(dim=0)
        last_token_indices = lengths - 1, torch.arange(len(lengths), device=x.device)
        if self.architecture == "CNN":
            pooled_features = []
            for convolution, kernel_size in zip(self.convolutions, _KERNEL_SIZES, strict=True):
                feature_map = convolution(x.permute(1, 2, 0)).relu()
                steps = torch.arange(len(x) + kernel_size - 1, device=x.device)
                window_mask = steps < lengths[:, None, None] + kernel_size - 1
                pooled_features.append((feature_map * window_mask).amax(dim=2))
            return torch.cat(pooled_features, dim=1)
        if self.architecture == "LSTM":
            states: Tensor = self.lstm(x)[0]
            return states[last_token_indices]
        h = self.bilstm(x, token_mask)
        if self.architecture == "Bi-LSTM":
            forward_states, backward_states = h.chunk(2, dim=2)
            return torch.cat([forward_states[last_token_indices], backward_states[0]], dim=1)
        zero_emoticon = x.new_zeros(self.attention.W_E.in_features)
        s: Tensor = self.attention(h, zero_emoticon, token_mask)[0]
        return s
