"""The language of a review that mixes scripts or has foreign-looking words.

The language is that of the review's grammar. A title, a name or a kaomoji in another language does not count.
"""

import re
from typing import NamedTuple

from reviewpulse.schema.records import Language
from reviewpulse.text.character_classes import FOREIGN, HAN, LATIN
from reviewpulse.text.tokenizer import Tokens
from reviewpulse.text.word_languages import (
    ENGLISH_ONLY_LOG_ODDS,
    MAX_WORD_LENGTH,
    estimate_foreign_log_odds,
    is_foreign_script_word,
    load_english_ranks,
)

_MAX_TOKEN_COUNT = 2000
_MAX_TITLE_LENGTH = 12
"""In words, or in Han characters."""
_FOREIGN_LOG_ODDS = 2.75
_CAPITALIZED_WEIGHT = 0.4
"""The weight of a capitalized word, which is often part of a name or a title."""
_ENGLISH_CLAUSE_WORDS = frozenset(
    """i i'm i've we my it it's this that is was are were has had isn't wasn't don't didn't but so very
    not too what really just""".split()
)
"""Frequent in English sentences, and rare in titles unless capitalized."""
_TITLE_CONNECTORS = frozenset("a an the of and in on at to for from with".split())
_CHINESE_CLAUSE_WORD = re.compile(
    r"[很这吧啊呢吗么挺还]|^(?:[的了太真超不没是我也都就看好烂差]|非常|真的|真是|觉得|喜欢|一般|推荐|无聊|垃圾)$"
    r"|^[太真超不]?[好难]看|^不[错好行]|^太.了$|^看[了完过]"
)
_KAOMOJI_MOUTHS = frozenset("皿益口艸")
_HIRAGANA = re.compile(r"[\u3041-\u3096]")


class _Word(NamedTuple):
    text: str
    script: int
    is_capitalized: bool
    is_in_brackets: bool
    """Whether it is inside 《》, which mark a title."""


def classify_review(tokens: Tokens, review_index: int) -> Language | None:
    """Return the language of one review, or None if it is unsupported."""
    words = _extract_words(tokens, review_index)
    scripts = {word.script for word in words}
    language: Language = "zh" if HAN in scripts and _is_chinese_dominant(words) else "en"
    if FOREIGN in scripts and _has_foreign_script_majority(words):
        is_foreign = [word.script == FOREIGN for word in words]
        return _detect_host_language(words, is_foreign)
    if language == "en" and _has_foreign_latin_majority(words):
        is_foreign = [word.script == LATIN and estimate_foreign_log_odds(word.text) > 0 for word in words]
        return _detect_host_language(words, is_foreign)
    return language


def _extract_words(tokens: Tokens, review_index: int) -> list[_Word]:
    """Return the words of a review, without numbers, punctuation and the letters of kaomoji."""
    start, end = tokens.reviews.bounds[review_index : review_index + 2].tolist()
    span = slice(start, min(end, start + _MAX_TOKEN_COUNT))
    words, is_in_brackets, previous_script = [], False, None
    for token, script, is_capitalized in zip(
        tokens.words[span], tokens.classes[span].tolist(), tokens.is_capitalized[span].tolist(), strict=True
    ):
        text = token[:MAX_WORD_LENGTH]
        is_in_brackets = text == "《" or (is_in_brackets and text != "》")
        if script == HAN and previous_script == FOREIGN and text in _KAOMOJI_MOUTHS:
            script = FOREIGN
        elif script in (HAN, LATIN) or (
            script == FOREIGN
            # A single hiragana after a Han character is a Japanese particle or inflection.
            and (is_foreign_script_word(text) or (previous_script == HAN and _HIRAGANA.match(text)))
        ):
            words.append(_Word(text, script, is_capitalized, is_in_brackets))
        previous_script = script
    return words


def _is_english_clause_word(word: _Word) -> bool:
    return word.text in _ENGLISH_CLAUSE_WORDS and (not word.is_capitalized or word.text == "i")


def _is_chinese_dominant(words: list[_Word]) -> bool:
    han_length = sum(len(word.text) for word in words if word.script == HAN and not word.is_in_brackets)
    latin_texts = [word.text for word in words if word.script == LATIN]
    english_texts = {text for text in latin_texts if len(text) > 1 and text in load_english_ranks()}
    if han_length > _MAX_TITLE_LENGTH or len(english_texts) < 2:
        word_count = sum(len(text) > 1 for text in latin_texts)
        return 2 * sum(len(word.text) for word in words if word.script == HAN) >= word_count
    margin, is_after_capital = 0.0, False
    for word in words:
        if word.script == HAN:
            weight = 2.5 if _CHINESE_CLAUSE_WORD.search(word.text) else 0.45 * len(word.text)
        elif word.script == FOREIGN or (word.text in _TITLE_CONNECTORS and is_after_capital):
            continue
        elif _is_english_clause_word(word):
            weight = -2.5
        else:
            weight = -_CAPITALIZED_WEIGHT if word.is_capitalized else -1
        margin += weight * (0.1 if word.is_in_brackets else 1)
        is_after_capital = word.is_capitalized
    return margin >= 0


def _has_foreign_script_majority(words: list[_Word]) -> bool:
    foreign_length = sum(len(word.text) for word in words if word.script == FOREIGN)
    han_length = sum(len(word.text) for word in words if word.script == HAN)
    latin_count = sum(word.script == LATIN for word in words)
    return 4 * foreign_length >= han_length + 10 * latin_count


def _has_foreign_latin_majority(words: list[_Word]) -> bool:
    latin_words = list(dict.fromkeys(word for word in words if word.script == LATIN))
    log_odds = [
        estimate_foreign_log_odds(word.text) * (_CAPITALIZED_WEIGHT if word.is_capitalized and index else 1)
        for index, word in enumerate(latin_words)
    ]
    unlisted_count = sum(len(word.text) > 1 and word.text not in load_english_ranks() for word in latin_words)
    if unlisted_count > 7 and 4 * unlisted_count > 3 * len(latin_words):
        return True  # This covers the languages that the tables omit.
    has_english_word = min(log_odds, default=0) <= -1 or any(
        word.text in _TITLE_CONNECTORS or _is_english_clause_word(word) for word in latin_words
    )
    return unlisted_count > 0 and sum(log_odds) >= _FOREIGN_LOG_ODDS + has_english_word


def _detect_host_language(words: list[_Word], is_foreign: list[bool]) -> Language | None:
    """Return the language of the sentence around the foreign words, if they may be one title."""
    indices = [index for index, flag in enumerate(is_foreign) if flag]
    if not indices or indices[-1] - indices[0] >= _MAX_TITLE_LENGTH:
        return None
    words_before, title, words_after = (
        words[: indices[0]],
        words[indices[0] : indices[-1] + 1],
        words[indices[-1] + 1 :],
    )
    # Japanese also has 的, 好 and 不, but directly before kana.
    if any(
        word.script == HAN and _CHINESE_CLAUSE_WORD.search(word.text)
        for word in words_before[:-1] + words_after
    ):
        return "zh"
    english_words = [
        word
        for word in words_before + words_after
        if word.script == LATIN
        and (_is_english_clause_word(word) or estimate_foreign_log_odds(word.text) == ENGLISH_ONLY_LOG_ODDS)
    ]
    has_clause = len(english_words) > 1 and not all(word.is_capitalized for word in english_words)
    is_title = title[0].script == FOREIGN or any(word.is_capitalized for word in words_before[-1:] + title)
    return "en" if has_clause and is_title and 3 * len(english_words) >= len(title) else None
