"""The training hyperparameters, with their flags and their keys in stored files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import msgspec
from cyclopts import Parameter, validators

PositiveInt = Annotated[int, Parameter(validator=validators.Number(gte=1))]
NonNegativeInt = Annotated[int, Parameter(validator=validators.Number(gte=0))]
PositiveFloat = Annotated[float, Parameter(validator=validators.Number(gt=0))]
Fraction = Annotated[float, Parameter(validator=validators.Number(gt=0, lte=1))]
DropoutRate = Annotated[float, Parameter(validator=validators.Number(gte=0, lt=1))]

STORED_KEYS = {
    "architecture": "network",
    "seed": "seed",
    "epochs": "epochs",
    "batch_size": "batch_size",
    "learning_rate": "learning_rate",
    "embedding_size": "dimensions",
    "hidden_size": "hidden",
    "word_dropout": "word_dropout",
    "dropout": "dropout",
    "max_vocabulary_size": "vocabulary",
    "min_count": "min_count",
    "pretrained_encoder": "pretrained",
    "synthetic_repeats": "written",
    "context_estimator": "context_terms",
    "smoothing": "smoothing",
    "m": "m",
    "neutral_threshold": "neutral_threshold",
    "keep_polar_stop_words": "telling_stop_words",
    "encoder": "encoder",
    "aspect_repeats": "aspect_repeats",
    "sample_fraction": "sample_fraction",
    "variant_count": "variants",
    "topics_only": "topics_only",
}
"""Maps each field of `TrainingConfig` to its key under `settings` in checkpoint.json and manifest.json."""

INHERITED_FIELDS = (
    "architecture",
    "embedding_size",
    "hidden_size",
    "max_vocabulary_size",
    "min_count",
    "pretrained_encoder",
    "synthetic_repeats",
    "context_estimator",
    "m",
    "neutral_threshold",
    "keep_polar_stop_words",
)
"""The fields that a fine-tuned model takes from its base model."""


def get_flag(field_name: str) -> str:
    """Return the flag of a `TrainingConfig` field, which is its stored key with hyphens."""
    return "--" + STORED_KEYS[field_name].replace("_", "-")


def _create_option(field_name: str) -> Parameter:
    return Parameter(name=get_flag(field_name))


@Parameter(name="*")
@dataclass(frozen=True)
class TrainingConfig:
    architecture: Annotated[Literal["default", "published"], _create_option("architecture")] = "default"
    """Network architecture. `published` is Bi-LSTM+EA exactly as its paper defines it."""
    seed: Annotated[NonNegativeInt, _create_option("seed")] = 0
    """Random seed. On one machine's CPU, the same seed, data and settings produce the same model."""
    epochs: Annotated[PositiveInt, _create_option("epochs")] = 3
    """Passes over the training reviews. The epoch with the best dev score is kept."""
    batch_size: Annotated[PositiveInt, _create_option("batch_size")] = 128
    """Reviews per optimizer step."""
    learning_rate: Annotated[PositiveFloat, _create_option("learning_rate")] = 0.004
    """Peak learning rate of Adam."""
    embedding_size: Annotated[PositiveInt, _create_option("embedding_size")] = 64
    """Size of a word vector."""
    hidden_size: Annotated[PositiveInt, _create_option("hidden_size")] = 48
    """Size of the LSTM state in each direction."""
    word_dropout: Annotated[DropoutRate, _create_option("word_dropout")] = 0.1
    """Probability of replacing a word with the unknown token during training."""
    dropout: Annotated[DropoutRate, _create_option("dropout")] = 0.25
    """Dropout rate of the word vectors and of the pooled LSTM state."""
    max_vocabulary_size: Annotated[PositiveInt, _create_option("max_vocabulary_size")] = 80_000
    """Maximum number of words in the vocabulary."""
    min_count: Annotated[PositiveInt, _create_option("min_count")] = 4
    """Minimum number of occurrences of a vocabulary word."""
    pretrained_encoder: Annotated[str | None, _create_option("pretrained_encoder")] = None
    """Hugging Face encoder to distil word vectors from. PPMI vectors of the reviews are appended to them."""
    synthetic_repeats: Annotated[NonNegativeInt, _create_option("synthetic_repeats")] = 2
    """Repeats per epoch of the packaged model-written reviews. With 0, no packaged label is used."""
    context_estimator: Annotated[Literal["regression", "counts"], _create_option("context_estimator")] = (
        "regression"
    )
    """PLTS: how context terms are fitted. `regression` also fits word weights. The paper uses `counts`."""
    smoothing: Annotated[PositiveFloat, _create_option("smoothing")] = 10.0
    """PLTS: pseudo-count added to each word, so that a word seen once does not get the term ±8."""
    m: Annotated[PositiveFloat, _create_option("m")] = 3.0
    """PLTS: weight of a word's context term relative to its senses. The paper uses 1."""
    neutral_threshold: Annotated[PositiveFloat, _create_option("neutral_threshold")] = 0.8
    """PLTS: drop a word when the probabilities of S-1, S0 and S1 sum to at least this value."""
    keep_polar_stop_words: Annotated[bool, _create_option("keep_polar_stop_words")] = True
    """PLTS: keep a stop word that has a polarity in the reviews, such as "too". The paper drops them all."""

    encoder: Annotated[str | None, _create_option("encoder")] = None
    """Hugging Face encoder to fine-tune in place of the Bi-LSTM, as a --teacher or to export."""
    aspect_repeats: Annotated[PositiveInt, _create_option("aspect_repeats")] = 4
    """Repeats per epoch of the real reviews that have aspect labels."""
    sample_fraction: Annotated[Fraction, _create_option("sample_fraction")] = 1.0
    """Share of the other reviews that the network trains on. The other methods always use all of them."""
    variant_count: Annotated[NonNegativeInt, _create_option("variant_count")] = 70
    """Variants of each real review with topic labels for a --teacher to label. Other reviews get fewer."""
    topics_only: Annotated[bool, _create_option("topics_only")] = False
    """Restrict an --encoder or a --teacher to the reviews with topic labels, which suits a CPU."""

    def to_stored(self) -> dict[str, Any]:
        return {key: getattr(self, field_name) for field_name, key in STORED_KEYS.items()}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Validate stored values. A missing key takes its default, and an unknown key is ignored."""
        values = {field_name: stored[key] for field_name, key in STORED_KEYS.items() if key in stored}
        return msgspec.convert(values, cls)
