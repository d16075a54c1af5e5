import pytest

from reviewpulse.text.character_classes import EMOTICON
from reviewpulse.text.tokenizer import tokenize_texts


def extract_emoticons(text):
    tokens = tokenize_texts([text])
    spans = zip(tokens.classes, tokens.starts, tokens.ends, strict=True)
    return [text[start:end] for token_class, start, end in spans if token_class == EMOTICON]


@pytest.mark.parametrize(
    "emoticon",
    [
        *(":)", ":-)", ":(", ":-(", ";)", ":D", "XD", ":P", ":/", ":'(", "<3", "</3", "=)", ":)))", "：）"),
        *("(^_^)", "^_^", "^^", "(T_T)", "-_-", ">_<", "(≧▽≦)", "╮(╯▽╰)╭", "o(╥﹏╥)o", "(＾▽＾)", "→_→"),
        *("= =", "=_=", "囧", "QAQ", "orz", "T_T"),
        *("😂", "❤️", "👍🏽", "👩‍👩‍👦", "🧑🏿‍💻", "🏳️‍🌈", "🇳🇿", "5️⃣", "🤦🏻‍♀️"),
        *("[微笑]", "[doge]", "[允悲]", "[Facepalm]", "[發怒]"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("template", ["{}", "what a day {} really", "看完了{}，回家"])
def test_emoticon_is_single_token(emoticon, template):
    assert extract_emoticons(template.format(emoticon)) == [emoticon]


@pytest.mark.parametrize(
    "text",
    [
        "see https://example.org/a:(b and www.example.org/:D",
        "closes at 18:30 (room 8) or (see note 8)",
        r"saved to C:\Users and D:/films",
        "IMAX 3D, 4DX and the XDR screen",
        "Cast:Daniel, Plot:poor, Rating:0",
        "Reason:(see below)",
        "a == b, x<30, waited <3 minutes",
        "见[3]和[注释]",
        "《人在囧途》和《港囧》",
        "Disney™ and Lego®",
        "options: a) stay b) leave",
    ],
)
def test_plain_text_contains_no_emoticon(text):
    assert extract_emoticons(text) == []


def test_adjacent_emoticons_are_separate_tokens():
    assert extract_emoticons("👍👍🏽:)[赞]🇳🇿🇦🇺") == ["👍", "👍🏽", ":)", "[赞]", "🇳🇿", "🇦🇺"]


def test_emoticon_variants_share_canonical_name():
    assert tokenize_texts([":) :-) ：） 👍 👍🏿 ❤ ❤️"]).words[1:] == [":)", ":)", ":)", "👍", "👍", "❤", "❤"]
