"""Compiler, from wordfreq, of the tables that `reviewpulse.text.word_languages` loads."""

import math
import random
import re
import string

import wordfreq
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from reviewpulse.text.packaged_tables import (
    ENGLISH_WORDS_FILE,
    FOREIGN_NGRAMS_FILE,
    FOREIGN_WORDS_FILE,
    write_table,
)
from reviewpulse.text.word_languages import NGRAM_WEIGHT_SCALE, extract_ngrams

_WORD_COUNT_BY_LANGUAGE = {
    **dict.fromkeys("de es fr it nl pt".split(), 6000),
    **dict.fromkeys("ca cs da fi fil hu id is lt lv nb pl ro sh sk sl sv tr vi".split(), 1500),
}
"""The number of most frequent words to take from each language."""
_UNSEEN_WORD_FREQUENCY = 1e-8
_ENGLISH_WORD_COUNT = 30_000
_ENGLISH_WORD = re.compile(r"[ai]|[a-z][a-z']+")
_NGRAM_SAMPLE_FACTOR = 2
"""The n-gram model is fitted on this many times the words that the tables list."""
_MAX_NGRAM_COUNT = 30_000


def compile_word_languages() -> None:
    english_words = list(
        filter(_ENGLISH_WORD.fullmatch, wordfreq.top_n_list("en", _NGRAM_SAMPLE_FACTOR * _ENGLISH_WORD_COUNT))
    )
    write_table(ENGLISH_WORDS_FILE, english_words[:_ENGLISH_WORD_COUNT])
    write_table(FOREIGN_WORDS_FILE, _group_foreign_words())
    write_table(FOREIGN_NGRAMS_FILE, _fit_ngram_weights(english_words))


def _fit_ngram_weights(english_words: list[str]) -> dict[str, int]:
    """Fit a logistic regression of foreign words against English words, their typos and random letters."""
    rng = random.Random(0)
    foreign_words = sorted(
        {
            word
            for language, word_count in _WORD_COUNT_BY_LANGUAGE.items()
            for word in wordfreq.top_n_list(language, 3000 + _NGRAM_SAMPLE_FACTOR * word_count, "small")
            if word.isalpha() and len(word) > 3
        }.difference(english_words)
    )
    other_words = english_words.copy()
    for word in english_words[: _ENGLISH_WORD_COUNT // 2]:
        index = rng.randrange(len(word))
        other_words.append(word[:index] + rng.choice(["", word[index] * 2, *"aeiou"]) + word[index + 1 :])
        other_words.append("".join(rng.choices(string.ascii_lowercase, k=len(word))))
    vectorizer = CountVectorizer(analyzer=extract_ngrams, max_features=_MAX_NGRAM_COUNT)
    features = vectorizer.fit_transform(foreign_words + other_words)
    labels = [True] * len(foreign_words) + [False] * len(other_words)
    regression = LogisticRegression(alpha=5, fit_intercept=False, max_iter=300)
    weights = (regression.fit(features, labels).coef_[0] * NGRAM_WEIGHT_SCALE).round().astype(int).tolist()
    ngrams = vectorizer.get_feature_names_out()
    return {ngram: weight for ngram, weight in zip(ngrams, weights, strict=True) if weight}


def _group_foreign_words() -> dict[int, list[str]]:
    english_frequencies = wordfreq.get_frequency_dict("en")
    max_frequencies: dict[str, float] = {}
    for language, word_count in _WORD_COUNT_BY_LANGUAGE.items():
        frequencies = wordfreq.get_frequency_dict(language, "small")
        for word in wordfreq.top_n_list(language, word_count, "small"):
            if word.isalpha():
                max_frequencies[word] = max(max_frequencies.get(word, 0), frequencies[word])
    words_by_log_odds: dict[int, list[str]] = {log_odds: [] for log_odds in range(-1, 4)}
    for word, frequency in sorted(max_frequencies.items()):
        log_odds = math.floor(
            math.log10(frequency / english_frequencies.get(word, _UNSEEN_WORD_FREQUENCY)) + 0.25
        )
        words_by_log_odds.get(min(log_odds, 3), []).append(word)
    return words_by_log_odds
