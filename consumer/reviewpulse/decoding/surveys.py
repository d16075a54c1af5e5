"""Splits a survey response with several free-text fields into one review per answer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import Raw

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.coercion import is_missing
from reviewpulse.decoding.field_paths import decode_members, get_field
from reviewpulse.decoding.questions import infer_question_domain


class SurveySplitter:
    """An answer has the response's other fields, its field's name as the question, and its text."""

    def __init__(self, input_format: InputFormat) -> None:
        self._answer_fields = tuple(dict.fromkeys(input_format.answer_fields))
        self._text_field, self._question_field = input_format.text_field, input_format.question_field
        keep_fields = input_format.keep
        self.answer_format = replace(
            input_format,
            answer_fields=(),
            keep=None if keep_fields is None else (*keep_fields, self._question_field),
        )
        """Decodes the answers."""
        self.domain = infer_question_domain(self._answer_fields)

    def split_members(self, members: Mapping[str, Any]) -> list[tuple[str, Mapping[str, Any]]]:
        """Return each non-blank answer with its question, or one review without a text if there is none."""
        other_members = {
            f"{name} (input)" if name in (self._text_field, self._question_field) else name: member
            for name, member in members.items()
            if name not in self._answer_fields
        }
        return [
            (field, other_members | {self._question_field: field, self._text_field: text})
            for field in self._answer_fields
            if not is_missing(text := _to_text(get_field(members, field)))
        ] or [("", other_members | {self._text_field: ""})]

    def split_json(self, value: bytes) -> list[tuple[str, bytes]]:
        """Return `value` itself if it is malformed or has no answer field, so that the decoder reports it."""
        try:
            members = decode_members(value)
            if all(get_field(members, field) is None for field in self._answer_fields):
                return [("", value)]
            answers = self.split_members(members)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            return [("", value)]
        return [(question, msgspec.json.encode(answer)) for question, answer in answers]


def _to_text(value: object) -> object:
    if isinstance(value, Raw):
        value = msgspec.json.decode(value)
    # A spreadsheet stores the answer "10" as a number.
    return str(value) if type(value) in (int, float) and not is_missing(value) else value
