"""`FailureCallback`: learns from the tool calls of any chain or agent."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolCall, ToolMessage, convert_to_messages
from langchain_core.tools import BaseTool
from langgraph.types import Command

from ...core.forge import MemoryForge
from ...core.util.lru import LRU
from ...guard import NO_SUCH_TOOL, Guard, Run, ToolResult, text_of
from ...langgraph._shared.record import record
from ...langgraph._shared.runs import request_text
from .handled_errors import HandledError, reveal_handled_errors

_OPEN_RUNS = 10_000
_TASK_KEYS = ("input", "task", "question", "query", "messages")
# `AgentExecutor` answers an unknown tool and an unparsable reply through tools of its own.
_INVALID_TOOL, _UNPARSABLE = "invalid_tool", "_Exception"


@dataclass
class _Chain:
    id: str
    task: str = ""


class FailureCallback(BaseCallbackHandler):
    """Records how each tool call ends, so that failures and their fixes become lessons. It holds no call.

    Pass it with the call, as `config={"callbacks": [callback]}`. One given to a chain's constructor
    hears nothing of tools.

    Args:
        user: Whose calls they are, as for `MemoryForgeMemory`. `forge.erase(user=)` then finds them.
        tools: The tools that have `handle_tool_error` or `handle_validation_error`. `AgentExecutor`
            reports their errors as results, so the callback marks their handlers' texts to know them.
        is_failure: Given a result as a `ToolMessage`, whether the tool failed. See `Guard`.
        exclude: Tools whose arguments and results are never stored.
    """

    def __init__(
        self,
        forge: MemoryForge,
        *,
        user: str | None = None,
        tools: Iterable[BaseTool] = (),
        is_failure: Callable[[ToolMessage], object] | None = None,
        exclude: Iterable[str | BaseTool] = (),
    ) -> None:
        self._guard = Guard(forge, user=user, is_failure=is_failure, exclude=exclude)
        self._runs: LRU[_Chain] = LRU(_OPEN_RUNS)
        self._calls: LRU[ToolCall] = LRU(_OPEN_RUNS)
        for tool in tools:
            reveal_handled_errors(tool)

    def on_chain_start(
        self, serialized: Any, inputs: Any, *, run_id: UUID, parent_run_id: UUID | None = None, **kwargs: Any
    ) -> None:
        self._begin(run_id, parent_run_id, inputs)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._runs.pop(run_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._runs.pop(run_id)

    def on_tool_start(
        self,
        serialized: dict[str, Any],
        input_str: str,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        inputs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self._begin(run_id, parent_run_id, None)
        args = {"input": input_str} if inputs is None else inputs
        call = ToolCall(name=serialized["name"], args=args, id=kwargs.get("tool_call_id") or run_id.hex)
        self._calls.put(run_id, call)

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        run, call = self._end(run_id)
        if run is None or call is None or call["name"] == _UNPARSABLE:
            return
        if call["name"] == _INVALID_TOOL and (name := call["args"].get("requested_tool_name")):
            run.record(name, {}, NO_SUCH_TOOL, call_id=call["id"])
        elif isinstance(output, HandledError):
            record(run, call, ToolResult(output.reason, is_error=True))
        elif isinstance(output, ToolMessage | Command):
            record(run, call, output)
        else:
            record(run, call, ToolMessage(text_of(output), name=call["name"], tool_call_id=call["id"]))

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        run, call = self._end(run_id)
        if run and call:
            record(run, call, error)

    def _begin(self, run_id: UUID, parent_run_id: UUID | None, inputs: Any) -> None:
        """Note which outermost chain this belongs to. That chain is the run, and its input is the task."""
        outer = self._runs.get(parent_run_id)
        run = self._runs.obtain(run_id, lambda: outer or _Chain(str(run_id)))
        # A streamed or resumed chain starts without its input, so an inner one may be the first to tell.
        run.task = run.task or _task_in(inputs, outermost=outer is None)

    def _end(self, run_id: UUID) -> tuple[Run | None, ToolCall | None]:
        run = self._runs.pop(run_id)
        return self._guard.run(run.task, id=run.id) if run else None, self._calls.pop(run_id)


def _task_in(inputs: Any, *, outermost: bool) -> str:
    if isinstance(inputs, Mapping):
        usual = [inputs[key] for key in _TASK_KEYS if inputs.get(key)]
        inputs = usual[0] if usual else next(iter(inputs.values()), None) if outermost else None
    if isinstance(inputs, list):
        with suppress(ValueError, NotImplementedError):  # It is a list of something else.
            return request_text(convert_to_messages(inputs)) or ""
    return inputs if isinstance(inputs, str) else ""
