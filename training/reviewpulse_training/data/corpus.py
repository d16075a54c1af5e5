"""Labelled reviews as arrays, tokenized by the same code as in serving."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from reviewpulse.model.ensemble import STAR_COUNT, to_label_probabilities
from reviewpulse.model.plts import Floats
from reviewpulse.schema.records import DOMAINS, LANGUAGES
from reviewpulse.text.character_classes import EMOTICON, HAN, LATIN, START
from reviewpulse.text.grammar import REQUIRED_WORDS
from reviewpulse.text.ragged import Indices, RaggedIndex
from reviewpulse.text.tokenizer import tokenize_texts
from reviewpulse.text.vocabulary import EncodedReviews, Vocabulary
from reviewpulse_training.data.reviews import Datasets, LabelledReview, SoftLabels, flatten_datasets

NO_DOMAIN = len(DOMAINS)
_CHUNK_SIZE = 4000


@dataclass(frozen=True)
class TokenizedTexts:
    """Texts encoded as indices into `words`, their distinct tokens. It needs no vocabulary."""

    words: list[str]
    word_classes: NDArray[np.uint8]
    encoded: EncodedReviews
    starts: NDArray[np.int32]
    """By token: its offset into its text."""

    @classmethod
    def from_texts(cls, texts: list[str]) -> Self:
        word_indices: dict[str, int] = {}
        id_chunks, class_chunks, length_chunks, start_chunks = [], [], [], []
        for start in range(0, len(texts), _CHUNK_SIZE):
            tokens = tokenize_texts(texts[start : start + _CHUNK_SIZE])
            ids = [word_indices.setdefault(word, len(word_indices)) for word in tokens.words]
            id_chunks.append(np.array(ids, np.int32))
            class_chunks.append(tokens.classes)
            start_chunks.append(tokens.starts.astype(np.int32))
            length_chunks.append(tokens.reviews.lengths)
        review_index = RaggedIndex.from_lengths(np.concatenate(length_chunks))
        encoded_reviews = EncodedReviews(np.concatenate(id_chunks), review_index)
        # A word that occurs in two classes takes the lower one: 囧 is EMOTICON, not HAN.
        word_classes = np.full(len(word_indices), 255, np.uint8)
        np.minimum.at(word_classes, encoded_reviews.ids, np.concatenate(class_chunks))
        return cls(list(word_indices), word_classes, encoded_reviews, np.concatenate(start_chunks))

    @classmethod
    def from_datasets(cls, datasets: Datasets) -> Self:
        return cls.from_texts([review.text for review in flatten_datasets(datasets)])

    def build_vocabulary(
        self,
        max_size: int,
        min_count: int,
        extra_emoticons: Iterable[str] = (),
        extra_words: Iterable[str] = (),
    ) -> Vocabulary:
        counts = np.bincount(self.encoded.ids)
        ranking = np.argsort(-counts, kind="stable")
        ranking = ranking[(counts[ranking] >= min_count) & (self.word_classes[ranking] != START)]
        is_emoticon = self.word_classes[ranking] == EMOTICON
        emoticons = dict.fromkeys([*(self.words[index] for index in ranking[is_emoticon]), *extra_emoticons])
        frequent_words = [self.words[index] for index in ranking[~is_emoticon][:max_size]]
        words = dict.fromkeys([*frequent_words, *REQUIRED_WORDS, *extra_words])
        return Vocabulary(list(emoticons), [word for word in words if word not in emoticons])

    def encode_reviews(self, vocabulary: Vocabulary) -> EncodedReviews:
        ids = vocabulary.resolve_unknown_ids(vocabulary.lookup_ids(self.words), self.words, self.word_classes)
        return EncodedReviews(ids[self.encoded.ids], self.encoded.reviews)

    def detect_chinese(self) -> NDArray[np.bool_]:
        """Return whether each text is mostly Chinese. One Han token counts as three Latin tokens."""
        token_classes = self.word_classes[self.encoded.ids]
        margins: Indices = self.encoded.reviews.sum_rows(
            3 * (token_classes == HAN) - (token_classes == LATIN)
        )
        return margins > 0


@dataclass(frozen=True)
class Corpus:
    """Encoded reviews of several datasets. Every array but those in `encoded` has one row per review."""

    encoded: EncodedReviews
    dataset_names: list[str]
    dataset_indices: Indices
    languages: Indices
    domains: Indices
    star_targets: Floats
    """The label as a distribution over the five stars: 0.5 on two stars if only the polarity is known.

    For a review with soft labels only, these are its `soft_stars`.
    """
    soft_stars: Floats
    """Another model's probabilities, or zeros."""
    flags: Floats
    """The probabilities that the review is mixed and that it holds a request, or NaN if unknown."""
    has_uniform_prior: NDArray[np.bool_]
    """Whether the label was given to the text, and not by its author, so that sampling did not bias it."""

    @classmethod
    def from_datasets(cls, datasets: Datasets, texts: TokenizedTexts, vocabulary: Vocabulary) -> Self:
        reviews = flatten_datasets(datasets)
        no_stars = (0.0,) * STAR_COUNT
        soft_stars = np.array(
            [review.soft_labels.stars if review.soft_labels else no_stars for review in reviews], np.float32
        )
        soft_stars /= np.maximum(soft_stars.sum(axis=1, keepdims=True), 1e-6)
        star_targets = np.maximum(soft_stars, 1e-6)
        for index, review in enumerate(reviews):
            if review.has_hard_label:
                stars = review.candidate_stars
                star_targets[index] = 0
                star_targets[index, stars[0] - 1 : stars[-1]] = 1 / len(stars)
        languages = [
            LANGUAGES.index(review.language or ("zh" if is_chinese else "en"))
            for review, is_chinese in zip(reviews, texts.detect_chinese(), strict=True)
        ]
        domains = [DOMAINS.index(review.domain) if review.domain else NO_DOMAIN for review in reviews]
        return cls(
            texts.encode_reviews(vocabulary),
            list(datasets),
            np.arange(len(datasets)).repeat([len(dataset) for dataset in datasets.values()]),
            np.array(languages, np.intp),
            np.array(domains, np.intp),
            star_targets,
            soft_stars,
            np.array(list(map(_get_flags, reviews)), np.float32),
            np.array([bool(review.overall) and not review.rating for review in reviews]),
        )

    def __len__(self) -> int:
        return len(self.dataset_indices)

    def select_reviews(self, review_indices: Indices) -> Self:
        return replace(
            self,
            encoded=self.encoded.select_reviews(review_indices),
            dataset_indices=self.dataset_indices[review_indices],
            languages=self.languages[review_indices],
            domains=self.domains[review_indices],
            star_targets=self.star_targets[review_indices],
            soft_stars=self.soft_stars[review_indices],
            flags=self.flags[review_indices],
            has_uniform_prior=self.has_uniform_prior[review_indices],
        )

    def count_reviews(self) -> dict[str, int]:
        counts = np.bincount(self.dataset_indices, minlength=len(self.dataset_names)).tolist()
        return dict(zip(self.dataset_names, counts, strict=True))

    def build_dataset_mask(self, dataset_names: Collection[str]) -> NDArray[np.bool_]:
        """Return whether each review belongs to one of `dataset_names`."""
        return np.isin(
            self.dataset_indices,
            [index for index, name in enumerate(self.dataset_names) if name in dataset_names],
        )

    @property
    def polarities(self) -> Indices:
        """-1, 0 or 1 for each review."""
        labels: Indices = to_label_probabilities(self.star_targets).argmax(axis=1)
        return np.where(self.star_targets[:, 2] * 3 == 1, 0, labels - 1)  # A mixed review spans 2 to 4 stars.

    @property
    def priors(self) -> Floats:
        """For each review, the star distribution of its dataset, which reflects how that was sampled."""
        totals = np.zeros((len(self.dataset_names), STAR_COUNT), np.float32)
        np.add.at(totals, self.dataset_indices, self.star_targets)
        review_totals = totals[self.dataset_indices]
        priors: Floats = review_totals / review_totals.sum(axis=1, keepdims=True)
        priors[self.has_uniform_prior] = 1 / STAR_COUNT
        return priors

    @property
    def balancing_weights(self) -> Floats:
        """Review weights that make each dataset uniform over the stars that occur in it."""
        priors = self.priors
        class_counts = (priors > 0).sum(axis=1, dtype=np.float32)
        weights: Floats = 1 / ((priors * self.star_targets).sum(axis=1) * class_counts)
        return weights


def _get_flags(review: LabelledReview) -> tuple[float | None, float | None]:
    soft_labels = review.soft_labels or SoftLabels((0, 0, 0, 0, 0))
    is_mixed = review.overall == "mixed" if review.overall else soft_labels.mixed
    return is_mixed, soft_labels.request if review.request is UNSET else review.request
