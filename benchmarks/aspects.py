"""Aspects, topics, requests and mixed reviews on the real, model-labelled reviews of `aspects-real`."""

import gzip
import json
from collections import defaultdict
from pathlib import Path

import cyclopts
import msgspec

from reviewpulse import Scorer
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.evaluation.aspect_metrics import compute_aspect_scores
from reviewpulse_training.evaluation.evaluator import predict_reviews

_SCORE_NAMES = ("label_accuracy", "aspect_f1", "topic_f1", "request_f1", "mixed_f1")
_REPORT_GROUPS = ("en-library", "movie", "zh-library")
"""The groups whose accuracy the HTML report states."""


def measure_aspects(data: Path, *, model: Path | None = None, output: Path | None = None) -> None:
    """Print the scores on the test split, by source.

    Parameters
    ----------
    output
        Where to write the packaged model's accuracy.json.
    """
    scorer, groups = Scorer.load(model), defaultdict(list)
    with gzip.open(data / "aspects-real" / "test.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    reviews = msgspec.convert(rows, list[LabelledReview])
    for row, prediction in zip(rows, predict_reviews(scorer, reviews, "aspects-real"), strict=True):
        for name in _get_group_names(row):
            groups[name].append(prediction)

    print(f"| Reviews | Count | {' | '.join(_SCORE_NAMES)} |\n{'|---' * (len(_SCORE_NAMES) + 2)}|")
    summary = {}
    for name, predictions in sorted(groups.items()):
        scores = compute_aspect_scores(predictions)
        cells = (_format_score(*scores[score]) if score in scores else "" for score in _SCORE_NAMES)
        print(f"| {name} | {len(predictions)} | {' | '.join(cells)} |")
        summary[name] = {score: value for score, (value, *_) in scores.items()} | {
            "review_count": len(predictions)
        }
    if output:
        document = {"model": scorer.name, "scores": {name: summary[name] for name in _REPORT_GROUPS}}
        output.write_text(json.dumps(document, indent=2) + "\n")


def _get_group_names(row: dict[str, str]) -> list[str]:
    if row["domain"] == "movie":
        return ["movie", "movie and zh-library"]
    if row["language"] == "zh":
        return ["zh-library", "movie and zh-library"]
    return ["en-library", "en-library, survey" if "Survey" in row["source"] else "en-library, Google"]


def _format_score(value: float, low: float, high: float) -> str:
    return f"{100 * value:.1f} ± {50 * (high - low):.1f}"


if __name__ == "__main__":
    cyclopts.run(measure_aspects)
