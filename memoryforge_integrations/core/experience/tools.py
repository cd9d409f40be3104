"""The tools of an agent, however a framework or a provider describes them."""

from collections.abc import Iterable, Mapping
from typing import Any

from .calls import stored_name


def tool_names(tools: Iterable[Any]) -> frozenset[str]:
    return frozenset(stored_name(_name_of(tool)) for tool in ([tools] if isinstance(tools, str) else tools))


def _name_of(tool: Any) -> Any:
    if isinstance(tool, Mapping):
        return _spec_of(tool).get("name")
    if metadata := getattr(getattr(tool, "metadata", None), "get_name", None):  # LlamaIndex
        return metadata()
    return getattr(tool, "name", None) or getattr(tool, "__name__", tool)


def _spec_of(tool: Mapping[str, Any]) -> Mapping[str, Any]:
    """OpenAI and Bedrock put a tool's name and schema under a key of their own."""
    return tool.get("function") or tool.get("toolSpec") or tool
