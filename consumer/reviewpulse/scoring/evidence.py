"""The weight of each word in the label: the root of its attention, times its polarity toward that label."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reviewpulse.model.parameters import ModelParameters
from reviewpulse.model.plts import Floats
from reviewpulse.schema.records import DOMAINS
from reviewpulse.text.character_classes import EMOTICON
from reviewpulse.text.ragged import Indices
from reviewpulse.text.tokenizer import Tokens
from reviewpulse.text.vocabulary import TokenIds

_MAX_WORD_LENGTH = 100
_BASE_POLARITY = 0.3
"""Lets attention alone rank the words that have no polarity, in units of a typical word's polarity."""
_MODIFIERS = (
    *"very really so quite pretty rather just even also than then when while because if but".split(),
    *"though although however what how some any all such each both here up out one will can get got".split(),
    *"很 非常 十分 特别 比较 挺 蛮 真 真的 真是 更 最 还 还是 又 才 也是 就是 都是 有 有点".split(),
    *"吧 啦 嘛 哦 哈 但 但是 可是 不过 虽然 而且 而 因为 所以 如果 比 给 让 对 从 到".split(),
    *"个 一 一点 一些 这么 那么 这样 什么".split(),
)
"""Degree adverbs, conjunctions and particles. They attract attention to their context, but decide nothing."""


class EvidenceWeigher:
    def __init__(self, parameters: ModelParameters) -> None:
        self._parameters = parameters

    @cached_property
    def _word_tables(self) -> tuple[Floats, NDArray[np.bool_]]:
        """The polarity by domain and word, and whether each word can be evidence."""
        vocabulary = self._parameters.vocabulary
        polarities = self._parameters.ngram_model.compute_word_polarities(len(vocabulary), len(DOMAINS))
        polarities /= polarities[:, :5000].std() + 1e-6
        is_eligible = ~vocabulary.grammar.function_word_mask
        is_eligible[[vocabulary.ids[word] for word in _MODIFIERS if word in vocabulary.ids]] = False
        return polarities, is_eligible

    def compute_weights(
        self,
        tokens: Tokens,
        token_ids: TokenIds,
        is_negated: NDArray[np.bool_],
        attention: Floats,
        domains: Indices,
        star_probabilities: Floats,
    ) -> Floats:
        """Return each token's share of its review's evidence."""
        word_polarities, is_eligible = self._word_tables
        review_indices = tokens.reviews.row_indices
        is_negative = star_probabilities[:, :2].sum(axis=1) > star_probabilities[:, 3:].sum(axis=1)
        polarities = word_polarities[domains[review_indices], token_ids]
        support = np.where(is_negative[review_indices] ^ is_negated, -polarities, polarities)
        weights: Floats = np.sqrt(attention) * (np.maximum(support, 0) + np.float32(_BASE_POLARITY))
        weights *= (
            is_eligible.take(token_ids)
            & (tokens.classes >= EMOTICON)
            & (tokens.ends - tokens.starts <= _MAX_WORD_LENGTH)
        )
        weights /= (tokens.reviews.sum_rows(weights) + 1e-12)[review_indices]
        return weights
