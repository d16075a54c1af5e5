"""The PLTS paper's table: polarity classification on five datasets, with separate training on each."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import emoji
import numpy as np
from numpy.typing import NDArray

from reviewpulse.progress import print_status
from reviewpulse_training.config import TrainingConfig
from reviewpulse_training.data.corpus import Corpus
from reviewpulse_training.data.features import AnnotatedCorpus
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.estimators.context_dictionary import Lexicon
from reviewpulse_training.estimators.plts import fit_plts
from reviewpulse_training.evaluation.metrics import compute_polarity_confusion
from reviewpulse_training.experiments.baselines.bag_of_words import (
    CLASSIFIER_FACTORIES,
    build_count_matrix,
    predict_test_labels,
)
from reviewpulse_training.experiments.baselines.lexicon import CHINESE_LEXICONS, LEXICON_SCORERS
from reviewpulse_training.experiments.published_steps import (
    correct_spelling,
    correct_with_symspell,
    detect_negation_by_parity,
    tag_corpora,
)
from reviewpulse_training.experiments.splits import TEST, DataSplits, read_splits
from reviewpulse_training.lexicons.word_table import WordTable
from reviewpulse_training.lexicons.wordnet import WordNet

_PUBLISHED_CONFIG = TrainingConfig(
    m=1, neutral_threshold=0.8, keep_polar_stop_words=False, smoothing=4, context_estimator="counts"
)
_ONE_EMOJI_COLUMN = "one emoji"
_DATASETS_BY_COLUMN = {
    **{name: [name] for name in ("zh-services", "mr", "sts", "tripadvisor")},
    _ONE_EMOJI_COLUMN: ["tweets", "apps"],
}


def generate_table(data_directory: Path) -> Iterator[list[str]]:
    word_table = WordTable.load()
    columns: dict[str, dict[str, str]] = {}
    for title, dataset_names in _DATASETS_BY_COLUMN.items():
        predicate = _is_polar_with_one_emoji if title == _ONE_EMOJI_COLUMN else _is_polar
        reviews = read_splits(data_directory, dataset_names, predicate)
        print_status(
            f"{title}: {' / '.join(f'{len(split):,}' for split in reviews)} train / dev / test reviews"
        )
        splits = DataSplits.from_reviews(reviews, word_table.emoticon_labels, word_table.senses)
        model_scores = _score_models(
            splits, word_table.build_lexicon(splits.vocabulary), WordNet(data_directory)
        )
        columns[title] = {
            name: _format_metrics(splits.corpora[TEST], scores) for name, scores in model_scores
        }
    yield ["Accuracy / precision / recall / F1", *columns]
    for model_name in max(columns.values(), key=len):
        yield [model_name, *(column.get(model_name, "") for column in columns.values())]


def _is_polar(review: LabelledReview) -> bool:
    return review.polarity != "neutral"


def _is_polar_with_one_emoji(review: LabelledReview) -> bool:
    return _is_polar(review) and emoji.emoji_count(review.text) == 1


def _format_metrics(test_corpus: Corpus, scores: NDArray[Any]) -> str:
    matrix = compute_polarity_confusion(test_corpus.polarities, scores)
    metrics = matrix.accuracy, matrix.precision, matrix.recall, matrix.f1
    return " / ".join(f"{100 * metric:.1f}" for metric in metrics)


def _score_models(
    splits: DataSplits, lexicon: Lexicon, wordnet: WordNet
) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield the name of each model, and its polarity scores on the test split."""
    vocabulary, corpora = splits.vocabulary, splits.corpora
    for name, score_texts in LEXICON_SCORERS.items():
        if not splits.is_chinese or name in CHINESE_LEXICONS:
            yield name, score_texts([review.text for review in splits.reviews[TEST]])
    count_matrices = [build_count_matrix(corpus.encoded, len(vocabulary)) for corpus in corpora]
    polarities = [corpus.polarities for corpus in corpora]
    for name in CLASSIFIER_FACTORIES:
        yield name, predict_test_labels(name, count_matrices, polarities, use_tf_idf=False)

    negation_masks = [detect_negation_by_parity(corpus.encoded.ids, vocabulary) for corpus in corpora]

    def run_plts(
        corpora: list[Corpus] = corpora,
        lexicon: Lexicon = lexicon,
        negation_masks: list[NDArray[np.bool_]] = negation_masks,
        config: TrainingConfig = _PUBLISHED_CONFIG,
    ) -> NDArray[Any]:
        train, dev, test = (
            AnnotatedCorpus(corpus, is_negated, np.zeros(len(corpus), np.intp))
            for corpus, is_negated in zip(corpora, negation_masks, strict=True)
        )
        return test.compute_svm_margins(*fit_plts(train, dev, lexicon, config))

    is_content_word = lexicon.is_content & (np.arange(len(vocabulary)) >= vocabulary.first_word_id)
    yield "PLTS", run_plts()
    yield "PLTS without emoji", run_plts(lexicon=replace(lexicon, is_content=is_content_word))
    yield "PLTS without adaptation", run_plts(config=replace(_PUBLISHED_CONFIG, m=0))
    yield "PLTS without negation", run_plts(negation_masks=[np.zeros_like(mask) for mask in negation_masks])
    yield "PLTS without the filter", run_plts(config=replace(_PUBLISHED_CONFIG, neutral_threshold=2))
    yield "PLTS, tagged in context", run_plts(*tag_corpora(splits, lexicon, wordnet))
    if not splits.is_chinese:
        yield "PLTS with SymSpell", run_plts(correct_spelling(splits, correct_with_symspell))
        yield "PLTS without spelling correction", run_plts(correct_spelling(splits, str))
    yield (
        "PLTS with `m` = 3 and polar stop words",
        run_plts(config=TrainingConfig(context_estimator="counts")),
    )
    default_masks = [vocabulary.detect_negation(corpus.encoded.ids) for corpus in corpora]
    yield "PLTS, our default settings", run_plts(negation_masks=default_masks, config=TrainingConfig())
