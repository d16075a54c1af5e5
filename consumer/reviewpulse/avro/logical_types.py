"""Checked conversion of Avro's decimal, date and time types.

fastavro converts logical types through a process-wide table, and has no per-reader hook. Its decimal
conversion has no length limit, and its time conversions raise on values outside the years 1 to 9999.

`defer_conversions` therefore replaces each such type with a record whose only field has the underlying type.
Both have the same binary encoding. The field's name carries the conversion, so `apply_conversions` needs no
schema, and is unambiguous inside unions.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4

from fastavro.read import LOGICAL_READERS

# The conversion time is quadratic in the length: minutes for one megabyte.
MAX_DECIMAL_BYTES = 1000

type _Converter = Callable[[Any], Any]


class _DeferredFieldName(str):
    """The field name of a wrapper record. Decoded map keys are plain `str`, so no input can imitate it."""

    convert_value: _Converter


def is_decimal(schema: Any) -> bool:
    return _get_reader_key(schema) in ("bytes-decimal", "fixed-decimal")


def is_temporal(schema: Any) -> bool:
    reader_key = _get_reader_key(schema)
    return reader_key in LOGICAL_READERS and ("time" in reader_key or "date" in reader_key)


def defer_conversions(schema: Any) -> Any:
    """Return a copy of the valid, unparsed `schema` with each decimal and temporal type wrapped."""
    if isinstance(schema, list):
        return [defer_conversions(branch) for branch in schema]
    if not isinstance(schema, dict):
        return schema
    if is_decimal(schema):
        return _build_wrapper_record(schema, partial(_convert_decimal, schema))
    if is_temporal(schema):
        return _build_wrapper_record(schema, partial(_convert_temporal, schema))
    match schema["type"]:
        case "array":
            return schema | {"items": defer_conversions(schema["items"])}
        case "map":
            return schema | {"values": defer_conversions(schema["values"])}
        case "record" | "error":
            fields = [
                {"name": field["name"], "type": defer_conversions(field["type"])}
                for field in schema.get("fields", ())
            ]
            return schema | {"fields": fields}
    return schema


def apply_conversions(datum: Any) -> Any:
    """Replace each wrapper record in `datum` with its converted value."""
    if isinstance(datum, list):
        return [apply_conversions(item) for item in datum]
    if not isinstance(datum, dict):
        return datum
    if isinstance(first_key := next(iter(datum), None), _DeferredFieldName):
        return first_key.convert_value(datum[first_key])
    return {key: apply_conversions(value) for key, value in datum.items()}


def _get_reader_key(schema: Any) -> str:
    """Return the key of `schema` in `LOGICAL_READERS`, or "" if it has no logical type."""
    if isinstance(schema, dict) and "logicalType" in schema:
        return f"{schema['type']}-{schema['logicalType']}"
    return ""


def _build_wrapper_record(schema: dict[str, Any], converter: _Converter) -> dict[str, Any]:
    field_name = _DeferredFieldName("value")
    field_name.convert_value = converter
    unique_name = f"Deferred{uuid4().hex}"
    name_attributes: dict[str, Any]
    if schema["type"] == "fixed":
        # The wrapper takes the name of the fixed type, so that references to that name are wrapped too.
        name_attributes = {key: schema[key] for key in ("name", "namespace") if key in schema}
        field_type = {"type": "fixed", "name": unique_name, "size": schema["size"]}
    else:
        name_attributes, field_type = {"name": unique_name}, schema["type"]
    return {"type": "record", **name_attributes, "fields": [{"name": field_name, "type": field_type}]}


def _convert_decimal(schema: dict[str, Any], data: bytes) -> Any:
    if len(data) > MAX_DECIMAL_BYTES:
        raise ValueError(f"A decimal of {len(data)} bytes exceeds the limit of {MAX_DECIMAL_BYTES}.")
    return LOGICAL_READERS[_get_reader_key(schema)](data, schema, None)


def _convert_temporal(schema: dict[str, Any], number: int) -> Any:
    """Return `number` unchanged if it is out of range. Producers often use 2**63 - 1 for "never"."""
    try:
        return LOGICAL_READERS[_get_reader_key(schema)](number, schema, None)
    except OverflowError, ValueError:
        return number
