"""A pretrained transformer encoder with the outputs of the Bi-LSTM. It needs the `research` extra."""

import json
from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from reviewpulse.errors import UserError
from reviewpulse.model.encoder import Pieces, load_tokenizer
from reviewpulse.model.output_layout import TOPIC_LAYOUT
from reviewpulse.model.persistence import TOKENIZER_FILE
from reviewpulse.text.ragged import Indices, RaggedIndex
from reviewpulse_training.data.corpus import NO_DOMAIN
from reviewpulse_training.network.tags import INITIAL_MENTION_LOGIT, to_tags

CONFIG_FILE = "encoder.json"
_HEAD_SCALE = 5.0
"""Multiplies the effective learning rate of the heads, which are not pretrained."""

# cuDNN compiles an attention kernel for each new shape, and almost every batch has one.
torch.backends.cuda.enable_cudnn_sdp(False)


class EncoderTagger(nn.Module):
    layout = TOPIC_LAYOUT
    emoticons_as_words = True

    def __init__(self, encoder: Any, tokenizer_definition: bytes) -> None:
        super().__init__()
        self.encoder, self._tokenizer_definition = encoder, tokenizer_definition
        self.tokenizer = load_tokenizer(tokenizer_definition)
        self.domain_embedding = nn.Embedding(NO_DOMAIN + 1, encoder.get_input_embeddings().embedding_dim)
        self.attention = nn.Linear(encoder.config.hidden_size, 1)
        self.review_projection = nn.Linear(encoder.config.hidden_size, self.layout.logit_count)
        self.tag_projection = nn.Linear(encoder.config.hidden_size, self.layout.tag_count)
        for head in (self.domain_embedding, self.attention, self.review_projection, self.tag_projection):
            nn.init.normal_(head.get_parameter("weight"), std=0.002)
        nn.init.constant_(
            self.tag_projection.bias[: len(self.layout.slots)], (INITIAL_MENTION_LOGIT - 2) / _HEAD_SCALE
        )

    @classmethod
    def from_pretrained(cls, name: str) -> Self:
        try:
            definition = AutoTokenizer.from_pretrained(name).backend_tokenizer.to_str()
            return cls(AutoModel.from_pretrained(name, dtype=torch.float32), definition.encode())
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot load the transformer of --encoder {name}: {error}") from None

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        """Build the architecture that `to_files` describes, with untrained weights."""
        config = AutoConfig.for_model(**json.loads(files[CONFIG_FILE]))
        return cls(AutoModel.from_config(config), files[TOKENIZER_FILE])

    def to_files(self) -> dict[str, bytes]:
        return {
            CONFIG_FILE: self.encoder.config.to_json_string().encode(),
            TOKENIZER_FILE: self._tokenizer_definition,
        }

    def forward(self, piece_ids: Tensor, mask: Tensor, domain_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits of each review, and the attention weight and tags of each piece."""
        embeddings = self.encoder.get_input_embeddings()(piece_ids) + self.domain_embedding(domain_ids)
        padding_bias = (mask.float() - 1) * 1e4
        with torch.autocast("cuda", torch.bfloat16, enabled=piece_ids.is_cuda):
            output = self.encoder(
                inputs_embeds=embeddings.transpose(0, 1),
                attention_mask=padding_bias.T.contiguous()[:, None, None],
            )
        h = output.last_hidden_state.transpose(0, 1).float()
        alpha = (_HEAD_SCALE * self.attention(h).squeeze(2) + padding_bias).softmax(dim=0)
        logits = _HEAD_SCALE * self.review_projection((alpha[:, :, None] * h).sum(dim=0))
        return logits, alpha, to_tags(_HEAD_SCALE * self.tag_projection(h).float(), self.layout)


class PieceBatchSource:
    def __init__(self, texts: Sequence[str], domains: Indices, network: EncoderTagger) -> None:
        chunks = [
            Pieces.from_texts(network.tokenizer, chunk) for chunk in batched(texts, 10_000, strict=False)
        ]
        self.lengths = np.concatenate([chunk.reviews.lengths for chunk in chunks])
        self.pieces = Pieces(
            np.concatenate([chunk.ids for chunk in chunks]),
            np.concatenate([chunk.starts for chunk in chunks]),
            RaggedIndex.from_lengths(self.lengths),
        )
        self._domains = domains

    def build_batch(
        self, review_indices: Indices
    ) -> tuple[Sequence[NDArray[Any]], Indices, NDArray[np.bool_]]:
        batch, cells = self.pieces.build_batch(review_indices, self._domains)
        return batch, cells, batch.mask
