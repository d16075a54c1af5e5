"""Compiler of the character tables that `reviewpulse.text.characters` loads."""

import unicodedata
from pathlib import Path

import emoji
import numpy as np
import opencc

from reviewpulse.text import character_classes

OUTPUT_FILE = Path(character_classes.__file__).with_name("characters.npz")

_TYPOGRAPHIC_REPLACEMENTS = {
    **dict.fromkeys("‘’ʼ`", "'"),
    **dict.fromkeys("“”„「」『』", '"'),
    **dict.fromkeys("–—―‐‑−", "-"),
    **dict.fromkeys("\n\r\u2028\u2029", "¶"),
    **dict.fromkeys("\t\x02", " "),
    "⋯": "…",
    "〜": "~",
}
_PRESERVED_CHARACTERS = "﹏︿︶﹃￣"
"""Mouths and eyes of kaomoji, which NFKC would convert to brackets and lines."""
_WECHAT_ENGLISH_NAMES = """
smile grimace drool scowl coolguy sob shy silent sleep cry awkward angry tongue grin surprise frown blush
scream puke chuckle joyful slight smug drowsy panic sweat laugh commando determined scold shocked shhh dizzy
toasted skull hammer wave speechless nosepick clap trick pooh-pooh shrunken tearingup sly kiss whimper rose
wilt heart brokenheart hug thumbsup thumbsdown shake peace salute fist worship facepalm smirk smart hey
concerned yeah! onlooker goforit sweats emm respect noprob mybad boring awesome sigh letdown hurt broken
lol terror flushed sick party fireworks
""".split()
"""The names that WeChat uses for its emoji when the interface language is English."""


def compile_characters(lexicon_directory: Path) -> None:
    all_characters = [
        chr(code_point)
        for code_point in range(character_classes.CODE_POINT_COUNT)
        if not 0xD800 <= code_point < 0xE000
    ]
    pictographs = {text[0] for text in emoji.EMOJI_DATA if not text[0].isascii()}
    to_simplified = opencc.OpenCC("t2s").convert

    def normalize_character(character: str) -> str:
        if character in pictographs or character in _PRESERVED_CHARACTERS:
            return character
        normalized_character = _TYPOGRAPHIC_REPLACEMENTS.get(character) or unicodedata.normalize(
            "NFKC", character
        )
        if len(normalized_character) != 1:
            return character
        return (
            to_simplified(normalized_character)
            if _classify_character(normalized_character) == character_classes.HAN
            else normalized_character
        )

    class_table = np.zeros(character_classes.CODE_POINT_COUNT, np.uint8)
    class_table[list(map(ord, all_characters))] = list(map(_classify_character, all_characters))
    bracket_names = {
        "".join(map(normalize_character, name.strip("[]"))).lower()
        for file_name in ("weibo_emoji_names.txt", "wechat_emoji_names.txt")
        for name in (lexicon_directory / file_name).read_text("utf-8").split()
    }
    bracket_names |= set(_WECHAT_ENGLISH_NAMES)
    regional_indicators = set(map(chr, range(0x1F1E6, 0x1F200)))
    np.savez_compressed(
        OUTPUT_FILE,
        kinds=class_table,
        plain=_encode_mapping({character: normalize_character(character) for character in all_characters}),
        lower=_encode_mapping({character: character.lower()[0] for character in all_characters}),
        pictographs=_to_code_points(
            "".join(sorted(pictographs - regional_indicators - set(character_classes.TEXT_SYMBOLS)))
        ),
        # "[2021]" and "[666]" are also emoji names, but far more often a year or a citation.
        bracket_names=_to_code_points(" ".join(sorted(name for name in bracket_names if not name.isdigit()))),
    )


def _classify_character(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character == "\x02":
        return character_classes.START
    if name.startswith(("CJK UNIFIED", "CJK COMPATIBILITY IDEOGRAPH")):
        return character_classes.HAN
    if category == "Nd":
        return character_classes.DIGIT
    if category[0] in "ZC" or name.startswith(("VARIATION SELECTOR", "COMBINING ENCLOSING")):
        return character_classes.SPACE
    if category[0] in "LM":
        return (
            character_classes.LATIN if name.startswith(("LATIN", "COMBINING")) else character_classes.FOREIGN
        )
    return character_classes.PUNCTUATION


def _to_code_points(text: str) -> np.ndarray:
    return np.array(list(map(ord, text)), np.uint32)


def _encode_mapping(mapping: dict[str, str]) -> np.ndarray:
    """Return the pairs of code points that `mapping` changes."""
    return _to_code_points(
        "".join(source + target for source, target in mapping.items() if source != target)
    ).reshape(-1, 2)
