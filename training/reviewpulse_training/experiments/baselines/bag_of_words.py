"""The bag-of-words baselines of both papers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from reviewpulse.text.ragged import Indices
from reviewpulse.text.vocabulary import EncodedReviews
from reviewpulse_training.experiments.splits import DEV, TEST, TRAIN

CLASSIFIER_FACTORIES: dict[str, Callable[[float], Any]] = {
    "Naive Bayes": lambda scale: MultinomialNB(alpha=0.3 / scale),
    "SVM": lambda scale: LinearSVC(C=0.3 * scale, dual=False),
    "Logistic regression": lambda scale: LogisticRegression(C=3 * scale, max_iter=1000),
}
_INVERSE_REGULARIZATION_SCALES = (0.1, 0.3, 1, 3, 10)


def build_count_matrix(encoded: EncodedReviews, vocabulary_size: int) -> Any:
    coordinates = encoded.reviews.row_indices.astype(np.int32), encoded.ids
    return csr_array((np.ones(len(encoded.ids)), coordinates), shape=(len(encoded.reviews), vocabulary_size))


def predict_test_labels(
    classifier_name: str, count_matrices: list[Any], labels: list[Indices], use_tf_idf: bool
) -> Indices:
    """`count_matrices` and `labels` have one item per split. The regularization is tuned on dev."""
    transformers = [TfidfTransformer()] if use_tf_idf else []
    create_classifier = CLASSIFIER_FACTORIES[classifier_name]
    models = [
        make_pipeline(*transformers, create_classifier(scale)).fit(count_matrices[TRAIN], labels[TRAIN])
        for scale in _INVERSE_REGULARIZATION_SCALES
    ]
    best_model = max(models, key=lambda model: model.score(count_matrices[DEV], labels[DEV]))
    predictions: Indices = best_model.predict(count_matrices[TEST])
    return predictions
