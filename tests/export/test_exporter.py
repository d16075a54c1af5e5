import copy

import pytest
import torch

from reviewpulse import Scorer
from reviewpulse.errors import UserError
from reviewpulse_export.exporter import export_model
from reviewpulse_export.fused_lstm import FusedBiLstm
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.sources import TrainingSources
from reviewpulse_training.train import train_model
from tests.support.sample_data import make_datasets


@pytest.fixture(scope="module", params=["default", "published"])
def shared_model(request, tmp_path_factory):
    config = TrainingConfig(
        architecture=request.param,
        embedding_size=16,
        hidden_size=16,
        batch_size=16,
        learning_rate=0.02,
        synthetic_repeats=0,
    )
    return train_model(
        TrainingSources(*make_datasets()), config, tmp_path_factory.mktemp("export") / "checkpoint"
    )


@pytest.fixture
def model(shared_model):
    return copy.deepcopy(shared_model)


def test_exported_model_predicts_trained_labels(model, tmp_path):
    model_name = export_model(model, tmp_path / "model", "tiny").name
    records = Scorer.load(tmp_path / "model").score(["the film was superb :)", "图书馆很糟糕"])
    assert [record["sentiment"]["label"] for record in records] == ["positive", "negative"]
    assert [record["plts"]["label"] for record in records] == ["positive", "negative"]
    assert records[0]["model"] == model_name


def test_network_round_trips_through_model_directory(model, tmp_path):
    model_name = export_model(model, tmp_path / "first", "tiny").name
    restored_model = TrainedModel.from_model_directory(tmp_path / "first")
    assert torch.equal(restored_model.network.W_c.weight, model.network.W_c.weight)
    export_model(restored_model, tmp_path / "second", "tiny")
    first_record, second_record = (
        Scorer.load(tmp_path / name).score(["the cast was dull"])[0] for name in ("first", "second")
    )
    assert first_record == second_record | {"model": model_name}


def test_network_whose_scores_depend_on_padding_is_rejected(model, tmp_path, monkeypatch):
    original_forward = FusedBiLstm.forward
    monkeypatch.setattr(FusedBiLstm, "forward", lambda self, x, mask: original_forward(self, x, mask | ~mask))
    with pytest.raises(UserError, match="ONNX and torch differ"):
        export_model(model, tmp_path / "model", "tiny")
    assert list(tmp_path.iterdir()) == []


def test_directory_with_unrelated_files_is_not_modified(model, tmp_path):
    (tmp_path / "notes.txt").write_text("unrelated")
    with pytest.raises(UserError, match="do not belong to a model"):
        export_model(model, tmp_path, "tiny")
    assert (tmp_path / "notes.txt").read_text() == "unrelated"
