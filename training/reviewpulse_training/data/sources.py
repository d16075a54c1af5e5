"""The datasets of one training run: the user's reviews, joined with the packaged model-labelled data."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import msgspec

from reviewpulse.errors import UserError
from reviewpulse.model.output_layout import OutputLayout
from reviewpulse.schema.records import LANGUAGES, Language
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.annotations import annotate_review
from reviewpulse_training.data.corpus import TokenizedTexts
from reviewpulse_training.data.reviews import Datasets, LabelledReview, filter_datasets, flatten_datasets
from reviewpulse_training.data.splits import split_train_dev
from reviewpulse_training.data.synthetic.loader import load_synthetic_datasets

_ANNOTATED_DEV_BUCKETS = 8


@dataclass(frozen=True)
class TrainingSources:
    train_sets: Datasets
    dev_sets: Datasets
    unlabelled_sets: Datasets = field(default_factory=dict)
    synthetic_names: frozenset[str] = frozenset()
    """The names of the model-written sets in `train_sets` and `dev_sets`."""

    def validate(self) -> None:
        polarity_counts = Counter(review.polarity for review in flatten_datasets(self.train_sets))
        review_count = polarity_counts.total()
        for polarity in ("negative", "positive"):
            if not polarity_counts[polarity]:
                raise UserError(f"None of the {review_count:,} training reviews is {polarity}. Add some.")
        if not any(self.dev_sets.values()):
            raise UserError(
                f"The dev split is empty, with {review_count:,} training reviews. Training needs a few dozen."
            )

    def detect_languages(self) -> list[Language]:
        languages = {review.language for review in assign_languages(flatten_datasets(self.train_sets))}
        return [language for language in LANGUAGES if language in languages]

    def filter_reviews(self, predicate: Callable[[LabelledReview], bool]) -> Self:
        """`predicate` sees each review with its `language`."""
        train_sets, dev_sets, unlabelled_sets = (
            filter_datasets(
                {name: assign_languages(reviews) for name, reviews in datasets.items()}, predicate
            )
            for datasets in (self.train_sets, self.dev_sets, self.unlabelled_sets)
        )
        return replace(self, train_sets=train_sets, dev_sets=dev_sets, unlabelled_sets=unlabelled_sets)

    def add_packaged_data(self, config: TrainingConfig, layout: OutputLayout) -> Self:
        """Add the synthetic reviews, and the clause labels of any public reviews that have them."""
        if not config.synthetic_repeats:
            return self
        sources = self._add_annotations() if layout.has_topics else self
        train_sets, dev_sets = load_synthetic_datasets(self.detect_languages(), config.seed, layout)
        return replace(
            sources,
            train_sets=sources.train_sets | train_sets,
            dev_sets=sources.dev_sets | dev_sets,
            synthetic_names=frozenset(train_sets | dev_sets),
        )

    def _add_annotations(self) -> Self:
        train_sets, dev_sets, unlabelled_sets = (
            {name: list(map(annotate_review, reviews)) for name, reviews in datasets.items()}
            for datasets in (self.train_sets, self.dev_sets, self.unlabelled_sets)
        )
        for name, reviews in unlabelled_sets.items():
            if annotated_reviews := [review for review in reviews if review.has_label]:
                unlabelled_sets[name] = [review for review in reviews if not review.has_label]
                new_name = f"{name}-annotated"
                train_sets[new_name], dev_sets[new_name] = split_train_dev(
                    annotated_reviews, _ANNOTATED_DEV_BUCKETS
                )
        return type(self)(train_sets, dev_sets, unlabelled_sets)


def assign_languages(reviews: list[LabelledReview]) -> list[LabelledReview]:
    """Classify each review that has no `language` by its script."""
    if not (texts := [review.text for review in reviews if review.language is None]):
        return reviews
    is_chinese = iter(TokenizedTexts.from_texts(texts).detect_chinese().tolist())
    return [
        review
        if review.language
        else msgspec.structs.replace(review, language="zh" if next(is_chinese) else "en")
        for review in reviews
    ]
