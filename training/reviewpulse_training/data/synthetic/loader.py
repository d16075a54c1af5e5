"""Loading of the model-written, model-labelled reviews, which cover aspects, libraries and hard short texts.

A line of `<language>-<domain>-<category>.txt` has the notation of `data.markup`. Those under `topics/` also
mark topics and requests. `emoticons.tsv` lists emoticons by the star rating that they suggest.
"""

from collections.abc import Collection, Iterator
from itertools import accumulate
from pathlib import Path
from typing import cast

from reviewpulse.model.output_layout import OutputLayout
from reviewpulse.schema.records import Domain, Language
from reviewpulse_training.data.markup import apply_markup, parse_markup
from reviewpulse_training.data.reviews import Datasets, LabelledReview, Segment
from reviewpulse_training.data.splits import split_train_dev
from reviewpulse_training.data.synthetic.augmentation import augment_reviews

_DATA_DIRECTORY = Path(__file__).parent
# These dataset names are stored in manifest.json, and hashed into `data_sha256` of checkpoint.json.
_DATASET_NAME = "written-{language}"
_TOPIC_DATASET_NAME = "written-{language}-topics"
_AUGMENTED_DATASET_NAME = "written-{language}-composed"


def load_synthetic_datasets(
    languages: Collection[Language], seed: int, layout: OutputLayout
) -> tuple[Datasets, Datasets]:
    """Return the train sets and the dev sets. Only the train sets are augmented."""
    train_sets: Datasets = {}
    dev_sets: Datasets = {}
    for language in sorted(languages):
        reviews = list(_read_reviews(_DATA_DIRECTORY, language))
        name = _DATASET_NAME.format(language=language)
        train_sets[name], dev_sets[name] = split_train_dev(reviews, bucket_count=16)
        augmented_name = _AUGMENTED_DATASET_NAME.format(language=language)
        train_sets[augmented_name] = augment_reviews(train_sets[name], language, seed)
        if layout.has_topics:
            topic_reviews = _read_reviews(_DATA_DIRECTORY / "topics", language)
            train_sets[_TOPIC_DATASET_NAME.format(language=language)] = list(topic_reviews)
    return train_sets, dev_sets


def _read_reviews(directory: Path, language: Language) -> Iterator[LabelledReview]:
    for path in sorted(directory.glob(f"{language}-*.txt")):
        domain = cast(Domain, path.stem.split("-")[1])
        for line in path.read_text("utf-8").splitlines():
            overall, clauses = parse_markup(line)
            texts, labels = zip(*clauses, strict=True)
            segments = map(Segment, accumulate(map(len, texts)), labels, strict=True)
            yield apply_markup(LabelledReview("".join(texts), language, domain), overall, segments)
