from reviewpulse.schema.records import Problem, Refusal, Review
from reviewpulse.scoring.merging import score_decoded


def test_reviews_are_scored_in_one_call_and_other_items_keep_their_index():
    batches = []

    def score_reviews(reviews):
        batches.append(reviews)
        return [review.text.upper() for review in reviews]

    first_review, second_review = Review(1, "good", None), Review(3, "bad", None)
    refusal = Refusal(2, Problem("missing_text", "The text is blank."))
    results = score_decoded(score_reviews, [first_review, refusal, None, second_review])
    assert results == ["GOOD", refusal, None, "BAD"]
    assert batches == [[first_review, second_review]]
