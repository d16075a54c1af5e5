"""Computes the model card's metrics and its reliability plot."""

import random
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import cyclopts
import numpy as np
from cyclopts import Parameter
from matplotlib.figure import Figure

from benchmarks.baseline_models import load_bert
from benchmarks.cases import compute_aspect_f1, find_failed_cases, read_cases
from benchmarks.evidence import measure_deletion
from reviewpulse import Scorer
from reviewpulse.schema.records import LABELS
from reviewpulse_training.data.datasets import read_split
from reviewpulse_training.data.reviews import Datasets
from reviewpulse_training.evaluation.evaluator import (
    Prediction,
    compute_calibration,
    evaluate_group,
    predict_reviews,
)
from reviewpulse_training.evaluation.metrics import compute_polarity_confusion

DATASET_NAMES = "douban zh-services imdb-short imdb-long mr letterboxd places en-libraries".split()
_BERT_SAMPLE_SIZE = 300
_EVIDENCE_DATASET_NAMES, _EVIDENCE_SAMPLE_SIZE = ("douban", "imdb-short", "places"), 2000


def run_benchmark(
    data_directory: Annotated[Path, Parameter(name="--data")],
    *,
    cases_directory: Annotated[Path | None, Parameter(name="--cases")] = None,
    model_directory: Annotated[Path | None, Parameter(name="--model")] = None,
    plot_path: Annotated[Path | None, Parameter(name="--plot")] = None,
    include_bert: Annotated[bool, Parameter(name="--bert")] = False,
) -> None:
    """Evaluate a model on the test splits.

    Parameters
    ----------
    cases_directory
        Directory with aspects.jsonl and behaviour.jsonl.
    plot_path
        Output path of the reliability plot.
    include_bert
        Also run the multilingual BERT on a sample of each dataset, which takes minutes.
    """
    scorer, datasets = Scorer.load(model_directory), read_split(data_directory, "test", DATASET_NAMES)
    predictions_by_dataset = {
        name: list(predict_reviews(scorer, datasets[name], name)) for name in DATASET_NAMES
    }
    print("| Set | Polarity F1 | `plts.label` F1 | Five-star accuracy | Refused |\n|---|---|---|---|---|")
    for name, predictions in predictions_by_dataset.items():
        evaluation = evaluate_group(name, "", "", predictions)
        f1, star_metrics = evaluation.tasks["polarity"].f1, evaluation.tasks.get("stars")
        print(
            f"| {name} | {100 * f1.value:.1f} ± {50 * (f1.high - f1.low):.1f} "
            f"| {100 * evaluation.tasks['plts_polarity'].f1.value:.1f} "
            f"| {f'{100 * star_metrics.accuracy.value:.1f}' if star_metrics else ''} "
            f"| {evaluation.refusal_count / len(predictions):.2%} |"
        )
    _report_calibration(predictions_by_dataset, plot_path)
    for name in _EVIDENCE_DATASET_NAMES:
        print(f"Deleting words, {name}:", measure_deletion(scorer, datasets[name][:_EVIDENCE_SAMPLE_SIZE]))
    if cases_directory:
        print("Aspect cases:", compute_aspect_f1(scorer, read_cases(cases_directory / "aspects.jsonl")))
        behaviour_cases = read_cases(cases_directory / "behaviour.jsonl")
        print(f"Behaviour: {len(find_failed_cases(scorer, behaviour_cases))} of {len(behaviour_cases)} fail")
    if include_bert:
        _compare_with_bert(scorer, datasets)


def _report_calibration(predictions_by_dataset: dict[str, list[Prediction]], plot_path: Path | None) -> None:
    predictions_by_group: dict[str, list[Prediction]] = defaultdict(list)
    for name, predictions in predictions_by_dataset.items():
        if name != "imdb-long":  # This dataset has no 3-star reviews.
            first_review = predictions[0][0]
            predictions_by_group[f"{first_review.language} {first_review.domain}"] += predictions
    figure = Figure(figsize=(5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="Confidence", ylabel="Share of labels that are right", xlim=(0.3, 1), ylim=(0.3, 1))
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
    for name, predictions in predictions_by_group.items():
        if calibration := compute_calibration(predictions):
            print(f"Expected calibration error, {name}: {calibration.error:.3f}")
            axes.plot(calibration.confidence, calibration.accuracy, marker="o", label=name)
    axes.legend()
    if plot_path:
        figure.savefig(plot_path, dpi=110)


def _compare_with_bert(scorer: Scorer, datasets: Datasets) -> None:
    score_texts = load_bert(use_bfloat16=True)
    for name in DATASET_NAMES:
        reviews = [review for review in datasets[name] if review.polarity != "neutral"]
        reviews = random.Random(0).sample(reviews, min(_BERT_SAMPLE_SIZE, len(reviews)))
        true_polarities = np.array([LABELS.index(review.polarity) - 1 for review in reviews])
        bert_scores = np.array(score_texts([review.text for review in reviews]))
        bert_f1 = compute_polarity_confusion(true_polarities, bert_scores).f1
        evaluation = evaluate_group(name, "", "", list(predict_reviews(scorer, reviews, name)))
        model_f1 = evaluation.tasks["polarity"].f1.value
        print(
            f"{name}, {len(reviews)} reviews: BERT {100 * bert_f1:.1f}, ReviewPulse {100 * model_f1:.1f}",
            flush=True,
        )


if __name__ == "__main__":
    cyclopts.run(run_benchmark)
