"""The train, dev and test splits of one experiment, encoded with a vocabulary built from its train split."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, get_args

from reviewpulse.errors import UserError
from reviewpulse.text.vocabulary import Vocabulary
from reviewpulse_training.data.corpus import Corpus, TokenizedTexts
from reviewpulse_training.data.datasets import Split, read_split
from reviewpulse_training.data.reviews import LabelledReview, flatten_datasets

TRAIN, DEV, TEST = range(3)
"""Indices into the lists that have one item per split."""


def read_splits(
    data_directory: Path, dataset_names: Sequence[str], predicate: Callable[[LabelledReview], bool]
) -> list[list[LabelledReview]]:
    """Return, for each split, the reviews of `dataset_names` that satisfy `predicate`."""
    splits = [read_split(data_directory, split, dataset_names) for split in get_args(Split)]
    if any(len(datasets) < len(dataset_names) for datasets in splits):
        raise UserError(
            f"{data_directory} must contain train, dev and test files for {' and '.join(dataset_names)}."
        )
    return [list(filter(predicate, flatten_datasets(datasets))) for datasets in splits]


@dataclass(frozen=True)
class DataSplits:
    reviews: list[list[LabelledReview]]
    texts: list[TokenizedTexts]
    corpora: list[Corpus]
    vocabulary: Vocabulary

    @classmethod
    def from_reviews(
        cls,
        reviews: list[list[LabelledReview]],
        extra_emoticons: Iterable[str] = (),
        extra_words: Iterable[str] = (),
    ) -> Self:
        texts = [TokenizedTexts.from_datasets({"": split_reviews}) for split_reviews in reviews]
        vocabulary = texts[TRAIN].build_vocabulary(len(texts[TRAIN].words), 2, extra_emoticons, extra_words)
        corpora = [
            Corpus.from_datasets({"": split_reviews}, split_texts, vocabulary)
            for split_reviews, split_texts in zip(reviews, texts, strict=True)
        ]
        return cls(reviews, texts, corpora, vocabulary)

    @property
    def is_chinese(self) -> bool:
        return self.reviews[TRAIN][0].language == "zh"
