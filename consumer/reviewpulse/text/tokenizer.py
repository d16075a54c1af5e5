"""Vectorized tokenization of a batch of English, Chinese or mixed-language texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from reviewpulse.text.cantonese import replace_cantonese_words
from reviewpulse.text.character_classes import DIGIT, EMOTICON, HAN, LATIN, PUNCTUATION, SPACE, START
from reviewpulse.text.characters import (
    CHARACTER_CLASSES,
    LOWERCASE_TABLE,
    CodePoints,
    build_character_mask,
    to_text,
)
from reviewpulse.text.hashtags import find_hashtag_boundaries
from reviewpulse.text.normalizer import normalize_texts
from reviewpulse.text.ragged import Indices, RaggedIndex
from reviewpulse.text.special_tokens import find_special_tokens

CharacterClasses = NDArray[np.uint8]

_APOSTROPHE_MASK = build_character_mask("'´′‛΄")
"""The accents are not normalized in other contexts, because kaomoji use them as eyes."""
_NUMBER_SEPARATOR_MASK = build_character_mask(".,:/")
_RATING_SYMBOL_MASK = build_character_mask("★☆")
_HEAD_LENGTH, _TAIL_LENGTH = 25_000, 75_000
"""The characters retained at the start and the end of a longer text, which bounds time and memory."""
_MAX_LENGTH = _HEAD_LENGTH + _TAIL_LENGTH


@dataclass(frozen=True)
class Tokens:
    """The concatenated tokens of a batch. Each text begins with a start token."""

    words: list[str]
    """Normalized and lowercased. An emoticon is represented by its canonical name."""
    classes: CharacterClasses
    is_capitalized: NDArray[np.bool_]
    starts: Indices
    ends: Indices
    """`starts` and `ends` are code point offsets into the original text."""
    reviews: RaggedIndex
    skipped_counts: Indices
    """Per review, the number of characters removed from its middle by truncation."""


def tokenize_texts(texts: Sequence[str]) -> Tokens:
    skipped_counts = np.maximum(np.fromiter(map(len, texts), np.intp, len(texts)) - _MAX_LENGTH, 0)
    if has_truncated_text := skipped_counts.any():
        texts = [
            f"{text[: _HEAD_LENGTH - 1]}\n{text[-_TAIL_LENGTH:]}" if len(text) > _MAX_LENGTH else text
            for text in texts
        ]
    normalized_texts = normalize_texts(texts)
    classes = CHARACTER_CLASSES.take(normalized_texts.code_points)
    is_alphanumeric = classes >= DIGIT
    word_starts = np.flatnonzero(is_alphanumeric[1:] > is_alphanumeric[:-1]) + 1
    special_tokens = find_special_tokens(normalized_texts.code_points, word_starts)
    emoticons = [token for token in special_tokens if token.name]
    code_points = LOWERCASE_TABLE.translate_code_points(normalized_texts.code_points)
    for start, end, name in special_tokens:
        classes[start:end] = SPACE
        if name:
            classes[start] = EMOTICON
    _reclassify_punctuation(code_points, classes)
    replace_cantonese_words(code_points, normalized_texts.marker_positions)

    is_boundary = _find_token_boundaries(code_points, classes, normalized_texts.marker_positions)
    is_boundary[find_hashtag_boundaries(normalized_texts.code_points)] = True
    is_in_token = classes != SPACE
    # The final marker terminates the last text and is not a token.
    starts = np.flatnonzero(is_boundary & is_in_token)[:-1]
    ends = np.flatnonzero(is_boundary[1:] & is_in_token[:-1]) + 1
    token_classes = classes[starts]
    is_capitalized = (code_points[starts] != normalized_texts.code_points[starts]) & (token_classes == LATIN)
    words = _extract_words(code_points, classes, starts)
    for index, emoticon in zip(np.flatnonzero(token_classes == EMOTICON).tolist(), emoticons, strict=True):
        words[index] = emoticon.name
        ends[index] = emoticon.end

    reviews = RaggedIndex.from_start_mask(token_classes == START)
    starts[reviews.starts] += 1
    review_indices = reviews.row_indices
    starts = normalized_texts.to_original_offsets(starts, review_indices)
    ends = normalized_texts.to_original_offsets(ends, review_indices)
    if has_truncated_text:
        starts += (starts >= _HEAD_LENGTH) * skipped_counts[review_indices]
        ends += (ends > _HEAD_LENGTH) * skipped_counts[review_indices]
    return Tokens(words, token_classes, is_capitalized, starts, ends, reviews, skipped_counts)


def _reclassify_punctuation(code_points: CodePoints, classes: CharacterClasses) -> None:
    """Keep `isn't`, `8.5` and `10/10` as single tokens, and replace a space inside Chinese with a comma."""
    positions = np.flatnonzero(classes == PUNCTUATION)
    symbols, previous_classes, next_classes = (
        code_points[positions],
        classes[positions - 1],
        classes[positions + 1],
    )
    is_apostrophe = _APOSTROPHE_MASK.take(symbols) & (previous_classes == LATIN) & (next_classes == LATIN)
    is_separator = (
        _NUMBER_SEPARATOR_MASK.take(symbols) & (previous_classes == DIGIT) & (next_classes == DIGIT)
    )
    code_points[positions[is_apostrophe]], classes[positions[is_apostrophe]] = ord("'"), LATIN
    classes[positions[is_separator]] = DIGIT
    is_han = classes == HAN
    space_positions = np.flatnonzero(is_han[:-2] & is_han[2:] & (code_points[1:-1] == ord(" "))) + 1
    code_points[space_positions], classes[space_positions] = ord(","), PUNCTUATION


def _find_token_boundaries(
    code_points: CodePoints, classes: CharacterClasses, marker_positions: Indices
) -> NDArray[np.bool_]:
    """Return, for each character, whether a token boundary precedes it."""
    is_alphanumeric, is_han = classes >= DIGIT, classes == HAN
    is_repeated_punctuation = (
        (classes[1:] == PUNCTUATION) & (classes[:-1] == PUNCTUATION) & (code_points[1:] == code_points[:-1])
    )
    is_boundary = np.ones(len(code_points), bool)
    is_boundary[1:] = ~(
        is_alphanumeric[1:] & is_alphanumeric[:-1] | is_han[1:] & is_han[:-1] | is_repeated_punctuation
    )
    if is_han.any():
        word_ends = _find_chinese_word_ends(code_points, is_han, marker_positions)
        is_boundary[word_ends[is_han[word_ends]]] = True
    return is_boundary


def _find_chinese_word_ends(
    code_points: CodePoints, is_han: NDArray[np.bool_], marker_positions: Indices
) -> Indices:
    import rjieba  # Imported lazily: its dictionary takes 0.1 s to load, and English does not need it.

    texts = RaggedIndex(marker_positions)
    chinese_texts, positions = texts.select_rows(np.flatnonzero(np.logical_or.reduceat(is_han, texts.starts)))
    text, bounds = to_text(code_points[positions]), chinese_texts.bounds.tolist()
    # With the HMM disabled, jieba splits an unknown word into characters, which are in the vocabulary.
    words = chain.from_iterable(rjieba.cut(text[start:end], False) for start, end in pairwise(bounds))
    word_ends: Indices = positions[np.fromiter(map(len, words), np.intp).cumsum() - 1] + 1
    return word_ends


def _extract_words(code_points: CodePoints, classes: CharacterClasses, starts: Indices) -> list[str]:
    """Return the token strings. Repeated letters and symbols are limited to two: `sooo!!!` is `soo`, `!!`."""
    is_dropped = classes == SPACE
    is_repeat = (code_points[1:] == code_points[:-1]) & (classes[1:] == classes[:-1])
    excess_positions = np.flatnonzero(is_repeat[1:] & is_repeat[:-1]) + 2
    excess_classes = classes[excess_positions]
    is_collapsible = (excess_classes == LATIN) | (excess_classes == PUNCTUATION)
    is_dropped[excess_positions] |= is_collapsible & ~_RATING_SYMBOL_MASK[code_points[excess_positions]]
    is_dropped[-1] = True
    # Interleave spaces with the characters, retain the spaces that precede a token, and call `str.split`.
    interleaved_code_points = np.full((len(code_points), 2), ord(" "), np.uint32)
    interleaved_code_points[:, 1] = code_points
    is_retained = np.zeros((len(code_points), 2), bool)
    is_retained[starts, 0] = True
    is_retained[:, 1] = ~is_dropped
    return to_text(interleaved_code_points.ravel().compress(is_retained.ravel())).split()
