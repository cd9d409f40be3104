"""Handing the guard what a tool call returned or raised, in each of the forms that a tool node reports."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, TypeVar

from langchain_core.messages import ToolCall, ToolMessage
from langgraph.errors import GraphBubbleUp, is_invalid_resume
from langgraph.types import Command

from ...core.util.async_twins import as_a_step
from ...guard import Outcome, Run, ToolResult

T = TypeVar("T")

HOLD_MARK = "memoryforge_hold"


def ran_no_tool(message: ToolMessage) -> bool:
    """Whether the guard or a person answered the call."""
    held = isinstance(message.artifact, Mapping) and HOLD_MARK in message.artifact
    return held or message.additional_kwargs.get("lc_source") == "hitl_interrupt_decision"


def recorded(execute: Callable[[], T], record: Callable[[Any], object]) -> T:
    """Run a tool call and record its end. What it returns or raises passes through."""
    try:
        result = execute()
    except Exception as error:
        record(error)
        raise
    record(result)
    return result


async def arecorded(execute: Callable[[], Awaitable[T]], record: Callable[[Any], object]) -> T:
    try:
        result = await execute()
    except Exception as error:
        await as_a_step(record, error)
        raise
    await as_a_step(record, result)
    return result


def record(run: Run, call: ToolCall, result: Any) -> Outcome:
    return run.record(call["name"], call["args"], _result_of(call, result), call_id=call["id"])


def _result_of(call: ToolCall, result: Any) -> Any:
    if isinstance(result, BaseException):
        # A pause for a person, a jump to a parent graph and a malformed resume are not the tool's failures.
        grouped = isinstance(result, ExceptionGroup) and result.subgroup(GraphBubbleUp)
        is_a_pause = isinstance(result, GraphBubbleUp) or grouped or is_invalid_resume(result)
        return ToolResult("", ran=False) if is_a_pause else result
    if isinstance(result, ToolResult):
        return result
    answers = (message for message in _messages_in(result) if message.tool_call_id == call["id"])
    return next(answers, ToolResult("", is_error=False))  # A command that only updates the state.


def _messages_in(result: Any) -> Iterator[ToolMessage]:
    if isinstance(result, ToolMessage):
        yield result
    elif isinstance(result, Command):
        update = result.update
        yield from _messages_in(update.get("messages") if isinstance(update, Mapping) else update)
    elif isinstance(result, list | tuple):
        for item in result:
            yield from _messages_in(item)
