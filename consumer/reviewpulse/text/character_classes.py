"""Character classes. A token has the class of its first character."""

CODE_POINT_COUNT = 0x110000

SPACE = 0
START = 1
"""The marker at the start of each review, which guarantees at least one token per review."""
PUNCTUATION = 2
"""Punctuation and symbols."""
EMOTICON = 3
HAN = 4
# Adjacent characters of the following (alphanumeric) classes form one token.
DIGIT = 5
LATIN = 6
FOREIGN = 7
"""A letter of any script other than Latin and Han."""

TEXT_SYMBOLS = "©®™‼⁉ℹ↔↕↖↗↘↙↩↪▪▫▶◀◻◼〰〽"
"""Classified as punctuation, unless followed by the emoji variation selector."""
