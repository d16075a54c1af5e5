import pytest

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.questions import infer_question_kind, resolve_question_kind
from reviewpulse.errors import UserError

HEADINGS_BY_KIND = {
    "improvement": """What could we improve?|Q7. How can we serve you better?|areas_for_improvement
        |If you could change one thing, what would it be?|What would you like to see more of?|Suggestions
        |What, if anything, should we do differently?
        |您认为图书馆哪些方面需要改进？|您有什麼建議？|您希望增加哪些服务""",
    "complaint": """What did you like least?|What didn't you like?|Cons|negative_review|What went wrong?
        |What did you like about the film least?|What was your least favourite part?
        |您最不满意的地方|影片的缺点""",
    "praise": """What did you like most?|What do you value about the library?|Pros|What was good?
        |What are we doing well?
        |What was the best part of your visit?|您最喜欢图书馆的哪些方面？|您最满意的是什么|優點""",
    "general": """Any other comments?|Comments or suggestions|What did you like or dislike?|Pros and cons
        |What did you like most and least?|Is there anything else you would like to tell us?
        |How was your visit?
        |Would you recommend us?|Did you enjoy the film?|您对本馆是否满意？|您的评价和建议|优点和缺点|text""",
}


@pytest.mark.parametrize("kind", HEADINGS_BY_KIND)
def test_usual_headings_have_their_kind(kind):
    headings = [heading.strip() for heading in HEADINGS_BY_KIND[kind].split("|")]
    assert {heading: infer_question_kind(heading) for heading in headings} == dict.fromkeys(headings, kind)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Q1. Why?", "praise"),
        ("Q10", "general"),
        ("Well, what else?", "complaint"),
        ("其他问题", "improvement"),
    ],
)
def test_override_matches_whole_words_of_the_question(question, expected):
    entries = ("general", "q1=praise", "Well", "what=Complaint", "其他=improvement")
    assert (
        resolve_question_kind(question, InputFormat(question_kinds=entries).parse_question_kinds())
        == expected
    )


@pytest.mark.parametrize("entries", [("Q1=good", "praise"), ("Q1",)])
def test_invalid_override_raises(entries):
    with pytest.raises(UserError, match="one of improvement, complaint, praise, general"):
        InputFormat(question_kinds=entries)
