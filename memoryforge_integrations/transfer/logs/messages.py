"""One logged message, in any of the spellings of OpenAI and LangChain."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...core.experience.failures.frameworks import is_a_persons_answer
from ...guard import ToolResult
from ..json_lines import InputValue
from .episodes import lowered, text_of

_CALL_ITEMS = ("function_call", "custom_tool_call")
_PROVIDER_ITEM = re.compile(r".*_call(_output)?|mcp_.*|item_reference")  # The provider ran these itself.
_ROLES = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", *_CALL_ITEMS], "assistant"),
    **dict.fromkeys(["tool", "function", "function_call_output", "custom_tool_call_output"], "tool"),
    **dict.fromkeys(["system", "developer", "reasoning", "chat", "remove"], "other"),
}
_CLASS_SUFFIX = re.compile(r"message(chunk)?$")
_NO_RESULT = ToolResult("")


@dataclass(frozen=True, slots=True)
class LoggedCall:
    id: str  # The tool's name, in logs from before calls had ids.
    tool: str
    args: Any


@dataclass(frozen=True, slots=True)
class LoggedMessage:
    role: str
    text: str
    calls: list[LoggedCall] = field(default_factory=list)
    answers: str = ""  # The id of the call whose result this is.
    result: ToolResult = _NO_RESULT


def is_message(value: Any) -> bool:
    value = lowered(value)
    if not isinstance(value, dict) or "steps" in value or "messages" in value:
        return False
    return "role" in value or _role(_fields(value)) is not None


def read_message(item: InputValue) -> LoggedMessage:
    value = lowered(item.value)
    fields = _fields(value) if isinstance(value, dict) else {}
    role = _role(fields)
    if role is None:
        raise item.error(
            f"{text_of(value)[:60]} is no message: it needs a role such as user, assistant or tool"
        )
    extra = _mapping(fields.get("additional_kwargs"))
    parts = _parts(fields.get("content", fields.get("output")))
    text = "".join(parts)
    if role == "assistant":
        return LoggedMessage(role, text, [_call(item, call) for call in _calls(item, fields, extra)])
    if role == "user" and "lc_source" in extra:  # A summary that poses as the user.
        return LoggedMessage("other", text)
    answers = fields.get("tool_call_id") or fields.get("call_id") or fields.get("name")
    flagged = fields.get("status") == "error" or fields.get("is_error") is True
    # A line for each block, as in a live run.
    result = ToolResult(
        "\n".join(parts), flagged or None, fields.get("artifact"), not is_a_persons_answer(extra)
    )
    return LoggedMessage(role, text, [], text_of(answers), result)


def _fields(value: dict[str, Any]) -> dict[str, Any]:
    """Unwraps what LangChain's `dumpd` and `messages_to_dict` write."""
    if value.get("type") == "constructor" and isinstance(value.get("id"), list) and value["id"]:
        return _mapping(value.get("kwargs")) | {"type": value["id"][-1]}
    return _mapping(value.get("data")) | value


def _role(fields: dict[str, Any]) -> str | None:
    name = _CLASS_SUFFIX.sub("", text_of(fields.get("role") or fields.get("type")).lower())
    return _ROLES.get(name) or ("other" if _PROVIDER_ITEM.fullmatch(name) else None)


def _calls(item: InputValue, fields: dict[str, Any], extra: dict[str, Any]) -> list[Any]:
    if fields.get("type") in _CALL_ITEMS:
        return [fields]
    if single := fields.get("function_call") or extra.get("function_call"):
        return [single]
    calls = fields.get("tool_calls") or extra.get("tool_calls") or []
    if not isinstance(calls, list):
        raise item.error('"tool_calls" must be a list')
    return calls


def _call(item: InputValue, logged: Any) -> LoggedCall:
    call = _mapping(lowered(logged))
    call = call | _mapping(call.get("function")) | _mapping(call.get("custom"))
    tool, args = call.get("name"), call.get("args", call.get("arguments", call.get("input")))
    if not isinstance(tool, str) or not tool:
        raise item.error("a tool call has no name")
    if isinstance(args, str):
        with suppress(ValueError, RecursionError):  # Models do write broken JSON. It is kept as text.
            args = json.loads(args or "{}")
    return LoggedCall(text_of(call.get("call_id") or call.get("id") or tool), tool, args)


def _parts(content: Any) -> list[str]:
    if isinstance(content, list) and any("type" in _mapping(block) for block in content):
        texts = (block if isinstance(block, str) else _mapping(block).get("text") for block in content)
        return [text_of(text) for text in texts if text is not None]
    return [text_of(content)]


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
