"""Decodes JSON objects whose optional fields are named by synonyms, without renaming any key."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any

import msgspec

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.decoding.field_paths import decode_members
from reviewpulse.files.readers.column_mapping import profile_columns
from reviewpulse.files.readers.column_names import FIELDS
from reviewpulse.files.readers.field_columns import find_field_candidates
from reviewpulse.files.readers.json_documents import decode_objects
from reviewpulse.schema.records import Domain, Refusal, Review

_MAX_CACHED_KEY_SETS = 1024


class MappingDecoder:
    """Maps each distinct set of keys from its first object, because JSON objects need not share their keys.

    `excluded_keys` are never mapped. The service uses `Decoder`, which is faster.
    """

    def __init__(
        self, input_format: InputFormat, fields: Collection[str] = FIELDS, excluded_keys: Collection[str] = ()
    ) -> None:
        self._input_format = replace(input_format, plain_text=False)
        self._fields = [field for field in fields if field != "text"]
        self._excluded_keys = {*excluded_keys, *(getattr(input_format, f"{field}_field") for field in FIELDS)}
        self._decoder_by_keys: dict[tuple[str, ...], Decoder] = {}
        self._get_decoder_for_format = lru_cache(Decoder)

    def decode(
        self, value: bytes, default_id: str | int, default_domain: Domain | None = None
    ) -> Review | Refusal:
        try:
            keys = tuple(decode_members(value))
        except msgspec.DecodeError, UnicodeError, RecursionError:
            keys = ()  # The decoder refuses it, and reports the cause.
        if not (decoder := self._decoder_by_keys.get(keys)):
            if len(self._decoder_by_keys) == _MAX_CACHED_KEY_SETS:
                self._decoder_by_keys.clear()
            decoder = self._decoder_by_keys[keys] = self._select_decoder(keys, value)
        return decoder.decode(value, default_id, default_domain)

    def _select_decoder(self, keys: tuple[str, ...], value: bytes) -> Decoder:
        unmapped_keys = [key for key in keys if key not in self._excluded_keys]
        profiles = profile_columns(unmapped_keys, list(decode_objects([value])))
        overrides: dict[str, Any] = {}
        for field in self._fields:
            if getattr(self._input_format, f"{field}_field").partition(".")[0] not in keys:
                matches = find_field_candidates(profiles, field, self._input_format)
                if len(matches) == 1:
                    overrides[f"{field}_field"] = matches[0]
        return self._get_decoder_for_format(replace(self._input_format, **overrides))
