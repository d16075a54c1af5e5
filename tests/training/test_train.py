from dataclasses import fields, replace

import pytest
import torch

from reviewpulse.errors import UserError
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.config import STORED_KEYS, TrainingConfig
from reviewpulse_training.data.datasets import read_labelled_file
from reviewpulse_training.data.sources import TrainingSources
from reviewpulse_training.network import trainer
from reviewpulse_training.train import train_model
from tests.support.sample_data import make_datasets

CONFIG = TrainingConfig(epochs=2, embedding_size=8, hidden_size=8, batch_size=32, synthetic_repeats=0)


@pytest.fixture
def sources():
    return TrainingSources(*make_datasets(400))


def assert_models_equal(actual, expected):
    torch.testing.assert_close(actual.network.state_dict(), expected.network.state_dict(), rtol=0, atol=0)
    assert actual.description == expected.description


def test_interrupted_run_resumes_to_identical_model(sources, tmp_path, monkeypatch, capsys):
    expected_model = train_model(sources, CONFIG, tmp_path / "uninterrupted")

    def interrupt_second_epoch(steps, title):
        yield from steps[:4] if "2 of" in title else steps
        if "2 of" in title:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "iterate_with_progress", interrupt_second_epoch)
        patch.setattr(trainer, "_SAVE_INTERVAL_SECONDS", 0)
        train_model(sources, CONFIG, tmp_path / "resumed")
    with pytest.raises(UserError, match="not finished"):
        TrainedModel.from_checkpoint(tmp_path / "resumed")

    assert_models_equal(train_model(sources, CONFIG, tmp_path / "resumed"), expected_model)
    assert "Resuming after 1 epochs and 4 steps" in capsys.readouterr().err
    assert_models_equal(TrainedModel.from_checkpoint(tmp_path / "resumed"), expected_model)


def test_checkpoint_of_different_run_is_not_overwritten(sources, tmp_path):
    train_model(sources, CONFIG, tmp_path / "run")
    with pytest.raises(UserError, match="--seed 0, not 1"):
        train_model(sources, replace(CONFIG, seed=1), tmp_path / "run")


def test_every_config_field_is_stored_and_restored():
    assert list(STORED_KEYS) == [field.name for field in fields(TrainingConfig)]
    assert TrainingConfig.from_stored(CONFIG.to_stored()) == CONFIG


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [('{"text": "a"}\n', "--rating-field"), ('\n{"text": "a", "rating": 7}\n', "line 2"), ("", "no reviews")],
)
def test_invalid_training_file_is_rejected_with_cause(tmp_path, content, expected_message):
    (data_file := tmp_path / "invalid.jsonl").write_text(content)
    with pytest.raises(UserError, match=expected_message):
        read_labelled_file(data_file)


def test_training_data_with_one_polarity_is_rejected(sources, tmp_path):
    positive_sets = {"tiny": [review for review in sources.train_sets["tiny"] if review.rating == 5]}
    with pytest.raises(UserError, match="is negative"):
        train_model(replace(sources, train_sets=positive_sets), CONFIG, tmp_path / "run")


def test_unwritable_checkpoint_directory_is_rejected(sources, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Cannot write"):
        train_model(sources, CONFIG, tmp_path / "file" / "run")
