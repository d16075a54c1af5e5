"""PLTS steps 1 and 2 as a packaged lookup table, so that training needs no download."""

import gzip
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from reviewpulse.model.plts import TAU, TERM_COUNT, Floats
from reviewpulse.text.character_classes import HAN
from reviewpulse.text.characters import CHARACTER_CLASSES
from reviewpulse.text.grammar import REQUIRED_WORDS
from reviewpulse.text.vocabulary import UNKNOWN_EMOTICON_ID, Vocabulary
from reviewpulse_training.estimators.context_dictionary import Lexicon

WORD_TABLE_FILE = Path(__file__).with_name("words.json.gz")


def compute_term_distribution(terms: list[int]) -> Floats:
    """Step 2: return the fraction of a word's senses at each term."""
    term_counts = np.bincount(np.array(terms, np.intp) + TAU, minlength=TERM_COUNT)
    return (term_counts / max(len(terms), 1)).astype(np.float32)


class WordTable(msgspec.Struct, frozen=True):
    senses: dict[str, list[int]] = msgspec.field(name="senses")
    """The term of each sense of a word, in its most frequent part of speech."""
    excluded_words: set[str] = msgspec.field(name="dropped")
    """Stop words, and words whose most frequent part of speech is not noun, verb, adjective or adverb."""
    emoticon_labels: dict[str, list[str]] = msgspec.field(name="emoticons")
    """The words of each emoticon's label."""

    @classmethod
    def load(cls) -> Self:
        return msgspec.json.decode(gzip.decompress(WORD_TABLE_FILE.read_bytes()), type=cls)

    def save(self) -> None:
        WORD_TABLE_FILE.write_bytes(gzip.compress(msgspec.json.encode(self, order="deterministic"), mtime=0))

    def compute_emoticon_distribution(self, emoticon: str) -> Floats:
        """Return the mean term distribution of the words of its label."""
        distributions = [
            compute_term_distribution(self.senses[word])
            for word in self.emoticon_labels.get(emoticon, [])
            if word in self.senses and word not in self.excluded_words
        ]
        mean: Floats = np.mean(distributions or [compute_term_distribution([])], axis=0)
        return mean

    def build_lexicon(self, vocabulary: Vocabulary) -> Lexicon:
        sense_sets = np.zeros((len(vocabulary), TERM_COUNT), np.float32)
        is_content, is_word = np.zeros((2, len(vocabulary)), bool)
        excluded_words = self.excluded_words | set(REQUIRED_WORDS)
        for emoticon_id in range(UNKNOWN_EMOTICON_ID + 1, vocabulary.first_word_id):
            sense_sets[emoticon_id] = self.compute_emoticon_distribution(vocabulary.entries[emoticon_id])
            is_content[emoticon_id] = True
        for word_id, word in enumerate(vocabulary.words, vocabulary.first_word_id):
            is_word[word_id] = CHARACTER_CLASSES[ord(word[0])] >= HAN
            is_content[word_id] = is_word[word_id] and word not in excluded_words
            if word in self.senses:
                sense_sets[word_id] = compute_term_distribution(self.senses[word])
        return Lexicon(sense_sets, is_content, is_word, np.arange(len(vocabulary)))
