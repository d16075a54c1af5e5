import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reviewpulse import Scorer

POSITIVE_TEXT, NEGATIVE_TEXT = "A wonderful film, beautifully acted.", "馆员态度很差，再也不来了"
TEXTS_WITH_NULL = [POSITIVE_TEXT, None, NEGATIVE_TEXT]


@pytest.fixture(scope="module")
def scorer():
    return Scorer.load()


def get_outcomes(results):
    return [
        result["error"]["reason"] if "error" in result else result["sentiment"]["label"] for result in results
    ]


COLLECTIONS = {
    **{
        f"objects with {null_value!r}": pd.Series([POSITIVE_TEXT, null_value, NEGATIVE_TEXT], dtype=object)
        for null_value in (None, np.nan, np.float32("nan"), pd.NA, pd.NaT, "")
    },
    **{
        str(dtype): pd.Series(TEXTS_WITH_NULL, dtype=dtype)
        for dtype in ("str", "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.utf8()), "category")
    },
    "labelled": pd.Series(TEXTS_WITH_NULL, index=["c", "a", "a"]),
    "index": pd.Index(TEXTS_WITH_NULL),
    "numpy objects": np.array(TEXTS_WITH_NULL, object),
    "numpy strings": np.array([POSITIVE_TEXT, "", NEGATIVE_TEXT]),
    "arrow": pa.chunked_array([TEXTS_WITH_NULL[:1], TEXTS_WITH_NULL[1:]]),
    "generator": (text for text in [POSITIVE_TEXT, pd.NA, NEGATIVE_TEXT]),
    "rows": pd.DataFrame({"text": TEXTS_WITH_NULL, "domain": [None, "movie", None]}).to_dict("records"),
    "dicts": [
        {"text": text, "id": pd.NA, "language": pd.NaT} for text in (POSITIVE_TEXT, pd.NA, NEGATIVE_TEXT)
    ],
}


@pytest.mark.parametrize("name", COLLECTIONS)
def test_missing_value_preserves_its_index(scorer, name):
    results = scorer.score(COLLECTIONS[name])
    assert get_outcomes(results) == ["positive", "missing_text", "negative"]
    assert [result["id"] for result in results] == [1, 2, 3]


@pytest.mark.parametrize(
    ("reviews", "hint"),
    [
        (POSITIVE_TEXT, r"\[review\]"),
        (POSITIVE_TEXT.encode(), r"\[review\]"),
        ({"text": POSITIVE_TEXT}, r"\[review\]"),
        (pd.DataFrame({"good": TEXTS_WITH_NULL}), "one column"),
        (pa.table({"good": TEXTS_WITH_NULL}), "one column"),
        (np.array([[POSITIVE_TEXT], [NEGATIVE_TEXT]]), "one column"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_single_review_or_table_raises_type_error(scorer, reviews, hint):
    for method in (scorer.score, scorer.score_columns):
        with pytest.raises(TypeError, match=hint):
            method(reviews)


def test_many_consecutive_missing_values_preserve_result_order(scorer):
    results = scorer.score([POSITIVE_TEXT, *[None] * 20_000, NEGATIVE_TEXT])
    assert get_outcomes(results) == ["positive", *["missing_text"] * 20_000, "negative"]
    assert results[-1]["id"] == 20_002
