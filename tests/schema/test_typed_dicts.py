from typing import get_args, get_origin, get_type_hints, is_typeddict

import pandas as pd
import pytest
from msgspec import Struct, UnsetType

from reviewpulse import Refused, Scored, Scorer
from reviewpulse.schema.records import Refusal, SentimentRecord


@pytest.fixture(scope="module")
def scorer():
    return Scorer.load()


def expand_type(annotation):
    """Expand a type into nested dicts and lists of its field types, without `UnsetType`."""
    if is_typeddict(annotation) or (isinstance(annotation, type) and issubclass(annotation, Struct)):
        return {name: expand_type(hint) for name, hint in get_type_hints(annotation).items()}
    if get_origin(annotation) is list:
        return [expand_type(*get_args(annotation))]
    return expand_type(get_args(annotation)[0]) if UnsetType in get_args(annotation) else annotation


@pytest.mark.parametrize(("typed_dict", "struct"), [(Scored, SentimentRecord), (Refused, Refusal)])
def test_typed_dicts_match_struct_fields(typed_dict, struct):
    # Only a topic's records nest answers. `Scorer.score` returns one result for each.
    fields = {name: hint for name, hint in expand_type(struct).items() if not name.endswith("_answers")}
    assert expand_type(typed_dict) == fields


@pytest.mark.parametrize(
    "index", [[2, 0, 1], ["a", "a", "a"], pd.MultiIndex.from_product([["x"], [3, 2, 1]])], ids=repr
)
def test_columns_align_with_any_index_and_preserve_existing_columns(scorer, index):
    texts = ["The staff are lovely, but the wifi is useless.", None, "A wonderful film, I loved it."]
    frame = pd.DataFrame({"text": texts, "label": [1, 2, 3], "score": [4, 5, 6]}, index=index)
    scored_frame = frame.assign(**scorer.score_columns(frame["text"]))

    pd.testing.assert_frame_equal(scored_frame[frame.columns], frame)
    mixed_row, missing_row, positive_row = scored_frame.to_dict("records")
    assert (mixed_row["sentiment_praised"], mixed_row["sentiment_blamed"]) == (["staff"], ["technology"])
    assert missing_row["sentiment_error"] == "missing_text" and pd.isna(missing_row["sentiment_score"])
    record = scorer.score(texts)[2]
    assert {name: positive_row[f"sentiment_{name}"] for name in record["sentiment"]} == record["sentiment"]
    assert positive_row["sentiment_stars"] == record["stars"]["value"]


def test_empty_frame_gets_every_column(scorer):
    frame = pd.DataFrame({"text": []})
    assert list(frame.assign(**scorer.score_columns(frame["text"]))) == [
        "text",
        *scorer.score_columns(["ok"]),
    ]


def test_mixed_column_is_boolean_mask_when_frame_contains_refusal(scorer):
    frame = pd.DataFrame({"text": [None, "The staff are lovely, but the wifi is useless."]})
    frame = frame.assign(**scorer.score_columns(frame["text"]))
    assert list(frame[frame.sentiment_mixed].index) == [1]
