"""JSON Schema for a record type. Objects allow additional properties, so a later version can add fields."""

from typing import Any

import msgspec

from reviewpulse.schema.records import Evidence

type JsonObject = dict[str, Any]


def build_definitions(*record_types: type, reference_prefix: str) -> JsonObject:
    """Return the schemas of `record_types` and their nested types, keyed by class name."""
    _, definitions = msgspec.json.schema_components(record_types, ref_template=f"{reference_prefix}/{{name}}")
    if evidence := definitions.get(Evidence.__name__):
        # msgspec marks every field without a default as required, but `text` can be unset.
        evidence["required"] = [name for name in evidence["required"] if name != "text"]
    return definitions


def build_json_schema(record_type: type) -> JsonObject:
    definitions = build_definitions(record_type, reference_prefix="#/$defs")
    root_schema: JsonObject = definitions.pop(record_type.__name__)
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | root_schema | ({"$defs": definitions} if definitions else {})
