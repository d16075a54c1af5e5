"""Fine-tuning on new reviews. Every update is regularized towards the base model, to suit small datasets."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from reviewpulse.model.ensemble import CALIBRATION_GROUP_COUNT, STAR_COUNT
from reviewpulse.model.persistence import compute_checksum
from reviewpulse.progress import print_status
from reviewpulse.schema.records import LANGUAGES
from reviewpulse_training.calibration import calibrate_model
from reviewpulse_training.checkpoint import PROGRESS_FILE, TrainedModel, open_checkpoint
from reviewpulse_training.config import INHERITED_FIELDS, TrainingConfig
from reviewpulse_training.data.corpus import Corpus, TokenizedTexts
from reviewpulse_training.data.features import AnnotatedCorpus
from reviewpulse_training.data.reviews import Datasets, flatten_datasets
from reviewpulse_training.data.sources import TrainingSources
from reviewpulse_training.data.targets import SegmentTargets
from reviewpulse_training.estimators.context_dictionary import adapt_dictionary
from reviewpulse_training.estimators.ngrams import fit_ngram_model
from reviewpulse_training.fine_tuning.prior_bias import compute_prior_bias
from reviewpulse_training.fine_tuning.rehearsal import (
    add_predicted_aspects,
    label_with_predictions,
    sample_synthetic_reviews,
)
from reviewpulse_training.fine_tuning.vocabulary_extension import extend_vocabulary
from reviewpulse_training.lexicons.word_table import WordTable
from reviewpulse_training.network.loss import Objective, WordBatchSource
from reviewpulse_training.network.trainer import DEVICE, copy_weights, interpolate_weights, run_training_loop

_LEARNING_RATE_FACTOR = 0.5
_EMBEDDING_RATE_FACTOR = 4
_MAX_BATCH_SIZE = 32
_SHRINKAGE_REVIEW_COUNT = 300
"""With this many reviews, the weights are interpolated halfway back to the base model."""
_MIN_REHEARSAL_COUNT, _MAX_REHEARSAL_COUNT = 1500, 6000
"""Bounds on the number of synthetic reviews that are mixed in to prevent forgetting of the aspects."""
_REHEARSAL_DATASET = "reviewpulse.written"
_MANIFEST_DATASET_PREFIX = "then "
"""Marks the fine-tuning datasets under `training_rows` in manifest.json."""


def fine_tune_model(
    base_model: TrainedModel,
    sources: TrainingSources,
    config: TrainingConfig,
    checkpoint_directory: Path,
) -> TrainedModel:
    sources.validate()
    train_sets, dev_sets = sources.train_sets, sources.dev_sets
    base_description = base_model.description
    base_config = TrainingConfig.from_stored(base_description.settings)
    config = replace(config, **{name: getattr(base_config, name) for name in INHERITED_FIELDS})
    data_sha256 = compute_checksum(msgspec.json.encode([train_sets, dev_sets, base_description]))
    open_checkpoint(checkpoint_directory, config, data_sha256)
    model = extend_vocabulary(base_model, TokenizedTexts.from_datasets(train_sets))
    network, parameters = model.network, model.parameters
    annotated_train = AnnotatedCorpus.from_datasets(train_sets, parameters)
    _fine_tune_network(model, train_sets, dev_sets, config, checkpoint_directory / PROGRESS_FILE)

    print_status("Adapting the n-gram model and the PLTS dictionary")
    lexicon = WordTable.load().build_lexicon(parameters.vocabulary)
    serving_train = replace(annotated_train, corpus=annotated_train.to_serving_corpus())
    parameters = replace(
        parameters,
        ngram_model=fit_ngram_model(serving_train.corpus, config.seed, parameters.ngram_model),
        dictionary=adapt_dictionary(parameters.dictionary, serving_train, lexicon, config),
    )

    # The ensemble is calibrated for a uniform prior, so the prior bias is removed first and added afterwards.
    base_prior_bias = np.array(
        base_description.prior_bias or np.zeros((CALIBRATION_GROUP_COUNT, STAR_COUNT)), np.float32
    )
    ensemble = replace(parameters.ensemble, bias=parameters.ensemble.bias - base_prior_bias[:, None])
    model = calibrate_model(
        TrainedModel(network, replace(parameters, ensemble=ensemble), base_description), dev_sets
    )
    prior_bias, ensemble = compute_prior_bias(base_prior_bias, annotated_train), model.parameters.ensemble
    parameters = replace(parameters, ensemble=replace(ensemble, bias=ensemble.bias + prior_bias[:, None]))

    languages = {*base_description.languages, *sources.detect_languages()}
    row_counts = {_MANIFEST_DATASET_PREFIX + name: len(reviews) for name, reviews in train_sets.items()}
    description = msgspec.structs.replace(
        model.description,
        languages=[language for language in LANGUAGES if language in languages],
        settings=config.to_stored(),
        training_rows=base_description.training_rows | row_counts,
        prior_bias=prior_bias.tolist(),
    )
    fine_tuned_model = TrainedModel(model.network, parameters, description)
    fine_tuned_model.save(checkpoint_directory)
    return fine_tuned_model


def _create_objective(model: TrainedModel, datasets: Datasets) -> Objective:
    network, parameters, texts = (
        model.network.to(DEVICE),
        model.parameters,
        TokenizedTexts.from_datasets(datasets),
    )
    corpus = Corpus.from_datasets(datasets, texts, parameters.vocabulary)
    corpus = AnnotatedCorpus.from_corpus(
        corpus, parameters.vocabulary, parameters.domain_classifier
    ).to_serving_corpus()
    targets = SegmentTargets.from_reviews(
        flatten_datasets(datasets), texts.encoded.reviews, texts.starts, network.layout
    )
    return Objective(
        network, corpus, WordBatchSource(corpus, parameters.vocabulary, network), segment_targets=targets
    )


def _fine_tune_network(
    model: TrainedModel, train_sets: Datasets, dev_sets: Datasets, config: TrainingConfig, progress_file: Path
) -> None:
    review_count = sum(map(len, train_sets.values()))
    network = model.network
    if model.description.finds_aspects:
        sample_size = min(max(review_count, _MIN_REHEARSAL_COUNT), _MAX_REHEARSAL_COUNT)
        sample = sample_synthetic_reviews(model, sample_size, config.seed)
        if model.description.finds_topics:
            sample = label_with_predictions(model, sample)
            train_sets = {name: add_predicted_aspects(model, reviews) for name, reviews in train_sets.items()}
        train_sets = train_sets | {_REHEARSAL_DATASET: sample}
    train_objective, dev_objective = _create_objective(model, train_sets), _create_objective(model, dev_sets)

    torch.manual_seed(config.seed)
    initial_weights = copy_weights(network)
    loop_config = replace(
        config,
        learning_rate=config.learning_rate * _LEARNING_RATE_FACTOR,
        batch_size=min(config.batch_size, _MAX_BATCH_SIZE),
    )
    run_training_loop(
        network,
        train_objective.compute_loss,
        train_objective.lengths,
        dev_objective.compute_log_likelihood,
        loop_config,
        progress_file,
        _EMBEDDING_RATE_FACTOR,
    )
    shrinkage = _SHRINKAGE_REVIEW_COUNT / (_SHRINKAGE_REVIEW_COUNT + review_count)
    interpolate_weights(network, initial_weights, shrinkage)
