"""`FailureMemoryMiddleware`: lessons before the plan, the guard before any tool, outcomes after."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import timedelta
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AnyMessage, BaseMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command

from ..core.adapting.arguments import checked_forge
from ..core.experience import wording
from ..core.experience.checking import DEFAULT_FALSE_ALARMS
from ..core.experience.gate import Gate, Mode, Turn
from ..core.forge import MemoryForge
from ..langgraph._guarding import review, without_answered_holds
from ..langgraph._recording import IsFailure, Recorder
from ..langgraph._turns import TURN_KEY, Namespace, SavedTurn, current_turn, scoped, turn_in
from ._prompts import with_note

ToolResult = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    memoryforge_turn: NotRequired[Annotated[SavedTurn, PrivateStateAttr]]


class FailureMemoryMiddleware(AgentMiddleware[_State, Any, Any]):
    """Keeps a `create_agent` agent from repeating its tool failures. List it last.

    Args:
        mode: What happens to a risky call. "bounce" returns it to the model once, with the lesson, and
            runs it if the model insists. "block" never runs it. "ask" interrupts the graph for a person.
            "observe" only learns and leaves receipts: the model sees nothing.
        namespace: Whose memory to use: text, or a function of the runtime. By default the forge's.
        is_failure: Given the `ToolMessage` of a tool that raised nothing, whether it failed all the same.
        exclude: Tools that are never held, and whose arguments and results are never stored.
        false_alarms: The share of good calls that may be held.
        cooldown: How long, in seconds, a first failure holds calls before one goes through as a probe.
        k: How many lessons to show before the plan.
        show_values: False keeps argument values and error texts out of prompts, for a shared namespace.
        fail_closed: Raise if the database is down. By default the agent goes on, with a warning.
    """

    state_schema = _State

    def __init__(
        self,
        forge: MemoryForge,
        *,
        mode: Mode = "bounce",
        namespace: Namespace = None,
        is_failure: IsFailure = None,
        exclude: Iterable[str | BaseTool] = (),
        false_alarms: float = DEFAULT_FALSE_ALARMS,
        cooldown: float | timedelta | None = None,
        k: int = 3,
        show_values: bool = True,
        fail_closed: bool = False,
    ) -> None:
        self._forge, self._namespace = checked_forge(forge), namespace
        self._gate = Gate(
            mode=mode,
            exclude=exclude,
            false_alarms=false_alarms,
            cooldown=cooldown,
            k=k,
            show_values=show_values,
            fail_closed=fail_closed,
        )
        self._recorder = Recorder(self._gate, is_failure)

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return {TURN_KEY: current_turn(None, state["messages"])}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._advised(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._advised, request))

    @hook_config(can_jump_to=["end"])
    def after_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        found = review(self._gate, self._turn(state, runtime), state["messages"], runtime)
        if not found.messages:
            return None
        # Answered calls send the agent back to the model. A jump would skip other middleware's hooks.
        update: dict[str, Any] = {"messages": found.messages} | ({"jump_to": "end"} if found.ends_run else {})
        if not found.allowed and state.get("structured_response") is not None:
            # A final answer made beside the held calls would end the run, and report what never ran.
            update |= {
                "structured_response": None,
                "messages": _withdrawn(state["messages"]) + found.messages,
            }
        return update

    @hook_config(can_jump_to=["end"])
    async def aafter_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.after_model, state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        turn = self._turn(request.state, request.runtime)
        return self._recorder.run(turn, request.tool_call, lambda: handler(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        turn = self._turn(request.state, request.runtime)
        return await self._recorder.arun(turn, request.tool_call, lambda: handler(request))

    def _turn(self, state: Mapping[str, Any], runtime: Any) -> Turn:
        saved = state.get(TURN_KEY)
        if not saved:  # The thread was paused before the agent had this middleware.
            saved = current_turn(None, state["messages"])
            saved["run"] = saved["request"] or saved["run"]
        return turn_in(scoped(self._forge, self._namespace, runtime), saved)

    def _advised(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        request = request.override(messages=without_answered_holds(request.messages))
        turn = self._turn(request.state, request.runtime)
        lessons = self._gate.lessons(turn, [tool for tool in request.tools if isinstance(tool, BaseTool)])
        if not lessons:
            return request
        ids = [lesson.id for lesson in lessons]
        request.runtime.stream_writer({"memoryforge": {"run": turn.run, "advised": ids}})
        return request.override(messages=with_note(request.messages, self._gate.advice(lessons)))


def _withdrawn(messages: list[AnyMessage]) -> list[BaseMessage]:
    """Replacements for the acknowledgements of the latest reply's structured answer."""
    answers = itertools.takewhile(lambda message: isinstance(message, ToolMessage), reversed(messages))
    return [
        each.model_copy(update={"content": wording.HELD_WITH_OTHERS, "status": "error"}) for each in answers
    ]
