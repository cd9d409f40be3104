"""The blocks of a message's content: a reader for each provider's calls and results."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from ...guard import ToolResult
from .fields import Fields, fields_of, first_of, list_of, text_of
from .runs import LeftOut, LoggedCall, LoggedResult

Block: TypeAlias = str | LoggedCall | LoggedResult | LeftOut | None

_ANY_CALL = re.compile(r"(?i).*(tool|function)[_-]?(use|call|invocation)|executable_code")


def read_block(block: Any) -> Block:
    """Text, a call or a result. None for the rest, such as an image or a model's thoughts."""
    if isinstance(block, str):
        return block
    fields = fields_of(block)
    kind = first_of(fields, "type", "block_type")
    # Bedrock and Gemini name a block by its key.
    kinds = {text_of(kind): fields} if kind else {key: fields_of(value) for key, value in fields.items()}
    if known := next((each for each in kinds if each in _READERS), None):
        return _READERS[known](kinds[known])
    # The AI SDK's UI messages name a call's block after its tool.
    if any(map(_ANY_CALL.fullmatch, kinds)) or fields.keys() >= {"tool_call_id", "input"}:
        return LeftOut.NOT_READ
    text = first_of(fields, "text", "content") if kind == "text" else fields.get("text")
    return None if text is None else text_of(text)


def read_call(call: Fields) -> LoggedCall:
    """Every provider's call has a name, arguments and perhaps an id."""
    call = call | fields_of(call.get("function")) | fields_of(call.get("custom"))
    tool = first_of(call, "name", "tool_name")
    args = first_of(call, "args", "arguments", "input", "tool_kwargs")
    if isinstance(args, str):
        with suppress(ValueError, RecursionError):  # Models do write broken JSON. It is kept as text.
            args = json.loads(args or "{}")
    id = first_of(call, "call_id", "tool_use_id", "tool_call_id", "id")
    return LoggedCall(text_of(id or tool), tool if isinstance(tool, str) else "", args)


def texts_in(content: Any) -> list[str]:
    """The texts of a result: those of its blocks, or else all of it, since a list may be data."""
    if any(fields_of(block).keys() & {"type", "block_type"} for block in list_of(content)):
        texts = (block if isinstance(block, str) else fields_of(block).get("text") for block in content)
        return [text_of(text) for text in texts if text is not None]
    return [text_of(content)]


def _result(id: Any, texts: list[str], *, flagged: bool, tool: Any = None) -> LoggedResult:
    # A line for each block, as in a live run.
    return LoggedResult(text_of(id or tool), text_of(tool), ToolResult("\n".join(texts), flagged or None))


def _anthropic_result(block: Fields) -> LoggedResult:
    texts = texts_in(block.get("content"))
    return _result(block.get("tool_use_id"), texts, flagged=block.get("is_error") is True)


def _bedrock_result(block: Fields) -> LoggedResult:
    parts = (first_of(fields_of(part), "text", "json") for part in list_of(block.get("content")))
    texts = [text_of(part) for part in parts if part is not None]
    return _result(block.get("tool_use_id"), texts, flagged=block.get("status") == "error")


def _gemini_result(block: Fields) -> LoggedResult:
    said = block.get("response")
    response = fields_of(said)
    if error := response.get("error"):
        said = error if len(response) == 1 else said
    elif len(response) == 1 and response.keys() <= {"output", "result", "return_value", "content"}:
        (said,) = response.values()  # It must be an object, so any other result is wrapped in one.
    return _result(block.get("id"), texts_in(said), flagged=bool(error), tool=block.get("name"))


def _opentelemetry_result(block: Fields) -> LoggedResult | None:
    if (said := first_of(block, "response", "result")) is None:
        return None  # Recording content is optional.
    return _result(block.get("id"), texts_in(said), flagged=False, tool=block.get("name"))


_READERS: dict[str, Callable[[Fields], Block]] = {
    "tool_use": read_call,  # Anthropic and Bedrock
    "function_call": read_call,  # Gemini
    "tool_call": read_call,  # LlamaIndex, LangChain and OpenTelemetry
    "tool_result": lambda block: (_anthropic_result if "type" in block else _bedrock_result)(block),
    "function_response": _gemini_result,
    "tool_call_response": _opentelemetry_result,
}
