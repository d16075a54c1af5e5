"""Evaluates a model on small labelled case files: aspects, mixed sentiment and expected behaviour."""

import json
from pathlib import Path
from typing import Any

import msgspec

from reviewpulse import Scorer
from reviewpulse.schema.records import Aspect, Label
from reviewpulse_training.evaluation.aspect_metrics import merge_mentions

Case = dict[str, Any]


def read_cases(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def _score_cases(scorer: Scorer, cases: list[Case]) -> list[dict[str, Any]]:
    return scorer.score([{"text": case["text"], "domain": case.get("domain")} for case in cases])


def aggregate_mentions(mentions: list[dict[str, Any]]) -> dict[str, Label]:
    return merge_mentions(msgspec.convert(mentions, list[Aspect]), lambda mention: mention.aspect)


def compute_aspect_f1(scorer: Scorer, cases: list[Case]) -> dict[str, float]:
    """Return the F1 of the (aspect, label) pairs, and that of the `mixed` flag."""
    expected_labels: dict[str, set[object]] = {"aspects": set(), "mixed": set()}
    predicted_labels: dict[str, set[object]] = {"aspects": set(), "mixed": set()}
    for index, (case, record) in enumerate(zip(cases, _score_cases(scorer, cases), strict=True)):
        expected_labels["aspects"] |= {(index, pair) for pair in case["aspects"].items()}
        predicted_labels["aspects"] |= {
            (index, pair) for pair in aggregate_mentions(record.get("aspects", [])).items()
        }
        if case["label"] == "mixed":
            expected_labels["mixed"].add(index)
        if record.get("sentiment", {}).get("mixed"):
            predicted_labels["mixed"].add(index)
    return {
        task: 2
        * len(expected_labels[task] & predicted_labels[task])
        / (len(expected_labels[task]) + len(predicted_labels[task]))
        for task in expected_labels
    }


def find_failed_cases(scorer: Scorer, cases: list[Case]) -> list[Case]:
    """Return the cases whose record differs from their `expect` field."""

    def extract_fields(record: dict[str, Any]) -> dict[str, Any]:
        if "error" in record:
            return {"error": record["error"]["reason"]}
        emoticons = [emoticon["text"] for emoticon in record["emoticons"]]
        return {
            **record["sentiment"],
            "language": record["language"],
            "emoticons": emoticons,
            "aspects": aggregate_mentions(record["aspects"]),
        }

    return [
        case
        for case, actual in zip(cases, map(extract_fields, _score_cases(scorer, cases)), strict=True)
        if any(actual.get(field) != expected for field, expected in case["expect"].items())
    ]
