from types import SimpleNamespace

from reviewpulse.schema.records import Aspect, Sentiment
from reviewpulse_training.data.reviews import LabelledReview
from reviewpulse_training.evaluation.aspect_metrics import compute_aspect_scores


def test_scores_count_each_name_once_and_a_refusal_as_wrong():
    labels = {"aspects": {"space": "negative"}, "topics": {"noise": "negative", "seating": "negative"}}
    review = LabelledReview("", overall="negative", request=True, **labels)
    mentions = [
        Aspect("space", "negative", -0.9, 0, 1, "noise"),
        Aspect("space", "positive", 0.5, 1, 2, "seating"),
        Aspect("staff", "neutral", 0.1, 2, 3, "staff"),
    ]
    record = SimpleNamespace(aspects=mentions, sentiment=Sentiment("negative", -1, 1, False, True))
    scores = compute_aspect_scores([(review, record), (review, None)])
    assert {name: value for name, (value, *_) in scores.items()} == {
        "label_accuracy": 0.5,
        "aspect_f1": 0.5,
        "topic_f1": round(2 / 7, 4),
        "request_f1": round(2 / 3, 4),
    }
