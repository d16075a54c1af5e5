"""F1 before and after fine-tuning: `python -m benchmarks.fine_tuning DATA CHECKPOINT_DIRECTORY`."""

import random
import tempfile
from pathlib import Path
from typing import Annotated

import cyclopts
from cyclopts import Parameter

from reviewpulse.model.persistence import DEFAULT_MODEL_DIRECTORY
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.datasets import Split, read_split
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.data.sources import TrainingSources
from reviewpulse_training.data.splits import split_train_dev_test
from reviewpulse_training.evaluation.holdout import evaluate_holdout
from reviewpulse_training.fine_tuning.fine_tune import fine_tune_model
from reviewpulse_training.train import train_model

_MOVIE_DATASETS = ("douban", "imdb-headlines")
_MOVIE_SAMPLE_SIZE = 50_000
_TARGET_DATASETS = ("places", "apps", "zh-services")


def run_benchmark(
    data_directory: Annotated[Path, Parameter(name="--data")],
    checkpoint_directory: Path,
    *,
    split: Split = "test",
    seed_count: Annotated[int, Parameter(name="--seeds")] = 3,
) -> None:
    """Fine-tune the packaged model, and a movie-only model that was not trained on the target datasets.

    Parameters
    ----------
    checkpoint_directory
        Checkpoint of the movie-only model, which is trained first if it is missing.
    seed_count
        Number of random samples of 200 and of 500 reviews.
    """
    if not (checkpoint_directory / "network.pt").exists():
        train_sets, dev_sets = (
            read_split(data_directory, name, _MOVIE_DATASETS) for name in ("train", "dev")
        )
        train_sets = {name: _sample_reviews(rows, _MOVIE_SAMPLE_SIZE, 0) for name, rows in train_sets.items()}
        config = TrainingConfig(epochs=2, batch_size=192, learning_rate=0.006, synthetic_repeats=0)
        train_model(TrainingSources(train_sets, dev_sets), config, checkpoint_directory)
    movie_model = TrainedModel.from_checkpoint(checkpoint_directory)
    packaged_model = TrainedModel.from_model_directory(DEFAULT_MODEL_DIRECTORY)
    test_sets = read_split(data_directory, split, _TARGET_DATASETS)

    def measure_fine_tuned_f1(
        base_model: TrainedModel, dataset_name: str, reviews: list[LabelledReview], sample_size: int
    ) -> str:
        f1_scores = []
        for seed in range(seed_count if sample_size < 1000 else 1):
            train_reviews, dev_reviews, _ = split_train_dev_test(_sample_reviews(reviews, sample_size, seed))
            with tempfile.TemporaryDirectory() as temporary_directory:
                model = fine_tune_model(
                    base_model,
                    TrainingSources({dataset_name: train_reviews}, {dataset_name: dev_reviews}),
                    TrainingConfig(),
                    Path(temporary_directory),
                )
            f1_scores.append(_compute_f1(model, test_sets[dataset_name]))
        return ", ".join(f"{f1:.1f}" for f1 in f1_scores)

    print("| Base model | Reviews | Before | 200 | 500 | 5,000 |\n|---|---|---|---|---|---|")
    for dataset_name, reviews in read_split(data_directory, "train", _TARGET_DATASETS).items():
        cells = [f"{_compute_f1(movie_model, test_sets[dataset_name]):.1f}"]
        cells += [
            measure_fine_tuned_f1(movie_model, dataset_name, reviews, size) for size in (200, 500, 5000)
        ]
        print(f"| Films only | `{dataset_name}` | {' | '.join(cells)} |", flush=True)
    # The packaged model was trained on the train splits, so it is fine-tuned on the dev splits.
    for dataset_name, reviews in read_split(data_directory, "dev", _TARGET_DATASETS).items():
        base_f1 = _compute_f1(packaged_model, test_sets[dataset_name])
        fine_tuned_f1 = measure_fine_tuned_f1(packaged_model, dataset_name, reviews, 200)
        print(f"| Packaged | `{dataset_name}` | {base_f1:.1f} | {fine_tuned_f1} | | |", flush=True)


def _compute_f1(model: TrainedModel, reviews: list[LabelledReview]) -> float:
    return 100 * evaluate_holdout(model, reviews)["polarity"].value


def _sample_reviews(reviews: list[LabelledReview], sample_size: int, seed: int) -> list[LabelledReview]:
    return random.Random(seed).sample(reviews, sample_size)


if __name__ == "__main__":
    cyclopts.run(run_benchmark)
