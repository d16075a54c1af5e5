"""The Bi-LSTM+EA paper's table: five-star accuracy on reviews that contain an emoticon."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from torch import nn

from reviewpulse.model.ensemble import STAR_COUNT
from reviewpulse.text.ragged import Indices
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.evaluation.metrics import ConfusionMatrix
from reviewpulse_training.experiments.baselines.bag_of_words import build_count_matrix, predict_test_labels
from reviewpulse_training.experiments.baselines.neural import Architecture, NeuralBaseline
from reviewpulse_training.experiments.splits import DEV, TEST, TRAIN, DataSplits, read_splits
from reviewpulse_training.network.bilstm import BiLstmEa
from reviewpulse_training.network.loss import Objective, WordBatchSource
from reviewpulse_training.network.trainer import DEVICE, run_training_loop

type NetworkFactory = Callable[[TrainingConfig], nn.Module]

_CONFIG = TrainingConfig(
    epochs=5, batch_size=32, embedding_size=64, hidden_size=48, learning_rate=0.004, word_dropout=0.06
)


def generate_table(data_directory: Path, seed_count: int) -> Iterator[list[str]]:
    reviews = read_splits(data_directory, ["zh-emoticons"], lambda review: review.rating is not None)
    splits = DataSplits.from_reviews(reviews)
    vocabulary = splits.vocabulary
    stars = [corpus.star_targets.argmax(axis=1) for corpus in splits.corpora]

    def format_accuracy(*run_predictions: Indices) -> str:
        scores = 100 * np.array(
            [_compute_accuracy(stars[TEST], predicted_stars) for predicted_stars in run_predictions]
        )
        return f"{scores.mean():.1f}" + (f" ± {scores.std(ddof=1):.1f}" if len(scores) > 1 else "")

    def evaluate_network(create_network: NetworkFactory) -> str:
        return format_accuracy(
            *(_predict_test_stars(create_network, splits, seed) for seed in range(seed_count))
        )

    yield ["Model", "Without emoticons", "With emoticons"]
    majority_accuracy = format_accuracy(np.full(len(stars[TEST]), np.bincount(stars[TRAIN]).argmax()))
    yield ["Majority", majority_accuracy, majority_accuracy]

    with_emoticons = [corpus.encoded for corpus in splits.corpora]
    without_emoticons = [
        encoded_reviews.filter_tokens(np.flatnonzero(~vocabulary.is_emoticon(encoded_reviews.ids)))
        for encoded_reviews in with_emoticons
    ]
    matrices_by_column = [
        [build_count_matrix(encoded_reviews, len(vocabulary)) for encoded_reviews in variant]
        for variant in (without_emoticons, with_emoticons)
    ]
    for name in ("SVM", "Naive Bayes"):
        predictions = (
            predict_test_labels(name, matrices, stars, use_tf_idf=True) for matrices in matrices_by_column
        )
        yield [name, *map(format_accuracy, predictions)]

    for architecture in get_args(Architecture):
        factories = (
            partial(NeuralBaseline, architecture, len(vocabulary), emoticons_as_words)
            for emoticons_as_words in (False, True)
        )
        yield [architecture, *map(evaluate_network, factories)]
    published_config = replace(_CONFIG, architecture="published")
    yield ["Bi-LSTM+EA, as published", "", evaluate_network(lambda _: BiLstmEa(vocabulary, published_config))]
    yield ["Bi-LSTM+EA, our default", "", evaluate_network(partial(BiLstmEa, vocabulary))]


def _compute_accuracy(true_stars: Indices, predicted_stars: Indices) -> float:
    return float(ConfusionMatrix.from_predictions(true_stars, predicted_stars, STAR_COUNT).accuracy)


def _predict_test_stars(create_network: NetworkFactory, splits: DataSplits, seed: int) -> Indices:
    """Train a new network, select its epoch by dev accuracy, and predict the test split."""
    config = replace(_CONFIG, seed=seed)
    torch.manual_seed(seed)
    network = create_network(config).to(DEVICE)
    train_objective, dev_objective, test_objective = (
        Objective(network, corpus, WordBatchSource(corpus, splits.vocabulary, network), adjust_logits=False)
        for corpus in splits.corpora
    )
    dev_stars = splits.corpora[DEV].star_targets.argmax(axis=1)

    def compute_dev_accuracy() -> float:
        return _compute_accuracy(dev_stars, dev_objective.compute_logits().argmax(axis=1))

    run_training_loop(
        network, train_objective.compute_loss, train_objective.lengths, compute_dev_accuracy, config
    )
    predictions: Indices = test_objective.compute_logits().argmax(axis=1)
    return predictions
