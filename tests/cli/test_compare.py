import json
from dataclasses import replace

import msgspec
import numpy as np

from reviewpulse.model.parameters import ARRAYS_FILE, ModelParameters
from reviewpulse.model.persistence import (
    DEFAULT_MODEL_DIRECTORY,
    MANIFEST_FILE,
    compute_checksum,
    read_model_directory,
)
from tests.support.cli_runner import run_cli

REVIEWS = '{"id": "a", "text": "A wonderful film.", "rating": 5}\n{"text": "Awful."}\n{"text": 3}\n'


def write_one_star_model(model_directory):
    """Write a copy of the default model whose ensemble bias predicts one star for every review."""
    manifest, files = read_model_directory(DEFAULT_MODEL_DIRECTORY)
    parameters = ModelParameters.from_files(files)
    ensemble = replace(parameters.ensemble, bias=parameters.ensemble.bias + np.eye(5)[0] * 99)
    files |= replace(parameters, ensemble=ensemble).to_files()
    manifest.sha256[ARRAYS_FILE] = compute_checksum(files[ARRAYS_FILE])
    for name, content in (files | {MANIFEST_FILE: msgspec.json.encode(manifest)}).items():
        (model_directory / name).write_bytes(content)
    return model_directory


def test_compare_lists_only_reviews_with_different_labels(tmp_path):
    result = run_cli("compare", "-", "--model", write_one_star_model(tmp_path), stdin=REVIEWS)
    (line,) = map(json.loads, result.stdout.splitlines())
    assert (line["id"], line["baseline"]["label"], line["model"]["label"]) == ("a", "positive", "negative")
    assert "1 of 2 labels differ" in result.stderr
    assert "matches the baseline on 1 and the model on 0" in result.stderr
    assert "1 more could not be decoded" in result.stderr
