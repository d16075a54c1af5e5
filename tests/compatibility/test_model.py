"""A model directory and checkpoints written by release 0.1.0 remain usable."""

import csv
import lzma
import re
import shutil

import numpy as np
import onnx
import pytest
import torch

from reviewpulse import Scorer
from tests.compatibility.helpers import (
    RELEASE_DIRECTORY,
    assert_subset,
    list_key_paths,
    load_json,
    load_json_lines,
    parse_json_lines,
    run_cli,
)

MODEL_DIRECTORY = RELEASE_DIRECTORY / "model"
REVIEWS_FILE = RELEASE_DIRECTORY / "reviews.jsonl"
TRAINING_FLAGS = (
    "--from-scratch --epochs 2 --dimensions 4 --hidden 6 --batch-size 16 --written 0 "
    "--learning-rate 0.03 --seed 7"
).split()


def list_stored_names(model_directory):
    graph = onnx.load(model_directory / "network.onnx").graph
    with np.load(model_directory / "tables.npz") as tables:
        return {
            *list_key_paths(load_json(model_directory / "manifest.json")),
            *list_key_paths(load_json(model_directory / "vocabulary.json"), "vocabulary"),
            *(f"table:{key}" for key in tables),
            *(f"input:{tensor.name}" for tensor in graph.input),
            *(f"output:{tensor.name}" for tensor in graph.output),
            *(f"initializer:{tensor.name}" for tensor in graph.initializer),
        }


def load_expected_records():
    """The release chose `stars.value` among all five stars. It is now chosen within the label.

    `evidence` is also weighted differently, so its words are not compared.
    """
    records = load_json_lines("scored-tiny.jsonl")
    for record in filter(lambda record: "stars" in record, records):
        del record["evidence"]
        candidates = {"negative": (1, 2), "neutral": (3,), "positive": (4, 5)}[record["sentiment"]["label"]]
        probabilities = record["stars"]["probabilities"]
        record["stars"]["value"] = max((probabilities[star - 1], -star, star) for star in candidates)[2]
    return records


def test_model_produces_released_records():
    scorer, reviews = Scorer.load(MODEL_DIRECTORY), load_json_lines(REVIEWS_FILE)
    assert scorer.name == load_json("model/manifest.json")["name"]
    assert_subset(load_expected_records(), scorer.score(reviews))
    stars = [record.get("stars", {}).get("value") for record in load_expected_records()]
    assert_subset(load_json("score-columns.json") | {"sentiment_stars": stars}, scorer.score_columns(reviews))


def test_finished_checkpoint_exports_with_released_names_and_scores(tmp_path):
    run_cli("export", RELEASE_DIRECTORY / "checkpoint-finished", "--output", tmp_path / "model")
    assert not list_stored_names(MODEL_DIRECTORY) - list_stored_names(tmp_path / "model")
    expected_records = load_expected_records()
    for record in expected_records:
        record.pop("model", None)  # The checksum depends on the version of the ONNX exporter.
    assert_subset(expected_records, Scorer.load(tmp_path / "model").score(load_json_lines(REVIEWS_FILE)))


def test_interrupted_checkpoint_resumes_to_released_weights(tmp_path):
    checkpoint = shutil.copytree(RELEASE_DIRECTORY / "checkpoint-interrupted", tmp_path / "checkpoint")
    compressed_file = checkpoint / "progress.pt.xz"
    (checkpoint / "progress.pt").write_bytes(lzma.decompress(compressed_file.read_bytes()))
    compressed_file.unlink()
    released_progress = torch.load(checkpoint / "progress.pt", weights_only=True)
    run_cli("train", RELEASE_DIRECTORY / "training.jsonl", *TRAINING_FLAGS, "--output", checkpoint)

    # A run that ignored progress.pt would compute the same weights, but would not update that file.
    progress = torch.load(checkpoint / "progress.pt", weights_only=True)
    assert released_progress.keys() <= progress.keys()
    assert (released_progress["epoch"], progress["epoch"]) == (1, 2)
    expected_weights = torch.load(RELEASE_DIRECTORY / "checkpoint-finished/network.pt", weights_only=True)
    weights = torch.load(checkpoint / "network.pt", weights_only=True)
    for name, expected in expected_weights.items():
        torch.testing.assert_close(weights[name], expected, atol=0.02, rtol=0.02)
    expected_keys = list_key_paths(load_json("checkpoint-finished/checkpoint.json"))
    assert not expected_keys - list_key_paths(load_json(checkpoint / "checkpoint.json"))


def test_fine_tuning_accepts_released_model_and_checkpoint(tmp_path):
    # `data_sha256` in this checkpoint covers the serialized rows and the description of the base model.
    checkpoint = shutil.copytree(RELEASE_DIRECTORY / "checkpoint-fine-tuning", tmp_path / "checkpoint")
    data_file = RELEASE_DIRECTORY / "fine-tuning.jsonl"
    run_cli("train", data_file, "--model", MODEL_DIRECTORY, "--epochs", 1, "--output", checkpoint)
    expected, actual = load_json("fine-tuning-result.json"), load_json(checkpoint / "checkpoint.json")
    assert not list_key_paths(expected) - list_key_paths(actual)
    del expected["result"]["dev_quality"]  # One different prediction would exceed the tolerance.
    assert_subset(expected, actual)


def test_evaluate_prints_released_json():
    data_file = RELEASE_DIRECTORY / "reviews-labelled.jsonl"
    output = run_cli("evaluate", data_file, "--model", MODEL_DIRECTORY, "--json")
    expected, (actual,) = load_json("evaluate.json"), parse_json_lines(output)
    assert not list_key_paths(expected) - list_key_paths(actual)
    for result in expected["results"]:  # These two depend on `stars.value`: see `load_expected_records`.
        del result["tasks"]["stars"], result["star_error"]
    assert_subset(expected, actual)


def test_compare_prints_released_keys():
    # The baseline is the packaged model, which a later release may replace, so values are not compared.
    output = run_cli("compare", REVIEWS_FILE, "--model", MODEL_DIRECTORY)
    assert not list_key_paths(load_json_lines("compare.jsonl")) - list_key_paths(parse_json_lines(output))


def test_explain_prints_released_term_set():
    def parse_terms(output):
        return {term: float(share) for term, share in re.findall(r"^ *(S-?\d) ([\d.]+)", output, re.M)}

    expected = parse_terms((RELEASE_DIRECTORY / "explain.txt").read_text("utf-8"))
    assert len(expected) == 17
    output = run_cli("explain", "the staff was not wonderful :(", "--model", MODEL_DIRECTORY)
    assert_subset(expected, parse_terms(output))


@pytest.mark.parametrize("file_name", ["scored.jsonl", "scored.csv"])
def test_score_writes_released_fields(tmp_path, file_name):
    def read_field_names(path):
        if path.suffix == ".jsonl":
            return list_key_paths(load_json_lines(path))
        with path.open(encoding="utf-8-sig", newline="") as file:
            return set(next(csv.reader(file)))

    run_cli("score", REVIEWS_FILE, "--output", tmp_path / file_name)
    assert not read_field_names(RELEASE_DIRECTORY / file_name) - read_field_names(tmp_path / file_name)
