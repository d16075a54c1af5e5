"""Conversion of a batch's inference arrays to sentiment records. Values are rounded per column, in numpy."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from reviewpulse.model import plts
from reviewpulse.model.ensemble import STAR_COUNT, softmax, to_label_probabilities
from reviewpulse.model.output_layout import Slot
from reviewpulse.schema.records import (
    DOMAINS,
    LABELS,
    LANGUAGES,
    SCHEMA_VERSION,
    Aspect,
    Emoticon,
    Evidence,
    NetworkOpinion,
    Plts,
    Review,
    Sentiment,
    SentimentRecord,
    Stars,
    Words,
)
from reviewpulse.scoring.inference import InferenceResult
from reviewpulse.text.character_classes import EMOTICON, HAN, START
from reviewpulse.text.ragged import Indices
from reviewpulse.text.tokenizer import Tokens

_ROUNDING_SCALE = 1000
_LABEL_BY_STAR = np.array([0, 0, 1, 2, 2])
_MAX_EVIDENCE_COUNT = 3
_MIN_EVIDENCE_RATIO = 0.1
"""A word with less than this fraction of the first word's weight is not reported."""
_TOKEN_INDEX_MASK = 0xFFFFFFFF


def build_records(
    reviews: Sequence[Review], inference: InferenceResult, model_name: str, slots: Sequence[Slot]
) -> Iterator[SentimentRecord]:
    return map(
        SentimentRecord,
        repeat(SCHEMA_VERSION),
        [review.id for review in reviews],
        [review.original for review in reviews],
        _lookup_names(DOMAINS, inference.domains),
        _lookup_names(LANGUAGES, inference.languages),
        _build_sentiments(inference),
        _build_stars(inference),
        _build_term_sets(inference),
        _build_network_opinions(inference),
        _build_aspects(inference, slots),
        _build_emoticons(reviews, inference.tokens),
        _build_evidence(reviews, inference),
        _count_words(inference),
        inference.is_truncated.tolist(),
        repeat(model_name),
        [review.source for review in reviews],
    )


def _lookup_names[T](names: Sequence[T], indices: NDArray[Any]) -> Iterator[T]:
    # The index of an unsupported language is out of range. It is clipped, and the record is discarded later.
    return map(names.__getitem__, np.minimum(indices, len(names) - 1).tolist())


def _round_values(values: NDArray[Any]) -> Any:
    # Adding 0.0 converts -0.0 to 0.0.
    return (np.rint(values.astype(np.float64) * _ROUNDING_SCALE) / _ROUNDING_SCALE + 0.0).tolist()


def _round_probabilities(probabilities: plts.Floats) -> Any:
    """Round the cumulative sums instead of the values, so that each row still sums to 1."""
    cumulative_sums = np.rint(probabilities.cumsum(axis=1, dtype=np.float64) * _ROUNDING_SCALE)
    return np.diff(cumulative_sums, axis=1, prepend=0) / _ROUNDING_SCALE


def _build_sentiments(inference: InferenceResult) -> Iterator[Sentiment]:
    probabilities = to_label_probabilities(inference.star_probabilities)
    labels = _lookup_names(LABELS, probabilities.argmax(axis=1))
    scores = _round_values(probabilities[:, 2] - probabilities[:, 0])
    confidences = _round_values(probabilities.max(axis=1))
    return map(
        Sentiment,
        labels,
        scores,
        confidences,
        inference.is_mixed.tolist(),
        inference.is_request.tolist(),
        strict=False,
    )


def _build_stars(inference: InferenceResult) -> Iterator[Stars]:
    probabilities = inference.star_probabilities
    # The most probable rating within the label, so that the two never disagree.
    is_in_label = to_label_probabilities(probabilities).argmax(axis=1)[:, None] == _LABEL_BY_STAR
    values = ((probabilities * is_in_label).argmax(axis=1) + 1).tolist()
    expected_values = _round_values((probabilities * np.arange(1, STAR_COUNT + 1)).sum(axis=1))
    return map(Stars, values, expected_values, _round_probabilities(probabilities).tolist(), strict=False)


def _build_term_sets(inference: InferenceResult) -> Iterator[Plts]:
    terms = _round_probabilities(inference.term_sets)
    negative, neutral, positive = (
        _round_values(terms[:, term_range].sum(axis=1))
        for term_range in (plts.NEGATIVE, plts.NEUTRAL, plts.POSITIVE)
    )
    labels = _lookup_names(LABELS, 2 * (inference.svm_margins > 0))
    return map(Plts, terms.tolist(), negative, neutral, positive, labels, strict=False)


def _build_network_opinions(inference: InferenceResult) -> Iterator[NetworkOpinion]:
    probabilities = to_label_probabilities(softmax(inference.network_logits[:, :STAR_COUNT]))
    return map(NetworkOpinion, _round_values(probabilities[:, 2] - probabilities[:, 0]))


def _count_words(inference: InferenceResult) -> Iterator[Words]:
    is_word, reviews = inference.tokens.classes >= HAN, inference.tokens.reviews
    total_counts, unknown_counts = reviews.sum_rows(is_word), reviews.sum_rows(is_word & inference.is_unknown)
    return map(Words, total_counts.tolist(), unknown_counts.tolist(), strict=False)


def _get_spans(tokens: Tokens, token_indices: Indices) -> tuple[list[int], list[int], list[int]]:
    """Return the review index, start offset and end offset of each token."""
    return (
        tokens.reviews.row_indices[token_indices].tolist(),
        tokens.starts[token_indices].tolist(),
        tokens.ends[token_indices].tolist(),
    )


def _group_by_review[T](
    tokens: Tokens, token_indices: Indices, struct_type: Callable[..., T], *columns: list[Any]
) -> list[list[T]]:
    """Build one struct per row of `columns`, and group the structs by the review of `token_indices`."""
    structs = list(map(struct_type, *columns, strict=False))
    return tokens.reviews.filter_items(token_indices).split_items(structs)


def _build_aspects(inference: InferenceResult, slots: Sequence[Slot]) -> list[list[Aspect]]:
    mentions, tokens = inference.mentions, inference.tokens
    aspects, topics = zip(*slots, strict=True)
    mention_indices = np.flatnonzero(mentions.slots != aspects.index(""))
    clause_indices = mentions.clauses[mention_indices]
    first_tokens = inference.clauses.starts[clause_indices]
    last_tokens = inference.clauses.bounds[clause_indices + 1] - 1
    first_tokens += (tokens.classes[first_tokens] == START) & (first_tokens < last_tokens)
    columns = (
        list(_lookup_names(aspects, mentions.slots[mention_indices])),
        list(_lookup_names(LABELS, mentions.label_probabilities[mention_indices].argmax(axis=1))),
        _round_values(mentions.scores[mention_indices]),
        tokens.starts[first_tokens].tolist(),
        tokens.ends[last_tokens].tolist(),
        list(_lookup_names(topics, mentions.slots[mention_indices])),
        mentions.is_request[mention_indices].tolist(),
    )
    return _group_by_review(tokens, first_tokens, Aspect, *columns)


def _build_emoticons(reviews: Sequence[Review], tokens: Tokens) -> list[list[Emoticon]]:
    token_indices = np.flatnonzero(tokens.classes == EMOTICON)
    review_indices, starts, ends = _get_spans(tokens, token_indices)
    texts = [
        reviews[index].text[start:end] for index, start, end in zip(review_indices, starts, ends, strict=True)
    ]
    return _group_by_review(tokens, token_indices, Emoticon, texts, starts, ends)


def _build_evidence(reviews: Sequence[Review], inference: InferenceResult) -> list[list[Evidence]]:
    token_indices = _select_evidence_tokens(inference)
    review_indices, starts, ends = _get_spans(inference.tokens, token_indices)
    texts = [
        review.text[start:end] if review.quotable else UNSET
        for review, start, end in zip(map(reviews.__getitem__, review_indices), starts, ends, strict=True)
    ]
    weights = _round_values(inference.evidence_weights[token_indices])
    return _group_by_review(inference.tokens, token_indices, Evidence, texts, starts, ends, weights)


def _select_evidence_tokens(inference: InferenceResult) -> Indices:
    """Return the indices of each review's tokens with the most weight, in descending order."""
    tokens = inference.tokens
    # Non-negative floats sort like their bit patterns, so one maximum yields both the weight and the index.
    weight_bits = inference.evidence_weights.view(np.int32).astype(np.int64)
    keys = weight_bits << 32 | np.arange(len(weight_bits))
    top_keys = np.empty((len(tokens.reviews), _MAX_EVIDENCE_COUNT), np.int64)
    for rank in range(_MAX_EVIDENCE_COUNT):
        top_keys[:, rank] = np.maximum.reduceat(keys, tokens.reviews.starts)
        keys[top_keys[:, rank] & _TOKEN_INDEX_MASK] &= _TOKEN_INDEX_MASK
    weights = (top_keys >> 32).astype(np.int32).view(np.float32)
    return top_keys[weights > _MIN_EVIDENCE_RATIO * weights[:, :1]] & _TOKEN_INDEX_MASK
