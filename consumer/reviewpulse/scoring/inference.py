"""Inference for one batch: the two papers' methods and the n-gram model, combined by stacking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.aspects import Mentions, detect_opinions, find_mentions
from reviewpulse.model.batching import BatchBuilder
from reviewpulse.model.ensemble import (
    STAR_COUNT,
    EnsembleInput,
    compute_prior_offsets,
    get_calibration_groups,
    stack_method_logits,
)
from reviewpulse.model.language_detector import LanguageDetector
from reviewpulse.model.network import Network
from reviewpulse.model.output_layout import MIXED_LOGIT, REQUEST_LOGIT
from reviewpulse.model.parameters import ModelParameters
from reviewpulse.model.persistence import ModelDescription
from reviewpulse.model.plts import Floats
from reviewpulse.schema.records import DOMAINS, LANGUAGES, Review
from reviewpulse.scoring.custom_aspects import CustomAspects
from reviewpulse.scoring.evidence import EvidenceWeigher
from reviewpulse.scoring.formulaic_texts import detect_formulaic_texts
from reviewpulse.text.character_classes import EMOTICON
from reviewpulse.text.ragged import Indices, RaggedIndex
from reviewpulse.text.tokenizer import Tokens, tokenize_texts
from reviewpulse.text.vocabulary import UNKNOWN_EMOTICON_ID, UNKNOWN_ID, EncodedReviews, TokenIds

_MIXED_THRESHOLD = -0.5
"""The logit that maximizes F1 on dev. It is below 0 because mixed reviews are rare."""


@dataclass(frozen=True)
class InferenceResult:
    # Per token
    tokens: Tokens
    token_ids: TokenIds
    is_unknown: NDArray[np.bool_]
    """Whether the token is out of vocabulary before spelling correction."""
    is_negated: NDArray[np.bool_]
    attention: Floats
    evidence_weights: Floats
    tags: Floats
    # Per clause and per mention
    clauses: RaggedIndex
    mentions: Mentions
    # Per review
    is_mixed: NDArray[np.bool_]
    is_request: NDArray[np.bool_]
    languages: Indices
    domains: Indices
    is_truncated: NDArray[np.bool_]
    term_sets: Floats
    svm_margins: Floats
    network_logits: Floats
    """The columns of the model's `OutputLayout`."""
    ensemble_input: EnsembleInput
    star_probabilities: Floats


class InferenceEngine:
    def __init__(
        self,
        description: ModelDescription,
        parameters: ModelParameters,
        network: Network,
        custom_aspects: CustomAspects,
    ) -> None:
        self._description = description
        self._parameters = parameters
        self._network = network
        self._custom_aspects = custom_aspects
        self._evidence_weigher = EvidenceWeigher(parameters)
        self._language_detector = LanguageDetector(parameters.vocabulary)

    def run_inference(self, reviews: Sequence[Review]) -> InferenceResult:
        """Tokenize `reviews` once, and run every method on the same token ids."""
        parameters, vocabulary = self._parameters, self._parameters.vocabulary
        texts = [review.text for review in reviews]
        tokens = tokenize_texts(texts)
        formulaic_texts = detect_formulaic_texts(tokens)
        exact_ids = vocabulary.lookup_ids(tokens.words)
        token_ids = vocabulary.resolve_unknown_ids(exact_ids, tokens.words, tokens.classes)
        encoded_reviews = EncodedReviews(token_ids, tokens.reviews)
        languages = self._resolve_languages(reviews, tokens, exact_ids)
        domains = self._resolve_domains(reviews, encoded_reviews)
        # A review in an unsupported language is processed as English, and `Scorer` discards its result.
        calibration_groups = get_calibration_groups(languages % len(LANGUAGES), domains)

        # Method 1, the Bi-LSTM with emoticon attention (doi:10.1007/978-3-030-26142-9_21):
        # α = softmax(v · tanh(W_H h_j + W_E e + b)), and the logits are computed from Σ α_j h_j.
        builder = BatchBuilder(encoded_reviews, domains, vocabulary, self._description.emoticons_as_words)
        (network_logits, alpha, tags), is_truncated = self._network.predict_outputs(texts, tokens, builder)

        # Method 2, probabilistic linguistic term sets (doi:10.18280/ts.390133): mark negation (step 1),
        # average the words' adapted and filtered sets (steps 2 to 5), and classify with the SVM (step 6).
        clauses = vocabulary.split_clauses(token_ids)
        is_negated = vocabulary.grammar.detect_negation(token_ids, clauses)
        term_sets = parameters.dictionary.compute_review_sets(encoded_reviews, is_negated, domains)
        svm_margins = parameters.svm.compute_margins(term_sets, calibration_groups)

        # Not from the papers: aspect mentions, an n-gram model, stacking and the prior offsets.
        mentions, opinions = self._extract_mentions(
            tokens, tags, clauses, domains, formulaic_texts.is_formulaic
        )
        has_complaint, has_praise, is_request = opinions.T
        is_mixed = has_complaint & has_praise
        if self._description.finds_topics:
            is_mixed &= network_logits[:, MIXED_LOGIT] > _MIXED_THRESHOLD
            is_request |= (network_logits[:, REQUEST_LOGIT] > 0) & has_complaint
        ngram_logits = parameters.ngram_model.compute_logits(builder.deduplicated, domains)
        is_uninformative = ~_has_known_token(tokens, token_ids) & (formulaic_texts.stated_stars == 0)
        ensemble_input = EnsembleInput(
            stack_method_logits(network_logits[:, :STAR_COUNT], ngram_logits, svm_margins),
            calibration_groups,
            builder.deduplicated.reviews.lengths,
            compute_prior_offsets(
                has_no_opinion=~(has_complaint | has_praise) & self._description.finds_aspects,
                is_bare_request=is_request & ~has_praise,
            )
            + formulaic_texts.star_offsets,
            is_uninformative=is_uninformative | formulaic_texts.is_non_answer,
        )
        star_probabilities = parameters.ensemble.predict_stars(ensemble_input)

        return InferenceResult(
            tokens=tokens,
            token_ids=token_ids,
            is_unknown=exact_ids == UNKNOWN_ID,
            is_negated=is_negated,
            attention=alpha,
            evidence_weights=self._evidence_weigher.compute_weights(
                tokens, token_ids, is_negated, alpha, domains, star_probabilities
            ),
            tags=tags,
            clauses=clauses,
            mentions=mentions,
            is_mixed=is_mixed,
            is_request=is_request,
            languages=languages,
            domains=domains,
            is_truncated=is_truncated | (tokens.skipped_counts > 0),
            term_sets=term_sets,
            svm_margins=svm_margins,
            network_logits=network_logits,
            ensemble_input=ensemble_input,
            star_probabilities=star_probabilities,
        )

    def _resolve_languages(self, reviews: Sequence[Review], tokens: Tokens, exact_ids: TokenIds) -> Indices:
        return _encode_or_predict(
            [review.language for review in reviews],
            LANGUAGES,
            lambda: self._language_detector.detect_languages(tokens, exact_ids),
        )

    def _resolve_domains(self, reviews: Sequence[Review], encoded: EncodedReviews) -> Indices:
        return _encode_or_predict(
            [review.domain for review in reviews],
            DOMAINS,
            lambda: self._parameters.domain_classifier.predict_domains(encoded),
        )

    def _extract_mentions(
        self,
        tokens: Tokens,
        tags: Floats,
        clauses: RaggedIndex,
        domains: Indices,
        is_formulaic: NDArray[np.bool_],
    ) -> tuple[Mentions, NDArray[np.bool_]]:
        """Return all mentions, and the result of `detect_opinions`, which custom aspects do not affect."""
        if (is_excluded := is_formulaic | (not self._description.finds_aspects)).any():
            tags[is_excluded[tokens.reviews.row_indices]] = 0
        clauses_by_review = tokens.reviews.filter_items(clauses.starts)
        layout = self._description.layout
        mentions = find_mentions(tags, clauses, domains[clauses_by_review.row_indices], layout)
        opinions = detect_opinions(mentions, clauses_by_review)
        if self._custom_aspects.names:
            custom_mentions = self._custom_aspects.find_mentions(tokens, tags, clauses, len(layout.slots))
            mentions = mentions.merge_with(custom_mentions)
        return mentions, opinions


def _has_known_token(tokens: Tokens, token_ids: TokenIds) -> NDArray[np.bool_]:
    """Return whether each review contains a word or an emoticon that is in the vocabulary."""
    is_known = (token_ids > UNKNOWN_EMOTICON_ID) & (tokens.classes >= EMOTICON)
    return np.logical_or.reduceat(is_known, tokens.reviews.starts)


def _encode_or_predict(
    values: Sequence[str | None], names: tuple[str, ...], predict: Callable[[], Indices]
) -> Indices:
    """Return the index in `names` of each value. `predict` is called only if a value is None."""
    index_by_name: dict[str | None, int] = {None: -1, **{name: index for index, name in enumerate(names)}}
    indices = np.fromiter(map(index_by_name.__getitem__, values), np.intp, len(values))
    return np.where(indices < 0, predict(), indices) if None in values else indices
