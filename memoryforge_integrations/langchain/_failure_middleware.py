"""`FailureMemoryMiddleware`: lessons before the plan, the guard before any tool, outcomes after."""

import itertools
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import Annotated, Any, NotRequired, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AnyMessage, BaseMessage, ToolCall, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command

from ..core.forge import MemoryForge
from ..core.util.async_twins import as_a_step
from ..guard import HELD_WITH_OTHERS, Guard, GuardOptions, Outcome, Run
from ..langgraph._shared.record import arecorded, record, recorded
from ..langgraph._shared.review import review, without_answered_holds
from ..langgraph._shared.runs import RUN_KEY, SavedRun, as_the_model_saw_it, current_run, run_of
from ._pii import PIIFinder
from ._prompts import with_note

ToolNodeOutput = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    memoryforge_turn: NotRequired[Annotated[SavedRun, PrivateStateAttr]]


class FailureMemoryMiddleware(AgentMiddleware[_State, Any, Any]):
    """Keeps a `create_agent` agent from repeating its tool failures. List it last.

    The options are those of `Guard`. A `namespace` or `user` function is given the runtime, `is_failure`
    is given the `ToolMessage`, and "ask" interrupts the graph.
    """

    state_schema = _State

    def __init__(self, forge: MemoryForge, **options: Unpack[GuardOptions]) -> None:
        self._pii = options["find_secrets"] = PIIFinder(options.get("find_secrets"))
        self._guard = Guard(forge, **options)

    @property
    def name(self) -> str:
        self._pii.note_the_agent_being_built()  # `create_agent` reads each middleware's name.
        return super().name

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return {RUN_KEY: current_run(None, state["messages"])}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._advised(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await as_a_step(self._advised, request))

    @hook_config(can_jump_to=["end"])
    def after_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        found = review(self._run(state, runtime), state["messages"], runtime, asks=self._guard.mode == "ask")
        saved = state.get(RUN_KEY)
        seen = as_the_model_saw_it(saved, state["messages"]) if saved else None
        update: dict[str, Any] = {} if seen == saved else {RUN_KEY: seen}  # For when a summary replaces it.
        if not found.messages:
            return update or None
        # Answered calls send the agent back to the model. A jump would skip other middleware's hooks.
        update |= {"messages": found.messages} | ({"jump_to": "end"} if found.ends_run else {})
        if not found.allowed and state.get("structured_response") is not None:
            # A final answer made beside the held calls would end the run, and report what never ran.
            update |= {
                "structured_response": None,
                "messages": _withdrawn(state["messages"]) + found.messages,
            }
        return update

    @hook_config(can_jump_to=["end"])
    async def aafter_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await as_a_step(self.after_model, state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolNodeOutput]
    ) -> ToolNodeOutput:
        run = self._run(request.state, request.runtime)
        return recorded(lambda: handler(request), partial(self._record, run, request.tool_call))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolNodeOutput]]
    ) -> ToolNodeOutput:
        run = self._run(request.state, request.runtime)
        return await arecorded(lambda: handler(request), partial(self._record, run, request.tool_call))

    def _record(self, run: Run, call: ToolCall, result: Any) -> Outcome:
        return record(run, call, result)

    def _run(self, state: Mapping[str, Any], runtime: Any, tools: Iterable[Any] | None = None) -> Run:
        saved = state.get(RUN_KEY)
        if not saved:  # The thread was paused before the agent had this middleware.
            saved = current_run(None, state["messages"])
            saved["run"] = saved["request"] or saved["run"]
        return run_of(self._guard, as_the_model_saw_it(saved, state["messages"]), runtime, tools)

    def _advised(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        request = request.override(messages=without_answered_holds(request.messages))
        run = self._run(request.state, request.runtime, request.tools)
        if not (advice := run.advice()):
            return request
        ids = [lesson.id for lesson in run.lessons()]
        request.runtime.stream_writer({"memoryforge": {"run": run.id, "advised": ids}})
        return request.override(messages=with_note(request.messages, advice))


def _withdrawn(messages: list[AnyMessage]) -> list[BaseMessage]:
    """Replacements for the acknowledgements of the latest reply's structured answer."""
    answers = itertools.takewhile(lambda message: isinstance(message, ToolMessage), reversed(messages))
    return [
        each.model_copy(update={"content": HELD_WITH_OTHERS.message, "status": "error"}) for each in answers
    ]
