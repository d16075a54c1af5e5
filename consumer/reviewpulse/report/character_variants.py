"""Groups the characters that the page's search treats as equal."""

import re
from collections import defaultdict
from unicodedata import normalize

from reviewpulse.text.characters import NORMALIZATION_TABLE, to_code_points, to_text

_ACCENT_PATTERN = re.compile("[\u0300-\u036f]")
# These letters have a stroke or lack a dot, and Unicode gives them no decomposition.
_BASE_LETTERS = str.maketrans("øłđħı", "oldhi")


def list_character_variants() -> list[str]:
    """Return groups of characters that differ only in case, accent, width or Chinese script."""
    characters = "".join(filter(str.isprintable, map(chr, range(0x21, 0x10000))))
    normalized_characters = to_text(NORMALIZATION_TABLE.translate_code_points(to_code_points(characters)))
    groups = defaultdict[str, str](str)
    for character, normalized_character in zip(characters, normalized_characters, strict=True):
        groups[
            _ACCENT_PATTERN.sub("", normalize("NFKD", normalized_character)).lower().translate(_BASE_LETTERS)
        ] += character
    return [group for base, group in groups.items() if base.strip() and len(group) > 1]
