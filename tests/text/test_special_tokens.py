"""Property tests of special token detection, on texts generated from fragments of its patterns."""

from random import Random

from hypothesis import given
from hypothesis import strategies as st

from reviewpulse.text import emoticons
from reviewpulse.text.character_classes import EMOTICON
from reviewpulse.text.tokenizer import tokenize_texts

FRAGMENTS = [
    *sorted(set(emoticons.PATTERN))[:400],
    *" ():;^_<>=-.[]" * 8,
    *(
        "👍",
        "🏽",
        "\u200d",
        "\ufe0f",
        "🇳",
        "\x00",
        "好",
        "www.",
        "<br>",
        "&lt;",
        "&#x1F602;",
        "&#xD800;",
        "[赞]",
    ),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join)


def get_review_spans(tokens):
    token_spans = zip(
        tokens.words, tokens.classes.tolist(), tokens.starts.tolist(), tokens.ends.tolist(), strict=True
    )
    return [review[1:] for review in tokens.reviews.split_items(list(token_spans))]


@given(TEXTS, TEXTS, st.sampled_from([":)", "😂", "[微笑]", "👩‍👩‍👦", "T_T"]))
def test_emoticon_between_words_is_detected_in_any_context(prefix, suffix, emoticon):
    start = len(prefix) + len(" a really very lovely ")
    (review_spans,) = get_review_spans(
        tokenize_texts([f"{prefix} a really very lovely {emoticon} film {suffix}"])
    )
    assert (emoticon, EMOTICON, start, start + len(emoticon)) in review_spans


def test_fuzzed_texts_have_ordered_spans_independent_of_batch_order():
    rng = Random(0)
    texts = ["".join(rng.choices(FRAGMENTS, k=rng.randrange(25))) for _ in range(10_000)]
    spans_by_review = get_review_spans(tokenize_texts(texts))
    assert spans_by_review == get_review_spans(tokenize_texts(texts[::-1]))[::-1]
    assert (
        sum(token_class == EMOTICON for tokens in spans_by_review for _, token_class, _, _ in tokens) > 1000
    )
    for text, tokens in zip(texts, spans_by_review, strict=True):
        offsets = [0, *(offset for *_, start, end in tokens for offset in (start, end)), len(text)]
        assert offsets == sorted(offsets)
