"""One logged message, in the spelling of any provider or framework."""

import re
from dataclasses import dataclass, field
from typing import Any

from ...core.experience.failures.frameworks import is_a_persons_answer
from ...guard import ToolResult
from ..json_lines import InputValue
from .blocks import read_block, read_call, texts_in
from .fields import Fields, fields_of, first_of, text_of
from .runs import LeftOut, LoggedCall, LoggedResult

_CALL_ITEMS = ("function_call", "custom_tool_call")
_PROVIDER_ITEM = re.compile(r".*_(call|output)|mcp_.*|item_reference|compaction")
_ROLES = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "model", "chatbot", *_CALL_ITEMS], "assistant"),
    **dict.fromkeys(["tool", "function", "function_call_output", "custom_tool_call_output"], "tool"),
    **dict.fromkeys(["system", "developer", "reasoning", "chat", "remove"], "other"),
}
_CLASS_SUFFIX = re.compile(r"message(chunk)?$")
_REMINDER = "<system-reminder>"  # Claude Code adds these to the user's turn.


@dataclass(frozen=True, slots=True)
class LoggedMessage:
    role: str
    text: str
    calls: list[LoggedCall] = field(default_factory=list)
    answer: LoggedResult | None = None  # Of a tool's message.
    unread: int = 0  # Calls that are not among `calls`.
    reply: str = ""  # The same for the parts of a reply that was logged in several.


def is_message(value: Any) -> bool:
    fields = _unwrapped(value)
    return not fields.keys() & {"steps", "messages"} and ("role" in fields or _role(fields) is not None)


def role_of(value: Any) -> str | None:
    return _role(_unwrapped(value))


def read_message(item: InputValue) -> list[LoggedMessage]:
    """A message for each result that it holds, and one for the rest of it."""
    fields = _unwrapped(item.value)
    if (role := _role(fields)) is None:
        raise item.error(
            f"{text_of(item.value)[:60]} is no message: it needs a role such as user, assistant or tool"
        )
    if role == "other":
        return [LoggedMessage(role, "", unread=text_of(fields.get("type")).endswith("_call"))]
    extra = fields_of(fields.get("additional_kwargs"))
    content = first_of(fields, "blocks", "content", "parts", "output")
    blocks = list(map(read_block, content)) if isinstance(content, list) else [text_of(content)]
    answers = [LoggedMessage("tool", "", answer=each) for each in blocks if isinstance(each, LoggedResult)]
    if role == "tool":
        return answers or [_tool_message(fields, extra, texts_in(content))]
    text = "".join(each for each in blocks if type(each) is str and not each.startswith(_REMINDER))
    if role == "assistant":
        # LangChain and LlamaIndex may have a call both in the content and beside it.
        calls = _calls(item, fields, extra) or [each for each in blocks if isinstance(each, LoggedCall)]
        if not all(call.tool for call in calls):
            raise item.error("a tool call has no name")
        unread = sum(each is LeftOut.NOT_READ for each in blocks)
        return [LoggedMessage(role, text, calls, unread=unread), *answers]
    if "lc_source" in extra or (answers and not text.strip()):  # The first is a summary, posing as the user.
        return answers
    return [*answers, LoggedMessage(role, text)]


def _tool_message(fields: Fields, extra: Fields, texts: list[str]) -> LoggedMessage:
    tool = text_of(first_of(extra | fields, "name", "tool_name"))
    id = text_of(first_of(extra | fields, "tool_call_id", "call_id")) or tool
    flagged = fields.get("status") == "error" or fields.get("is_error") is True
    # A line for each block, as in a live run.
    result = ToolResult(
        "\n".join(texts), flagged or None, fields.get("artifact"), not is_a_persons_answer(extra)
    )
    return LoggedMessage("tool", "".join(texts), answer=LoggedResult(id, tool, result))


def _unwrapped(value: Any) -> Fields:
    """Unwraps what LangChain's `dumpd` and `messages_to_dict` write."""
    fields = fields_of(value)
    if fields.get("type") == "constructor" and isinstance(fields.get("id"), list) and fields["id"]:
        return fields_of(fields.get("kwargs")) | {"type": fields["id"][-1]}
    return fields_of(fields.get("data")) | fields


def _role(fields: Fields) -> str | None:
    if fields.keys() == {"parts"}:  # Gemini's default.
        return "user"
    name = _CLASS_SUFFIX.sub("", text_of(fields.get("role") or fields.get("type")).lower())
    return _ROLES.get(name) or ("other" if _PROVIDER_ITEM.fullmatch(name) else None)


def _calls(item: InputValue, fields: Fields, extra: Fields) -> list[LoggedCall]:
    if fields.get("type") in _CALL_ITEMS:
        return [read_call(fields)]
    single = fields.get("function_call") or extra.get("function_call")
    # LangChain keeps one of Gemini's parallel calls as `function_call` too.
    calls = fields.get("tool_calls") or extra.get("tool_calls") or ([single] if single else [])
    if not isinstance(calls, list):
        raise item.error('"tool_calls" must be a list')
    return [read_call(fields_of(call)) for call in calls]
