import pytest

from reviewpulse.errors import UserError
from reviewpulse_training.data.datasets import read_labelled_file
from reviewpulse_training.data.labels import LabelledFormat


def read_targets(directory, content, **format_options):
    (path := directory / "reviews").write_text(content, encoding="utf-8")
    return [
        review.rating or review.label for review in read_labelled_file(path, LabelledFormat(**format_options))
    ]


@pytest.mark.parametrize(
    ("content", "format_options", "expected"),
    [
        ("review,stars\nA,4/5\nB,1.0", {}, [4, 1]),
        ("review,stars\nA,10\nB,5/10", {"rating_min": 0, "rating_max": 10}, [5, 3]),
        ("review,Sentiment\nA,Positive\nB, NEG", {}, ["positive", "negative"]),
        ("评论,标签\n甲,好评\n乙,中评\n丙,差评", {}, ["positive", "neutral", "negative"]),
        ("review,Stars\nA,pos", {"label_field": "stars"}, ["positive"]),
        ("label,review\n1,A\n0,B", {"labels": ("0=negative", "1=pos")}, ["positive", "negative"]),
        ('{"text": "A", "label": 0}', {"labels": ("0=negative",)}, ["negative"]),
        ('{"text": "A", "stars": 2}', {}, [2]),
        ("text,rating\nA,5 - Excellent\nB,N/A\nC,2 (Poor)", {}, [5, 2]),
        ("text,rating\nA,0/10\nB,10/10", {"rating_min": 0}, [1, 5]),
        ("text,label\nA,n/a\nB,pos", {}, ["positive"]),
    ],
)
def test_common_rating_and_label_notations_are_parsed(tmp_path, content, format_options, expected):
    assert read_targets(tmp_path, content, **format_options) == expected


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("text,label\nA,1", "line 2: .*--labels 0=negative,1=positive"),
        ("text,rating\nA,4\nB,8", "line 3: The rating '8' is not from 1 to 5. Set --rating-min"),
        ("text,rating\nA,0/10", "'0/10' is below 1. .* --rating-min 0"),
        ("text,rating\nA,Very satisfied", "not a number.*--label-field"),
        ("text,rating\nA,4 - 5", "not a number"),
        ("text,sentiment,polarity\nA,pos,neg", "label column is ambiguous"),
        ("Review,Mark\nA,4", "--label-field. The columns are 'Review', 'Mark'"),
        ("", "contains no reviews"),
    ],
)
def test_invalid_rating_or_label_error_states_cause_and_flag(tmp_path, content, expected_message):
    with pytest.raises(UserError, match=expected_message):
        read_targets(tmp_path, content)


def test_incomplete_rows_are_skipped_and_counted(tmp_path, capsys):
    assert read_targets(tmp_path, "text,rating\nA,5\n,4\nC,") == [5]
    assert "skipped 2" in capsys.readouterr().err


def test_domain_option_applies_only_to_reviews_without_domain(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(
        '{"text": "A", "stars": 1, "Domain": "movie"}\n{"text": "B", "stars": 1}'
    )
    assert [review.domain for review in read_labelled_file(path, LabelledFormat(domain="library"))] == [
        "movie",
        "library",
    ]
