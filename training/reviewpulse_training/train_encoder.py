"""Fine-tuning of a transformer encoder, as a teacher or as a slower and more accurate model to serve."""

from dataclasses import replace
from pathlib import Path

import msgspec
import torch

from reviewpulse.model.persistence import ModelDescription, compute_checksum
from reviewpulse_training.calibration import calibrate_model
from reviewpulse_training.checkpoint import TrainedModel, open_checkpoint
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.corpus import Corpus, TokenizedTexts
from reviewpulse_training.data.reviews import Datasets, flatten_datasets
from reviewpulse_training.data.sources import TrainingSources
from reviewpulse_training.data.targets import SegmentTargets
from reviewpulse_training.estimators.ensemble import INITIAL_ENCODER_ENSEMBLE
from reviewpulse_training.network.encoder import EncoderTagger, PieceBatchSource
from reviewpulse_training.network.loss import Objective
from reviewpulse_training.network.schedule import compute_oversampling, fit_network
from reviewpulse_training.network.trainer import DEVICE

_LEARNING_RATE_FACTOR = 0.0125
"""Scales --learning-rate, whose default suits the Bi-LSTM, to 5e-5."""


def train_encoder(
    encoder_name: str,
    base_model: TrainedModel,
    sources: TrainingSources,
    config: TrainingConfig,
    checkpoint_directory: Path,
) -> TrainedModel:
    """The result has the vocabulary, PLTS and n-gram model of `base_model`."""
    sources = sources.add_packaged_data(config, EncoderTagger.layout)
    if config.topics_only:
        sources = sources.filter_reviews(lambda review: review.has_topic_labels)
    sources.validate()
    data = msgspec.json.encode([sources.train_sets, sources.dev_sets, base_model.description])
    open_checkpoint(checkpoint_directory, config, compute_checksum(data))
    torch.manual_seed(config.seed)
    network = EncoderTagger.from_pretrained(encoder_name).to(DEVICE)

    def create_objective(datasets: Datasets) -> Objective:
        reviews = flatten_datasets(datasets)
        corpus = Corpus.from_datasets(
            datasets, TokenizedTexts.from_datasets(datasets), base_model.parameters.vocabulary
        )
        source = PieceBatchSource([review.text for review in reviews], corpus.domains, network)
        targets = SegmentTargets.from_reviews(
            reviews, source.pieces.reviews, source.pieces.starts, network.layout
        )
        return Objective(network, corpus, source, segment_targets=targets)

    oversampling = compute_oversampling(sources.train_sets, sources.synthetic_names, config)
    loop_config = replace(config, learning_rate=config.learning_rate * _LEARNING_RATE_FACTOR)
    train_objective, dev_objective = create_objective(sources.train_sets), create_objective(sources.dev_sets)
    fit_network(network, train_objective, dev_objective, oversampling, loop_config, checkpoint_directory)

    description = ModelDescription(
        languages=sources.detect_languages(),
        emoticons_as_words=network.emoticons_as_words,
        finds_aspects=bool(oversampling.any()),
        settings=config.to_stored(),
        training_rows={name: len(reviews) for name, reviews in sources.train_sets.items()},
        dev_quality={},
        finds_topics=True,
        has_encoder=True,
    )
    model = TrainedModel(
        network, replace(base_model.parameters, ensemble=INITIAL_ENCODER_ENSEMBLE), description
    )
    model = calibrate_model(model, sources.dev_sets, sources.synthetic_names)
    model.save(checkpoint_directory)
    return model
