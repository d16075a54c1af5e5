"""Detection of texts that hold no opinion: a survey's "N/A", or a site's placeholder for a missing review."""

import re

# The patterns match a review's concatenated tokens. `re.VERBOSE` ignores the spaces between their words.
_TEXT_NOUN = r"(?:(?:written|text|review|further|other|additional|more|particular|specific) ){0,3}" + (
    r"(?:comment|review|text|content|feedback|suggestion|answer|response|remark|opinion|input|description)s? "
)
_HEDGE = (
    r"(?:really|much|else|more|further|yet|currently|thanks|thank you|so far|(?:for|right|as of) now"
    r"|at (?:the moment|present|this (?:time|point|moment))"
    r"|in particular|specific|to (?:add|say|comment|suggest)"
    r"|(?:that )?i can think of|(?:that )?comes to mind|from me|here) "
)
_PROVIDED_VERB = r"(?:provided|given|available|left|entered|submitted|written) "
_AUTHOR = r"(?:(?:the|this) )?(?:user|guest|customer|reviewer|buyer|author|visitor|member|travell?er) "
_ENGLISH_PATTERNS = (
    rf"(?!no thank)(?:{_HEDGE})?(?:i have )?"
    r"(?:n/a |(?:na|nan|null|nil|none|no|nope|nah|nothing|not really) "
    rf"|no {_TEXT_NOUN})(?:{_HEDGE}){{0,3}}",
    r"(?:blank|empty|undefined|not applicable|not available|not sure|no idea|idk"
    r"|(?:i )?(?:don'?t|do not) know"
    r"|can'?t think of any(?:thing)?|(?:see|same as|as) above|no (?:positive|negative)|rating only) ",
    rf"(?:there (?:is|are) )?no {_TEXT_NOUN}(?:was |were )?(?:{_PROVIDED_VERB})?"
    rf"(?:(?:for|with) this \w{{1,12}} |by {_AUTHOR})?",
    rf"{_TEXT_NOUN}(?:is |was )?(?:not {_PROVIDED_VERB}|unavailable )",
    rf"{_AUTHOR}(?:has )?(?:(?:left|wrote|gave|provided) no |(?:did not|didn't|not|hasn't|chose not to) "
    rf"(?:leave|left|write|written|provided?|add|added) (?:a |any )?){_TEXT_NOUN}(?:and \w{{1,20}} rating )?",
    rf"{_AUTHOR}(?:has )?(?:only |just )?left (?:only |just )?a (?:star )?rating "
    rf"(?:only |without (?:a )?{_TEXT_NOUN})?",
    rf"(?:(?:this |the )?(?:{_TEXT_NOUN}|post |message )(?:has been |was |is )?)?"
    r"(?:deleted|removed|redacted|hidden) "
    r"(?:by (?:the |a |an |its )?(?:user|author|moderators?|admin|administrator|reddit) )?",
    r"this review (?:may contain|contains) spoilers (?:i can handle the truth )?",
)
_CHINESE_TEXT_NOUN = (
    r"(?:任何|文字|具体|其他|其它|更多|特别|什么|啥|的){0,3}"
    r"(?:(?:评价|评论|点评|评语|意见|建议|留言|想法|补充)(?:内容)?){1,2}"
)
_CHINESE_DEFAULT_REVIEW = r"(?:系统)?(?:默认|自动)(?:给出|给予)?(?:好评|评价|评论)"
_CHINESE_PATTERNS = (
    rf"(?:暂时|目前|暂)?还?(?:无|没有|没|木有)"
    rf"(?:{_CHINESE_TEXT_NOUN}|什么|啥|(?:什么|啥)?[要想可好]说的|其他)?了?(?:谢谢)?",
    r"空|跳过|略|同上|不知道|不清楚|不适用|不予置评|无可奉告",
    r"(?:[该此这]位?个?)?(?:用户|买家|顾客|客人|住客|评价方|网友)?"
    r"(?:暂时|暂|还|并|超时|逾期)?(?:未|没有|没)(?:及时)?"
    rf"(?:(?:填写|做出|作出|发表|留下|进行|写|作)"
    rf"(?:{_CHINESE_TEXT_NOUN}|(?:任何)?(?:文字|内容)+)|{_CHINESE_TEXT_NOUN})(?:{_CHINESE_DEFAULT_REVIEW})?",
    _CHINESE_DEFAULT_REVIEW,
    rf"(?:[该此这本]条?)?(?:{_CHINESE_TEXT_NOUN}|短评|内容)?(?:已经?被?|被)"
    r"(?:作者|用户|管理员|系统)?(?:删除|屏蔽|隐藏|折叠)",
)
_NON_ANSWER = re.compile("|".join(_ENGLISH_PATTERNS + _CHINESE_PATTERNS), re.VERBOSE)


def is_non_answer(phrase: str) -> bool:
    """These phrases correlate with negative reviews, so the model would otherwise label them negative."""
    return _NON_ANSWER.fullmatch(phrase.replace(".", "").replace("-", "")) is not None
