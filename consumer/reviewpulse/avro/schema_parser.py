"""Compiles registered schemas into a function that decodes a payload within safety limits."""

import json
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from typing import Any
from uuid import uuid4

import fastavro
from confluent_kafka.schema_registry import Schema
from fastavro import _read_py

from reviewpulse.avro.logical_types import (
    MAX_DECIMAL_BYTES,
    apply_conversions,
    defer_conversions,
    is_decimal,
    is_temporal,
)
from reviewpulse.avro.schema_cleanup import remove_unused_attributes

type PayloadParser = Callable[[bytes], Any]
type _NamedTypes = dict[str, Any]

_ROOT_FIELD = "datum"


def create_payload_parser(schemas: Sequence[Schema]) -> PayloadParser:
    """Compile the writer schema `schemas[-1]`. An invalid schema raises any of fastavro's exceptions."""
    definitions = [remove_unused_attributes(json.loads(schema.schema_str or "")) for schema in schemas]
    writer_schema, named_types = _parse_definitions(definitions)
    types = list(_iterate_types(writer_schema, named_types, set()))
    if any(_get_type_name(node) == "array" and _is_zero_length(node["items"], named_types) for node in types):
        raise ValueError("An array of zero-length items can encode 2**63 items in ten bytes.")
    # Deeply nested data overflows the stack of the compiled reader, which terminates the process.
    # The pure Python reader raises RecursionError instead.
    read_datum: Any = (
        _read_py.schemaless_reader if _has_recursive_record(named_types) else fastavro.schemaless_reader
    )

    def parse_payload(payload: bytes, schema: Any = writer_schema) -> Any:
        stream = BytesIO(payload)
        datum = read_datum(stream, schema)[_ROOT_FIELD]
        if stream.tell() != len(payload):
            raise ValueError(f"The schema describes only {stream.tell()} of {len(payload)} payload bytes.")
        return datum

    has_decimal = any(map(is_decimal, types))
    if not has_decimal and not any(map(is_temporal, types)):
        return parse_payload
    deferred_schema, _ = _parse_definitions(defer_conversions(definitions))

    def parse_checked_payload(payload: bytes) -> Any:
        # The deferred conversion traverses the datum in Python, so it is used only where it can matter:
        # for a payload long enough to contain an oversized decimal, or after an out-of-range time.
        if not has_decimal or len(payload) <= MAX_DECIMAL_BYTES:
            try:
                return parse_payload(payload)
            except OverflowError, ValueError:
                pass
        return apply_conversions(parse_payload(payload, deferred_schema))

    return parse_checked_payload


def _parse_definitions(definitions: Sequence[Any]) -> tuple[Any, _NamedTypes]:
    """Return a parsed record whose only field has the last definition's type, and all named types.

    Both have the same binary encoding. fastavro resolves references only if the top level is a record.
    """
    named_types: _NamedTypes = {}
    for definition in definitions[:-1]:
        fastavro.parse_schema(definition, named_types)
    fields = [{"name": _ROOT_FIELD, "type": definitions[-1]}]
    root_record = {"type": "record", "name": f"Root{uuid4().hex}", "fields": fields}
    return fastavro.parse_schema(root_record, named_types), named_types


def _get_type_name(schema: Any) -> Any:
    return schema["type"] if isinstance(schema, dict) else schema


def _iterate_types(schema: Any, named_types: _NamedTypes, visited_names: set[str]) -> Iterator[Any]:
    """Yield `schema` and every type that is reachable from it."""
    name = schema.get("name") if isinstance(schema, dict) else schema
    if isinstance(name, str) and name in named_types:
        if name in visited_names:
            return
        visited_names.add(name)
        schema = named_types[name]
    yield schema
    children = schema if isinstance(schema, list) else []
    if isinstance(schema, dict):
        children = [field["type"] for field in schema.get("fields", ())]
        children += [schema[key] for key in ("items", "values") if key in schema]
    for child in children:
        yield from _iterate_types(child, named_types, visited_names)


def _has_recursive_record(named_types: _NamedTypes) -> bool:
    return any(
        node is record
        for record in named_types.values()
        if _get_type_name(record) == "record"
        for field in record["fields"]
        for node in _iterate_types(field["type"], named_types, set())
    )


def _is_zero_length(schema: Any, named_types: _NamedTypes) -> bool:
    """Return whether every value of `schema` is encoded in zero bytes."""
    return all(
        _get_type_name(node) in ("null", "record") or (_get_type_name(node) == "fixed" and not node["size"])
        for node in _iterate_types(schema, named_types, set())
    )
