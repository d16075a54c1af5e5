"""Finds the input columns with few distinct values, such as an age group, for the page's breakdown."""

import re
from collections import defaultdict

import msgspec

from reviewpulse.decoding.field_paths import decode_members

type AttributeValues = tuple[tuple[str, str], ...]
"""Pairs of a column name and a value."""

MAX_DISTINCT_VALUES = 30
_MAX_COLUMNS = 200
_MAX_VALUE_BYTES = 200
# The page has its own filters for the domain and the language, and for the results in a scored table.
_EXCLUDED_NAME_PATTERN = re.compile(r"domain|language|pulse\d*_.*", re.IGNORECASE)
_decode_scalar = msgspec.json.Decoder(str | bool | int | float | None).decode


class AttributeCollector:
    """Stops collecting a column once it has too many values, so that each distinct pair is stored once."""

    def __init__(self) -> None:
        self._pairs_by_column: defaultdict[str, dict[bytes, tuple[str, str]]] = defaultdict(dict)
        self.rejected_columns: set[str] = set()

    def extract_values(self, review_json: msgspec.Raw | None) -> AttributeValues:
        """Return the values of the candidate columns. A later call may still reject any of these columns."""
        return tuple(
            pair
            for column, value in (decode_members(review_json) if review_json else {}).items()
            if column not in self.rejected_columns and (pair := self._intern_pair(column, bytes(value)))
        )

    def _intern_pair(self, column: str, encoded_value: bytes) -> tuple[str, str] | None:
        if column not in self._pairs_by_column and len(self._pairs_by_column) >= _MAX_COLUMNS:
            return None
        pairs = self._pairs_by_column[column]
        if pair := pairs.get(encoded_value):
            return pair
        value = _format_value(encoded_value)
        # Variants in case and spacing are merged later, so the limit here is higher than the final one.
        if value is None or len(pairs) >= 4 * MAX_DISTINCT_VALUES or _EXCLUDED_NAME_PATTERN.fullmatch(column):
            self.rejected_columns.add(column)
            return None
        return pairs.setdefault(encoded_value, (column, value))


def _format_value(encoded_value: bytes) -> str | None:
    """Return None for a value that is not a short scalar."""
    if len(encoded_value) > _MAX_VALUE_BYTES:
        return None
    try:
        value = _decode_scalar(encoded_value)
    except msgspec.DecodeError:
        return None
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value).strip()
