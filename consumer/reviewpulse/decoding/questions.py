"""Infers from a survey question's wording what it asks for, and which domain it is about."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from reviewpulse.schema.records import Domain, QuestionKind

_MAX_QUESTION_LENGTH = 300
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[^\w']+|_")
_VALUE_VERB = r"(?:like|liked|love|loved|enjoy|enjoyed|value|valued|appreciate|appreciated)"
# Each pattern's matches are removed before the next is tried, so "like least" is not also praise.
_PATTERN_BY_KIND: dict[QuestionKind, re.Pattern[str]] = {
    "improvement": re.compile(
        r"\b(?:improve|improving|improvements?|(?:be|to) improved|suggestions?|suggest|wish(?:es| ?list)?"
        r"|(?:do|be|done|been|make|made|serve|help|support)(?: \w+){0,4} (?:better|differently)"
        r"|(?:would|could|should|can)(?: \w+){1,3} (?:add|added|fix|offer)|what changes?"
        r"|(?:would|could|should|can)(?: \w+){0,3} (?:change|changed)"
        r"|(?:what|which)(?: \w+){0,5} (?:would you|you would|you'd) (?:most )?like(?! to "
        r"(?:say|tell|share|add|comment|mention))|like(?: us)? to (?:see|change|offer|provide)"
        r"|(?:what(?: is|'s| was)|anything|something) missing|(?:any|your) (?:recommendations|requests))\b"
        r"|改进|改善|改進|完善|建议|建議|(?:如何|怎样|怎么|需要|有待|可以|应该?)(?:提高|提升|优化|加强)"
        r"|做得更好|希望|期望|增加|增设"
    ),
    "complaint": re.compile(
        rf"\b(?:(?:not|n't|didn't|don't)(?: you)? {_VALUE_VERB}|{_VALUE_VERB}(?: the)? least"
        rf"|{_VALUE_VERB} about(?: \w+){{1,3}} least|least (?:{_VALUE_VERB}|favou?rite(?: \w+)?|satisf\w+)"
        r"|dislikes?|disliked|worst|cons|complaints?|disappoint\w*|frustrat\w+|annoy\w*|weakness\w*"
        r"|downsides?|drawbacks?|dissatisfied|unhappy|went wrong|(?:not|didn't) (?:go|work) well"
        r"|(?:any|what|which|biggest|main) (?:problems?|issues?|difficulties)|negatives|negative review"
        r"|what (?:is|was) (?:bad|poor|wrong))\b"
        r"|不[满滿]意?|不喜[欢歡]|缺[点點]|不足|最差|失望|投[诉訴]|(?:遇到|存在).{0,4}(?:问题|問題|困难)"
    ),
    "praise": re.compile(
        rf"\b(?:(?:what|which|things?|anything|something)(?: \w+){{0,5}} you(?: \w+)? {_VALUE_VERB}(?! to)"
        rf"|{_VALUE_VERB}(?: the)? (?:most|best)|most {_VALUE_VERB}|^liked$|best (?:things?|parts?|features?)"
        r"|favou?rite (?:things?|parts?|aspects?|features?)"
        r"|(?:do|did|doing|does|done|went|works?|worked) well"
        r"|pros|strengths?|highlights?|positives|positive review|compliments?|most (?:satisfied|useful)"
        r"|what (?:is|was) (?:good|great))\b"
        r"|最喜[欢歡]|最[满滿]意|[满滿]意的(?:地方|方面|是)|喜[欢歡].{0,8}(?:什么|什麼|哪)|[优優][点點]|亮[点點]"
        r"|做得[很最较]?好"
    ),
}
# "Comments or suggestions" also invites praise.
_OPEN_INVITATION = re.compile(
    r"\b(?:comments?|feedback|thoughts|opinions?|praise)(?: (?:and|or|questions|concerns|ideas|any|other))*"
    r" suggestions?\b|\bsuggestions?(?: (?:and|or|other|any))* (?:comments?|feedback)\b"
    r"|(?:[评評][价價论論]|感受|看法|留言).{0,2}建[议議]|建[议議].{0,2}(?:[评評][价價论論]|感受|看法|留言)"
)
_QUESTION_FORM = re.compile(
    r"[?]|^\W*(?:q?\d+\W*)?(?:what|how|why|which|is there|do you|tell us|please)\s|您|请问|請問"
)
_DOMAIN_PATTERNS: tuple[tuple[Domain, re.Pattern[str]], ...] = (
    ("library", re.compile(r"\blibrar(?:y|ies|ians?)\b|[图圖][书書][馆館]|[本分][馆館]")),
    ("movie", re.compile(r"\b(?:film|movie|screening|cinema)s?\b|[电電]影|影片|[观觀]影")),
    # Of the two domains, only a library is a service that asks about itself.
    ("library", re.compile(r"\b(?:we|visit|services?|staff|branch)\b|服[务務]|我[们們]")),
)


def _normalize_question(question: str) -> str:
    question = unicodedata.normalize("NFKC", question[:_MAX_QUESTION_LENGTH]).replace("’", "'")
    return " ".join(_WORD_BOUNDARY.sub(" ", question).casefold().split())


def infer_question_kind(question: str) -> QuestionKind:
    """Return `general` unless the question asks for only one of praise and criticism."""
    words = _normalize_question(question)
    if _OPEN_INVITATION.search(words):
        return "general"
    kinds = []
    for kind, pattern in _PATTERN_BY_KIND.items():
        words, match_count = pattern.subn("#", words)
        kinds += [kind] * bool(match_count)
    asks_for_both = re.search(
        r"\blike[sd]? (?:or |and )?#|#.*\bleast\b|# (?:or|and) like[sd]?\b|喜[欢歡].?#", words
    )
    if not kinds or asks_for_both or ("praise" in kinds and len(kinds) > 1):
        return "general"
    return kinds[0]


def resolve_question_kind(question: str, overrides: Mapping[str, QuestionKind]) -> QuestionKind:
    """Return the kind of the longest key of `overrides` in `question`, or the inferred kind."""
    words = f" {_normalize_question(question)} "
    matches = [
        part
        for part in overrides
        if not part
        or (f" {_normalize_question(part)} " if part.isascii() else _normalize_question(part)) in words
    ]
    return overrides[max(matches, key=len)] if matches else infer_question_kind(question)


def is_question_heading(heading: str) -> bool:
    """Whether a field's name is a survey question, such as `How was your visit?` or `Suggestions`."""
    has_question_form = _QUESTION_FORM.search(unicodedata.normalize("NFKC", heading).casefold())
    return bool(has_question_form) or infer_question_kind(heading) != "general"


def infer_question_domain(questions: Iterable[str]) -> Domain | None:
    """Return the domain that the questions name. A library survey may also ask about films."""
    words = " ".join(map(_normalize_question, questions))
    return next((domain for domain, pattern in _DOMAIN_PATTERNS if pattern.search(words)), None)
