"""The resumable training loop, shared by the served network and the neural baselines."""

import copy
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from reviewpulse.atomic_write import write_atomically
from reviewpulse.progress import iterate_with_progress, print_status
from reviewpulse.text.ragged import Indices
from reviewpulse_training.config import TrainingConfig

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_SAVE_INTERVAL_SECONDS = 60
_WARMUP_FRACTION = 0.02
_TOKENS_PER_REVIEW = 100
"""A longer review counts as proportionally more than one towards the batch size."""


def create_batches(lengths: Indices, batch_size: int, rng: np.random.Generator) -> list[Indices]:
    """Return batches of reviews of similar length, in random order."""
    order = np.argsort(lengths * rng.uniform(0.93, 1.07, len(lengths)))
    batch_indices = np.maximum(lengths[order] / _TOKENS_PER_REVIEW, 1).cumsum() // batch_size
    batches = np.split(order, np.flatnonzero(np.diff(batch_indices)) + 1)
    return [batches[index] for index in rng.permutation(len(batches))]


def run_training_loop(
    network: nn.Module,
    compute_loss: Callable[[Indices], Tensor],
    lengths: Indices,
    compute_dev_score: Callable[[], float],
    config: TrainingConfig,
    progress_file: Path | None = None,
    embedding_rate_factor: float = 1,
) -> None:
    """Minimize `compute_loss`, a sum over a batch, and load the epoch with the best dev score into `network`.

    With a `progress_file`, an interrupted run resumes; on a CPU, its result equals an uninterrupted run's.
    `embedding_rate_factor` multiplies the learning rate of the word vectors.
    """
    dense_parameters, sparse_parameters = _partition_parameters(network)
    optimizers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(dense_parameters, weight_decay=0.01, fused=True)
    ]
    if sparse_parameters:
        optimizers.append(torch.optim.SparseAdam(sparse_parameters))
    # The keys of `state`, with "parts" and "random", are the format of `progress_file`.
    components: list[Any] = [network, *optimizers]
    state: dict[str, Any] = {"epoch": 0, "step": 0, "best": None, "best_quality": -np.inf}
    if progress_file and progress_file.exists():
        state = _load_progress(progress_file, components)
        print_status(f"Resuming after {state['epoch']} epochs and {state['step']} steps")

    last_save_time = time.monotonic()
    for epoch in range(state["epoch"], config.epochs):
        title = f"Epoch {epoch + 1} of {config.epochs}"
        batches = create_batches(lengths, config.batch_size, np.random.default_rng([config.seed, epoch]))
        network.train()
        for step in iterate_with_progress(range(state["step"], len(batches)), title):
            (compute_loss(batches[step]) / config.batch_size).backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(dense_parameters, 1.0)
            fraction_done = (epoch + (step + 0.5) / len(batches)) / config.epochs
            learning_rate = config.learning_rate * min(fraction_done / _WARMUP_FRACTION, 1 - fraction_done)
            for optimizer, rate_factor in zip(optimizers, (1, embedding_rate_factor), strict=False):
                optimizer.param_groups[0]["lr"] = learning_rate * rate_factor
                optimizer.step()
                optimizer.zero_grad()
            state["step"] = step + 1
            if time.monotonic() - last_save_time > _SAVE_INTERVAL_SECONDS:
                _save_progress(progress_file, state, components)
                last_save_time = time.monotonic()
        network.eval()
        dev_score = float(compute_dev_score())
        print_status(f"{title}: dev {dev_score:.4f}")
        if dev_score > state["best_quality"]:
            state.update(best=copy.deepcopy(network.state_dict()), best_quality=dev_score)
        state.update(epoch=epoch + 1, step=0)
        _save_progress(progress_file, state, components)
        last_save_time = time.monotonic()
    network.load_state_dict(state["best"])
    network.eval()


def copy_weights(network: nn.Module) -> list[Tensor]:
    return [parameter.detach().clone() for parameter in network.parameters()]


def interpolate_weights(network: nn.Module, target_weights: list[Tensor], fraction: float) -> None:
    """Move each parameter by `fraction` of the distance to `target_weights`, a result of `copy_weights`."""
    for parameter, target in zip(network.parameters(), target_weights, strict=True):
        parameter.data.lerp_(target, fraction)


def _partition_parameters(network: nn.Module) -> tuple[list[Tensor], list[Tensor]]:
    """Return the parameters with dense gradients, and those with sparse gradients.

    Saved optimizer state is positional, so the order comes from the state dict, which `STORED_NAMES` pins.
    """
    sparse_ids = {
        id(module.weight)
        for module in network.modules()
        if isinstance(module, nn.Embedding) and module.sparse
    }
    tensors = network.state_dict(keep_vars=True).values()
    parameters: list[Tensor] = [tensor for tensor in tensors if isinstance(tensor, nn.Parameter)]
    return (
        [parameter for parameter in parameters if id(parameter) not in sparse_ids],
        [parameter for parameter in parameters if id(parameter) in sparse_ids],
    )


def _save_progress(progress_file: Path | None, state: dict[str, Any], components: list[Any]) -> None:
    if progress_file:
        state_dicts = [component.state_dict() for component in components]
        with write_atomically(progress_file) as temporary_path:
            torch.save({**state, "parts": state_dicts, "random": torch.get_rng_state()}, temporary_path)


def _load_progress(progress_file: Path, components: list[Any]) -> dict[str, Any]:
    """Restore `components` and torch's random generator, and return the state of the loop."""
    state: dict[str, Any] = torch.load(progress_file, map_location="cpu", weights_only=True)
    for component, state_dict in zip(components, state.pop("parts"), strict=True):
        component.load_state_dict(state_dict)
    torch.set_rng_state(state.pop("random"))
    return state
