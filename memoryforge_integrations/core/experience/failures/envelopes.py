"""Opening the envelopes in which frameworks and protocols hand over a tool's result."""

import re
from collections.abc import Mapping
from typing import Any

from ..calls.call import as_text
from . import bodies, exceptions, frameworks, http
from .reading import ToolResult

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_DEEPEST_WRAPPING = 3


def unwrap(result: Any) -> ToolResult:
    """The content and flag of a LangChain `ToolMessage`, a LlamaIndex `ToolOutput` or an MCP result."""
    if isinstance(result, ToolResult):
        return result
    content, flag = _field(result, "content"), _field(result, "is_error", "isError")
    if content is None or _is_a_response(result):  # That of httpx has `content` and `is_error` too.
        return ToolResult(result)
    if _field(result, "tool_call_id") is not None:
        ran = not frameworks.is_a_persons_answer(_field(result, "additional_kwargs"))
        return ToolResult(
            content, _field(result, "status") == "error" or None, _field(result, "artifact"), ran
        )
    if isinstance(flag, bool):
        raw = _field(result, "exception", "raw_output")  # LlamaIndex's content is only the text of this.
        data = _field(result, "structured_content", "structuredContent")
        return ToolResult(content if raw is None or isinstance(raw, str) else raw, flag or None, data)
    return ToolResult(result)


def innermost(given: ToolResult) -> ToolResult:
    """The result that this one only carries, such as a response's body or an MCP result as text."""
    for _ in range(_DEEPEST_WRAPPING):
        if (inner := _carried_by(given.content)) is None:
            break
        given = ToolResult(inner.content, inner.is_error or given.is_error, inner.data or given.data)
    return (
        ToolResult(text_of(given.content), given.is_error, given.data) if _is_text(given.content) else given
    )


def text_of(content: Any) -> str:
    """Any result as text."""
    if _is_blocks(content):
        texts = (block if isinstance(block, str) else _field(block, "text") for block in content)
        content = "\n".join(text for text in texts if isinstance(text, str))
    elif isinstance(content, BaseException):
        content = exceptions.describe(content)
    elif isinstance(content, bytes):
        content = content.decode(errors="replace")
    return "" if content is None else _COLOUR.sub("", as_text(content)).strip()


def _is_a_response(value: Any) -> bool:
    return isinstance(getattr(value, "status_code", None), int) and hasattr(value, "headers")


def _carried_by(content: Any) -> ToolResult | None:
    if _is_a_response(content):
        error = http.failed_response(content)
        return ToolResult(error, True) if error else ToolResult(http.body_of(content))
    content = text_of(content) if _is_text(content) else content
    if (body := bodies.body_in(content)) is None:
        return ToolResult(lone) if (lone := bodies.lone_error(content)) else None
    if _is_blocks(body.get("content")):
        return ToolResult(
            body["content"], body.get("is error") is True or None, body.get("structured content")
        )
    inner = bodies.inner_result(body)
    return ToolResult(inner) if inner and isinstance(inner, str | Mapping) else None


def _is_text(content: Any) -> bool:
    return isinstance(content, str | bytes) or _is_blocks(content)


def _is_blocks(content: Any) -> bool:
    return isinstance(content, list) and any(
        _field(each, "type") in ("text", "input_text") for each in content[:10]
    )


def _field(value: Any, *names: str) -> Any:
    found = (value.get(name) if isinstance(value, Mapping) else getattr(value, name, None) for name in names)
    return next((each for each in found if each is not None), None)
