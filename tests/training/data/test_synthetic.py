from pathlib import Path

from benchmarks.cases import read_cases
from reviewpulse.model.output_layout import ASPECT_LAYOUT, TOPIC_LAYOUT
from reviewpulse.schema.records import ASPECTS, TOPICS
from reviewpulse.text.tokenizer import tokenize_texts
from reviewpulse_training.data.reviews import LabelledReview, Segment, flatten_datasets
from reviewpulse_training.data.synthetic.loader import load_synthetic_datasets
from reviewpulse_training.data.targets import NO_SEGMENT, SegmentTargets

SYNTHETIC_REVIEWS = [
    review
    for datasets in load_synthetic_datasets(["en", "zh"], 0, TOPIC_LAYOUT)
    for review in flatten_datasets(datasets)
]


def test_segments_cover_text_and_use_aspects_of_domain():
    for review in filter(lambda review: review.segments, SYNTHETIC_REVIEWS):
        assert review.segments[-1].end == len(review.text)
        names = TOPICS if review.overall and review.domain == "library" else ASPECTS[review.domain]
        assert all(set(segment.labels) <= {"", *names} for segment in review.segments)


def test_each_token_maps_to_containing_segment():
    segments = Segment(11, {"staff": "positive"}), Segment(19, {"space": "negative"})
    reviews = [
        LabelledReview("no tags", rating=3),
        LabelledReview("Kind staff, too hot", rating=3, segments=segments),
    ]
    tokens = tokenize_texts([review.text for review in reviews])
    targets = SegmentTargets.from_reviews(reviews, tokens.reviews, tokens.starts, ASPECT_LAYOUT)
    assert targets.token_segments.tolist() == [NO_SEGMENT] * 3 + [0] * 4 + [1] * 2
    assert [ASPECT_LAYOUT.slots[column].aspect for column in targets.columns] == ["staff", "space"]
    assert targets.probabilities.tolist() == [[0, 0, 1, 0], [1, 0, 0, 0]]


def test_behaviour_cases_are_absent_from_training_data():
    cases = read_cases(Path(__file__).parents[2] / "scoring" / "behaviour.jsonl")
    training_texts = {review.text.lower().rstrip(".。!！") for review in SYNTHETIC_REVIEWS}
    assert [case["text"] for case in cases if case["text"].lower().rstrip(".") in training_texts] == []
