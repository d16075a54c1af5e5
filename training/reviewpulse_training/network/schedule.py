"""The training schedule of a network that learns stars and aspects jointly."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from reviewpulse.progress import print_status
from reviewpulse.text.ragged import Indices
from reviewpulse_training.checkpoint import PROGRESS_FILE, SYNTHETIC_PROGRESS_FILE
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.reviews import Datasets
from reviewpulse_training.network.loss import Objective
from reviewpulse_training.network.trainer import copy_weights, interpolate_weights, run_training_loop

_FINAL_OVERSAMPLING_FACTOR = 3
_FINAL_SAMPLE_FRACTION = 0.25
_FINAL_SHRINKAGE = 0.4
"""Interpolating back retains most of the final epoch's gain, and restores the accuracy on other reviews."""


def compute_oversampling(
    datasets: Datasets, synthetic_names: Collection[str], config: TrainingConfig
) -> Indices:
    """Return the repeats per epoch of each review that is synthetic or has aspect labels, or else 0."""
    repeats = [
        config.synthetic_repeats
        if name in synthetic_names
        else config.aspect_repeats * review.has_aspect_labels
        for name, reviews in datasets.items()
        for review in reviews
    ]
    return np.array(repeats, np.intp)


def fit_network(
    network: nn.Module,
    train_objective: Objective,
    dev_objective: Objective,
    oversampling: Indices,
    config: TrainingConfig,
    checkpoint_directory: Path,
) -> None:
    """Train for `config.epochs`, and then for a shorter epoch with more oversampling."""

    def run_phase(repeat_counts: Indices, phase_config: TrainingConfig, progress_file_name: str) -> None:
        review_indices = np.arange(len(repeat_counts)).repeat(repeat_counts)
        run_training_loop(
            network,
            lambda batch: train_objective.compute_loss(review_indices[batch]),
            train_objective.lengths[review_indices],
            dev_objective.compute_log_likelihood,
            phase_config,
            checkpoint_directory / progress_file_name,
        )

    draws = np.random.default_rng(config.seed).random(len(oversampling))
    run_phase(np.maximum(oversampling, draws < config.sample_fraction), config, PROGRESS_FILE)
    if oversampling.any():
        print_status("Oversampling the reviews with aspect labels for a final epoch")
        torch.manual_seed(config.seed)
        previous_weights = copy_weights(network)
        is_sampled = draws < _FINAL_SAMPLE_FRACTION * config.sample_fraction
        run_phase(
            np.where(oversampling, _FINAL_OVERSAMPLING_FACTOR * oversampling, is_sampled),
            replace(config, epochs=1, learning_rate=config.learning_rate / 2),
            SYNTHETIC_PROGRESS_FILE,
        )
        interpolate_weights(network, previous_weights, _FINAL_SHRINKAGE)
