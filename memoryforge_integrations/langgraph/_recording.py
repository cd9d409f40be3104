"""Reading how a tool call ended, in each of the forms that a tool node reports."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

from langchain_core.messages import ToolCall, ToolMessage
from langgraph.errors import GraphBubbleUp, is_invalid_resume
from langgraph.types import Command

from ..core.adapting.failure_tests import FailureTest
from ..core.experience.framework_errors import error_in
from ..core.experience.gate import Gate, Turn

T = TypeVar("T")
IsFailure: TypeAlias = Callable[[ToolMessage], bool] | None

HOLD_MARK = "memoryforge_hold"


def ran_no_tool(message: ToolMessage) -> bool:
    """Whether the guard or a person answered the call, so that it says nothing of the tool."""
    held = isinstance(message.artifact, Mapping) and HOLD_MARK in message.artifact
    return held or message.additional_kwargs.get("lc_source") == "hitl_interrupt_decision"


class Recorder:
    """Runs a tool call and records its outcome. What the call returns or raises passes through."""

    def __init__(self, gate: Gate, is_failure: IsFailure) -> None:
        self._gate, self._test = gate, FailureTest(is_failure, ToolMessage)

    def run(self, turn: Turn, call: ToolCall, execute: Callable[[], T]) -> T:
        try:
            result = execute()
        except Exception as error:
            self.raised(turn, call, error)
            raise
        self._returned(turn, call, result)
        return result

    async def arun(self, turn: Turn, call: ToolCall, execute: Callable[[], Awaitable[T]]) -> T:
        try:
            result = await execute()
        except Exception as error:
            await asyncio.to_thread(self.raised, turn, call, error)
            raise
        await asyncio.to_thread(self._returned, turn, call, result)
        return result

    def raised(self, turn: Turn, call: ToolCall, error: Exception) -> None:
        # A pause for a person, a jump to a parent graph and a malformed resume are not the tool's failures.
        if not isinstance(error, GraphBubbleUp) and not is_invalid_resume(error):
            self._record(turn, call, error=error)

    def _returned(self, turn: Turn, call: ToolCall, result: Any) -> None:
        message = next((each for each in _messages_in(result) if each.tool_call_id == call["id"]), None)
        if message is None:
            self._record(turn, call, output="")
        elif ran_no_tool(message) or (failed := self._failed(message)) is None:
            return
        elif failed:
            self._record(turn, call, error=error_in(str(message.text)))
        else:
            self._record(turn, call, output=str(message.text))

    def _failed(self, message: ToolMessage) -> bool | None:
        return message.status == "error" or self._test.failed(message.name, message)

    def _record(self, turn: Turn, call: ToolCall, **result: Any) -> None:
        self._gate.record(turn, call["name"], call["args"], call["id"], **result)


def _messages_in(result: Any) -> Iterator[ToolMessage]:
    if isinstance(result, ToolMessage):
        yield result
    elif isinstance(result, Command):
        update = result.update
        yield from _messages_in(update.get("messages") if isinstance(update, Mapping) else update)
    elif isinstance(result, list | tuple):
        for item in result:
            yield from _messages_in(item)
