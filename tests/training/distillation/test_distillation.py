import json
import random
from dataclasses import replace

import msgspec
import pytest

from reviewpulse import Scorer
from reviewpulse.errors import UserError
from reviewpulse.model.persistence import DEFAULT_MODEL_DIRECTORY
from reviewpulse_export.exporter import export_model
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.datasets import read_labelled_file
from reviewpulse_training.data.reviews import LabelledReview, flatten_datasets
from reviewpulse_training.distillation import labelling
from reviewpulse_training.distillation.augmentation import cut_excerpts
from reviewpulse_training.distillation.labelling import Teachers
from reviewpulse_training.network.inference import create_scorer
from reviewpulse_training.train import train_model

REVIEW = {"text": "The seats are great. Please add more printers.", "domain": "library", "language": "en"}
EXPECTED_MENTIONS = [("space", "seating", "positive", False), ("technology", "printing", "negative", True)]
STUDENT_CONFIG = TrainingConfig(
    embedding_size=16,
    hidden_size=16,
    epochs=5,
    batch_size=16,
    learning_rate=0.03,
    word_dropout=0,
    dropout=0,
    synthetic_repeats=0,
    variant_count=0,
)


def list_mentions(record):
    return [
        (mention["aspect"], mention["topic"], mention["label"], mention["request"])
        for mention in record["aspects"]
    ]


def strip_labels(reviews):
    return [LabelledReview(review.text, review.language, review.domain) for review in reviews]


def test_exported_encoder_serves_topics_and_requests_independently_of_batch(teacher_directory, tmp_path):
    export_model(TrainedModel.from_checkpoint(teacher_directory), tmp_path / "model", "encoder")
    scorer = Scorer.load(tmp_path / "model")
    (record,) = scorer.score([REVIEW])
    assert list_mentions(record) == EXPECTED_MENTIONS
    assert record["sentiment"]["request"]
    batched_record, long_record, symbols_record = scorer.score(
        [REVIEW, REVIEW | {"text": "seats " * 600}, "\u0301?"]
    )
    assert batched_record["aspects"] == record["aspects"]
    assert (record["truncated"], long_record["truncated"]) == (False, True)
    assert symbols_record["sentiment"]["label"] == "neutral"


def test_student_learns_topics_from_teacher_alone(sources, teacher_directory, tmp_path):
    reviews = flatten_datasets(sources.train_sets)
    rated = [LabelledReview(review.text, "en", "library", label=review.polarity) for review in reviews[:60]]
    sources = replace(
        sources, train_sets={"rated": rated}, unlabelled_sets={"more": strip_labels(reviews) * 3}
    )
    model = train_model(sources, STUDENT_CONFIG, tmp_path / "student", Teachers([teacher_directory]))
    assert list_mentions(create_scorer(model).score([REVIEW])[0]) == EXPECTED_MENTIONS
    assert model.description.training_rows["more-unlabelled"] == 3 * len(reviews)


def test_soft_labels_are_cached_and_can_be_read_from_file(sources, teacher_directory, tmp_path, monkeypatch):
    reviews, teachers = strip_labels(flatten_datasets(sources.dev_sets)), Teachers([teacher_directory])
    labelled = teachers.label_reviews(reviews, tmp_path)
    monkeypatch.delattr(labelling, "predict_soft_labels")
    assert teachers.label_reviews(reviews, tmp_path) == labelled
    (path := tmp_path / "soft.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(labelled))
    assert read_labelled_file(path) == labelled


def test_initial_model_keeps_its_predictions_under_a_new_vocabulary(sources, tmp_path):
    initial_model = TrainedModel.from_model_directory(DEFAULT_MODEL_DIRECTORY)
    config = replace(
        TrainingConfig.from_stored(initial_model.description.settings),
        synthetic_repeats=0,
        epochs=1,
        learning_rate=1e-9,
    )
    model = train_model(sources, config, tmp_path / "run", initial_model=initial_model)
    assert len(model.parameters.vocabulary) < 5000 < len(initial_model.parameters.vocabulary)
    expected, actual = (
        create_scorer(scored_model).score([REVIEW])[0] for scored_model in (initial_model, model)
    )
    assert (actual["network"], actual["aspects"]) == (expected["network"], expected["aspects"])
    with pytest.raises(UserError, match="--hidden"):
        train_model(sources, replace(config, hidden_size=3), tmp_path / "other", initial_model=initial_model)


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        (
            {"label": "good", "aspects": {"plot": "positive"}},
            "plot.* is not an aspect or topic of the domain library",
        ),
        ({"soft_labels": {"stars": [1, 0]}}, "length 5"),
        ({"soft_labels": {"stars": [2, 0, 0, 0, 0]}}, "<= 1"),
    ],
)
def test_invalid_detailed_labels_are_rejected_with_their_line(tmp_path, fields, expected_message):
    (path := tmp_path / "invalid.jsonl").write_text(json.dumps(REVIEW | fields) + "\n")
    with pytest.raises(UserError, match=f"line 1: .*{expected_message}"):
        read_labelled_file(path)


def test_excerpts_are_unlabelled_sentences_of_long_reviews():
    text = " ".join(f"This is sentence number {index} of the review." for index in range(20))
    reviews = [
        LabelledReview(text, "en", "movie", 5),
        LabelledReview("Short. Very short. Too short.", rating=1),
    ]
    excerpts = list(cut_excerpts(reviews, random.Random(0)))
    assert len(excerpts) == 3
    assert all(
        excerpt.text in text and excerpt.text.endswith(".") and not excerpt.has_label for excerpt in excerpts
    )
