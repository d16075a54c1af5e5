"""Parsing of a review's ground truth: a rating on any scale, or a label in its common spellings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from cyclopts import Parameter

from reviewpulse.config.input_format import FileFormat, UnreadableFileError
from reviewpulse.decoding.coercion import is_missing, is_placeholder, to_name, to_stars
from reviewpulse.decoding.field_paths import get_field
from reviewpulse.errors import UserError
from reviewpulse.files.readers.column_names import find_candidate_columns, format_names, match_columns
from reviewpulse.schema.records import Domain, Label

_LABEL_COLUMN_SYNONYMS = "labels sentiment polarity class 标签 情感 情感倾向 极性 標籤".split()
# Numbers are excluded: depending on the file, 0 means negative, neutral or positive.
_LABEL_SYNONYMS: dict[Label, str] = {
    "negative": "negative neg bad 差评 差 负面 负向 消极 不满意 差評 負面",
    "neutral": "neutral neu 中评 中 中性 中立 一般 中評",
    "positive": "positive pos good 好评 好 正面 正向 积极 满意 好評",
}
_LABEL_BY_SYNONYM = {word: label for label, words in _LABEL_SYNONYMS.items() for word in words.split()}


@dataclass(frozen=True, kw_only=True)
class LabelledFormat(FileFormat):
    """The format of a file of labelled reviews.

    Parameters
    ----------
    label_field
        Field that contains the label. If it is set, ratings are ignored.
    labels
        Mapping of the file's label values: 0=negative,1=positive.
    domain
        Domain of the reviews that specify none.
    """

    label_field: Annotated[str, Parameter(name="--label-field")] = "label"
    labels: Annotated[tuple[str, ...], Parameter(name="--labels")] = ()
    domain: Annotated[Domain | None, Parameter(name="--domain")] = None


LabelledFlags = Annotated[LabelledFormat, Parameter(name="*", group="Input")]
DEFAULT_LABELLED_FORMAT = LabelledFormat()


class LabelParser:
    """Parses the rating and the label of each row of one file."""

    def __init__(self, input_format: LabelledFormat) -> None:
        self._input_format = input_format
        self._label_by_value = dict(_LABEL_BY_SYNONYM)
        for entry in input_format.labels:
            file_value, _, label_name = entry.rpartition("=")
            if not file_value or _normalize_value(label_name) not in _LABEL_BY_SYNONYM:
                raise UserError(
                    f"--labels has the invalid entry {entry!r}. "
                    "Write --labels as in 0=negative,1=neutral,2=positive."
                )
            label = _LABEL_BY_SYNONYM[_normalize_value(label_name)]
            self._label_by_value[_normalize_value(file_value)] = label
        self._find_fields_cached = lru_cache(self._find_fields)

    def parse_row(
        self, row: Mapping[str, Any], column_names: Mapping[str, str], rating_key: str = "rating"
    ) -> tuple[float | None, Label | None]:
        """Return the rating in stars and the label. `column_names` maps row keys to the file's columns."""
        input_format = self._input_format
        rating_field, label_field = self._find_fields_cached(tuple(row), tuple(column_names.items()))
        raw_rating = get_field(row, rating_key if rating_key.partition(".")[0] in row else rating_field)
        raw_label = get_field(row, label_field)
        label = None if is_missing(raw_label) else self._label_by_value.get(_normalize_value(raw_label))
        if input_format.label_field == "label" and _is_present(raw_rating):
            if (stars := to_stars(raw_rating, input_format.rating_min, input_format.rating_max)) is not None:
                return stars, label
            raise UnreadableFileError(
                f"The rating {format_names([str(raw_rating)])} "
                + _describe_rating_error(raw_rating, input_format)
            )
        if label is None and _is_present(raw_label):
            raise UnreadableFileError(
                f"The label {format_names([str(raw_label)])} does not map to negative, neutral or positive. "
                "Define the mapping, as in --labels 0=negative,1=positive."
            )
        return None, label

    def _find_fields(
        self, keys: tuple[str, ...], column_name_items: tuple[tuple[str, str], ...]
    ) -> tuple[str, str]:
        """Return the rating field and the label field of a row with `keys`."""
        input_format, column_names = self._input_format, dict(column_name_items)
        key_by_column = {column_names.get(key, key): key for key in keys}
        rating_columns = find_candidate_columns(keys, "rating", input_format)
        label_columns = match_columns(
            key_by_column, "label", input_format.label_field, _LABEL_COLUMN_SYNONYMS
        )
        if len(label_columns) > 1:
            raise UnreadableFileError(
                f"The label column is ambiguous: {format_names(label_columns)}. Set --label-field."
            )
        return (
            rating_columns[0] if len(rating_columns) == 1 else input_format.rating_field,
            key_by_column[label_columns[0]] if label_columns else input_format.label_field,
        )


def _is_present(value: object) -> bool:
    return not is_missing(value) and not is_placeholder(str(value))


def _describe_rating_error(rating: object, input_format: LabelledFormat) -> str:
    rating_min, rating_max = input_format.rating_min, input_format.rating_max
    if to_stars(rating, 0, rating_max) is not None:
        return f"is below {rating_min:g}. If the scale starts at 0, set --rating-min 0."
    if to_stars(rating, -1e9, 1e9) is None:
        return "is not a number on a scale. For a column of words, set --label-field and --labels."
    return (
        f"is not from {rating_min:g} to {rating_max:g}. "
        "Set --rating-min and --rating-max, or select a column of labels with --label-field."
    )


def _normalize_value(value: object) -> str:
    return (to_name(value) or str(value)).strip().casefold()
