"""Builds the context of a review that has a question or a title."""

from functools import lru_cache

from msgspec import UNSET
from msgspec.structs import replace

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.field_paths import is_selected
from reviewpulse.decoding.questions import infer_question_domain, is_question_heading, resolve_question_kind
from reviewpulse.schema.records import Domain, ReviewContext

_MAX_QUESTION_LENGTH = 1000


class ContextBuilder:
    def __init__(self, input_format: InputFormat) -> None:
        self._kind_overrides = input_format.parse_question_kinds()
        text_field, title_field = input_format.text_field, input_format.title_field
        self._text_fields = [title_field, text_field] if title_field else None
        self._default_question = input_format.question
        if self._default_question is None and is_question_heading(text_field):
            self._default_question = text_field
        self._has_question_field = input_format.question_field not in (text_field, title_field)
        self._is_question_quotable = is_selected(input_format.question_field, input_format.keep)
        self._read_question = lru_cache(256)(self._build_question_context)
        self.applies_to_all = bool(self._default_question or title_field or "" in self._kind_overrides)
        """Whether a review without a question field has a context too."""

    def build_context(self, question: object, text_start: int) -> tuple[ReviewContext, Domain | None]:
        """Return the context, and the domain that the question names."""
        is_given = self._has_question_field and isinstance(question, str)
        context, domain = self._read_question(
            str(question).strip()[:_MAX_QUESTION_LENGTH] if is_given else ""
        )
        if self._text_fields:
            context = replace(context, text_fields=self._text_fields, text_start=text_start)
        return context, domain

    def _build_question_context(self, given_question: str) -> tuple[ReviewContext, Domain | None]:
        if not (question := given_question or self._default_question):
            return ReviewContext(question_kind=self._kind_overrides.get("", UNSET)), None
        is_quotable = self._is_question_quotable or not given_question
        kind = resolve_question_kind(question, self._kind_overrides)
        return ReviewContext(question if is_quotable else UNSET, kind), infer_question_domain([question])
