"""Fitting of PLTS: the context dictionary (CSWD) on labelled reviews, and the SVM on out-of-fold sets."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVC

from reviewpulse.model.ensemble import CALIBRATION_GROUP_COUNT
from reviewpulse.model.plts import TAU, TERM_COUNT, Floats, Svm, TermSetDictionary
from reviewpulse.text.ragged import Indices
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.features import AnnotatedCorpus
from reviewpulse_training.estimators.context_dictionary import (
    FOLD_COUNT,
    Lexicon,
    create_dictionary_fitter,
    get_fold_indices,
)
from reviewpulse_training.estimators.word_polarities import Doubles
from reviewpulse_training.evaluation.metrics import compute_polarity_confusion

_BIAS_SHIFT_GRID = np.linspace(-0.6, 0.6, 25)
_MIN_CLASS_REVIEWS = 48
_MAX_SVM_REVIEWS = 40_000
_MAX_KMEANS_REVIEWS = 5000


class KernelConfig(NamedTuple):
    landmark_count: int
    relative_gamma: float
    """Gamma times the total variance of the term sets."""
    anchor_fraction: float
    """The number of `_sample_anchors` sets to add, relative to the number of reviews."""


KERNEL_CONFIGS = {"counts": KernelConfig(48, 0.25, 0), "regression": KernelConfig(28, 0.1, 0.03)}
"""By context estimator. Regression makes the boundary nearly linear, so it needs fewer landmarks."""


def fit_plts(
    train: AnnotatedCorpus, dev: AnnotatedCorpus, lexicon: Lexicon, config: TrainingConfig
) -> tuple[TermSetDictionary, Svm]:
    corpus = train.corpus
    fit_dictionary = create_dictionary_fitter(train, lexicon, config)
    # A dictionary that was fitted on a review leaks its label, so each fold uses that of the other folds.
    term_sets = np.empty((len(corpus), TERM_COUNT), np.float32)
    polarities = np.zeros(len(corpus), np.intp)
    for fold in range(min(FOLD_COUNT, len(corpus))):
        review_indices = get_fold_indices(len(corpus), fold)
        _, token_indices = corpus.encoded.reviews.select_rows(review_indices)
        term_sets[review_indices] = fit_dictionary(fold).compute_review_sets(
            corpus.encoded.select_reviews(review_indices),
            train.is_negated[token_indices],
            train.domains[review_indices],
        )
        polarities[review_indices] = corpus.polarities[review_indices]
        if np.count_nonzero(polarities) >= CALIBRATION_GROUP_COUNT * _MAX_SVM_REVIEWS:
            break  # The other folds keep polarity 0, which `fit_svm` ignores.
    dictionary = fit_dictionary(None)
    svm = fit_svm(
        term_sets,
        polarities,
        train.calibration_groups,
        KERNEL_CONFIGS[config.context_estimator],
        config.seed,
    )
    bias_shifts = _tune_bias_shifts(dev, dev.compute_svm_margins(dictionary, svm))
    return dictionary, replace(svm, bias=svm.bias + bias_shifts)


def _tune_bias_shifts(dev: AnnotatedCorpus, margins: Floats) -> Floats:
    """Return, for each calibration group, the shift of the SVM's bias that maximizes macro-F1 on dev.

    A quadratic penalty on the shift limits overfitting to a small dev set.
    """
    shifts = np.zeros(CALIBRATION_GROUP_COUNT, np.float32)
    polarities, dataset_indices = dev.corpus.polarities, dev.corpus.dataset_indices

    def compute_f1_by_shift(mask: NDArray[np.bool_]) -> Doubles:
        return np.array(
            [
                compute_polarity_confusion(polarities[mask], margins[mask] + shift).f1
                for shift in _BIAS_SHIFT_GRID
            ]
        )

    for group in np.unique(dev.calibration_groups[polarities != 0]):
        group_mask = (dev.calibration_groups == group) & (polarities != 0)
        dataset_masks = [
            group_mask & (dataset_indices == index) for index in np.unique(dataset_indices[group_mask])
        ]
        weighted_f1 = sum(mask.sum() * compute_f1_by_shift(mask) for mask in dataset_masks)
        penalties = 2 * np.sqrt(group_mask.sum()) * _BIAS_SHIFT_GRID**2
        shifts[group] = _BIAS_SHIFT_GRID[np.argmax(weighted_f1 - penalties)]
    return shifts


def fit_svm(
    term_sets: Floats,
    polarities: Indices,
    calibration_groups: Indices,
    kernel_config: KernelConfig,
    seed: int,
) -> Svm:
    """Fit positive against negative for each group. A group with too few reviews uses those of all groups."""
    rng = np.random.default_rng(seed)
    group_parameters = []
    for group in range(CALIBRATION_GROUP_COUNT):
        mask = calibration_groups == group
        if min((mask & (polarities < 0)).sum(), (mask & (polarities > 0)).sum()) < _MIN_CLASS_REVIEWS:
            mask[:] = True
        indices = rng.permutation(np.flatnonzero(mask & (polarities != 0)))[:_MAX_SVM_REVIEWS]
        group_parameters.append(
            _fit_rbf_svm(term_sets[indices].astype(np.float64), polarities[indices], kernel_config, seed)
        )
    return Svm(*(np.array(values, np.float32) for values in zip(*group_parameters, strict=True)))


def _fit_rbf_svm(
    term_sets: Doubles, polarities: Indices, kernel_config: KernelConfig, seed: int
) -> tuple[Doubles, Doubles, float, float]:
    """Return the landmarks, weights, bias and gamma.

    The Nyström approximation of the kernel makes the serving cost independent of the training set's size.
    """
    gamma = kernel_config.relative_gamma / max(term_sets.var(axis=0).sum(), 0.01)
    sample = term_sets[:_MAX_KMEANS_REVIEWS]
    landmark_count = min(kernel_config.landmark_count, len(np.unique(sample.round(4), axis=0)))
    landmarks = KMeans(landmark_count, n_init=1, random_state=seed).fit(sample).cluster_centers_
    kernel = Nystroem(gamma=gamma, n_components=landmark_count, random_state=seed).fit(landmarks)
    anchor_sets, anchor_polarities = _sample_anchors(
        int(kernel_config.anchor_fraction * len(term_sets)), seed
    )
    term_sets, polarities = np.vstack([term_sets, anchor_sets]), np.append(polarities, anchor_polarities)
    svm = LinearSVC(class_weight="balanced", random_state=seed).fit(kernel.transform(term_sets), polarities)
    padding_count = kernel_config.landmark_count - landmark_count
    weights = kernel.normalization_.T @ svm.coef_[0]
    return (
        np.pad(kernel.components_, [(0, padding_count), (0, 0)]),
        np.pad(weights, (0, padding_count)),
        svm.intercept_[0],
        gamma,
    )


def _sample_anchors(count: int, seed: int) -> tuple[Doubles, Indices]:
    """Return up to `count` sets that are concentrated on a few terms, labelled by the sign of their mean.

    Very short reviews have such sets. They are rare in training, so the SVM would extrapolate arbitrarily.
    """
    term_sets = np.random.default_rng(seed).dirichlet(np.full(TERM_COUNT, 0.07), count)
    mean_terms = term_sets @ np.arange(-TAU, TAU + 1)
    is_polar = np.abs(mean_terms) > 2
    return term_sets[is_polar], np.sign(mean_terms[is_polar]).astype(np.intp)
