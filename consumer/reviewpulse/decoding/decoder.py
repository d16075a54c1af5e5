"""Decodes JSON bytes, plain text or a Python object to a `Review`, or to a `Refusal` with the reason."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.coercion import is_missing, to_integer, to_name, to_stars
from reviewpulse.decoding.context import ContextBuilder
from reviewpulse.decoding.field_paths import (
    create_field_reader,
    decode_members,
    get_field,
    is_selected,
    select_fields,
)
from reviewpulse.decoding.language_tags import LANGUAGE_BY_NAME, parse_language_tag
from reviewpulse.decoding.surveys import SurveySplitter
from reviewpulse.schema.records import (
    DOMAINS,
    Domain,
    Language,
    Problem,
    Reason,
    Refusal,
    Review,
    ReviewContext,
    Source,
)
from reviewpulse.schema.text_fields import join_title

MAX_REVIEW_BYTES = 1 << 20
MAX_JSON_DEPTH = 64

_INPUT_FIELD_NAMES = ("text", "id", "domain", "language", "item", "rating", "date", "question")
_DOMAIN_BY_NAME: dict[str, Domain] = {domain: domain for domain in DOMAINS}

_VISIBLE_CHARACTER = re.compile(r"[^\s\x00-\x1f\x7f\u200b-\u200f\u2060\ufeff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(rb"\\ud[89a-f]", re.IGNORECASE)
_ESCAPED_SURROGATE_PAIR = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..", re.IGNORECASE)
_JSON_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_NON_BRACKET_BYTES = bytes(set(range(256)) - set(b"[]{}"))


class _InvalidReviewError(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        self.problem = Problem(reason, detail)


class Decoder:
    """Decodes reviews in one `InputFormat`. Invalid input gives a `Refusal`, never an exception."""

    def __init__(self, input_format: InputFormat | None = None) -> None:
        self.input_format = input_format = input_format or InputFormat()
        self._field_paths: list[str] = [
            getattr(input_format, f"{field}_field") for field in _INPUT_FIELD_NAMES
        ]
        self._keep_paths = None if input_format.keep is None else [path for path in input_format.keep if path]
        self._is_quotable = is_selected(input_format.text_field, self._keep_paths)
        if input_format.title_field:
            self._field_paths.append(input_format.title_field)
            self._is_quotable &= is_selected(input_format.title_field, self._keep_paths)
        self._context_builder = ContextBuilder(input_format)
        self._splitter = SurveySplitter(input_format) if input_format.answer_fields else None
        self._answer_decoder = Decoder(self._splitter.answer_format) if self._splitter else self
        self._read_fields = create_field_reader(self._field_paths)

    def decode(
        self,
        value: bytes,
        default_id: str | int,
        default_domain: Domain | None = None,
        source: Source | UnsetType = UNSET,
    ) -> Review | Refusal:
        """Decode a Kafka value or a line of a file."""
        try:
            if len(value) > MAX_REVIEW_BYTES:
                raise _create_size_error()
            value = value.removeprefix(BOM_UTF8)
            # msgspec does not validate the UTF-8 of skipped strings, which `original` copies to the output.
            text = value.decode()
            if self._splitter:
                return self._decode_survey(self._splitter, value, default_id, default_domain, source)
            if self.input_format.plain_text:
                return self.decode_object(text, default_id, default_domain, source)
            fields = self._read_fields(value)
            if len(value) > 2 * MAX_JSON_DEPTH and _exceeds_max_depth(value):
                raise RecursionError
            if self._keep_paths is not None:
                value = msgspec.json.encode(select_fields(decode_members(value), self._keep_paths))
            if "\n" in text or "\r" in text:
                # In valid JSON an unescaped line break can only be whitespace between tokens.
                value = value.translate(None, b"\r\n")
        except _InvalidReviewError as error:
            return Refusal(default_id, error.problem)
        except RecursionError:
            detail = f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep. Flatten it."
            return Refusal(default_id, Problem("too_large", detail))
        except (UnicodeDecodeError, msgspec.DecodeError) as error:
            return Refusal(default_id, Problem("invalid_json", _describe_decode_error(error, value)))
        return self._build_review(fields, Raw(value), default_id, default_domain, source)

    def decode_object(
        self,
        value: object,
        default_id: str | int,
        default_domain: Domain | None = None,
        source: Source | UnsetType = UNSET,
    ) -> Review | Refusal:
        """Decode a review's text, or a dict of its fields."""
        if isinstance(value, str) or is_missing(value):
            value = {self.input_format.text_field: value}
        if not isinstance(value, Mapping):
            detail = f"A review is a string or a dict, not {type(value).__name__}."
            return Refusal(default_id, Problem("invalid_field", detail))
        fields = tuple(get_field(value, path) for path in self._field_paths)
        for text in (fields[0], *fields[len(_INPUT_FIELD_NAMES) :]):
            if not isinstance(text, str):
                continue
            # Check the character count first, to avoid encoding an oversized text.
            if len(text) > MAX_REVIEW_BYTES or len(text.encode(errors="replace")) > MAX_REVIEW_BYTES:
                return Refusal(default_id, _create_size_error().problem)
            if _SURROGATE.search(text):
                detail = "The text is not valid Unicode: it holds a lone surrogate. Check its encoding."
                return Refusal(default_id, Problem("invalid_field", detail))
        original = value if self._keep_paths is None else select_fields(value, self._keep_paths)
        return self._build_review(fields, original, default_id, default_domain, source)

    def _decode_survey(
        self,
        splitter: SurveySplitter,
        value: bytes,
        default_id: str | int,
        default_domain: Domain | None,
        source: Source | UnsetType,
    ) -> Review | Refusal:
        """Return the first valid answer, with all answers in its context, so that it has one output."""
        answers = tuple(
            (
                question,
                self._answer_decoder.decode(answer, default_id, default_domain or splitter.domain, source),
            )
            for question, answer in splitter.split_json(value)
        )
        question, review = next((pair for pair in answers if isinstance(pair[1], Review)), answers[0])
        if not question or isinstance(review, Refusal):
            return review
        return msgspec.structs.replace(review, context=ReviewContext(answers=answers))

    def _build_review(
        self,
        fields: tuple[Any, ...],
        original: object,
        review_id: str | int,
        domain: Domain | None,
        source: Source | UnsetType,
    ) -> Review | Refusal:
        text_start = 0
        if len(fields) > len(_INPUT_FIELD_NAMES):
            fields, text_start = _merge_title(fields)
        text, raw_id, raw_domain, language, item, rating, date, question = fields
        try:
            if raw_id is not None:
                review_id = self._parse_id(raw_id, review_id)
            if not (isinstance(text, str) and _VISIBLE_CHARACTER.search(text)):
                raise self._create_text_error(text, suggest_flag=isinstance(original, Raw))
            if raw_domain is not None:
                domain = self._parse_domain(raw_domain) or domain
            if language is not None:
                language = self._parse_language(language)
        except _InvalidReviewError as error:
            return Refusal(review_id, error.problem)
        if item is not None:
            item = to_name(item)
        if rating is not None:
            # An invalid rating is dropped, because scoring does not use it.
            rating = to_stars(rating, self.input_format.rating_min, self.input_format.rating_max)
        context = None
        if question is not None or self._context_builder.applies_to_all:
            context, question_domain = self._context_builder.build_context(question, text_start)
            domain = domain or question_domain
        return Review(
            review_id,
            text,
            original,
            domain,
            language,
            item,
            rating,
            source,
            self._is_quotable,
            date,
            context,
        )

    def _parse_id(self, value: object, default_id: str | int) -> str | int:
        if isinstance(value, str):
            if value.isascii() or not _SURROGATE.search(value):
                return str(value) or default_id
        elif (integer := to_integer(value)) is not None:
            return integer
        elif is_missing(value):
            return default_id
        raise _InvalidReviewError(
            "invalid_field", f"Make `{self.input_format.id_field}` a string or an integer."
        )

    def _create_text_error(self, value: object, *, suggest_flag: bool) -> _InvalidReviewError:
        field = self.input_format.text_field
        if isinstance(value, str):
            return _InvalidReviewError("missing_text", f"`{field}` is blank. Put the review's words in it.")
        if is_missing(value):
            hint = (
                "Add it, or name another with --text-field"
                if suggest_flag
                else "Pass a string, or a dict with that key"
            )
            return _InvalidReviewError("missing_text", f"There is no `{field}`. {hint}.")
        return _InvalidReviewError("invalid_field", f"Make `{field}` a string.")

    def _parse_domain(self, value: object) -> Domain | None:
        if isinstance(value, str) and (domain := _DOMAIN_BY_NAME.get(value.strip().lower())):
            return domain
        if is_missing(value):
            return None
        raise _InvalidReviewError(
            "invalid_field", f"Set `{self.input_format.domain_field}` to movie or library, or omit it."
        )

    def _parse_language(self, value: object) -> Language | None:
        if isinstance(value, str) and value in LANGUAGE_BY_NAME:
            return LANGUAGE_BY_NAME[value]
        if is_missing(value):
            return None
        field = self.input_format.language_field
        if not isinstance(value, str):
            raise _InvalidReviewError(
                "invalid_field", f"Make `{field}` a string such as en or zh-TW, or omit it."
            )
        if language := parse_language_tag(value):
            return language
        raise _InvalidReviewError(
            "unsupported_language", f"Only en and zh are scored. Translate it or correct `{field}`."
        )


def _merge_title(fields: tuple[Any, ...]) -> tuple[tuple[Any, ...], int]:
    """Prepend the last field, the title, to the text. Return the other fields, and the text's offset."""
    text, *other_fields, title = fields
    if not isinstance(title, str) or is_missing(title) or not (isinstance(text, str) or is_missing(text)):
        return fields[:-1], 0
    text = text if isinstance(text, str) else ""
    joined_text = join_title(title, text)
    return (joined_text, *other_fields), len(joined_text) - len(text)


def _exceeds_max_depth(document: bytes) -> bool:
    # Searching is much faster than counting, and most reviews are flat.
    if b"[" not in document and document.find(b"{", 1) < 0:
        return False
    if document.count(b"[") + document.count(b"{") <= MAX_JSON_DEPTH:
        return False
    brackets = _JSON_STRING.sub(b"", document).translate(None, _NON_BRACKET_BYTES)
    return any(
        depth > MAX_JSON_DEPTH for depth in accumulate(1 if byte in b"[{" else -1 for byte in brackets)
    )


def _create_size_error() -> _InvalidReviewError:
    detail = f"The review is over the limit of {MAX_REVIEW_BYTES:,} bytes. Shorten it."
    return _InvalidReviewError("too_large", detail)


def _describe_decode_error(error: Exception, value: bytes) -> str:
    if isinstance(error, UnicodeDecodeError):
        return f"Byte {error.start} is not UTF-8. Encode the review as UTF-8, or give a file's --encoding."
    hint = 'Send an object such as {"text": "..."}, or set --plain-text.'
    if isinstance(error, msgspec.ValidationError):
        return f"The value is not a JSON object. {hint}"
    if _ESCAPED_SURROGATE.search(_ESCAPED_SURROGATE_PAIR.sub(b"", value)):
        return "A \\u escape is a lone surrogate, as when an emoji is cut in half. Cut between characters."
    # msgspec's message gives the syntax error and its offset, and never quotes the input.
    return f"{error}. {hint}"


_DEFAULT_DECODER = Decoder()


def decode_object(value: object, default_id: str | int) -> Review | Refusal:
    """Decode a review's text, or a dict with the standard field names."""
    return _DEFAULT_DECODER.decode_object(value, default_id)
