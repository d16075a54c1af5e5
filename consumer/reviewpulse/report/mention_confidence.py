"""Estimates the confidence in each mention, by which the page orders its quotes.

A mention's `score` measures only its polarity, so an angry clause scores high even under a wrong topic. It is
therefore weighted by the clause's relevance: how strongly its most specific word predicts the topic.
"""

import re
from collections import Counter, defaultdict

from reviewpulse.report.entries import Entry
from reviewpulse.schema.records import Aspect

# A Chinese word is approximated by a pair of characters.
_WORD_PATTERN = re.compile(r"[a-z]{3,}|[\u4e00-\u9fff]{2}")
_MAX_CLAUSE_LENGTH = 200
_SMOOTHING_COUNT = 5
_FULL_RELEVANCE_PROBABILITY = 0.8


class MentionConfidence:
    def __init__(self, entries: list[Entry]) -> None:
        counts_by_topic = defaultdict[str, Counter[str]](Counter)
        for entry in entries:
            for mention in entry.aspects:
                counts_by_topic[mention.topic or mention.aspect].update(_find_words(entry, mention))
        total_counts = sum(counts_by_topic.values(), Counter())
        self._probabilities = {
            topic: {word: count / (total_counts[word] + _SMOOTHING_COUNT) for word, count in counts.items()}
            for topic, counts in counts_by_topic.items()
        }
        """P(topic | word) over all mentions."""

    def estimate_confidence(self, entry: Entry, mention: Aspect) -> float:
        """Return a value from 0 to 1, with three decimals."""
        probabilities = self._probabilities[mention.topic or mention.aspect]
        probability = max(map(probabilities.__getitem__, _find_words(entry, mention)), default=0)
        relevance = min(1, probability / _FULL_RELEVANCE_PROBABILITY)
        strength = 1 - abs(mention.score) if mention.label == "neutral" else abs(mention.score)
        return round(strength * (1 + 2 * relevance) / 3, 3)


def _find_words(entry: Entry, mention: Aspect) -> set[str]:
    """An empty span stands for the whole text."""
    clause = entry.text[mention.start : mention.end] or entry.text
    return set(_WORD_PATTERN.findall(clause[:_MAX_CLAUSE_LENGTH].lower()))
