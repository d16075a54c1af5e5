"""A linear bag-of-words classifier for reviews that do not specify their domain."""

from dataclasses import dataclass

import numpy as np

from reviewpulse.model.plts import Floats
from reviewpulse.text.ragged import Indices
from reviewpulse.text.vocabulary import EncodedReviews


@dataclass(frozen=True)
class DomainClassifier:
    weights: Floats
    """One weight per token id: positive for `library`, negative for `movie`."""

    def predict_domains(self, encoded: EncodedReviews) -> Indices:
        """Return an index into `DOMAINS` for each review."""
        domains: Indices = (encoded.reviews.sum_rows(self.weights.take(encoded.ids)) > 0).astype(np.intp)
        return domains
