"""Classification of reviews as English, Chinese or an unsupported language.

Array operations decide the reviews that are clearly English or Chinese. `classify_review` decides the rest.
"""

from itertools import repeat

import numpy as np

from reviewpulse.schema.records import LANGUAGES
from reviewpulse.text.character_classes import FOREIGN, HAN, LATIN
from reviewpulse.text.language_rules import classify_review
from reviewpulse.text.ragged import Indices
from reviewpulse.text.tokenizer import Tokens
from reviewpulse.text.vocabulary import UNKNOWN_ID, TokenIds, Vocabulary
from reviewpulse.text.word_languages import ENGLISH_ONLY_LOG_ODDS, load_foreign_log_odds

OTHER_LANGUAGE = len(LANGUAGES)
ENGLISH, CHINESE = LANGUAGES.index("en"), LANGUAGES.index("zh")

_INDEX_BY_LANGUAGE = {"en": ENGLISH, "zh": CHINESE, None: OTHER_LANGUAGE}
_FREQUENT_WORD_COUNT = 15_000
"""A less frequent vocabulary word may be foreign, because the training data contains some foreign text."""
_RARE_WORD_LOG_ODDS = 2
_CHINESE_TOKEN_RATIO = 4
"""A review with this many Han tokens per Latin or foreign-script token is Chinese."""


class LanguageDetector:
    def __init__(self, vocabulary: Vocabulary) -> None:
        log_odds_by_word = load_foreign_log_odds()
        frequent_count = vocabulary.first_word_id + _FREQUENT_WORD_COUNT
        defaults = [
            *repeat(ENGLISH_ONLY_LOG_ODDS, frequent_count),
            *repeat(_RARE_WORD_LOG_ODDS, len(vocabulary)),
        ]
        self._log_odds_by_id = np.fromiter(
            map(log_odds_by_word.get, vocabulary.entries, defaults, strict=False), np.intp
        )
        self._log_odds_by_id[UNKNOWN_ID] = _RARE_WORD_LOG_ODDS + 1

    def detect_languages(self, tokens: Tokens, exact_ids: TokenIds) -> Indices:
        """Return an index into `LANGUAGES`, or `OTHER_LANGUAGE`, per review.

        `exact_ids` are the token ids before spelling correction.
        """
        sum_by_review, is_latin = tokens.reviews.sum_rows, tokens.classes == LATIN
        han_counts, latin_counts = sum_by_review(tokens.classes == HAN), sum_by_review(is_latin)
        foreign_counts = sum_by_review(tokens.classes == FOREIGN)
        max_log_odds = sum_by_review(self._log_odds_by_id.take(exact_ids) * is_latin)
        is_english = (han_counts == 0) & (foreign_counts == 0) & (max_log_odds < 2)
        is_chinese = han_counts > _CHINESE_TOKEN_RATIO * (latin_counts + 4 * foreign_counts)
        languages: Indices = np.where(is_chinese, CHINESE, ENGLISH)
        for index in np.flatnonzero(~(is_english | is_chinese)).tolist():
            languages[index] = _INDEX_BY_LANGUAGE[classify_review(tokens, index)]
        return languages
