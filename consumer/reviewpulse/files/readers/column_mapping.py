"""The column-mapping step of every command: decides which column of a file holds each review field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reviewpulse.config.input_format import InputFormat, UnreadableFileError
from reviewpulse.decoding.questions import infer_question_domain, is_question_heading
from reviewpulse.files.readers.column_content import ColumnProfile
from reviewpulse.files.readers.column_names import FIELDS, find_candidate_columns, format_names, match_columns
from reviewpulse.files.readers.field_columns import find_field_candidates, infer_domain, infer_rating_scale
from reviewpulse.files.readers.survey_columns import (
    find_answer_columns,
    find_scored_columns,
    find_title_column,
    resolve_columns,
)
from reviewpulse.files.readers.text_columns import find_prose_columns, find_text_candidates
from reviewpulse.files.result_columns import get_result_prefix
from reviewpulse.schema.records import Domain

SAMPLE_ROW_COUNT = 1000


class TextColumnError(UnreadableFileError):
    """No column, or more than one, could be the text."""

    def __init__(self, message: str, candidates: Sequence[str]) -> None:
        super().__init__(message)
        self.candidates = candidates


@dataclass(frozen=True)
class ColumnMapping:
    column_by_field: Mapping[str, str]
    """The column of each field that was found. A nested column is a dotted path."""
    ambiguous_columns: Mapping[str, Sequence[str]]
    """The candidates of each optional field that is unmapped because it has several."""
    prose_columns: Sequence[str]
    """Every column of free text in table order, including titles and the text column if it holds prose."""
    domain: Domain | None
    """The domain that the columns imply for the whole file."""
    rating_scale: tuple[float, float] | None = None
    """The scale that the ratings imply, if they exceed the default one."""
    title_column: str | None = None
    answer_columns: tuple[str, ...] = ()
    """The free-text columns of a survey. If there are any, no column is mapped to the text."""
    question_column: str | None = None

    def format_summary(self) -> str:
        mapping_descriptions = [
            f"{field} from {format_names([self.column_by_field[field]])}"
            for field in FIELDS
            if field in self.column_by_field
        ]
        for name, columns in (
            ("answers", self.answer_columns),
            ("title", [self.title_column] if self.title_column else []),
            ("question", [self.question_column] if self.question_column else []),
        ):
            mapping_descriptions += [f"{name} from {format_names(columns)}"] * bool(columns)
        sentences = [f"Reading {', '.join(mapping_descriptions)}."]
        known_fields = {
            "text",
            *self.column_by_field,
            *self.ambiguous_columns,
            *["domain"] * bool(self.domain),
        }
        if missing_fields := [field for field in FIELDS if field not in known_fields]:
            sentences.append(f"Not found: {', '.join(missing_fields)}.")
        sentences += [
            f"{format_names(columns)} could each be the {field}, so none is used. Set --{field}-field."
            for field, columns in self.ambiguous_columns.items()
        ]
        if self.domain:
            sentences.append(f"The columns imply the domain {self.domain}.")
        if self.rating_scale:
            rating_min, rating_max = self.rating_scale
            sentences.append(
                f"Ratings above 5 imply --rating-min {rating_min:g} --rating-max {rating_max:g}."
            )
        return " ".join(sentences)

    def get_renamed_keys(self, columns: Sequence[str], input_format: InputFormat) -> dict[str, str]:
        """Map each of `columns` that holds a field to the key that `input_format` reads the field under."""
        keys = {
            column: getattr(input_format, f"{field}_field")
            for field, column in self.column_by_field.items()
            if column in columns
        }
        # An unmapped column may have a field's name, such as an empty `rating` beside `stars`.
        return keys | {
            column: f"{column} ({column_number})"
            for column_number, column in enumerate(columns, 1)
            if column not in keys and column in keys.values()
        }

    def apply_to_format[T: InputFormat](self, input_format: T, renamed_keys: Mapping[str, str]) -> T:
        """Return the format that decodes the rows after `renamed_keys` has been applied to them."""
        overrides: dict[str, Any] = {
            f"{field}_field": renamed_keys.get(column, column)
            for field, column in self.column_by_field.items()
        }
        if self.rating_scale:
            overrides["rating_min"], overrides["rating_max"] = self.rating_scale
        text_column = self.column_by_field.get("text", "")
        if input_format.question is None and is_question_heading(text_column):
            overrides["question"] = text_column
        return replace(
            input_format,
            title_field=renamed_keys.get(self.title_column or "", self.title_column),
            answer_fields=self.answer_columns,
            question_field=self.question_column or input_format.question_field,
            **overrides,
        )


def map_columns(
    columns: Sequence[str],
    sample_rows: Sequence[Mapping[str, object]],
    input_format: InputFormat,
    *,
    require_flagged_columns: bool = True,
    infer_title: bool = True,
) -> ColumnMapping:
    """Raise `TextColumnError` unless exactly one column is the text.

    With `require_flagged_columns`, also raise if a flag such as --item-field names no column.
    """
    all_profiles = profile_columns(columns, sample_rows)
    top_level_profiles = {column: all_profiles[column] for column in columns}
    column_by_field: dict[str, str] = {}
    ambiguous_columns: dict[str, list[str]] = {}
    configured_names: dict[str, str] = {field: getattr(input_format, f"{field}_field") for field in FIELDS}

    answer_columns = resolve_columns("--answer-fields", input_format.answer_fields, columns)
    title_column = input_format.title_field
    if title_column and require_flagged_columns:
        (title_column,) = resolve_columns("--title-field", [title_column], columns)
    has_text_flag = input_format.text_field != "text" or answer_columns
    infer_title = infer_title and not has_text_flag and input_format.keep is None
    if not has_text_flag and (scored_columns := find_scored_columns(sample_rows)):
        column_by_field["text"], title_column = scored_columns[0], title_column or scored_columns[1]
        infer_title = False

    def get_unmapped(profiles: Mapping[str, ColumnProfile]) -> dict[str, ColumnProfile]:
        return {
            column: profile
            for column, profile in profiles.items()
            if column not in (*column_by_field.values(), *answer_columns, title_column)
            and (not get_result_prefix(column) or column in configured_names.values())
        }

    # Flags take their columns first. The text is last, so that film titles are not candidates for it.
    for field in sorted(FIELDS, key=lambda field: (configured_names[field] == field, field == "text")):
        name = configured_names[field]
        if field == "text" and (answer_columns or "text" in column_by_field):
            continue
        is_nested_path = name not in columns and name.partition(".")[0] in columns
        if is_nested_path or any(configured_names[mapped_field] == name for mapped_field in column_by_field):
            column_by_field[field] = next(
                (
                    column
                    for other_field, column in column_by_field.items()
                    if configured_names[other_field] == name
                ),
                name,
            )
            continue
        if field == "text":
            if answer_columns := find_answer_columns(get_unmapped(top_level_profiles), input_format):
                continue
            candidates = find_text_candidates(get_unmapped(top_level_profiles), input_format)
        else:
            profiles = get_unmapped(all_profiles)
            for text_column in find_candidate_columns(profiles, "text", input_format):
                if not profiles[text_column].has_scalars:
                    del profiles[text_column]
            candidates = find_field_candidates(profiles, field, input_format)
        if len(candidates) == 1:
            column_by_field[field] = candidates[0]
        elif field == "text" and not candidates and not sample_rows and name == field:
            raise TextColumnError(f"It has the header {format_names(columns)}, but no rows.", [])
        elif field == "text":
            raise TextColumnError(_describe_mismatch(field, name, candidates, columns), candidates)
        elif name != field and require_flagged_columns:
            raise UnreadableFileError(_describe_mismatch(field, name, candidates, columns))
        elif candidates:
            ambiguous_columns[field] = candidates
    if infer_title and title_column is None and not answer_columns:
        title_column = find_title_column(get_unmapped(top_level_profiles))
    question_columns = match_columns(get_unmapped(top_level_profiles), "", input_format.question_field, ())
    text_profiles = {
        column: profile
        for column, profile in top_level_profiles.items()
        if column == column_by_field.get("text")
        or (column not in column_by_field.values() and not get_result_prefix(column))
    }
    item_columns = (
        [column_by_field["item"]] if "item" in column_by_field else ambiguous_columns.get("item", [])
    )
    domain = infer_domain(all_profiles, [column for column in item_columns if column in all_profiles])
    has_default_scale = (input_format.rating_min, input_format.rating_max) == (1, 5)
    rating_profile = all_profiles.get(column_by_field["rating"]) if "rating" in column_by_field else None
    rating_scale = infer_rating_scale(rating_profile) if rating_profile and has_default_scale else None
    return ColumnMapping(
        column_by_field,
        ambiguous_columns,
        find_prose_columns(text_profiles),
        domain or infer_question_domain(answer_columns),
        rating_scale,
        title_column,
        tuple(answer_columns),
        question_columns[0] if len(question_columns) == 1 and not answer_columns else None,
    )


def profile_columns(columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> dict[str, ColumnProfile]:
    """Profile `columns`, and the members of those that hold objects, such as `placeInfo.name`."""
    cells_by_path: dict[str, list[object]] = {column: [] for column in columns}
    column_set = set(columns)
    for row in rows:
        for column, cell in row.items():
            if column in column_set:
                cells_by_path[column].append(cell)
                for key, member in cell.items() if isinstance(cell, dict) else ():
                    cells_by_path.setdefault(f"{column}.{key}", []).append(member)
    return {path: ColumnProfile(cells) for path, cells in cells_by_path.items()}


def _describe_mismatch(field: str, name: str, candidates: Sequence[str], columns: Sequence[str]) -> str:
    target = f"the review's {field}" if name == field else repr(name)
    if candidates:
        problem = f"{format_names(candidates)} could each be {target}"
    else:
        problem = f"No column is named as {target}" + ", and none holds sentences" * (name == field)
    return f"{problem}. The columns are {format_names(columns)}. Choose one with --{field}-field."
