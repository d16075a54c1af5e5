"""Clause segmentation and negation detection on token ids."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reviewpulse.text.normalizer import START_MARKER
from reviewpulse.text.ragged import RaggedIndex

NEGATION_WINDOW = 4
"""The number of following tokens that a negator applies to, within its clause."""

_AUXILIARY_STEMS = "ai are ca could did does do had has have is must need should was were wo would"
NEGATORS = (
    *"not no never none nothing nobody nowhere neither nor cannot without hardly barely scarcely".split(),
    *(stem + suffix for stem in _AUXILIARY_STEMS.split() for suffix in ("n't", "nt")),
    *"不 没 没有 无 未 别 不是 不会 不能 不够 不太 不怎么 不再 不算 不要 不用 并不 并非 并未".split(),
    *"毫不 毫无 从不 从未 从没 绝不 决不 绝非 无法 没法 没什么 没啥 算不上 谈不上 说不上".split(),
    *"称不上 不大 不必 木有".split(),
)
CONTRAST_WORDS = (
    *"but however although though whereas except despite unfortunately".split(),
    *"但 但是 可是 不过 然而 可惜 只是 好在".split(),
)
CLAUSE_DELIMITERS = tuple(delimiter * count for delimiter in ".,!?;。¶…~" for count in (1, 2))
REQUIRED_WORDS = (*CLAUSE_DELIMITERS, *NEGATORS, *CONTRAST_WORDS)
"""Every vocabulary contains these words."""
_FUNCTION_WORDS = (
    *"a an the this that these those and or as of to in on at by for from with into about there".split(),
    *"am is are was were be been being has have had do does did it its it's that's there's".split(),
    *"i i'm i've me my we us our you your he him his she her they them their which who".split(),
    *"的 地 得 了 着 过 是 在 和 与 及 把 被 也 都 就 这 那 这个 那个 这部 一个 一部".split(),
    *"我 你 他 她 它 我们 你们 他们 啊 呀 呢 吗".split(),
)
_CONJUNCTIONS = {*"and or 和 与 及 也 就".split()}
_BRIDGE_WORDS = (
    *(word for word in _FUNCTION_WORDS if word not in _CONJUNCTIONS),
    *"say think mean like reason way one thing anything anyone really".split(),
    *"说 觉得 认为 理由 人 什么 一点 一处 能 会 可能".split(),
)
"""The words that can separate the two negators of a double negation."""


class Grammar:
    """The word classes of one vocabulary, as boolean masks indexed by token id."""

    def __init__(self, ids: Mapping[str, int], vocabulary_size: int) -> None:
        def build_mask(words: Iterable[str]) -> NDArray[np.bool_]:
            return np.isin(np.arange(vocabulary_size), [ids[word] for word in words if word in ids])

        self.negator_mask = build_mask(NEGATORS)
        self._cancelling_mask = self.negator_mask & ~build_mask(("neither", "nor"))
        self._bridge_mask = build_mask(_BRIDGE_WORDS)
        self.function_word_mask = build_mask(_FUNCTION_WORDS)
        self._delimiter_mask = build_mask(CLAUSE_DELIMITERS)
        self._contrast_mask = build_mask(CONTRAST_WORDS)
        self._start_id = ids[START_MARKER]

    def split_clauses(self, ids: NDArray[Any], is_emoticon: NDArray[np.bool_]) -> RaggedIndex:
        """Split after each sequence of delimiters and emoticons, and before each contrast word."""
        is_review_start = ids == self._start_id
        is_terminator = self._delimiter_mask.take(ids) | is_emoticon
        is_clause_start = self._contrast_mask.take(ids)
        is_clause_start[1:] |= is_terminator[:-1] & ~is_terminator[1:]
        is_clause_start[1:] &= ~is_review_start[:-1]
        return RaggedIndex.from_start_mask(is_clause_start | is_review_start)

    def detect_negation(self, ids: NDArray[Any], clauses: RaggedIndex) -> NDArray[np.bool_]:
        """Return whether λ is -1 for each token, which the nearest preceding negator determines.

        A negator cancels the previous one if only bridge words separate them ("not that I didn't like it").
        Otherwise it starts a new scope ("not funny and not scary").
        """
        positions = np.flatnonzero(self.negator_mask.take(ids))
        clause_ends = clauses.bounds[clauses.bounds.searchsorted(positions, "right")]
        next_positions = np.append(positions[1:], len(ids))
        # Row i holds the window of negator i, which ends with its clause or with the next negator.
        windows = positions[:, None] + np.arange(1, NEGATION_WINDOW + 1)
        is_in_scope = windows < np.minimum(clause_ends, next_positions + 1)[:, None]
        window_ids, is_next = ids.take(windows, mode="clip"), windows == next_positions[:, None]
        is_repeat = window_ids[:, 0] == ids[positions]  # "no no" is emphatic.
        is_cancelled = (
            (is_next & is_in_scope & self._cancelling_mask.take(window_ids)).any(axis=1)
            & (self._bridge_mask.take(window_ids) | is_next | ~is_in_scope).all(axis=1)
            & ~is_repeat
        )
        # In a chain of negators that cancel each other, λ = (-1)^n.
        chains = RaggedIndex.from_start_mask(~np.roll(is_cancelled, 1))
        is_odd = (np.arange(len(positions)) - chains.starts.repeat(chains.lengths)) % 2 == 0
        is_negated = np.zeros(len(ids), bool)
        is_negated[windows[is_in_scope & is_odd[:, None]]] = True
        return is_negated
