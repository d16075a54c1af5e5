"""Calibration: the ensemble is fitted to the values that serving computes for the dev reviews."""

from collections.abc import Collection
from dataclasses import replace

import msgspec
import numpy as np

from reviewpulse.model.ensemble import EnsembleInput
from reviewpulse.progress import print_status
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.data.corpus import Corpus, TokenizedTexts
from reviewpulse_training.data.reviews import Datasets, flatten_datasets
from reviewpulse_training.estimators.ensemble import fit_ensemble
from reviewpulse_training.evaluation.dev_scores import compute_dev_scores
from reviewpulse_training.network.inference import create_scorer, run_inference


def calibrate_model(
    model: TrainedModel, dev_sets: Datasets, synthetic_names: Collection[str] = ()
) -> TrainedModel:
    """Return `model` with its ensemble refitted from its current values, and with its dev scores."""
    print_status("Calibrating on dev")
    parameters = model.parameters
    corpus = Corpus.from_datasets(dev_sets, TokenizedTexts.from_datasets(dev_sets), parameters.vocabulary)
    chunks = [
        result.ensemble_input for result in run_inference(create_scorer(model), flatten_datasets(dev_sets))
    ]
    inputs = EnsembleInput(*map(np.concatenate, zip(*chunks, strict=True)))
    ensemble = fit_ensemble(inputs, corpus, corpus.build_dataset_mask(synthetic_names), parameters.ensemble)
    description = msgspec.structs.replace(
        model.description, dev_quality=compute_dev_scores(inputs, ensemble, corpus)
    )
    return TrainedModel(model.network.cpu(), replace(parameters, ensemble=ensemble), description)
