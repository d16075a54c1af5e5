"""User-defined aspects. A clause mentions such an aspect if it contains one of the aspect's seed words."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from reviewpulse.errors import UserError
from reviewpulse.model.aspects import ASPECT_NAMES, Mentions, compute_stance_probabilities
from reviewpulse.model.plts import Floats
from reviewpulse.text.character_classes import HAN
from reviewpulse.text.ragged import RaggedIndex
from reviewpulse.text.tokenizer import Tokens, tokenize_texts

_MAX_ASPECTS, _MAX_SEED_WORDS = 100, 1000


def parse_seed_words(aspects: tuple[str, ...]) -> dict[str, list[str]]:
    """Parse the `NAME=WORD|WORD` entries of `--aspects`."""
    seed_words: dict[str, list[str]] = {}
    for entry in aspects:
        name, separator, words = entry.partition("=")
        if not separator:
            raise UserError(
                f"The --aspects entry {entry!r} must have the form NAME=WORD|WORD. "
                "Use commas only between aspects."
            )
        seed_words.setdefault(name.strip(), []).extend(words.split("|"))
    return seed_words


class CustomAspects:
    def __init__(self, seed_words: Mapping[str, Sequence[str]]) -> None:
        _validate_aspects(seed_words)
        self.names = tuple(seed_words)
        self._patterns = [
            re.compile("|".join(_build_seed_pattern(name, word) for word in words))
            for name, words in seed_words.items()
        ]

    def find_mentions(self, tokens: Tokens, tags: Floats, clauses: RaggedIndex, slot_count: int) -> Mentions:
        text = f" {' '.join(tokens.words)} "
        word_ends = np.cumsum([len(word) + 1 for word in tokens.words])
        has_seed_word = np.zeros((len(clauses), len(self.names)), bool)
        for aspect_index, pattern in enumerate(self._patterns):
            seed_indices = word_ends.searchsorted(
                [match.start() for match in pattern.finditer(text)], "right"
            )
            # Tokens that truncation removed from the network's input have all-zero tags.
            tagged_indices = seed_indices[tags[seed_indices].any(axis=1)]
            has_seed_word[clauses.row_indices[tagged_indices], aspect_index] = True
        clause_indices, aspect_indices = np.nonzero(has_seed_word)
        stances = compute_stance_probabilities(tags, clauses, clause_indices, None, slot_count)
        return Mentions.from_stances(clause_indices, slot_count + aspect_indices, stances)


def _validate_aspects(seed_words: Mapping[str, Sequence[str]]) -> None:
    word_count = sum(map(len, seed_words.values()))
    if len(seed_words) > _MAX_ASPECTS or word_count > _MAX_SEED_WORDS:
        raise UserError(
            f"`aspects` has {len(seed_words):,} aspects and {word_count:,} seed words. "
            f"The limits are {_MAX_ASPECTS} aspects and {_MAX_SEED_WORDS:,} seed words in total."
        )
    for name, words in seed_words.items():
        if name in ASPECT_NAMES or not re.fullmatch(r"[\w -]{1,40}", name):
            raise UserError(
                f"The aspect name {name!r} is invalid. Use 1 to 40 letters, digits, spaces, hyphens or "
                "underscores, and not the name of a built-in aspect."
            )
        if isinstance(words, str) or not words:
            raise UserError(f"The aspect {name!r} requires a non-empty list of seed words, not {words!r}.")


def _build_seed_pattern(aspect_name: str, seed_word: str) -> str:
    """English seeds match whole words and their plurals. Chinese seeds match across token boundaries."""
    tokens = tokenize_texts([seed_word])
    if not (words := tokens.words[1:]):
        raise UserError(f"The seed word {seed_word!r} of the aspect {aspect_name!r} is blank.")
    if (tokens.classes == HAN).any():
        return " ?".join(map(re.escape, "".join(words)))
    phrase = re.escape(" ".join(words))
    return rf"(?<= )(?:{phrase}(?:e?s|'s)?|{re.sub('y$', 'ies', phrase)})(?= )"
