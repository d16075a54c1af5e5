import json

import pytest

from reviewpulse import Scorer
from reviewpulse.cli.commands.score import score_file
from reviewpulse.errors import UserError
from reviewpulse.schema.records import Review
from reviewpulse.scoring.error_isolation import ErrorIsolatingScorer


def inject_failure(score):
    """Wrap `score` so that it raises for a batch in which a text contains "Trigger"."""

    def score_or_raise(*arguments):
        for review in arguments[-1]:
            if "Trigger" in review.text:
                raise KeyError(review.text)
        return score(*arguments)

    return score_or_raise


def test_score_refuses_only_failing_review_and_does_not_log_its_text(tmp_path, monkeypatch, capfd, caplog):
    monkeypatch.setattr(Scorer, "score_reviews", inject_failure(Scorer.score_reviews))
    (tmp_path / "reviews.txt").write_text("A fine film.\nTrigger, card-4411\nA dull film.\n")
    score_file(tmp_path / "reviews.txt")
    results = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert [result.get("error", {}).get("reason") for result in results] == [None, "scoring_failed", None]
    assert "KeyError" in caplog.text
    assert "card-4411" not in caplog.text


@pytest.mark.parametrize("batch_size", [1, 90])
def test_majority_of_failures_raises_user_error_at_any_batch_size(batch_size):
    isolating_scorer = ErrorIsolatingScorer(inject_failure(list))
    reviews = [Review(index, f"Trigger card-{index}" if index % 3 else "Fine.", None) for index in range(90)]
    with pytest.raises(UserError, match="most reviews") as error_info:
        [isolating_scorer(reviews[start : start + batch_size]) for start in range(0, 90, batch_size)]
    assert "card-" not in str(error_info.value)
    assert error_info.value.__context__ is None


def test_duplicates_of_one_failing_review_are_refused_without_raising():
    results = ErrorIsolatingScorer(inject_failure(list))(
        [Review(index, "Trigger.", None) for index in range(200)]
    )
    assert [(result.id, result.error.reason) for result in results] == [
        (index, "scoring_failed") for index in range(200)
    ]
