"""The one shape of every tracer's spans, and what their inputs and outputs hold."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...core.errors import InvalidInputError
from ...core.experience.failures.bodies import fields_in
from ...guard import ToolResult
from ..json_lines import InputValue
from .blocks import texts_in
from .fields import decoded, fields_of, first_of, text_of
from .messages import LoggedMessage, is_message, read_message
from .runs import LoggedCall, LoggedResult

# Where the requests and responses of providers and frameworks have their messages.
_HOLDERS = ("messages", "contents", "choices", "candidates", "generations", "message", "input", "output")
_REQUESTS = ("input", "query", "question", "prompt", "task", "user_msg")
_DEEPEST = 8
_STACK = re.compile(r"(?s)(?<=.)\s*Traceback \(most recent call last\):.*")
_PAUSE = re.compile(r"(GraphInterrupt|NodeInterrupt|ParentCommand|CancelledError|ApprovalRequired)\b")


@dataclass(frozen=True, slots=True)
class ToolUse:
    tool: str
    call_id: str  # Empty if the span does not say.
    args: Any  # None if they were not recorded.
    result: ToolResult | None


@dataclass(frozen=True, slots=True)
class ModelUse:
    answers: list[LoggedResult]  # Those that the model is shown for the first time.
    calls: list[LoggedCall]


@dataclass(frozen=True, slots=True)
class Span:
    trace: str
    id: str
    parent: str
    start: float
    end: float
    task: str = field(default="", kw_only=True)
    use: ToolUse | ModelUse | None = field(default=None, kw_only=True)

    def of_a_tool(
        self, tool: Any, given: Any, output: Any, *, call_id: Any = None, error: str | None = None
    ) -> "Span":
        """`error` is set if the span failed. It is the result, unless there is an `output`."""
        args, returned, result = decoded(given), decoded(output), None
        if isinstance(args, str) and args.startswith("{"):  # Python's repr.
            args = fields_in(args) or args
        if "tool_call_id" in str(returned) and (answer := _answer_in(returned)):  # A whole ToolMessage.
            call_id, result = answer.call_id, answer.result
        elif output is not None:
            result = ToolResult("\n".join(texts_in(returned if isinstance(returned, str | list) else output)))
        if error is not None:
            result = result if result and result.content else ToolResult(_STACK.sub("", error))
            result = replace(result, is_error=True, ran=result.ran and not _PAUSE.match(error))
        return replace(self, use=ToolUse(text_of(tool), text_of(call_id), args, result))

    def of_a_model(self, given: Any, output: Any) -> "Span":
        shown = _messages_in(given)
        last = max((n for n, message in enumerate(shown) if message.role == "assistant"), default=0)
        answers = [message.answer for message in shown[last:] if message.answer]
        calls = [call for message in _messages_in(output) for call in message.calls]
        return replace(self, task=_last_request(shown), use=ModelUse(answers, calls))

    def of_an_agent(self, given: Any) -> "Span":
        given = decoded(given)
        said = given if isinstance(given, str) else first_of(fields_of(given), *_REQUESTS)
        return replace(self, task=said if isinstance(said, str) else _last_request(_messages_in(given)))


def span_at(trace: Any, id: Any, parent: Any, start: Any, end: Any) -> Span:
    return Span(text_of(trace), text_of(id), text_of(parent), _time(start), _time(end))


def _time(value: Any) -> float:
    """Only the order matters, so a number may be in any unit."""
    with suppress(TypeError, ValueError, OverflowError):
        return float(value)
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return 0


def _last_request(messages: list[LoggedMessage]) -> str:
    return next((message.text for message in reversed(messages) if message.role == "user"), "")


def _answer_in(output: Any) -> LoggedResult | None:
    # A tool that updates LangGraph's state returns its message inside a Command.
    messages = _messages_in(fields_of(output).get("update", output))
    return messages[0].answer if len(messages) == 1 else None


def _messages_in(value: Any, depth: int = 0) -> list[LoggedMessage]:
    """The messages in a span's input or output, which may hold anything."""
    value = decoded(value)
    if depth > _DEEPEST:
        return []
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("user", "human"):
            return _messages_in({"role": "user", "content": value[1]})
        return [message for each in value for message in _messages_in(each, depth + 1)]
    if is_message(value):
        with suppress(InvalidInputError):
            return read_message(InputValue(Path(), 0, value))
    fields = fields_of(value)
    held = first_of(fields_of(fields.get("kwargs")) | fields, *_HOLDERS, "content")
    if isinstance(held, str) and fields.keys() & {"messages", "contents", "input"}:
        return [LoggedMessage("user", held)]
    return [] if held is None else _messages_in(held, depth + 1)
