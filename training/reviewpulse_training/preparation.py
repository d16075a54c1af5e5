"""The inputs of training from scratch: the vocabulary, word vectors, soft labels and arrays."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from reviewpulse.atomic_write import write_atomically
from reviewpulse.model.output_layout import OutputLayout
from reviewpulse.model.persistence import compute_checksum
from reviewpulse.model.plts import Floats
from reviewpulse.progress import print_status
from reviewpulse.text.ragged import Indices
from reviewpulse.text.vocabulary import EncodedReviews, Vocabulary
from reviewpulse_training.checkpoint import PRETRAINED_VECTORS_FILE, TrainedModel, open_checkpoint
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.corpus import Corpus, TokenizedTexts
from reviewpulse_training.data.reviews import Datasets, flatten_datasets
from reviewpulse_training.data.sources import TrainingSources, assign_languages
from reviewpulse_training.data.targets import SegmentTargets
from reviewpulse_training.distillation.labelling import Teachers
from reviewpulse_training.distillation.transfer_set import derive_datasets, label_datasets
from reviewpulse_training.lexicons.word_table import WordTable
from reviewpulse_training.network.schedule import compute_oversampling
from reviewpulse_training.network.warm_start import map_word_vectors


@dataclass(frozen=True)
class PreparedData:
    vocabulary: Vocabulary
    pretrained_vectors: Floats
    labelled_corpus: Corpus
    """The reviews of `TrainingSources.train_sets`."""
    network_corpus: Corpus
    """With teachers, these also include the unlabelled and the derived reviews, and all have soft labels."""
    segment_targets: SegmentTargets
    oversampling: Indices


def prepare_data(
    sources: TrainingSources,
    teachers: Teachers | None,
    initial_model: TrainedModel | None,
    layout: OutputLayout,
    config: TrainingConfig,
    checkpoint_directory: Path,
) -> PreparedData:
    """Open the checkpoint, which caches the word vectors and the soft labels."""
    datasets = sources.train_sets
    print_status(f"Tokenizing {sum(map(len, datasets.values())):,} reviews")
    word_table, texts = WordTable.load(), TokenizedTexts.from_datasets(datasets)
    vocabulary = _build_vocabulary(texts, sources, word_table, config)
    teacher_data = [sources.unlabelled_sets, teachers.descriptions] if teachers else []
    initial_data = [initial_model.description] if initial_model else []
    data = msgspec.json.encode([datasets, sources.dev_sets, vocabulary.entries, *teacher_data, *initial_data])
    open_checkpoint(checkpoint_directory, config, compute_checksum(data))
    labelled_corpus = network_corpus = Corpus.from_datasets(datasets, texts, vocabulary)
    if initial_model:
        vectors = map_word_vectors(initial_model, vocabulary)
    else:
        cache_file = checkpoint_directory / PRETRAINED_VECTORS_FILE
        vectors = _load_pretrained_vectors(
            cache_file, labelled_corpus.encoded, vocabulary, word_table, config
        )
    if teachers:
        datasets = distil_datasets(sources, teachers, vocabulary, vectors, config, checkpoint_directory)
        print_status(f"Tokenizing {sum(map(len, datasets.values())):,} reviews with soft labels")
        texts = TokenizedTexts.from_datasets(datasets)
        network_corpus = Corpus.from_datasets(datasets, texts, vocabulary)
    targets = SegmentTargets.from_reviews(
        flatten_datasets(datasets), texts.encoded.reviews, texts.starts, layout
    )
    oversampling = compute_oversampling(datasets, sources.synthetic_names, config)
    if config.topics_only:
        oversampling[network_corpus.build_dataset_mask(datasets.keys() - sources.train_sets.keys())] = 1
    return PreparedData(vocabulary, vectors, labelled_corpus, network_corpus, targets, oversampling)


def distil_datasets(
    sources: TrainingSources,
    teachers: Teachers,
    vocabulary: Vocabulary,
    word_vectors: Floats,
    config: TrainingConfig,
    cache_directory: Path,
) -> Datasets:
    """Return the train sets, the unlabelled sets and text derived from both, with the teachers' labels."""
    unlabelled_sets = {f"{name}-unlabelled": reviews for name, reviews in sources.unlabelled_sets.items()}
    datasets = {
        name: assign_languages(reviews) for name, reviews in (sources.train_sets | unlabelled_sets).items()
    }
    if not config.topics_only:
        datasets |= derive_datasets(datasets, sources.synthetic_names, vocabulary, word_vectors, config)
        return label_datasets(datasets, sources.synthetic_names, teachers, cache_directory)
    # The reviews themselves keep their own clause labels, and only their variants are labelled.
    derived_sets = derive_datasets(datasets, sources.synthetic_names, vocabulary, word_vectors, config)
    return sources.train_sets | label_datasets(derived_sets, (), teachers, cache_directory)


def _build_vocabulary(
    texts: TokenizedTexts, sources: TrainingSources, word_table: WordTable, config: TrainingConfig
) -> Vocabulary:
    # Aspect words are rare in the other reviews, so `min_count` does not apply to these.
    aspect_texts = [
        review.text
        for name, reviews in sources.train_sets.items()
        for review in reviews
        if name in sources.synthetic_names or (review.domain == "library" and review.has_aspect_labels)
    ]
    aspect_words: list[str] = []
    if aspect_texts:
        aspect_words = list(
            TokenizedTexts.from_texts(aspect_texts).build_vocabulary(config.max_vocabulary_size, 1).words
        )
    return texts.build_vocabulary(
        config.max_vocabulary_size, config.min_count, word_table.emoticon_labels, aspect_words
    )


def _load_pretrained_vectors(
    cache_file: Path,
    reviews: EncodedReviews,
    vocabulary: Vocabulary,
    word_table: WordTable,
    config: TrainingConfig,
) -> Floats:
    """Load `cache_file`, and build it first if it is missing. With no encoder, the result has no columns."""
    if config.pretrained_encoder is None:
        return np.zeros((len(vocabulary), 0), np.float32)
    if not cache_file.exists():
        # Imported here because it needs the `research` extra.
        from reviewpulse_training.network.pretrained_vectors import build_pretrained_vectors

        new_vectors = build_pretrained_vectors(
            config.pretrained_encoder, vocabulary, word_table.emoticon_labels, reviews, config.seed
        )
        with write_atomically(cache_file) as temporary_path, temporary_path.open("wb") as file:
            np.save(file, new_vectors)
    vectors: Floats = np.load(cache_file)
    return vectors
