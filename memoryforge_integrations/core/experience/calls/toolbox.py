"""The tools of an agent, however a framework or a provider describes them."""

import inspect
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...util.lru import LRU
from .call import stored_name

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema", "params_json_schema")
_FUNCTION_ATTRIBUTES = ("real_fn", "func", "coroutine")  # LlamaIndex's, and LangChain's two.


class _Described(NamedTuple):
    tool: Any  # Kept, so that no other object gets its id.
    schema: Mapping[str, Any]
    words: frozenset[str]
    arguments: Mapping[str, Any] | None


_described: LRU[_Described] = LRU(512)  # A framework takes a millisecond to make a schema.


class Toolbox:
    def __init__(self, tools: Iterable[Any]) -> None:
        given = [tools] if isinstance(tools, str) else tools
        self._tools = {stored_name(_name_of(tool)): tool for tool in given}
        self.names = frozenset(self._tools)

    def schema(self, name: str) -> Mapping[str, Any]:
        """The JSON schema of a tool's arguments. Empty if it is not known."""
        return self._describe(name).schema

    def arguments(self, name: str) -> Mapping[str, Any] | None:
        """The schema of each argument, or None unless these are known to be all that the tool takes."""
        return self._describe(name).arguments

    def words(self, name: str) -> frozenset[str]:
        """Those of a tool's description and schema, in lower case."""
        return self._describe(name).words

    def _describe(self, name: str) -> _Described:
        tool = self._tools.get(name)
        if isinstance(tool, Mapping):  # It may be changed in place.
            return _described_afresh(tool)
        return _described.obtain(id(tool), lambda: _described_afresh(tool))


def _described_afresh(tool: Any) -> _Described:
    schema: Any = None
    with suppress(TypeError, ValueError, RuntimeError):  # Some argument types have no JSON schema.
        schema = _schema_of(tool)
    schema = schema if isinstance(schema, Mapping) else {}
    text = (
        f"{_field(_spec_of(tool), 'description') or ''} {json.dumps(schema, default=str, ensure_ascii=False)}"
    )
    return _Described(tool, schema, frozenset(re.findall(r"\w+", text.lower())), _arguments_in(schema, tool))


def _arguments_in(schema: Mapping[str, Any], tool: Any) -> Mapping[str, Any] | None:
    properties = schema.get("properties")
    if not isinstance(properties, Mapping) or schema.get("additionalProperties"):
        return None
    return None if "kwargs" in properties or _takes_more(tool, properties) else properties


def _takes_more(tool: Any, properties: Mapping[str, Any]) -> bool:
    """Whether the schema was drawn from a function with `**options`, which frameworks leave out of it."""
    tool = getattr(tool, "tool", tool)  # A guarded tool's own.
    function = next(filter(None, (getattr(tool, name, None) for name in _FUNCTION_ATTRIBUTES)), None)
    try:
        parameters = inspect.signature(function).parameters if function else None
    except (TypeError, ValueError):
        return False
    if parameters is None or not properties.keys() <= parameters.keys():
        return False
    return any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _name_of(tool: Any) -> Any:
    spec = _spec_of(tool)
    return _field(spec, "name") or getattr(spec, "__name__", spec)


def _schema_of(tool: Any) -> Any:
    spec = _spec_of(tool)
    if hasattr(spec, "get_parameters_dict"):  # LlamaIndex
        return spec.get_parameters_dict()
    if (model := getattr(spec, "tool_call_schema", None)) is not None:  # LangChain
        return (
            model
            if isinstance(model, Mapping) or not hasattr(model, "model_json_schema")
            else model.model_json_schema()
        )
    schema = next(filter(None, (_field(spec, key) for key in _SCHEMA_KEYS)), None)
    return _field(schema, "json") if isinstance(schema, Mapping) and "json" in schema else schema


def _spec_of(tool: Any) -> Any:
    """OpenAI, Bedrock and LlamaIndex keep a tool's name and schema one level down."""
    if isinstance(tool, Mapping):
        return tool.get("function") or tool.get("toolSpec") or tool
    return tool.metadata if hasattr(getattr(tool, "metadata", None), "get_name") else tool


def _field(spec: Any, name: str) -> Any:
    return spec.get(name) if isinstance(spec, Mapping) else getattr(spec, name, None)
