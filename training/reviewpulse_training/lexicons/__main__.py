"""`python -m reviewpulse_training.lexicons DATA` recompiles the packaged tables in the source tree."""

import sys
from pathlib import Path

from reviewpulse_training.lexicons.characters import compile_characters
from reviewpulse_training.lexicons.foreign import compile_word_languages
from reviewpulse_training.lexicons.shortcodes import compile_shortcodes

data_directory = Path(sys.argv[1])
compile_characters(data_directory / "lexicons")
compile_word_languages()
compile_shortcodes()

# The tokenizer loads the character tables on import, so they must be written first.
from reviewpulse_training.lexicons.words import compile_words  # noqa: E402

compile_words(data_directory)
