"""Initialization of a new Bi-LSTM from another model's, which may have another vocabulary and layout."""

import numpy as np
import torch

from reviewpulse.errors import UserError
from reviewpulse.model.output_layout import NEGATIVE_STANCE, OutputLayout
from reviewpulse.model.plts import Floats
from reviewpulse.text.character_classes import EMOTICON, LATIN
from reviewpulse.text.vocabulary import TokenIds, Vocabulary
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.network.bilstm import BiLstmEa
from reviewpulse_training.network.embedding import CompositeEmbedding

_INITIAL_REQUEST_OFFSET = -2.0


def map_word_vectors(model: TrainedModel, vocabulary: Vocabulary) -> Floats:
    """Return, for each entry of `vocabulary`, the vector of the word that `model` reads it as."""
    if not isinstance(model.network, BiLstmEa):
        raise UserError("--initial-model is an encoder, and must be a Bi-LSTM.")
    vectors: Floats = (
        model.network.state_dict()["words.table.weight"].cpu().numpy()[_map_ids(model, vocabulary)]
    )
    return vectors


@torch.no_grad()
def initialize_network(
    network: BiLstmEa, embedding: CompositeEmbedding, model: TrainedModel, vocabulary: Vocabulary
) -> None:
    """`embedding` must have the result of `map_word_vectors` as its pretrained vectors."""
    weights, source = network.state_dict(), dict(model.network.state_dict())
    if any(
        source[key].shape != weights[key].shape for key in ("W_c.weight", "bilstm.rightward.weight_ih_l0")
    ):
        raise UserError("--network, --dimensions and --hidden must be those of --initial-model.")
    del source["words.table.weight"]
    emoticon_ids = _map_ids(model, vocabulary)[: vocabulary.first_word_id]
    source["emoticons.weight"] = source["emoticons.weight"][
        emoticon_ids.clip(max=len(source["emoticons.weight"]) - 1)
    ]
    if model.network.layout != network.layout:
        rows, offsets = _map_tag_rows(model.network.layout, network.layout)
        source |= {key: value[rows] for key, value in source.items() if key.startswith("tags_of_")}
        source["tags_of_state.bias"] += torch.tensor(offsets)
    network.load_state_dict(weights | source)
    embedding.projection.copy_(torch.eye(len(embedding.projection)))
    embedding.word_vectors.weight.zero_()
    embedding.subword_vectors.weight.zero_()


def _map_ids(model: TrainedModel, vocabulary: Vocabulary) -> TokenIds:
    source, entries = model.parameters.vocabulary, vocabulary.entries
    classes = np.where(np.arange(len(entries)) < vocabulary.first_word_id, EMOTICON, LATIN).astype(np.uint8)
    return source.resolve_unknown_ids(source.lookup_ids(entries), entries, classes)


def _map_tag_rows(source: OutputLayout, target: OutputLayout) -> tuple[list[int], list[float]]:
    """Each topic starts with an equal share of its aspect's odds, and a request as a rare complaint."""
    aspects = [slot.aspect for slot in source.slots]
    slot_rows = [aspects.index(slot.aspect) for slot in target.slots]
    stance_rows = [*range(len(aspects), source.tag_count), len(aspects) + NEGATIVE_STANCE]
    offsets = [-float(np.log(slot_rows.count(row))) for row in slot_rows]
    return slot_rows + stance_rows, [*offsets, 0, 0, 0, _INITIAL_REQUEST_OFFSET]
