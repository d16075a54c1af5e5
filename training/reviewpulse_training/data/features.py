"""A corpus with the features that serving derives from each review: negation and the domain."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.domain_classifier import DomainClassifier
from reviewpulse.model.ensemble import get_calibration_groups
from reviewpulse.model.parameters import ModelParameters
from reviewpulse.model.plts import Floats, Svm, TermSetDictionary
from reviewpulse.text.ragged import Indices
from reviewpulse.text.vocabulary import Vocabulary
from reviewpulse_training.data.corpus import NO_DOMAIN, Corpus, TokenizedTexts
from reviewpulse_training.data.reviews import Datasets


@dataclass(frozen=True)
class AnnotatedCorpus:
    corpus: Corpus
    is_negated: NDArray[np.bool_]
    """By token."""
    domains: Indices
    """`corpus.domains`, with a predicted domain in place of each `NO_DOMAIN`."""

    @classmethod
    def from_corpus(cls, corpus: Corpus, vocabulary: Vocabulary, domain_classifier: DomainClassifier) -> Self:
        predicted_domains = domain_classifier.predict_domains(corpus.encoded)
        domains = np.where(corpus.domains == NO_DOMAIN, predicted_domains, corpus.domains)
        return cls(corpus, vocabulary.detect_negation(corpus.encoded.ids), domains)

    @classmethod
    def from_datasets(cls, datasets: Datasets, parameters: ModelParameters) -> Self:
        corpus = Corpus.from_datasets(datasets, TokenizedTexts.from_datasets(datasets), parameters.vocabulary)
        return cls.from_corpus(corpus, parameters.vocabulary, parameters.domain_classifier)

    @property
    def calibration_groups(self) -> Indices:
        return get_calibration_groups(self.corpus.languages, self.domains)

    def to_serving_corpus(self) -> Corpus:
        """Return the corpus as serving sees it, where every review has a stated or predicted domain."""
        return replace(self.corpus, domains=self.domains)

    def compute_svm_margins(self, dictionary: TermSetDictionary, svm: Svm) -> Floats:
        term_sets = dictionary.compute_review_sets(self.corpus.encoded, self.is_negated, self.domains)
        return svm.compute_margins(term_sets, self.calibration_groups)
