import json
import shutil

import msgspec
import onnxruntime
import pytest

from reviewpulse import Scorer
from reviewpulse.errors import UserError
from reviewpulse.model.network import ONNX_INPUT_NAMES, ONNX_OUTPUT_NAMES
from reviewpulse.model.parameters import ARRAYS_FILE, VOCABULARY_FILE, ModelParameters
from reviewpulse.model.persistence import (
    DEFAULT_MODEL_DIRECTORY,
    GRAPH_FILE,
    MANIFEST_FILE,
    compute_checksum,
    read_model_directory,
)

FILE_NAMES = ("manifest.json", "network.onnx", "tables.npz", "vocabulary.json")


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path / "model")


def test_default_model_is_at_most_25_megabytes():
    assert sum(path.stat().st_size for path in DEFAULT_MODEL_DIRECTORY.iterdir()) <= 25_000_000


@pytest.mark.parametrize("file_name", FILE_NAMES)
@pytest.mark.parametrize("corruption", ["truncate", "delete"])
def test_error_names_truncated_or_missing_file(model_directory, file_name, corruption):
    path = model_directory / file_name
    if corruption == "truncate":
        path.write_bytes(path.read_bytes()[:-20])
    else:
        path.unlink()
    with pytest.raises(UserError, match=file_name):
        Scorer.load(model_directory)


def test_newer_format_version_requires_upgrade(model_directory):
    (model_directory / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="Upgrade"):
        Scorer.load(model_directory)


def test_parameter_files_round_trip_to_identical_bytes():
    manifest, files = read_model_directory(DEFAULT_MODEL_DIRECTORY)
    serialized_files = ModelParameters.from_files(files).to_files()
    for file_name in (ARRAYS_FILE, VOCABULARY_FILE):
        assert compute_checksum(serialized_files[file_name]) == manifest.sha256[file_name]


def test_manifest_round_trips_with_stored_keys():
    manifest, _ = read_model_directory(DEFAULT_MODEL_DIRECTORY)
    expected = json.loads((DEFAULT_MODEL_DIRECTORY / MANIFEST_FILE).read_bytes())
    expected["description"].setdefault("leaning", [])
    assert msgspec.to_builtins(manifest) == expected


def test_onnx_names_match_stored_graph():
    session = onnxruntime.InferenceSession(DEFAULT_MODEL_DIRECTORY / GRAPH_FILE)
    assert tuple(node.name for node in session.get_inputs()) == ONNX_INPUT_NAMES
    assert tuple(node.name for node in session.get_outputs()) == ONNX_OUTPUT_NAMES
