import json
import random
import re

import numpy as np
import pytest

from reviewpulse import Scorer
from reviewpulse.model.persistence import DEFAULT_MODEL_DIRECTORY
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.data.features import AnnotatedCorpus
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.data.splits import split_train_dev_test
from reviewpulse_training.evaluation.evaluator import evaluate_datasets
from reviewpulse_training.evaluation.holdout import evaluate_holdout
from reviewpulse_training.fine_tuning.prior_bias import compute_prior_bias
from tests.support.cli_runner import run_cli
from tests.support.sample_data import write_reviews

RATING_BY_NEW_WORD = {"zorbly": 10, "quonked": 2}


def generate_csv_rows(row_count):
    rng = random.Random(0)
    for index in range(row_count):
        word, subject = rng.choice(list(RATING_BY_NEW_WORD)), rng.choice(["desk", "room", "shelf", "annex"])
        yield f"The library {subject} on day {index} was {word},{RATING_BY_NEW_WORD[word]}\n"


def test_fine_tuning_learns_new_words_and_retains_base_predictions(tmp_path):
    data_file = tmp_path / "survey.csv"
    checkpoint_directory, model_directory = tmp_path / "checkpoint", tmp_path / "model"
    data_file.write_text("Comment,Rating\n" + "".join(generate_csv_rows(600)))
    result = run_cli("train", data_file, "--rating-max", 10, "--output", checkpoint_directory)
    assert result.returncode == 0, result.stderr
    polarity_line = next(line for line in result.stdout.splitlines() if "Polarity" in line)
    base_f1, fine_tuned_f1 = map(float, re.findall(r"([\d.]+) \[", polarity_line))
    assert base_f1 < 80 < 95 < fine_tuned_f1

    assert run_cli("export", checkpoint_directory, "--output", model_directory).returncode == 0
    texts = [
        "The library cafe was zorbly",
        "The library cafe was quonked",
        "剧情很精彩",
        "A dull, awful film",
    ]
    scores = [record["sentiment"]["score"] for record in Scorer.load(model_directory).score(texts)]
    assert np.sign(scores).tolist() == [1, -1, 1, -1]
    output = run_cli("score", "--model", model_directory, "--text", "The librarians were rude").stdout
    mentions = json.loads(output)["aspects"]
    assert [(mention["aspect"], mention["label"]) for mention in mentions] == [("staff", "negative")]


def test_inherited_setting_requires_from_scratch(tmp_path):
    result = run_cli("train", write_reviews(tmp_path / "tiny.jsonl", 50), "--hidden", 16)
    assert result.returncode != 0
    assert "--hidden is 16" in result.stderr
    assert "--from-scratch" in result.stderr


def test_holdout_scores_of_base_model_equal_those_of_evaluate():
    texts = ["The library opens at nine", "It has two floors", "Rude staff", "A lovely room", "We parked"]
    reviews = [LabelledReview(text, "en", "library", stars) for text in texts for stars in (1, 3, 5)]
    reviews += [LabelledReview(text, "en", "library", 3) for text in texts[:2]]
    (evaluation,) = evaluate_datasets(Scorer.load(), {"sample": reviews})
    expected_scores = {name: task.f1 for name, task in evaluation.tasks.items()}
    base_model = TrainedModel.from_model_directory(DEFAULT_MODEL_DIRECTORY)
    assert evaluate_holdout(base_model, reviews) == expected_scores


def test_duplicate_reviews_fall_in_same_split():
    reviews = [LabelledReview(f"Review {index % 500}", rating=5) for index in range(1000)]
    train_texts, dev_texts, test_texts = (
        {review.text for review in split} for split in split_train_dev_test(reviews)
    )
    assert len(train_texts) + len(dev_texts) + len(test_texts) == 500
    assert (len(train_texts), len(test_texts)) == pytest.approx((350, 100), abs=25)


def test_prior_bias_changes_only_for_observed_stars_and_groups():
    labels = ["positive"] * 900 + ["negative"] * 100
    reviews = [LabelledReview("A film", "en", "movie", label=label) for label in labels]
    parameters = TrainedModel.from_model_directory(DEFAULT_MODEL_DIRECTORY).parameters
    annotated_corpus = AnnotatedCorpus.from_datasets({"sample": reviews}, parameters)
    prior_bias = compute_prior_bias(np.zeros((4, 5), np.float32), annotated_corpus)
    assert np.sign(prior_bias[0]).tolist() == [-1, -1, 0, 1, 1]
    assert not prior_bias[1:].any()
    assert compute_prior_bias(prior_bias, annotated_corpus) == pytest.approx(prior_bias, abs=0.03)
