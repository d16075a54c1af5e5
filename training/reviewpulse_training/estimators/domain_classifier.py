"""Fitting of the naive Bayes classifier that predicts a review's domain from its words."""

import numpy as np

from reviewpulse.model.domain_classifier import DomainClassifier
from reviewpulse.schema.records import DOMAINS, LANGUAGES
from reviewpulse.text.vocabulary import START_ID, Vocabulary
from reviewpulse_training.data.corpus import Corpus

_LIBRARY_WORDS = (
    "library libraries librarian librarians borrow borrowed borrowing catalogue shelves branch study "
    "studying 图书馆 馆员 借书 还书 借阅 藏书 馆藏 自习 自习室 阅览室 图书 馆"
).split()
"""These get a fixed weight: they are rare in training, where reviews of other places replace libraries."""
_LIBRARY_WORD_WEIGHT = 5
_PSEUDO_COUNT = 3
_MIN_LOG_ODDS = 0.7
"""Smaller log odds reflect writing style, and in a long text their sum would outweigh the topic words."""


def fit_domain_classifier(corpus: Corpus, vocabulary: Vocabulary) -> DomainClassifier:
    shape = (len(LANGUAGES), len(DOMAINS) + 1, len(vocabulary))
    token_groups = (corpus.languages * shape[1] + corpus.domains)[corpus.encoded.reviews.row_indices]
    flat_indices = token_groups * len(vocabulary) + corpus.encoded.ids
    word_counts = np.bincount(flat_indices, minlength=np.prod(shape)).reshape(shape)[:, : len(DOMAINS)]
    token_totals = word_counts.sum(axis=2, keepdims=True)
    weights = np.zeros(len(vocabulary), np.float32)
    if not token_totals.any(axis=0).all():
        # At most one domain occurs, so the start token alone selects it for every review.
        weights[START_ID] = token_totals[:, 1].any()
        return DomainClassifier(weights)
    balanced_counts = word_counts * token_totals.min(axis=1, keepdims=True) / np.maximum(token_totals, 1)
    movie_counts, library_counts = balanced_counts.sum(axis=0) + _PSEUDO_COUNT
    log_odds = np.log(library_counts / movie_counts)
    weights[:] = np.where(abs(log_odds) > _MIN_LOG_ODDS, log_odds, 0).round(1)
    weights[START_ID] = 0
    weights[[vocabulary.ids[word] for word in _LIBRARY_WORDS if word in vocabulary.ids]] = (
        _LIBRARY_WORD_WEIGHT
    )
    return DomainClassifier(weights)
