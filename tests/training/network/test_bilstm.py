from typing import get_args

import pytest
import torch

from reviewpulse.text.grammar import REQUIRED_WORDS
from reviewpulse.text.vocabulary import Vocabulary
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.experiments.baselines.neural import Architecture, NeuralBaseline
from reviewpulse_training.network.bilstm import BiLstmEa

VOCABULARY = Vocabulary([":)", ":("], REQUIRED_WORDS)
LAYER_SIZES = {"embedding_size": 6, "hidden_size": 5}


def make_column(*ids):
    return torch.tensor(ids)[:, None]


@torch.no_grad()
def test_published_network_matches_equations_of_paper():
    torch.manual_seed(0)
    network = BiLstmEa(VOCABULARY, TrainingConfig(architecture="published", **LAYER_SIZES)).eval()
    for table in (network.word_embedding.table, network.emoticon_embedding):
        table.weight.normal_()
    word_ids, emoticon_ids = make_column(2, 9, 7, 12), make_column(4, 5, 5)
    bilstm = torch.nn.LSTM(6, 5, bidirectional=True)
    backward_weights = {
        f"{name}_reverse": weight for name, weight in network.bilstm.backward_lstm.state_dict().items()
    }
    bilstm.load_state_dict(network.bilstm.forward_lstm.state_dict() | backward_weights)
    attention = network.attention

    h = bilstm(network.word_embedding.table.weight[word_ids[:, 0]])[0]
    e = network.emoticon_embedding.weight[emoticon_ids[:, 0]].mean(dim=0)
    a = (
        torch.tanh(h @ attention.W_H.weight.T + attention.W_E.weight @ e + attention.W_E.bias)
        @ attention.v.weight[0]
    )
    s = a.softmax(dim=0) @ h
    expected = torch.tanh(network.W_c.weight @ s + network.W_c.bias)

    logits, alpha = network(word_ids, emoticon_ids, torch.tensor([0]))[:2]
    torch.testing.assert_close(alpha[:, 0], a.softmax(dim=0))
    torch.testing.assert_close(logits[0], expected)


@pytest.mark.parametrize("architecture", get_args(Architecture))
@torch.no_grad()
def test_padding_does_not_change_baseline_logits(architecture):
    network = NeuralBaseline(architecture, len(VOCABULARY), True, TrainingConfig(**LAYER_SIZES)).eval()
    torch.testing.assert_close(
        network(make_column(2, 9, 7, 0, 0, 0, 0, 0, 0))[0], network(make_column(2, 9, 7))[0]
    )


def test_state_dict_order_does_not_depend_on_attribute_order():
    network = BiLstmEa(VOCABULARY, TrainingConfig(**LAYER_SIZES))
    expected_keys = list(network.state_dict())
    module = network.emoticon_embedding
    del network.emoticon_embedding
    network.emoticon_embedding = module
    assert list(network.state_dict()) == expected_keys
    assert expected_keys[:3] == ["words.table.weight", "emoticons.weight", "domains.weight"]


def test_tensor_without_stored_name_cannot_be_saved():
    network = BiLstmEa(VOCABULARY, TrainingConfig(**LAYER_SIZES))
    network.new_layer = torch.nn.Linear(1, 1)
    with pytest.raises(KeyError, match="new_layer"):
        network.state_dict()
