"""Lookup tables for the class and the normalized form of each code point.

The tables are precompiled by `reviewpulse_training.lexicons.characters`, so that tokenization does not depend
on the Unicode version of the Python interpreter.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reviewpulse.text.character_classes import CODE_POINT_COUNT

CodePoints = NDArray[np.uint32]


def to_code_points(text: str) -> CodePoints:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def to_text(code_points: CodePoints) -> str:
    return str(code_points.data, "utf-32-le")


def build_character_mask(characters: Iterable[str]) -> NDArray[np.bool_]:
    """Return a mask, indexed by code point, that is True for `characters`."""
    mask = np.zeros(CODE_POINT_COUNT, bool)
    mask[to_code_points("".join(characters))] = True
    return mask


class TranslationTable:
    """Maps code points by XOR. The table ends after the highest mapped code point, which saves megabytes."""

    def __init__(self, pairs: CodePoints) -> None:
        self._xor_masks = np.zeros(pairs[:, 0].max() + 2, np.uint32)
        self._xor_masks[pairs[:, 0]] = pairs[:, 0] ^ pairs[:, 1]

    def translate_code_points(self, code_points: CodePoints) -> CodePoints:
        translated_code_points = self._xor_masks.take(code_points, mode="clip")
        translated_code_points ^= code_points
        return translated_code_points


with np.load(Path(__file__).with_name("characters.npz")) as _tables:
    CHARACTER_CLASSES: NDArray[np.uint8] = _tables["kinds"]
    """The class of each code point."""
    NORMALIZATION_TABLE = TranslationTable(_tables["plain"])
    """Maps full-width, traditional Chinese and typographic variants to their normalized forms."""
    LOWERCASE_TABLE = TranslationTable(_tables["lower"])
    PICTOGRAPHS = to_text(_tables["pictographs"])
    """The characters that are an emoji without a variation selector."""
    BRACKET_NAMES = frozenset(to_text(_tables["bracket_names"]).split())
    """Weibo's and WeChat's emoji names, in lowercase."""
