"""Decodes reviews from a Python iterable: a list, a generator, an array or a data frame's column."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.decoding.surveys import SurveySplitter
from reviewpulse.schema.records import QuestionKind, Refusal, Review

Reviews = Iterable[str | Mapping[str, Any] | float | None]
"""`float` admits NaN, the missing value of most column types."""
QuestionKinds = QuestionKind | Mapping[str, QuestionKind]
"""The kind of every question, or of the questions that contain each key."""


_get_decoder = lru_cache(32)(Decoder)


def create_input_format(
    title_field: str | None,
    answer_fields: Sequence[str],
    question: str | None,
    question_kinds: QuestionKinds | None,
) -> InputFormat | None:
    """Convert the keyword arguments of `Scorer.score`. Return None for the defaults."""
    if isinstance(answer_fields, str):
        raise TypeError(f"Pass a list as answer_fields, such as [{answer_fields!r}].")
    if not (title_field or len(answer_fields) or question or question_kinds):
        return None
    kinds = {"": question_kinds} if isinstance(question_kinds, str) else question_kinds or {}
    return InputFormat(
        title_field=title_field,
        answer_fields=tuple(answer_fields),
        question=question,
        question_kinds=tuple(f"{part}={kind}" for part, kind in kinds.items()),
    )


def decode_reviews(reviews: Reviews, input_format: InputFormat | None = None) -> Iterator[Review | Refusal]:
    """Yield one result per element, or per survey answer. The default id is the element's 1-based index."""
    # Iterating over these types yields characters, keys or column names, which would be scored as reviews.
    if isinstance(reviews, str | bytes | Mapping):
        raise TypeError(
            f"Pass a list or a column of reviews, not a {type(reviews).__name__}. For one, pass [review]."
        )
    if len(getattr(reviews, "shape", (0,))) != 1:
        raise TypeError(
            f'Pass one column of the {type(reviews).__name__}, such as frame["text"], '
            'or its rows as dicts, such as frame.to_dict("records").'
        )
    # Iterating over an Arrow array yields Arrow scalars, not strings.
    values: Iterable[object] = reviews.to_pylist() if hasattr(reviews, "to_pylist") else reviews
    splitter = SurveySplitter(input_format) if input_format and input_format.answer_fields else None
    decode_object = _get_decoder(splitter.answer_format if splitter else input_format).decode_object
    for default_id, value in enumerate(values, 1):
        value = value if type(value) is str else _replace_pandas_nulls(value)
        if splitter and isinstance(value, Mapping):
            for _, answer in splitter.split_members(value):
                yield decode_object(answer, default_id, splitter.domain)
        else:
            yield decode_object(value, default_id)


def _replace_pandas_nulls(value: object) -> object:
    """Replace `NA` and `NaT` with None. They can occur only if the caller has imported pandas."""
    if not (pandas := sys.modules.get("pandas")):
        return value
    null_types = {type(pandas.NA), type(pandas.NaT)}
    if isinstance(value, Mapping) and not null_types.isdisjoint(map(type, value.values())):
        return {name: None if type(field) in null_types else field for name, field in value.items()}
    return None if type(value) in null_types else value
