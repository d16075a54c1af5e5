"""States the measured accuracy of the model that scored a report's reviews."""

from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec import Struct

from reviewpulse.report.entries import Entry

ACCURACY_PATH = Path(__file__).parents[1] / "default_model" / "accuracy.json"

_TEST_SET_NAMES = {"en-library": "English library", "zh-library": "Chinese library", "movie": "film"}


class _Scores(Struct, frozen=True):
    aspect_f1: float
    review_count: int
    topic_f1: float | None = None
    request_f1: float | None = None


class _Accuracy(Struct, frozen=True):
    model: str
    scores: dict[str, _Scores]


def describe_accuracy(entries: Collection[Entry]) -> list[str]:
    """Return the sentences for the models, domains and languages of `entries`."""
    accuracy = msgspec.json.decode(ACCURACY_PATH.read_bytes(), type=_Accuracy)
    sentences = ["A model assigned the topics and aspects, and some are wrong."]
    groups = {
        (entry.model, "movie" if entry.domain == "movie" else f"{entry.language}-library")
        for entry in entries
    }
    measured_sets = {name for model, name in groups if model == accuracy.model and name in accuracy.scores}
    if measured_sets:
        results = "; ".join(_format_scores(name, accuracy.scores[name]) for name in sorted(measured_sets))
        sentences.append(f"Its agreement (F1) with another model's labels on real reviews is {results}.")
    for model in sorted({model for model, _ in groups} - {accuracy.model, ""}):
        sentences.append(f"The accuracy of the model {model} is not measured.")
    for name in sorted({name for model, name in groups if model and model == accuracy.model} - measured_sets):
        sentences.append(f"Its accuracy on {_TEST_SET_NAMES[name]} reviews is not measured.")
    return sentences


def _format_scores(test_set: str, scores: _Scores) -> str:
    f1_scores = {"aspects": scores.aspect_f1, "topics": scores.topic_f1, "requests": scores.request_f1}
    results = ", ".join(f"{f1:.0%} for {name}" for name, f1 in f1_scores.items() if f1 is not None)
    return f"{results} on {scores.review_count:,} {_TEST_SET_NAMES[test_set]} reviews"
