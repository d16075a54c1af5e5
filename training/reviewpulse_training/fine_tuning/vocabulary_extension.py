"""Extension of a trained model's vocabulary with the words of new reviews."""

import copy
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from reviewpulse.model.domain_classifier import DomainClassifier
from reviewpulse.text.character_classes import EMOTICON
from reviewpulse.text.vocabulary import UNKNOWN_ID, Vocabulary
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.data.corpus import TokenizedTexts
from reviewpulse_training.network.bilstm import BiLstmEa

_MIN_WORD_COUNT = 3
_MAX_NEW_WORDS = 50_000


def extend_vocabulary(base_model: TrainedModel, texts: TokenizedTexts) -> TrainedModel:
    """Return a copy in which each new word is initialized from the id that `base_model` resolves it to."""
    parameters, base_vocabulary = base_model.parameters, base_model.parameters.vocabulary
    exact_ids, word_counts = base_vocabulary.lookup_ids(texts.words), np.bincount(texts.encoded.ids)
    new_indices = np.flatnonzero(
        (exact_ids == UNKNOWN_ID) & (word_counts >= _MIN_WORD_COUNT) & (texts.word_classes != EMOTICON)
    )
    new_indices = new_indices[np.argsort(-word_counts[new_indices], kind="stable")[:_MAX_NEW_WORDS]]
    resolved_ids = base_vocabulary.resolve_unknown_ids(exact_ids, texts.words, texts.word_classes)
    source_ids = np.concatenate([np.arange(len(base_vocabulary)), resolved_ids[new_indices]])

    network = copy.deepcopy(base_model.network)
    assert isinstance(network, BiLstmEa), "An encoder has no word table."
    vectors = network.word_embedding.table.get_parameter("weight").detach()[torch.from_numpy(source_ids)]
    network.word_embedding.table = nn.Embedding.from_pretrained(vectors, freeze=False, sparse=True)  # type: ignore[no-untyped-call]
    new_words = [texts.words[index] for index in new_indices]
    parameters = replace(
        parameters,
        vocabulary=Vocabulary(base_vocabulary.emoticons, [*base_vocabulary.words, *new_words]),
        domain_classifier=DomainClassifier(parameters.domain_classifier.weights[source_ids]),
        dictionary=parameters.dictionary.select_words(source_ids),
    )
    return TrainedModel(network, parameters, base_model.description)
