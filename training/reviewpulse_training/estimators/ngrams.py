"""Fitting of the linear model over hashed unigrams and bigrams."""

import numpy as np
import torch
from torch import nn

from reviewpulse.model.ensemble import STAR_COUNT
from reviewpulse.model.ngrams import FEATURES_PER_TOKEN, NgramModel, compute_length_scales, hash_features
from reviewpulse.model.plts import Floats
from reviewpulse.progress import iterate_with_progress
from reviewpulse_training.data.corpus import Corpus
from reviewpulse_training.network.loss import compute_distillation_losses

_MAX_HASH_BITS = 21
_EPOCH_COUNT = 2
_BATCH_SIZE = 512
# An orthonormal basis of the five logits that sum to zero: polynomials of degree 1 to 4 in the star.
_BASIS = np.linalg.qr(np.vander(np.arange(STAR_COUNT) - 2.0, increasing=True))[0].T[1:].astype(np.float32)


def fit_ngram_model(corpus: Corpus, seed: int, base_model: NgramModel | None = None) -> NgramModel:
    """With a `base_model`, fit a residual and add it to that model's weights."""
    reviews = corpus.encoded.reviews
    if base_model is None:
        hash_bits = min(len(corpus.encoded.ids).bit_length() + 2, _MAX_HASH_BITS)
        base_model = NgramModel(np.zeros((1 << hash_bits, len(_BASIS)), np.int8), _BASIS)
    hash_bits = len(base_model.weights).bit_length() - 1
    bucket_count = 1 << hash_bits
    base_logits = torch.from_numpy(base_model.compute_logits(corpus.encoded, corpus.domains))
    feature_ids = hash_features(corpus.encoded, corpus.domains, hash_bits)
    feature_scales = torch.from_numpy(_compute_feature_scales(corpus, feature_ids, bucket_count))
    residual = nn.EmbeddingBag.from_pretrained(
        torch.zeros(bucket_count, len(_BASIS)), freeze=False, mode="sum", sparse=True
    )
    optimizer = torch.optim.Adagrad(residual.parameters(), lr=0.08, initial_accumulator_value=0.03)
    star_targets, priors, soft_stars, length_scales, basis = map(
        torch.from_numpy,
        (
            corpus.star_targets,
            corpus.priors,
            corpus.soft_stars,
            compute_length_scales(reviews.lengths),
            _BASIS,
        ),
    )
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(len(corpus)) for _ in range(_EPOCH_COUNT)])
    batches = np.array_split(order, len(order) // _BATCH_SIZE + 10)
    with torch.sparse.check_sparse_tensor_invariants(enable=False):  # type: ignore[no-untyped-call]
        for review_indices in iterate_with_progress(batches, "Fitting the n-gram model"):
            batch_reviews, token_indices = reviews.select_rows(review_indices)
            features = torch.from_numpy(feature_ids[token_indices].ravel().astype(np.int64))
            offsets = torch.from_numpy(batch_reviews.starts * FEATURES_PER_TOKEN)
            weight_sums = residual(features, offsets, feature_scales[features])
            batch = torch.from_numpy(review_indices)
            logits = base_logits[batch] + weight_sums * length_scales[batch, None] @ basis
            compute_distillation_losses(
                logits, star_targets[batch], priors[batch], soft_stars[batch]
            ).sum().backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            optimizer.zero_grad()
    weights = (residual.weight.detach() * feature_scales[:, None]).numpy()
    weights += base_model.weights * np.linalg.norm(base_model.projection, axis=1)
    quantization_steps = np.maximum(abs(weights).max(axis=0), 1e-9) / 127
    quantized_weights = np.rint(weights / quantization_steps).astype(np.int8)
    return NgramModel(quantized_weights, _BASIS * quantization_steps[:, None])


def _compute_feature_scales(corpus: Corpus, feature_ids: np.ndarray, bucket_count: int) -> Floats:
    """Scale each feature by its inverse frequency (idf) and by its naive Bayes log-count ratio."""
    token_polarities = corpus.polarities[corpus.encoded.reviews.row_indices]
    negative_counts, neutral_counts, positive_counts = (
        np.bincount(feature_ids[token_polarities == polarity].ravel(), minlength=bucket_count)
        for polarity in (-1, 0, 1)
    )
    total_counts = negative_counts + neutral_counts + positive_counts
    positive_frequencies = (positive_counts + 1) / (positive_counts + 1).sum()
    negative_frequencies = (negative_counts + 1) / (negative_counts + 1).sum()
    log_ratios = np.log(positive_frequencies / negative_frequencies)
    idf = np.log(len(corpus) / (total_counts + 1) + 1)
    scales: Floats = (idf / 6 * (total_counts > 1) * (0.3 + abs(log_ratios))).astype(np.float32)
    return scales
