"""Metrics of the predicted sentiment, and indicators of model drift."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product

from prometheus_client import CollectorRegistry

from reviewpulse.monitoring.collectors import (
    BatchHistogram,
    CounterSeries,
    count_occurrences,
    create_counter_series,
)
from reviewpulse.schema.records import ASPECTS, DOMAINS, LABELS, LANGUAGES, TOPICS, Review, SentimentRecord
from reviewpulse.schema.text_fields import expand_answers

type ScoredReview = tuple[Review, SentimentRecord]

_LABEL_INDICES = {label: index for index, label in enumerate(LABELS)}
_OUTCOMES_BY_LABEL_DISTANCE = ("same", "adjacent", "opposite")


class SentimentMetrics:
    def __init__(
        self, registry: CollectorRegistry, custom_aspects: Sequence[str], items: Sequence[str]
    ) -> None:
        def create_counter(
            name: str, documentation: str, **values_by_label: Iterable[object]
        ) -> CounterSeries:
            """Create a series for every combination of domain, language and `values_by_label`."""
            labels = {"domain": DOMAINS, "language": LANGUAGES, **values_by_label}
            return create_counter_series(
                registry, name, documentation, list(labels), product(*labels.values())
            )

        self._reviews = create_counter("reviews_total", "Sentiment records.", label=LABELS)
        self._updates = create_counter("updates_total", "Sentiment records of updated reviews.", label=LABELS)
        self._stars = create_counter(
            "stars_total", "Sentiment records by predicted stars.", stars=range(1, 6)
        )
        self._words = create_counter("words_total", "Words tokenized.")
        self._unknown_words = create_counter(
            "unknown_words_total", "Out-of-vocabulary words, before spelling correction."
        )
        self._method_agreement = create_counter(
            "method_agreement_total",
            "Agreement between the polarities of the network and of PLTS.",
            outcome=("same", "opposite"),
        )
        self._rating_agreement = create_counter(
            "rating_agreement_total",
            "Agreement between the label and the author's rating.",
            outcome=_OUTCOMES_BY_LABEL_DISTANCE,
        )
        self._confidence = BatchHistogram(
            registry,
            "confidence",
            "The calibrated probability of the label.",
            (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95),
            domain=DOMAINS,
            language=LANGUAGES,
        )
        self._aspect_mentions = create_counter_series(
            registry,
            "aspect_mentions_total",
            "Mentions of an aspect.",
            ("domain", "language", "aspect", "label"),
            (
                label_values
                for domain in DOMAINS
                for label_values in product([domain], LANGUAGES, [*ASPECTS[domain], *custom_aspects], LABELS)
            ),
        )
        self._topic_mentions = create_counter_series(
            registry,
            "topic_mentions_total",
            "Mentions of a library topic.",
            ("language", "topic", "label"),
            product(LANGUAGES, TOPICS, LABELS),
        )
        self._requests = create_counter("requests_total", "Sentiment records that ask for a change.")
        self._tracked_items = frozenset(items)
        self._item_reviews = create_counter_series(
            registry,
            "item_reviews_total",
            "Sentiment records of an item in --items.",
            ("item", "label"),
            product(items, LABELS),
        )

    def record_reviews(self, scored_reviews: Sequence[ScoredReview]) -> None:
        """Count an update only in `updates_total`, because the other metrics include its first version."""
        if updates := [record for _, record in scored_reviews if record.source and record.source.update]:
            count_occurrences(
                self._updates,
                [(record.domain, record.language, record.sentiment.label) for record in updates],
            )
            scored_reviews = [
                pair for pair in scored_reviews if not (pair[1].source and pair[1].source.update)
            ]
        if any(record.other_answers for _, record in scored_reviews):
            scored_reviews = [
                (review, answer) for review, record in scored_reviews for answer in expand_answers(record)
            ]
        groups: dict[tuple[str, str], list[ScoredReview]] = defaultdict(list)
        for pair in scored_reviews:
            groups[pair[1].domain, pair[1].language].append(pair)
        for (domain, language), group in groups.items():
            self._record_group(domain, language, group)
        if tracked_items := self._tracked_items:
            count_occurrences(
                self._item_reviews,
                [
                    (review.item, record.sentiment.label)
                    for review, record in scored_reviews
                    if review.item in tracked_items
                ],
            )

    def _record_group(self, domain: str, language: str, scored_reviews: list[ScoredReview]) -> None:
        records = [record for _, record in scored_reviews]
        count_occurrences(self._reviews, [(domain, language, record.sentiment.label) for record in records])
        count_occurrences(self._stars, [(domain, language, record.stars.value) for record in records])
        count_occurrences(
            self._aspect_mentions,
            [
                (domain, language, mention.aspect, mention.label)
                for record in records
                for mention in record.aspects
            ],
        )
        if domain == "library":
            count_occurrences(
                self._topic_mentions,
                [
                    (language, mention.topic, mention.label)
                    for record in records
                    for mention in record.aspects
                    if mention.topic
                ],
            )
        self._requests[domain, language].inc(sum([record.sentiment.request for record in records]))
        self._confidence.observe_values([record.sentiment.confidence for record in records], domain, language)
        self._words[domain, language].inc(sum([record.words.total for record in records]))
        self._unknown_words[domain, language].inc(sum([record.words.unknown for record in records]))
        agreement_count = sum(
            [(record.network.score > 0) == (record.plts.label == "positive") for record in records]
        )
        self._method_agreement[domain, language, "same"].inc(agreement_count)
        self._method_agreement[domain, language, "opposite"].inc(len(records) - agreement_count)
        label_distances = [
            abs(_LABEL_INDICES[rating_label] - _LABEL_INDICES[record.sentiment.label])
            for review, record in scored_reviews
            if (rating_label := review.label)
        ]
        count_occurrences(
            self._rating_agreement,
            [(domain, language, _OUTCOMES_BY_LABEL_DISTANCE[distance]) for distance in label_distances],
        )
