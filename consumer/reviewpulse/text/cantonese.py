"""Replacement of written Cantonese function words and common words by their Mandarin equivalents.

Each replacement has the length of its source, so that token offsets are unchanged. The sources are in
normalized (simplified) characters.
"""

import re

import numpy as np

from reviewpulse.text.characters import CodePoints, build_character_mask, to_code_points, to_text
from reviewpulse.text.ragged import Indices

_MARKER_CHARACTERS = "唔冇睇嘅咗啲佢哋喺嚟咁嘢𠮶嘥瞓攰揾畀啱嬲乜"
"""These are rare in Mandarin. A review without any of them is unchanged."""
_MARKER_MASK = build_character_mask(_MARKER_CHARACTERS)
_MANDARIN_INTERJECTION = r"(?<=[支咿唔])唔|唔(?=唔|[^\u3400-\u9fffA-Za-z]|$)"
_MARKER = re.compile(f"(?!{_MANDARIN_INTERJECTION})[{_MARKER_CHARACTERS}]")

MANDARIN_BY_CANTONESE = dict(
    pair.split(":")
    for pair in """
    唔:不 冇:没 唔系:不是 唔使:不用 唔洗:不用 唔啱:不对 唔掂:不行 唔得:不行 唔抵:不值
    唔该:谢谢 冇乜:没啥 冇咩:没啥 冇得顶:非常棒 冇得弹:非常棒 唔好意思:不好意思 真系:真是 都系:都是 就系:就是
    但系:但是 只系:只是 系咪:是否 嘅:的 咗:了 啲:些 一啲:一点 有啲:有点 佢:他
    哋:们 喺:在 嚟:来 咁:太 𠮶:那 呢套:这部 呢间:这家 呢度:这里 呢个:这个
    呢啲:这些 套戏:电影 呢套戏:这电影 乜:啥 畀:给 仲:还 同埋:而且 睇:看 瞓:睡
    攰:累 揾:找 嘥:费 嘈:吵 嬲:气 钟意:喜欢 锺意:喜欢 中意:喜欢 好好:很好
    几好:挺好 好正:很棒 好抵:很值 抵睇:好看 好闷:很闷 麻麻地:一般般 麻麻哋:一般般 污糟:肮脏 论尽:笨拙
    核突:恶心 得闲:有空 嘈杂:嘈杂
    """.split()
)
_CANTONESE_WORD = re.compile(
    f"(?!{_MANDARIN_INTERJECTION})(?:{'|'.join(sorted(MANDARIN_BY_CANTONESE, key=len, reverse=True))})"
)


def replace_cantonese_words(code_points: CodePoints, marker_positions: Indices) -> None:
    """Rewrite, in place, each text in `code_points` that contains a Cantonese character."""
    positions = np.flatnonzero(_MARKER_MASK.take(code_points))
    for index in set(marker_positions.searchsorted(positions).tolist()):
        text_code_points = code_points[marker_positions[index - 1] : marker_positions[index]]
        text = to_text(text_code_points)
        if _MARKER.search(text):
            text = _CANTONESE_WORD.sub(lambda word: MANDARIN_BY_CANTONESE[word[0]], text)
            text_code_points[:] = to_code_points(text)
