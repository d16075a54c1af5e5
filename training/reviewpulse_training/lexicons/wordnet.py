"""PLTS steps 1 and 2 as published: parts of speech, stop words and SentiWordNet's senses, through NLTK."""

import logging
import warnings
import zipfile
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

import jieba
import jieba.posseg
import nltk
from nltk.corpus import sentiwordnet, stopwords, wordnet
from nltk.tag import PerceptronTagger

from reviewpulse.model.plts import TAU

_POS_BY_PENN_PREFIX = {"N": "n", "V": "v", "J": "a", "R": "r"}
# Besides nouns, verbs, adjectives and adverbs, jieba has tags for idioms, set phrases and status words.
_POS_BY_JIEBA_PREFIX = {"n": "n", "v": "v", "a": "a", "d": "r", "i": "a", "l": "a", "z": "a", "b": "a"}


class WordNet:
    def __init__(self, data_directory: Path) -> None:
        nltk.data.path.insert(0, str((data_directory / "nltk_data").resolve()))
        jieba.setLogLevel(logging.WARNING)
        self._tagger = PerceptronTagger()
        chinese_stop_words = (data_directory / "lexicons" / "stopwords_cn.txt").read_text("utf-8").split()
        self.stop_words = {*stopwords.words("english"), *chinese_stop_words}
        self.chinese_synsets: dict[str, list[tuple[str, int]]] = defaultdict(list)
        """Maps a word to the part of speech and the offset of each of its synsets."""
        with zipfile.ZipFile(data_directory / "nltk_data" / "corpora" / "omw-1.4.zip") as archive:
            for line in archive.read("omw-1.4/cow/wn-data-cmn.tab").decode().splitlines():
                if "\tcmn:lemma\t" in line:
                    synset, _, lemma = line.split("\t")
                    offset, pos_tag = synset.split("-")
                    self.chinese_synsets[lemma.partition("+")[0].strip()].append(
                        (pos_tag.replace("s", "a"), int(offset))
                    )

    def tag_english_words(self, words: list[str]) -> list[str | None]:
        """Tag `words` in context. None is a part of speech that PLTS drops."""
        return [_POS_BY_PENN_PREFIX.get(tag[0]) for _, tag in self._tagger.tag(words)]

    def lookup_chinese_tag(self, word: str) -> str | None:
        """Return the dictionary tag, which `jieba.posseg` without its HMM assigns in every context."""
        return _POS_BY_JIEBA_PREFIX.get(jieba.posseg.dt.word_tag_tab.get(word, "n")[0])

    def tag_chinese_words(self, words: list[str]) -> list[str | None]:
        """Tag `words` in context, with the HMM. Each word takes the tag of its first character."""
        character_tags = [tag for word, tag in jieba.posseg.cut("".join(words)) for _ in word]
        end_offsets = accumulate(map(len, words))
        return [
            _POS_BY_JIEBA_PREFIX.get(character_tags[end - len(word)][0])
            for word, end in zip(words, end_offsets, strict=True)
        ]

    def lookup_terms(self, word: str, pos_tag: str | None) -> list[int]:
        """Return `round(8 × (PosScore − NegScore))` for each sense with `pos_tag`, or for all if None."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if word in self.chinese_synsets:
                synset_keys = [key for key in self.chinese_synsets[word] if pos_tag in (None, key[0])]
                synsets = [wordnet.synset_from_pos_and_offset(*key) for key in synset_keys]
            else:
                synsets = wordnet.synsets(word, pos_tag)
        senses = [sentiwordnet.senti_synset(synset.name()) for synset in synsets if synset]
        return [round(TAU * (sense.pos_score() - sense.neg_score())) for sense in senses if sense]
