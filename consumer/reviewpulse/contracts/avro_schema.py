"""The Avro schema of the sentiment record."""

from typing import Any, get_args

from msgspec import UnsetType, inspect

from reviewpulse.schema import records

# Readers resolve records by name, so these names must not change when a class is renamed.
_RECORD_NAMES: dict[type, str] = {
    records.SentimentRecord: "SentimentRecord",
    records.Sentiment: "Sentiment",
    records.Stars: "Stars",
    records.Plts: "Plts",
    records.NetworkOpinion: "NetworkOpinion",
    records.Aspect: "Aspect",
    records.Emoticon: "Emoticon",
    records.Evidence: "Evidence",
    records.Words: "Words",
    records.Source: "Source",
    records.Answer: "Answer",
    records.RefusedAnswer: "RefusedAnswer",
}
_PRIMITIVE_NAMES: dict[type, str] = {
    inspect.NoneType: "null",
    inspect.BoolType: "boolean",
    inspect.IntType: "long",
    inspect.FloatType: "double",
    inspect.StrType: "string",
    inspect.LiteralType: "string",  # Not an enum: an older reader fails on a symbol that was added later.
    inspect.AnyType: "string",  # JSON text, because each input can have a different schema.
}


def build_avro_schema() -> dict[str, Any]:
    return {"namespace": "reviewpulse", **_convert_type(inspect.type_info(records.SentimentRecord), set())}


def _convert_type(type_info: inspect.Type, defined_types: set[type]) -> Any:
    """Avro defines a record once. Later uses of a class in `defined_types` are references by name."""
    match type_info:
        case inspect.Metadata():
            return _convert_type(type_info.type, defined_types)
        case inspect.UnionType():
            # A union's default value must have its first type.
            return sorted(
                (_convert_type(member, defined_types) for member in type_info.types),
                key=lambda name: name != "null",
            )
        case inspect.ListType():
            return {"type": "array", "items": _convert_type(type_info.item_type, defined_types)}
        case inspect.StructType(cls=cls) if cls in defined_types:
            return _RECORD_NAMES[cls]
        case inspect.StructType(cls=cls):
            defined_types.add(cls)
            fields = [
                _convert_field(field, cls.__annotations__[field.name], defined_types)
                for field in type_info.fields
            ]
            return {"type": "record", "name": _RECORD_NAMES[cls], "doc": cls.__doc__, "fields": fields}
    return _PRIMITIVE_NAMES[type(type_info)]


def _convert_field(field: inspect.Field, annotation: object, defined_types: set[type]) -> dict[str, Any]:
    avro_field = {"name": field.encode_name, "type": _convert_type(field.type, defined_types)}
    if UnsetType in get_args(annotation):
        avro_field |= {"type": ["null", avro_field["type"]], "default": None}
    elif not field.required:
        avro_field["default"] = field.default
    if isinstance(field.type, inspect.Metadata) and field.type.extra_json_schema:
        avro_field["doc"] = field.type.extra_json_schema["description"]
    return avro_field
