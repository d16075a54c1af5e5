import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewpulse.text.tokenizer import tokenize_texts

FRAGMENTS = [
    *"ab 1.,'!:;()[]<>=_^-\\/&#\n\x00\x02好看不囧👍🏽‍️éＡяⓐ",
    "&amp;",
    "&#2;",
    "<br>",
    "http://",
    "[赞]",
    *("唔", "冇得顶", "´", "ㅠ", ":+1:", "#SoBad", "#lovedit"),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join) | st.text(max_size=30)


def get_review_spans(texts):
    tokens = tokenize_texts(texts)
    spans = zip(tokens.words, tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
    return [review[1:] for review in tokens.reviews.split_items(list(spans))]


@pytest.mark.parametrize(
    ("text", "expected_words"),
    [
        ("It ISN’T good", "it isn't good"),
        ("Ｆｉｎｅ　ｃａｓｔ", "fine cast"),
        ("noooooo!!!!", "noo !!"),
        ("8.5/10, really", "8.5/10 , really"),
        ("one<br />two &amp; three", "one two & three"),
        ("劇情很精彩", "剧情 很 精彩"),
        ("这里的wifi很慢", "这里 的 wifi 很 慢"),
        ("好看 推荐", "好看 , 推荐"),
        ("It doesn´t work", "it doesn't work"),
        ("#SoBoring #notworthit #5stars", "# so boring # not worth it # 5 stars"),
        ("#masterpiece #Oppenheimer C#sharper", "# masterpiece # oppenheimer c # sharper"),
        (":thumbsup: ok:-1::skin-tone-2: :Red_Heart:", "👍 ok 👎 ❤"),
        ("1:100:5 :nosuchname:", "1:100:5 : nosuchname :"),
        ("我唔鍾意", "我 不 喜欢"),
        ("佢冇禮貌", "他 没 礼貌"),
        ("唔，好好学习", "唔 , 好好学习"),
    ],
)
def test_character_variants_are_normalized(text, expected_words):
    assert [word for word, _, _ in get_review_spans([text])[0]] == expected_words.split()


def test_offsets_are_code_point_indices_into_original_text():
    text = "😀 &quot;Ｆun&quot; 劇情"
    assert [text[start:end] for _, start, end in get_review_spans([text])[0]] == [
        "😀",
        "&quot;",
        "Ｆun",
        "&quot;",
        "劇情",
    ]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_tokens_are_independent_of_batch_and_spans_are_ordered(texts):
    for text, tokens in zip(texts, get_review_spans(texts), strict=True):
        assert tokens == get_review_spans([text])[0]
        offsets = [offset for _, start, end in tokens for offset in (start, end)]
        assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)])
        assert all(start < end for _, start, end in tokens)
