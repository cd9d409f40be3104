"""Other ways to write a call that its tool cannot tell apart, as far as the tool's schema shows."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from .call import Call, make_call
from .toolbox import Toolbox

_INTEGER, _NUMBER, _BOOLEAN = TypeAdapter(int), TypeAdapter(float), TypeAdapter(bool)
_EXACT_IN_A_FLOAT = 2**53


def other_spellings(call: Call, tools: Toolbox) -> list[Call]:
    """The call with its values converted to the schema's types, and with and without its defaults."""
    try:
        return _spellings(call, tools.schema(call.tool))
    except Exception:  # noqa: BLE001  A server's schema and a caller's values may be anything at all.
        return []


def _spellings(call: Call, schema: Mapping[str, Any]) -> list[Call]:
    if not isinstance(properties := schema.get("properties"), Mapping):
        return []
    defaults = {
        name: each["default"]
        for name, each in properties.items()
        if isinstance(each, Mapping) and "default" in each
    }
    calls = {}
    # For a number, 1250 and 1250.0 are one value, and either may be the one that is stored.
    for whole in (int, float):
        args = _converted(dict(call.given), schema, schema, whole)
        bare = {name: value for name, value in args.items() if (name, value) not in defaults.items()}
        for each in (args, bare, defaults | args):
            calls[repr(each)] = each
    calls.pop(repr(dict(call.given)), None)
    return [make_call(call.tool, args | dict(call.labels)) for args in calls.values()]


def _converted(value: Any, schema: Any, root: Mapping[str, Any], whole: type) -> Any:
    options = _options(schema, root)
    if isinstance(value, dict):
        properties: Mapping[str, Any] = next(
            (each["properties"] for each in options if "properties" in each), {}
        )
        return {name: _converted(item, properties.get(name), root, whole) for name, item in value.items()}
    if isinstance(value, list):
        items = next((each["items"] for each in options if "items" in each), None)
        return [_converted(item, items, root, whole) for item in value]
    declared = (each.get("type") for each in options)
    types = {name for each in declared for name in (each if isinstance(each, list) else [each])}
    if isinstance(value, str) and "string" in types:
        return value
    with suppress(ValidationError):
        if "number" in types:
            if type(value) is int and abs(value) > _EXACT_IN_A_FLOAT:
                return value
            number = _NUMBER.validate_python(value)
            return whole(number) if number.is_integer() else number
        if "integer" in types:
            return _INTEGER.validate_python(value)
        if "boolean" in types:
            return _BOOLEAN.validate_python(value)
    return value


def _options(schema: Any, root: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The schemas that a value may follow, with references looked up."""
    if not isinstance(schema, Mapping):
        return []
    named = root.get("$defs") or root.get("definitions") or {}
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or [schema]
    found = (
        named.get(str(each.get("$ref")).rpartition("/")[2], each)
        for each in options
        if isinstance(each, Mapping)
    )
    return [each for each in found if isinstance(each, Mapping)]
