"""Checks `evidence` by deletion: removing its words should change more than removing random words does."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from reviewpulse import Scorer
from reviewpulse.text.character_classes import EMOTICON
from reviewpulse.text.tokenizer import tokenize_texts
from reviewpulse_training.data.reviews import LabelledReview


def measure_deletion(scorer: Scorer, reviews: Sequence[LabelledReview]) -> dict[str, tuple[float, float]]:
    """Return the share of changed labels and the mean loss of score, for evidence and for random words."""
    records = scorer.score([{"text": review.text, "domain": review.domain} for review in reviews])
    records = [
        record for record in records if "error" not in record and record["sentiment"]["label"] != "neutral"
    ]
    rng, texts = random.Random(0), [record["review"]["text"] for record in records]
    evidence_spans = [[(word["start"], word["end"]) for word in record["evidence"]] for record in records]
    random_spans = [
        rng.sample(_find_word_spans(text), len(spans))
        for text, spans in zip(texts, evidence_spans, strict=True)
    ]
    results = {}
    for name, spans_by_review in {"evidence": evidence_spans, "random": random_spans}.items():
        edited_reviews = [
            # The period keeps a review that loses all its words from being refused as blank.
            {
                "text": _delete_spans(text, spans).strip() or ".",
                "domain": record["domain"],
                "language": record["language"],
            }
            for text, spans, record in zip(texts, spans_by_review, records, strict=True)
        ]
        pairs = [
            (old["sentiment"], new["sentiment"])
            for old, new in zip(records, scorer.score(edited_reviews), strict=True)
            if "error" not in new
        ]
        results[name] = (
            float(np.mean([old["label"] != new["label"] for old, new in pairs])),
            float(np.mean([np.sign(old["score"]) * (old["score"] - new["score"]) for old, new in pairs])),
        )
    return results


def _find_word_spans(text: str) -> list[tuple[int, int]]:
    tokens = tokenize_texts([text])
    is_word = tokens.classes >= EMOTICON
    return list(zip(tokens.starts[is_word].tolist(), tokens.ends[is_word].tolist(), strict=True))


def _delete_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + text[end:]
    return text
