"""Evidence for the language of a single word: its frequency, its character n-grams and its script."""

import math
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from itertools import repeat

from reviewpulse.text.packaged_tables import (
    ENGLISH_WORDS_FILE,
    FOREIGN_NGRAMS_FILE,
    FOREIGN_WORDS_FILE,
    read_table,
)

ENGLISH_ONLY_LOG_ODDS = -2
MAX_WORD_LENGTH = 24
NGRAM_WEIGHT_SCALE = 20
"""The stored n-gram weights are natural log odds times this factor, rounded to integers."""
_LOANWORD_RANK = 15_000
"""A foreign word this frequent in English, such as "par" or "von", is weaker evidence."""
_MIN_ESTIMATED_LENGTH = 4
_UNLISTED_LOG_ODDS = 0.4
_FACE_SCRIPTS = (
    "BOPOMOFO",
    "HANGUL CHOSEONG",
    "HANGUL JUNGSEONG",
    "HANGUL JONGSEONG",
    "MODIFIER",
    "COMBINING",
)


@cache
def load_english_ranks() -> dict[str, int]:
    """Return the frequency rank, from 1, of the most frequent English words."""
    return {word: rank for rank, word in enumerate(read_table(ENGLISH_WORDS_FILE, list[str]), 1)}


@cache
def load_foreign_log_odds() -> dict[str, int]:
    """Return the log10 odds of not being English, for the most frequent words of other languages."""
    words_by_log_odds = read_table(FOREIGN_WORDS_FILE, dict[int, list[str]])
    return {word: log_odds for log_odds, words in words_by_log_odds.items() for word in words}


@cache
def _load_ngram_weights() -> dict[str, int]:
    return read_table(FOREIGN_NGRAMS_FILE, dict[str, int])


def extract_ngrams(word: str) -> list[str]:
    """Return the character n-grams of length 1 to 4. A space marks each end of the word."""
    padded_word = f" {word} "
    return [padded_word[start : start + n] for n in range(1, 5) for start in range(len(padded_word) - n + 1)]


@lru_cache(20_000)
def estimate_foreign_log_odds(word: str) -> float:
    """Return the log10 odds that a Latin-script `word` is not English."""
    if len(word) == 1 and word.isascii():
        return 0
    english_rank = load_english_ranks().get(word, math.inf)
    if english_rank < math.inf and word not in load_foreign_log_odds():
        return ENGLISH_ONLY_LOG_ODDS
    stem = word.rpartition("'")[2]  # Removes an elided article, as in "l'histoire".
    if (log_odds := load_foreign_log_odds().get(stem)) is not None:
        is_weak = english_rank <= _LOANWORD_RANK or (len(word) == 2 and word.isascii())
        return log_odds - (log_odds > 0 and is_weak)
    if len(word) < _MIN_ESTIMATED_LENGTH:
        return 0 if word.isascii() or len(set(word)) == 1 else 1
    weight_sum = sum(map(_load_ngram_weights().get, extract_ngrams(word), repeat(0)))
    log_odds_estimate = _UNLISTED_LOG_ODDS + weight_sum / NGRAM_WEIGHT_SCALE / 2
    # The bounds reflect that a name or a misspelling can look like any language.
    return min(max(log_odds_estimate, 0), 2.5 if word.isascii() else 3)


@lru_cache(20_000)
def is_foreign_script_word(token: str) -> bool:
    """Return whether `token` has two distinct letters of one non-Latin script, or a Hangul syllable.

    The letters of a kaomoji are isolated (Ծ‸Ծ), repeated (ㅋㅋ) or of different scripts (ಠლ).
    """
    names = [unicodedata.name(letter, "") for letter in set(token) if unicodedata.category(letter) != "Lm"]
    script_counts = Counter(
        name.partition(" ")[0].replace("KATAKANA", "HIRAGANA")
        for name in names
        if not name.startswith(("LATIN", "DIGIT", *_FACE_SCRIPTS))
    )
    return "HANGUL" in script_counts or any(count > 1 for count in script_counts.values())
