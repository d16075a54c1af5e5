"""Normalization of a batch of texts into one code point array, with a mapping to the original offsets."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reviewpulse.text.characters import NORMALIZATION_TABLE, CodePoints, to_code_points
from reviewpulse.text.ragged import Indices

START_MARKER = "\x02"
_HTML_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#[0-9]{1,6}|#[xX][0-9a-fA-F]{1,5});")


@dataclass(frozen=True)
class NormalizedTexts:
    code_points: CodePoints
    """The texts, each preceded by `START_MARKER`, and a final marker. No text contains the marker."""
    marker_positions: Indices
    removed_positions: Indices
    """For each removed character, the position in `code_points` of the next retained character."""

    def to_original_offsets(self, positions: Indices, text_indices: Indices) -> Indices:
        """Convert `positions` in `code_points` to offsets in the original texts `text_indices`."""
        text_starts = self.marker_positions + 1
        if len(self.removed_positions):
            positions = positions + self.removed_positions.searchsorted(positions, "right")
            text_starts += self.removed_positions.searchsorted(text_starts, "right")
        return positions - text_starts[text_indices]


def normalize_texts(texts: Sequence[str]) -> NormalizedTexts:
    """Concatenate `texts`, normalize character variants and decode HTML entities."""
    joined_text = START_MARKER.join(["", *texts, ""])
    marker_positions = np.cumsum([0, *(len(text) + 1 for text in texts)])
    code_points = NORMALIZATION_TABLE.translate_code_points(to_code_points(joined_text))
    code_points[marker_positions] = ord(START_MARKER)

    # The decoded character replaces an entity's first character, and its other characters are removed.
    entity_positions: list[int] = []
    for entity in _HTML_ENTITY.finditer(joined_text):
        if len(character := html.unescape(entity[0])) == 1:
            code_points[entity.start()] = NORMALIZATION_TABLE.translate_code_points(
                to_code_points(character)
            )[0]
            entity_positions += range(entity.start() + 1, entity.end())
    removed_positions = np.array(entity_positions, np.intp)
    if entity_positions:
        code_points = np.delete(code_points, removed_positions)
        marker_positions -= removed_positions.searchsorted(marker_positions)
        removed_positions -= np.arange(len(removed_positions))
    return NormalizedTexts(code_points, marker_positions, removed_positions)
