"""The student's training data: every review, and text derived from the reviews, with the teachers' labels."""

import random
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from reviewpulse.model.plts import Floats
from reviewpulse.progress import iterate_with_progress
from reviewpulse.text.vocabulary import Vocabulary
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.reviews import Datasets, LabelledReview, flatten_datasets
from reviewpulse_training.distillation.augmentation import VariantGenerator, cut_excerpts
from reviewpulse_training.distillation.labelling import Teachers

_TOPIC_TO_SYNTHETIC_VARIANT_RATIO, _TOPIC_TO_OTHER_VARIANT_RATIO = 3, 12
"""Reviews with topics get the most variants: they are the scarcest, and no unlabelled text is like them."""
_MAX_TOPIC_VARIANTS_PER_DATASET, _MAX_VARIANTS_PER_DATASET = 150_000, 60_000


def derive_datasets(
    datasets: Datasets,
    synthetic_names: Collection[str],
    vocabulary: Vocabulary,
    word_vectors: Floats,
    config: TrainingConfig,
) -> Datasets:
    """Return the excerpts and variants of each dataset."""
    generator = VariantGenerator(vocabulary, word_vectors)
    return {
        f"{name}-derived": list(derive_reviews(reviews, name in synthetic_names, generator, config))
        for name, reviews in iterate_with_progress(datasets.items(), "Deriving text", len(datasets))
    }


def derive_reviews(
    reviews: list[LabelledReview], is_synthetic: bool, generator: VariantGenerator, config: TrainingConfig
) -> Iterator[LabelledReview]:
    rng = random.Random(config.seed)
    topic_reviews = [review for review in reviews if review.has_topic_labels]
    count = (
        config.variant_count
        * len(topic_reviews)
        // (_TOPIC_TO_SYNTHETIC_VARIANT_RATIO if is_synthetic else 1)
    )
    yield from generator.generate_variants(topic_reviews, min(count, _MAX_TOPIC_VARIANTS_PER_DATASET), rng)
    if not (is_synthetic or config.topics_only):
        sources = [review for review in reviews if review.domain]
        count = config.variant_count * len(sources) // _TOPIC_TO_OTHER_VARIANT_RATIO
        yield from cut_excerpts(sources, rng)
        yield from generator.generate_variants(sources, min(count, _MAX_VARIANTS_PER_DATASET), rng)


def label_datasets(
    datasets: Datasets, synthetic_names: Collection[str], teachers: Teachers, cache_directory: Path
) -> Datasets:
    """Add the teachers' labels, and drop the reviews that are left without any label."""
    labelled_reviews = iter(teachers.label_reviews(flatten_datasets(datasets), cache_directory))
    result = {}
    for name, reviews in datasets.items():
        dataset = [review for _ in reviews if (review := next(labelled_reviews)).has_label]
        if dataset:
            result[name] = list(map(_drop_soft_stars, dataset)) if name in synthetic_names else dataset
    return result


def _drop_soft_stars(review: LabelledReview) -> LabelledReview:
    """Synthetic reviews teach emoticons, which an encoder's vocabulary may lack."""
    return replace(review, soft_labels=review.soft_labels.drop_stars()) if review.soft_labels else review
