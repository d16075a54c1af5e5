"""PLTS's spelling correction and tagging as published, to compare with the lookup tables used in serving."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray
from symspellpy import SymSpell, Verbosity

from reviewpulse.model.plts import TERM_COUNT
from reviewpulse.text.character_classes import LATIN
from reviewpulse.text.grammar import NEGATION_WINDOW
from reviewpulse.text.vocabulary import EncodedReviews, TokenIds, Vocabulary
from reviewpulse_training.data.corpus import Corpus
from reviewpulse_training.estimators.context_dictionary import Lexicon
from reviewpulse_training.experiments.splits import DataSplits
from reviewpulse_training.lexicons.word_table import compute_term_distribution
from reviewpulse_training.lexicons.wordnet import WordNet

_POS_TAGS = (None, "n", "v", "a", "r")


@cache
def _load_symspell() -> SymSpell:
    corrector = SymSpell(max_dictionary_edit_distance=2)
    corrector.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    return corrector


def correct_with_symspell(word: str) -> str:
    """Return the most frequent English word within an edit distance of 2."""
    return str(_load_symspell().lookup(word, Verbosity.TOP, include_unknown=True)[0].term)


def correct_spelling(splits: DataSplits, correct_word: Callable[[str], str]) -> list[Corpus]:
    """Return the corpora with `correct_word` in place of the vocabulary's spelling correction."""
    vocabulary, corpora = splits.vocabulary, []
    for texts, corpus in zip(splits.texts, splits.corpora, strict=True):
        latin_mask = texts.word_classes == LATIN
        corrected_words = [
            correct_word(word) if is_latin and word not in vocabulary.ids else word
            for word, is_latin in zip(texts.words, latin_mask.tolist(), strict=True)
        ]
        word_indices = texts.encoded.ids
        corrected_ids = vocabulary.lookup_ids(corrected_words)[word_indices]
        corpora.append(
            _replace_ids(corpus, np.where(latin_mask[word_indices], corrected_ids, corpus.encoded.ids))
        )
    return corpora


def detect_negation_by_parity(ids: TokenIds, vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """Return whether λ = (-1)^n is -1 for each token, where `n` counts all negators in its window."""
    is_negator, clauses = vocabulary.grammar.negator_mask.take(ids), vocabulary.split_clauses(ids)
    preceding_counts = np.cumsum(is_negator) - is_negator
    window_starts = np.maximum(np.arange(len(ids)) - NEGATION_WINDOW, clauses.starts.repeat(clauses.lengths))
    is_negated: NDArray[np.bool_] = (preceding_counts - preceding_counts[window_starts]) % 2 == 1
    return is_negated


def tag_corpora(splits: DataSplits, lexicon: Lexicon, wordnet: WordNet) -> tuple[list[Corpus], Lexicon]:
    """Tag each word in context. In the result, a token id represents a pair of word and part of speech."""
    entries, first_word_id = splits.vocabulary.entries, splits.vocabulary.first_word_id
    tag_words = wordnet.tag_chinese_words if splits.is_chinese else wordnet.tag_english_words
    corpora = []
    for texts, corpus in zip(splits.texts, splits.corpora, strict=True):
        reviews = texts.encoded.reviews.split_items(
            [texts.words[index] for index in texts.encoded.ids.tolist()]
        )
        tag_indices = [_POS_TAGS.index(tag) for _, *words in reviews for tag in (None, *tag_words(words))]
        ids = corpus.encoded.ids
        corpora.append(
            _replace_ids(corpus, ids * len(_POS_TAGS) + np.where(ids < first_word_id, 0, tag_indices))
        )

    word_ids = np.arange(len(entries)).repeat(len(_POS_TAGS))
    sense_sets, is_content = np.zeros((len(word_ids), TERM_COUNT), np.float32), np.zeros(len(word_ids), bool)
    for tagged_id in np.unique(np.concatenate([corpus.encoded.ids for corpus in corpora])).tolist():
        word_id, pos_tag = word_ids[tagged_id], _POS_TAGS[tagged_id % len(_POS_TAGS)]
        if word_id < first_word_id:
            sense_sets[tagged_id] = lexicon.sense_sets[word_id]
            is_content[tagged_id] = lexicon.is_content[word_id]
        elif pos_tag and lexicon.is_word[word_id] and entries[word_id] not in wordnet.stop_words:
            sense_sets[tagged_id] = compute_term_distribution(wordnet.lookup_terms(entries[word_id], pos_tag))
            is_content[tagged_id] = True
    return corpora, Lexicon(sense_sets, is_content, lexicon.is_word[word_ids], word_ids)


def _replace_ids(corpus: Corpus, ids: TokenIds) -> Corpus:
    return replace(corpus, encoded=EncodedReviews(ids.astype(np.int32), corpus.encoded.reviews))
