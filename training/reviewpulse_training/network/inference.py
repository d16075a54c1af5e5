"""A torch model behind the `Scorer`, so that training calibrates and labels with the serving code."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from reviewpulse.model.network import LstmNetwork, Network, NetworkOutput
from reviewpulse.model.persistence import FORMAT_VERSION, Manifest
from reviewpulse.schema.records import Review
from reviewpulse.scoring.custom_aspects import CustomAspects
from reviewpulse.scoring.inference import InferenceResult
from reviewpulse.scoring.scorer import Scorer
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.network.bilstm import BiLstmEa
from reviewpulse_training.network.trainer import DEVICE

_MAX_BATCH_CELLS = 65_536 if DEVICE.type == "cuda" else 2048
_CHUNK_SIZE = 10_000


def create_scorer(model: TrainedModel) -> Scorer:
    module = model.network.to(DEVICE).eval()

    @torch.no_grad()
    def run_forward_pass(batch: Sequence[NDArray[Any]]) -> NetworkOutput:
        outputs = module(*(torch.from_numpy(array).to(DEVICE) for array in batch))
        return NetworkOutput(*(tensor.contiguous().cpu().numpy() for tensor in outputs))

    network: Network
    if isinstance(module, BiLstmEa):
        network = LstmNetwork(run_forward_pass, module.layout, _MAX_BATCH_CELLS)
    else:
        from reviewpulse.model.encoder import EncoderNetwork

        network = EncoderNetwork(module.tokenizer, run_forward_pass, _MAX_BATCH_CELLS)
    return Scorer(
        Manifest(FORMAT_VERSION, "checkpoint", {}, model.description),
        model.parameters,
        network,
        CustomAspects({}),
    )


def run_inference(scorer: Scorer, reviews: Sequence[LabelledReview]) -> Iterator[InferenceResult]:
    """Yield the results of consecutive chunks of `reviews`."""
    for start in range(0, len(reviews), _CHUNK_SIZE):
        chunk = reviews[start : start + _CHUNK_SIZE]
        yield scorer.engine.run_inference(
            [Review(0, review.text, None, review.domain, review.language) for review in chunk]
        )
