"""Bi-LSTM with emoticon attention (doi:10.1007/978-3-030-26142-9_21).

Tensors are time-major, with one column per review. Single-letter names are the paper's symbols.
"""

import torch
from torch import Tensor, nn

from reviewpulse.model.ensemble import STAR_COUNT
from reviewpulse.model.output_layout import ASPECT_LAYOUT, OutputLayout
from reviewpulse.text.vocabulary import PADDING_ID, START_ID, UNKNOWN_ID, Vocabulary
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.corpus import NO_DOMAIN
from reviewpulse_training.network.stored_names import register_stored_names
from reviewpulse_training.network.tags import INITIAL_MENTION_LOGIT, to_tags

_ATTENTION_SIZE = 32
_EMOTICON_EMBEDDING_SIZE = 16
_FLAG_HIDDEN_SIZE = 24


def create_embedding(row_count: int, embedding_size: int, sparse: bool = False) -> nn.Embedding:
    """Initialize the vectors near zero, so that a rare word adds little noise."""
    embedding = nn.Embedding(row_count, embedding_size, sparse=sparse)
    nn.init.normal_(embedding.weight, std=0.05)
    return embedding


class WordEmbedding(nn.Module):
    """An embedding table with word dropout and variational dropout."""

    def __init__(self, vocabulary_size: int, config: TrainingConfig) -> None:
        super().__init__()
        self.table: nn.Module = create_embedding(vocabulary_size, config.embedding_size, sparse=True)
        self.word_dropout = config.word_dropout
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, word_ids: Tensor) -> Tensor:
        if not self.training:
            vectors: Tensor = self.table(word_ids)
            return vectors
        is_dropped = torch.rand(word_ids.shape, device=word_ids.device) < self.word_dropout
        vectors = self.table(word_ids.masked_fill(is_dropped & (word_ids > START_ID), UNKNOWN_ID))
        # One dropout mask per review: sampling one per word takes 10% of the training time.
        return torch.mul(vectors, self.dropout(torch.ones_like(vectors[0])))


class BiLstm(nn.Module):
    """Two LSTMs. The backward one starts at each review's last token, so padding does not affect the output.

    Packed sequences are equivalent, but several times slower on a CPU.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forward_lstm = nn.LSTM(input_size, hidden_size)
        self.backward_lstm = nn.LSTM(input_size, hidden_size)

    def forward(self, x: Tensor, token_mask: Tensor) -> Tensor:
        step_count, batch_size = token_mask.shape
        steps = torch.arange(step_count, device=x.device)[:, None]
        reversed_steps = torch.where(token_mask, token_mask.sum(0) - 1 - steps, steps)
        flat_indices = reversed_steps * batch_size + torch.arange(batch_size, device=x.device)

        def reverse_sequences(values: Tensor) -> Tensor:
            return nn.functional.embedding(flat_indices, values.flatten(0, 1))

        forward_states = self.forward_lstm(x)[0]
        backward_states = reverse_sequences(self.backward_lstm(reverse_sequences(x))[0])
        return torch.cat([forward_states, backward_states], dim=2)


class Attention(nn.Module):
    def __init__(self, state_size: int) -> None:
        super().__init__()
        self.W_H = nn.Linear(state_size, _ATTENTION_SIZE, bias=False)
        self.W_E = nn.Linear(_EMOTICON_EMBEDDING_SIZE, _ATTENTION_SIZE)
        self.v = nn.Linear(_ATTENTION_SIZE, 1, bias=False)

    def forward(self, h: Tensor, e: Tensor, token_mask: Tensor) -> tuple[Tensor, Tensor]:
        a = self.v(torch.tanh(self.W_H(h) + self.W_E(e))).squeeze(2)
        alpha = a.masked_fill(~token_mask, -1e9).softmax(dim=0)
        return (alpha.T[:, None] @ h.transpose(0, 1)).squeeze(1), alpha


class BiLstmEa(nn.Module):
    def __init__(
        self, vocabulary: Vocabulary, config: TrainingConfig, layout: OutputLayout = ASPECT_LAYOUT
    ) -> None:
        super().__init__()
        self.layout = layout
        self.is_published = config.architecture == "published"
        state_size = 2 * config.hidden_size
        self.word_embedding = WordEmbedding(len(vocabulary), config)
        # The padding row is the learned vector of a review with no emoticon.
        self.emoticon_embedding = create_embedding(vocabulary.first_word_id, _EMOTICON_EMBEDDING_SIZE)
        self.domain_embedding = (
            None if self.is_published else create_embedding(NO_DOMAIN + 1, config.embedding_size)
        )
        self.bilstm = BiLstm(config.embedding_size, config.hidden_size)
        self.attention = Attention(state_size)
        self.dropout = nn.Dropout(config.dropout)
        feature_size = state_size if self.is_published else state_size + _EMOTICON_EMBEDDING_SIZE
        self.W_c = nn.Linear(feature_size, STAR_COUNT)
        self.state_tag_projection = nn.Linear(state_size, layout.tag_count)
        self.word_tag_projection = nn.Linear(config.embedding_size, layout.tag_count, bias=False)
        nn.init.constant_(self.state_tag_projection.bias[: len(layout.slots)], INITIAL_MENTION_LOGIT)
        self.flag_head = None
        if layout.has_topics:
            flag_count = layout.logit_count - STAR_COUNT
            self.flag_head = nn.Sequential(
                nn.Linear(state_size, _FLAG_HIDDEN_SIZE), nn.ReLU(), nn.Linear(_FLAG_HIDDEN_SIZE, flag_count)
            )
        register_stored_names(self)

    @property
    def emoticons_as_words(self) -> bool:
        return not self.is_published

    def forward(
        self, word_ids: Tensor, emoticon_ids: Tensor, domain_ids: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits of each review, and the attention weight and aspect tags of each token."""
        token_mask = word_ids != PADDING_ID
        x = self.word_embedding(word_ids)
        lstm_input = x if self.domain_embedding is None else x + self.domain_embedding(domain_ids)
        h = self.bilstm(lstm_input, token_mask)
        e = self._average_emoticons(emoticon_ids)
        s, alpha = self.attention(h, e, token_mask)
        if self.is_published:
            logits = torch.tanh(self.W_c(self.dropout(s)))
            s, h, x = (
                s.detach(),
                h.detach(),
                x.detach(),
            )  # The other heads must not change the published network.
        else:
            logits = self.W_c(torch.cat([self.dropout(s), e], dim=1))
        if self.flag_head is not None:
            logits = torch.cat([logits, self.flag_head(s)], dim=1)
        return logits, alpha, self._compute_tags(h, x)

    def _compute_tags(self, h: Tensor, x: Tensor) -> Tensor:
        """`x` bypasses the LSTM, for rare aspect words."""
        return to_tags((self.state_tag_projection(h) + self.word_tag_projection(x)).float(), self.layout)

    def _average_emoticons(self, emoticon_ids: Tensor) -> Tensor:
        is_first_row = torch.arange(emoticon_ids.shape[0], device=emoticon_ids.device)[:, None] == 0
        weights = ((emoticon_ids != PADDING_ID) | is_first_row).float()[:, :, None]
        e: Tensor = (self.emoticon_embedding(emoticon_ids) * weights).sum(dim=0) / weights.sum(dim=0)
        return e
