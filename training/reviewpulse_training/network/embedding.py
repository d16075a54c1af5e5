"""The training-time word embedding: a word vector, plus subword vectors, plus a projected pretrained vector.

Rare words thereby share parameters with similar words. After training, the sum is precomputed into one table,
so it adds no serving cost.
"""

import numpy as np
import torch
from torch import Tensor, nn

from reviewpulse.model.plts import Floats
from reviewpulse.text.character_classes import HAN
from reviewpulse.text.characters import CHARACTER_CLASSES
from reviewpulse.text.vocabulary import Vocabulary
from reviewpulse_training.network.bilstm import create_embedding

_SUBWORDS_PER_WORD = 4
_WORD_VECTOR_SCALE = 0.4
"""Lowers the effective learning rate of the per-word vectors, which are the component that overfits."""


class CompositeEmbedding(nn.Module):
    subword_ids: Tensor
    pretrained_vectors: Tensor

    def __init__(self, vocabulary: Vocabulary, embedding_size: int, pretrained_vectors: Floats) -> None:
        super().__init__()
        id_by_subword: dict[str, int] = {}
        subword_ids = np.zeros((len(vocabulary), _SUBWORDS_PER_WORD), np.int64)
        for word_id, word in enumerate(vocabulary.words, vocabulary.first_word_id):
            ids = [
                id_by_subword.setdefault(subword, len(id_by_subword) + 1) for subword in _split_subwords(word)
            ]
            subword_ids[word_id] = (ids * _SUBWORDS_PER_WORD)[:_SUBWORDS_PER_WORD]
        self.register_buffer("subword_ids", torch.from_numpy(subword_ids), persistent=False)
        self.register_buffer("pretrained_vectors", torch.from_numpy(pretrained_vectors), persistent=False)
        self.word_vectors = create_embedding(len(vocabulary), embedding_size, sparse=True)
        self.subword_vectors = create_embedding(len(id_by_subword) + 1, embedding_size, sparse=True)
        self.projection = nn.Parameter(0.2 * torch.randn(pretrained_vectors.shape[1], embedding_size))

    def forward(self, word_ids: Tensor) -> Tensor:
        unique_ids, inverse_indices = word_ids.unique(return_inverse=True)  # type: ignore[no-untyped-call]
        vectors = _WORD_VECTOR_SCALE * self.word_vectors(unique_ids)
        vectors = vectors + self.subword_vectors(self.subword_ids[unique_ids]).mean(dim=1)
        vectors = vectors + self.pretrained_vectors[unique_ids] @ self.projection
        return nn.functional.embedding(inverse_indices, vectors)

    @torch.no_grad()
    def to_embedding(self) -> nn.Module:
        """Precompute every word's vector into a plain `nn.Embedding`."""
        vectors = self(torch.arange(len(self.subword_ids), device=self.subword_ids.device))
        table: nn.Module = nn.Embedding.from_pretrained(vectors, freeze=False, sparse=True)  # type: ignore[no-untyped-call]
        return table


def _split_subwords(word: str) -> list[str]:
    """Return the characters of a Chinese word, or three prefixes and a suffix of any other word."""
    if CHARACTER_CLASSES[ord(word[0])] == HAN:
        return list(word[:_SUBWORDS_PER_WORD])
    return [f"{word[:3]}-", f"{word[:5]}-", f"{word[:7]}-", f"-{word[-3:]}"]
