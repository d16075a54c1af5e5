"""Removes the attributes that fastavro validates, but that do not affect how a writer schema's data is read.

Apache's readers ignore an invalid logical type, as the specification requires, and use a default only from a
reader schema. Connectors register schemas with both.
"""

from typing import Any

import fastavro
from fastavro.schema import SchemaParseException

_LOGICAL_TYPE_ATTRIBUTES = ("logicalType", "precision", "scale")


def remove_unused_attributes(schema: Any) -> Any:
    """Return a copy of the unparsed `schema` without defaults, aliases and invalid logical types."""
    if isinstance(schema, list):
        return [remove_unused_attributes(branch) for branch in schema]
    if not isinstance(schema, dict):
        return schema
    unused_names = (
        "default",
        "aliases",
        *(() if _has_valid_logical_type(schema) else _LOGICAL_TYPE_ATTRIBUTES),
    )
    cleaned_schema = {name: value for name, value in schema.items() if name not in unused_names}
    for name in cleaned_schema.keys() & {"items", "values"}:
        cleaned_schema[name] = remove_unused_attributes(cleaned_schema[name])
    if "fields" in cleaned_schema:
        cleaned_schema["fields"] = [
            {"name": field["name"], "type": remove_unused_attributes(field["type"])}
            for field in cleaned_schema["fields"]
        ]
    return cleaned_schema


def _has_valid_logical_type(schema: dict[str, Any]) -> bool:
    logical_type = schema.get("logicalType")
    if logical_type != "decimal":
        # fastavro raises on a string that is not a UUID. The output is a string in any case.
        return isinstance(logical_type, str) and logical_type != "uuid"
    if schema["type"] not in ("bytes", "fixed"):
        return False
    try:
        fastavro.parse_schema(schema)
    except SchemaParseException:
        return False
    return True
