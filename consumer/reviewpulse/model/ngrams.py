"""A linear model over hashed unigrams and bigrams. It is cheap, and its errors differ from the network's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.plts import Floats
from reviewpulse.text.ragged import Indices, RaggedIndex
from reviewpulse.text.vocabulary import EncodedReviews

FEATURES_PER_TOKEN = 3


def hash_features(encoded: EncodedReviews, domains: Indices, bits: int) -> NDArray[np.uint32]:
    """Return three bucket indices per token: for the word, (word, domain) and (previous word, word)."""
    ids = encoded.ids.view(np.uint32)
    keys = ids[:, None].repeat(FEATURES_PER_TOKEN, axis=1)
    keys[:, 1] += ((domains.astype(np.uint32) + 1) << 24).repeat(encoded.reviews.lengths)
    keys[1:, 2] += ids[:-1] * np.uint32(0x85EBCA6B)
    keys[encoded.reviews.starts, 2] = 0
    keys *= np.uint32(0x9E3779B1)
    keys >>= 32 - bits
    return keys


def compute_length_scales(lengths: Indices) -> Floats:
    """Return the factor that normalizes each review's feature sum for its token count."""
    scales: Floats = (1 / np.sqrt(lengths + 3.0)).astype(np.float32)
    return scales


@dataclass(frozen=True)
class NgramModel:
    weights: NDArray[np.int8]
    """Shape (bucket, component). The bucket count is a power of two."""
    projection: Floats
    """Shape (component, star)."""

    def compute_logits(self, encoded: EncodedReviews, domains: Indices) -> Floats:
        buckets = hash_features(encoded, domains, bits=len(self.weights).bit_length() - 1)
        feature_weights = self.weights.take(buckets.ravel(), axis=0)
        sums = np.add.reduceat(feature_weights, encoded.reviews.starts * FEATURES_PER_TOKEN, dtype="i4")
        scales = compute_length_scales(encoded.reviews.lengths)
        logits: Floats = np.einsum("rd,r,ds->rs", sums.astype(np.float32), scales, self.projection)
        return logits

    def compute_word_polarities(self, word_count: int, domain_count: int) -> Floats:
        """Return, by domain and word, the logit of 5 stars minus that of 1 star for that word alone."""
        ids = np.tile(np.arange(word_count, dtype=np.int32), domain_count)
        words = EncodedReviews(ids, RaggedIndex.from_lengths(np.full(domain_count, word_count)))
        features = hash_features(words, np.arange(domain_count), len(self.weights).bit_length() - 1)
        weights = self.weights[features[:, 0]].astype(np.float32) + self.weights[features[:, 1]]
        polarities: Floats = np.einsum("wd,d->w", weights, self.projection[:, -1] - self.projection[:, 0])
        return polarities.reshape(domain_count, word_count)
