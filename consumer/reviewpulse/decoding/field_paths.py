"""Extracts fields from a JSON object or a dict by name or dotted path, without parsing the other fields."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import msgspec
from msgspec import Raw

decode_members = msgspec.json.Decoder(dict[str, Raw]).decode
"""Decode the top level of a JSON object, and leave each member's value unparsed."""


def create_field_reader(paths: list[str]) -> Callable[[bytes], tuple[Any, ...]]:
    """Return a function that validates a JSON object's syntax and returns its values at `paths`."""

    def read_fields_separately(value: bytes) -> tuple[Any, ...]:
        members = decode_members(value)
        return tuple(_parse_member(get_field(members, path)) for path in paths)

    # A struct cannot represent duplicate names, nested paths, or names that need JSON escapes.
    if len(set(paths)) < len(paths) or any(re.search(r'[."\\\x00-\x1f]', path) for path in paths):
        return read_fields_separately

    json_names = {f"field{index}": path for index, path in enumerate(paths)}
    struct_type = msgspec.defstruct("Fields", [(field, Any, None) for field in json_names], rename=json_names)
    decode_struct, to_tuple = msgspec.json.Decoder(struct_type).decode, msgspec.structs.astuple

    def read_fields_in_one_pass(value: bytes) -> tuple[Any, ...]:
        try:
            return to_tuple(decode_struct(value))
        except msgspec.ValidationError:
            # One out-of-range number, such as a rating of 1e999, must not invalidate the other fields.
            return read_fields_separately(value)

    return read_fields_in_one_pass


def get_field(members: Mapping[str, Any], path: str) -> Any:
    """Return the value at a name or at a dotted path such as body.comment, or None if it is absent."""
    if path in members:
        return members[path]
    name, _, subpath = path.partition(".")
    return get_field(_to_mapping(members[name]), subpath) if subpath and name in members else None


def select_fields(members: Mapping[str, Any], paths: list[str]) -> dict[str, Any]:
    """Return a copy of `members` with only the fields at `paths`."""
    selected_fields = {}
    for name, value in members.items():
        if name in paths:
            selected_fields[name] = value
        elif subpaths := [path.removeprefix(f"{name}.") for path in paths if path.startswith(f"{name}.")]:
            selected_fields[name] = select_fields(_to_mapping(value), subpaths)
    return selected_fields


def is_selected(path: str, selected_paths: Iterable[str] | None) -> bool:
    """Whether `select_fields` retains the field at `path`. None selects every field."""
    return selected_paths is None or any(f"{path}.".startswith(f"{name}.") for name in selected_paths)


def _parse_member(value: Raw | None) -> object:
    try:
        return None if value is None else msgspec.json.decode(value)
    except msgspec.ValidationError:
        return float("inf")


def _to_mapping(value: object) -> Mapping[str, Any]:
    if isinstance(value, Raw):
        return decode_members(value) if memoryview(value)[0] == ord("{") else {}
    return value if isinstance(value, Mapping) else {}
