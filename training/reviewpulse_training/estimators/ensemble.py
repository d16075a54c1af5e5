"""Fitting of the stacking ensemble's weights on dev, which also calibrates its probabilities."""

import numpy as np
import torch
from numpy.typing import NDArray

from reviewpulse.model.ensemble import (
    CALIBRATION_GROUP_COUNT,
    STAR_COUNT,
    EnsembleInput,
    StackingEnsemble,
    compute_length_weights,
)
from reviewpulse_training.data.corpus import NO_DOMAIN, Corpus
from reviewpulse_training.network.loss import compute_star_losses

INITIAL_ENSEMBLE = StackingEnsemble(
    np.tile(np.array([0.7, 0.3, 0], np.float32), (CALIBRATION_GROUP_COUNT, 2, 1)),
    np.zeros((CALIBRATION_GROUP_COUNT, 2, STAR_COUNT), np.float32),
)
INITIAL_ENCODER_ENSEMBLE = StackingEnsemble(
    np.tile(np.array([1, 0, 0], np.float32), (CALIBRATION_GROUP_COUNT, 2, 1)), INITIAL_ENSEMBLE.bias
)
_L2_PENALTY = 20.0
"""Keeps a calibration group with few dev reviews near its initial values."""
_NO_DOMAIN_WEIGHT, _SYNTHETIC_WEIGHT = 0.1, 4


def fit_ensemble(
    inputs: EnsembleInput,
    dev_corpus: Corpus,
    is_synthetic: NDArray[np.bool_],
    initial: StackingEnsemble,
) -> StackingEnsemble:
    """Calibrate for a uniform prior over the stars, regardless of the dev sets' distributions."""
    initial_weights, initial_bias = torch.tensor(initial.weights), torch.tensor(initial.bias)
    weights, bias = initial_weights.clone().requires_grad_(), initial_bias.clone().requires_grad_()
    source_weights = np.where(
        dev_corpus.domains == NO_DOMAIN, _NO_DOMAIN_WEIGHT, np.where(is_synthetic, _SYNTHETIC_WEIGHT, 1)
    )
    sample_weights = torch.from_numpy(
        dev_corpus.balancing_weights * source_weights * ~inputs.is_uninformative
    )
    method_logits, prior_offsets = (
        torch.from_numpy(inputs.method_logits),
        torch.from_numpy(inputs.prior_offsets),
    )
    calibration_groups = inputs.calibration_groups
    star_targets = torch.from_numpy(dev_corpus.star_targets)
    uniform_priors = torch.from_numpy(np.sign(dev_corpus.priors))
    length_weights = torch.from_numpy(compute_length_weights(inputs.lengths))[:, None]
    optimizer = torch.optim.LBFGS([weights, bias], max_iter=100, line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        review_weights, review_bias = (
            torch.lerp(parameter[calibration_groups, 0], parameter[calibration_groups, 1], length_weights)
            for parameter in (weights, bias)
        )
        logits = torch.einsum("rms,rm->rs", method_logits, review_weights) + review_bias + prior_offsets
        penalty = _L2_PENALTY * (
            (weights - initial_weights).square().sum() + (bias - initial_bias).square().sum()
        )
        star_losses = compute_star_losses(logits, star_targets, uniform_priors)
        loss = ((star_losses * sample_weights).sum() + penalty) / len(dev_corpus)
        loss.backward()  # type: ignore[no-untyped-call]
        return loss

    optimizer.step(compute_loss)  # type: ignore[no-untyped-call]
    return StackingEnsemble(weights.detach().numpy(), bias.detach().numpy())
