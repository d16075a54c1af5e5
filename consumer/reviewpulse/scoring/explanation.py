"""The intermediate per-word results of both methods for one review."""

from dataclasses import dataclass

import numpy as np

from reviewpulse.model import plts
from reviewpulse.schema.records import Review
from reviewpulse.scoring.scorer import Scorer


@dataclass(frozen=True)
class WordExplanation:
    text: str
    vocabulary_entry: str
    """The entry that `text` maps to after normalization and spelling correction."""
    attention: float
    sense_set: plts.Floats
    """The term set before adaptation, or zeros if the word has no senses."""
    adapted_set: plts.Floats
    weight: float
    """The word's share of the words' total weight in the mean, which is 0 if the filter drops it."""
    is_negated: bool


def explain_words(scorer: Scorer, review: Review) -> list[WordExplanation]:
    inference, dictionary = scorer.engine.run_inference([review]), scorer.parameters.dictionary
    tokens, token_ids = inference.tokens, inference.token_ids
    sense_sets = dictionary.get_sense_sets(token_ids)
    word_indices = inference.domains[0], inference.is_negated.astype(np.intp), token_ids
    context_terms = dictionary.terms_by_negation[word_indices]
    adapted_sets = plts.adapt_term_sets(sense_sets, context_terms, dictionary.m)
    weights = plts.passes_filter(adapted_sets, dictionary.neutral_threshold).astype(np.float32)
    if dictionary.word_weights is not None:
        weights *= dictionary.word_weights[word_indices]
    weights /= max(float(weights.sum()), 1e-9)
    return [
        WordExplanation(
            text=review.text[tokens.starts[index] : tokens.ends[index]],
            vocabulary_entry=scorer.parameters.vocabulary.entries[token_ids[index]],
            attention=float(inference.attention[index]),
            sense_set=sense_sets[index],
            adapted_set=adapted_sets[index],
            weight=float(weights[index]),
            is_negated=bool(inference.is_negated[index]),
        )
        for index in range(1, len(token_ids))  # Index 0 is the start token.
    ]
