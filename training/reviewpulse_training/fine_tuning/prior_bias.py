"""A logit bias towards the star distribution of the fine-tuning reviews."""

import numpy as np

from reviewpulse.model.ensemble import CALIBRATION_GROUP_COUNT, STAR_COUNT
from reviewpulse.model.plts import Floats
from reviewpulse_training.data.features import AnnotatedCorpus

_PRIOR_WEIGHT = 0.5
"""A weight of 1 maximizes accuracy, but lowers the recall of rare complaints, and so macro-F1."""
_SHRINKAGE_REVIEW_COUNT = 50
"""With this many reviews in a calibration group, the new bias and the base bias have equal weight."""


def compute_prior_bias(base_bias: Floats, annotated: AnnotatedCorpus) -> Floats:
    """Return logits by calibration group and star. A group with no reviews keeps its `base_bias`."""
    star_counts = np.zeros((CALIBRATION_GROUP_COUNT, STAR_COUNT), np.float32)
    np.add.at(star_counts, annotated.calibration_groups, annotated.corpus.star_targets)
    # A star that never occurs was probably filtered out of the file, so its frequency is unknown, not zero.
    is_observed = star_counts.any(axis=0)
    log_counts = np.log(star_counts + 2)
    mean_log_counts = log_counts[:, is_observed].mean(axis=1, keepdims=True)
    target_bias = _PRIOR_WEIGHT * (log_counts - mean_log_counts) * is_observed
    group_sizes = star_counts.sum(axis=1, keepdims=True)
    bias: Floats = base_bias + (target_bias - base_bias) * group_sizes / (
        group_sizes + _SHRINKAGE_REVIEW_COUNT
    )
    return bias.astype(np.float32)
