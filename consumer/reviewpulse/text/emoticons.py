"""Emoticon patterns, and the canonical name that the variants of each emoticon share.

The patterns apply to normalized text, in which `：）` is already `:)`. Every quantifier is bounded or
possessive, so that matching takes linear time.
"""

import re
from functools import cache

from reviewpulse.text.character_classes import TEXT_SYMBOLS
from reviewpulse.text.characters import BRACKET_NAMES, PICTOGRAPHS
from reviewpulse.text.packaged_tables import SHORTCODES_FILE, read_table

_ALNUM = "A-Za-z0-9"
_WORD_START = f"(?<![{_ALNUM}])"
_WORD_END = f"(?![{_ALNUM}])"
_HAN = "\u3400-\u9fff"

_SKIN_TONES = "\U0001f3fb-\U0001f3ff"
_PICTOGRAPH = (
    f"(?:[{PICTOGRAPHS}]|[{TEXT_SYMBOLS}]\ufe0f)[\ufe0e\ufe0f{_SKIN_TONES}\U000e0020-\U000e007f]{{0,8}}"
)
_EMOJI = (
    f"[\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]\ufe0f?\u20e3\ufe0f?"
    f"|{_PICTOGRAPH}(?:\u200d(?:{_PICTOGRAPH}|[↔↕])){{0,6}}"
)

_SWEAT_SUFFIX = r"(?:\|{1,4}|[#+]|b(?![a-z]))?"
_MOUTH = "(?:_{1,6}|[﹏ω▽∀△□◡‿︿⌒∇Дд])"
_TEAR_JAMO = "\u1172\u116e"  # The normalized forms of ㅠ and ㅜ.
_EYES = "^*@=>≥≧→←⊙╥ಥ╯╰◕✪°¬·・•;~+-"
_NO_CLOSING_PARENTHESIS = r"(?![^()\x02]{0,60}(?<![:;-])\))"  # excludes "Reason:(see below)"
_NOT_AFTER_DRIVE_LETTER = r"(?<!\b[A-Za-z]:)"

# Patterns by canonical name. The first matching pattern takes precedence.
_FACE_PATTERNS = {
    ":'(": r":'-?\(+",
    ":)": rf"[:=]['^o-]?\)++(?![0-9])|(?<!\w): \)|[:=]-?\]{_WORD_END}|(?<= )\(-?:(?=[\s\x02])"
    r"|(?<=[^\W\d]): \)(?=\s*\x02)|(?<= ):3(?=[\s\x02])",
    ";)": r";-?\)++|;-?D(?![\w.:])",
    ":(": rf">?[:=]-?\(++{_NO_CLOSING_PARENTHESIS}{_WORD_END}|: \(++{_NO_CLOSING_PARENTHESIS}(?=[\s.!\x02])"
    r"|:-?\[(?=[\s\x02])|(?<= )\)-?:(?=\s*\x02)",
    ":D": rf"[:=]-?D++(?![{_ALNUM}{_HAN}:]|[.)-] ?\w)|{_WORD_START}(?:[Xx]D++|xd++){_WORD_END}",
    ":P": rf"[:;]-?[Pp](?![{_ALNUM}{_HAN}:]|[.)-] ?\w)",
    ":O": rf":-?[Oo](?![{_ALNUM}{_HAN}']|[.-]\w)"
    rf"|{_WORD_START}(?:[Oo0]_{{1,6}}[Oo]|O\.[Oo]|o\.O){_WORD_END}(?!\.\w)",
    ":/": rf"(?::-?|(?<=\s)=){_NOT_AFTER_DRIVE_LETTER}[/\\](?![\w/\\.~*])"
    r"|:-?\|(?![\w|])|(?<= ):-?[Ss](?=[\s\x02])",
    ":*": r":-?\*(?=[\s\x02])",
    "</3": r"</3(?![0-9])",
    "<3": r"(?<![0-9])(?<![0-9] )<3++(?![\w%/]|[.,:][0-9]| (?:sec|min|h(?:ou)?r|day|week|month|year|star))",
    "T_T": rf"{_WORD_START}(?:[TQ](?:_{{1,6}}|[﹏^])[TQ]|T\.T|t_t|TAT|TvT|Q[AwQ]Q|q[aw]q){_WORD_END}"
    rf"|;_{{1,6}};|[╥ಥ]{_MOUTH}[╥ಥ]|[{_TEAR_JAMO}][_.]?[{_TEAR_JAMO}]++|ㄒ(?:{_MOUTH}|[oO^])ㄒ",
    "orz": rf"{_WORD_START}(?:[Oo]rz|ORZ|OTZ|OTL){_WORD_END}",
    "囧": "(?<![人泰港])囧(?![途妈])",  # excludes the film titles 人在囧途, 泰囧, 港囧 and 囧妈
    "^_^": rf"\*\^(?:{_MOUTH}|[o0v.-])\^\*|\^(?:{_MOUTH}|[oO0vw3. -])?\^(?!\^)|[≥≧◕✪]{_MOUTH}[≤≦◕✪]",
    "= =": rf"(?<![=<>!])(?:= =|=\.=|=。=|={_MOUTH}=)(?!=){_SWEAT_SUFFIX}|-(?:_{{1,6}}|[.。])-{_SWEAT_SUFFIX}"
    rf"|(?<=[{_HAN}。,])(?:==|- -)(?![{_ALNUM}=>-]){_SWEAT_SUFFIX}",
    ">_<": rf">(?:{_MOUTH}|\.)<|(?<=[{_HAN} ])><(?![A-Za-z/])",
    "→_→": rf"[→←¬]{_MOUTH}[→←¬]|>_>|<_<",
    "@_@": rf"[@⊙*+]{_MOUTH}[@⊙*+](?<!\*_\*)|\*_\*|{_WORD_START}[xX]_[xX]{_WORD_END}",
}

# A kaomoji is a parenthesized sequence that contains an eye or mouth symbol, with optional arm symbols.
_KAOMOJI_CHARACTER = (
    rf"(?:[^\sA-Za-z0-9(){_HAN}\x02]|[ 皿益口艸灬人]"
    rf"|(?<![{_ALNUM}])[oOTvwxuQ03AD](?![0-9]|[A-Za-z]{{3}})|[oOTAQ])"
)
_FACIAL_FEATURES = "_^ㄒ﹏ω▽∀△□◡‿︿⌒∇Дд≧≦╥ಥಡ╯╰◕✪⊙๑ㅂ˘︶˙ˊˋ´`・•°з﹃∩￣¯ᴗ̀́̄"
_LEFT_ARMS = "\\╮╰ヽヾ٩┐ㄟ"
_KAOMOJI = (
    rf"(?:[{re.escape(_LEFT_ARMS)}]|{_WORD_START}[oO](?=\())?"
    rf"\((?=[^()]{{0,14}}[{_FACIAL_FEATURES}]|T[oOA.]T|= =|[>-]\.[<-])"
    rf"(?={_KAOMOJI_CHARACTER}{{2,16}}\)|[^()]{{0,2}}T[oOA]T\))[^()]{{2,16}}\)"
    rf"(?:/(?!\w)|[╭╯ノ۶و┌ㄏ]|[oO]{_WORD_END})?[✧♡]?"
)
_KAOMOJI_NAME_RULES = [
    (re.compile(r"[Tㄒ╥ಥ﹏︿]|;.;"), "T_T"),
    (re.compile(r"[皿益Дд]|°□°"), ">_<"),
    (re.compile(r"╯[_□▽]╰|=|-[_.]+-|[￣¯][_△□]"), "= ="),
    (re.compile(r"[\^≧✪◕♡❤∩▽∀◡‿︶ωᴗ˘✧]"), "^_^"),
    (re.compile(r">.*<"), ">_<"),
    (re.compile(r"[⊙@°]"), "@_@"),
]

_FACE_NAME_BY_GROUP = {f"face{index}": name for index, name in enumerate(_FACE_PATTERNS)}
PATTERN = "|".join(
    [
        f"(?P<emoji>{_EMOJI})",
        r"(?P<bracket>\[[^\[\]\s\x02]{1,10}\])",
        f"(?P<kaomoji>{_KAOMOJI})",
        *(f"(?P<{group}>{_FACE_PATTERNS[name]})" for group, name in _FACE_NAME_BY_GROUP.items()),
    ]
)
START_CHARACTERS = f":;=()[<{_EYES}{_LEFT_ARMS}{_TEAR_JAMO}ㄒ囧{PICTOGRAPHS}{TEXT_SYMBOLS}" + "".join(
    map(chr, range(0x1F1E6, 0x1F200))
)
"""Every match of `PATTERN` starts with one of these characters or with one of `START_BIGRAMS`."""
START_BIGRAMS = (
    *("XD", "xD", "xd", "x_", "X_", "t_", "T_", "T^", "T.", "TA", "Tv", "T\x7f", "Q_", "Q^", "QA", "Qw"),
    *("QQ", "Q\x7f", "qa", "qw", "or", "Or", "OR", "OT", "o_", "O_", "0_", "o.", "O.", "o(", "O("),
    *(f"{key}\x7f" for key in "0123456789#"),
)
"""These apply at the start of a word. DEL represents any non-ASCII character."""

# The lookarounds exclude times and identifiers, such as "1:100:5" and "urn:book:7".
_SHORTCODE = re.compile(
    rf"(?:{_WORD_START}|(?=:[^:]{{1,60}}:{_WORD_END}))(:[\w+&'.!()-]{{1,60}}:)(?::skin-tone-[2-6]:)?"
)
_EMOJI_MODIFIER = re.compile(f"[\ufe0e\ufe0f{_SKIN_TONES}]")


def get_canonical_name(match: re.Match[str]) -> str | None:
    """Return the canonical name for a match of `PATTERN`, or None for an unknown `[bracket]` name."""
    text = match[0]
    match match.lastgroup:
        case "emoji":
            return _EMOJI_MODIFIER.sub("", text) or text
        case "bracket":
            return text.lower() if text[1:-1].lower() in BRACKET_NAMES else None
        case "kaomoji":
            return next((name for pattern, name in _KAOMOJI_NAME_RULES if pattern.search(text)), "(._.)")
        case group:
            return _FACE_NAME_BY_GROUP[group or ""]


@cache
def _load_shortcodes() -> dict[str, str]:
    return read_table(SHORTCODES_FILE, dict[str, str])


def match_shortcode(text: str, start: int) -> tuple[int, str] | None:
    """Return the end offset and the emoji's canonical name, if a known `:shortcode:` begins at `start`."""
    if (match := _SHORTCODE.match(text, start)) and (emoji := _load_shortcodes().get(match[1].lower())):
        return match.end(), _EMOJI_MODIFIER.sub("", emoji)
    return None
