"""The vocabulary and every model component except the network, and their serialization."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import msgspec
import numpy as np

from reviewpulse.model.domain_classifier import DomainClassifier
from reviewpulse.model.ensemble import StackingEnsemble
from reviewpulse.model.ngrams import NgramModel
from reviewpulse.model.plts import Svm, TermSetDictionary
from reviewpulse.text.vocabulary import Vocabulary

VOCABULARY_FILE, ARRAYS_FILE = "vocabulary.json", "tables.npz"

ARRAY_KEYS = {
    "domain_classifier": {"weights": "domains.leaning"},
    "dictionary": {
        "sense_sets": "dictionary.sense_sets",
        "sense_rows": "dictionary.sense_rows",
        "context_terms": "dictionary.context",
        "m": "dictionary.m",
        "neutral_threshold": "dictionary.threshold",
        "negated_terms": "dictionary.negated_terms",
        "word_weights": "dictionary.word_weights",
    },
    "svm": {"landmarks": "svm.landmarks", "weights": "svm.weights", "bias": "svm.bias", "gamma": "svm.gamma"},
    "ngram_model": {"weights": "ngrams.weights", "projection": "ngrams.directions"},
    "ensemble": {"weights": "stack.shares", "bias": "stack.bias"},
}
"""The key in `ARRAYS_FILE` for each component and field. The keys are a stored format and must not change."""
_OPTIONAL_KEYS = {"dictionary.negated_terms", "dictionary.word_weights"}
"""These are absent if the context dictionary was fitted by counting, as in every model of format 1."""


@dataclass(frozen=True)
class ModelParameters:
    vocabulary: Vocabulary
    domain_classifier: DomainClassifier
    dictionary: TermSetDictionary
    svm: Svm
    ngram_model: NgramModel
    ensemble: StackingEnsemble

    def to_files(self) -> dict[str, bytes]:
        arrays: dict[str, Any] = {
            key: value
            for component_name, keys in ARRAY_KEYS.items()
            for field_name, key in keys.items()
            if (value := getattr(getattr(self, component_name), field_name)) is not None
        }
        # Uncompressed, because decompression would add 10% to the run time of `score --text`.
        np.savez(buffer := io.BytesIO(), **arrays)
        entries = {"emoticons": self.vocabulary.emoticons, "words": self.vocabulary.words}
        return {VOCABULARY_FILE: msgspec.json.encode(entries), ARRAYS_FILE: buffer.getvalue()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        arrays = np.load(io.BytesIO(files[ARRAYS_FILE]), allow_pickle=False)
        entries = msgspec.json.decode(files[VOCABULARY_FILE])

        def load_fields(component_name: str) -> dict[str, Any]:
            return {
                field_name: arrays[key]
                for field_name, key in ARRAY_KEYS[component_name].items()
                if key in arrays or key not in _OPTIONAL_KEYS
            }

        return cls(
            Vocabulary(entries["emoticons"], entries["words"]),
            DomainClassifier(**load_fields("domain_classifier")),
            TermSetDictionary(**load_fields("dictionary")),
            Svm(**load_fields("svm")),
            NgramModel(**load_fields("ngram_model")),
            StackingEnsemble(**load_fields("ensemble")),
        )
