"""`add_guarded_tools`: a guard and a tool node, wired so that a held call cannot run."""

import operator
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any, TypedDict

from langchain_core.messages import ToolCall, convert_to_messages
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.graph import END, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command, Send

from ..core.adapting.arguments import checked_forge
from ..core.errors import InvalidInputError
from ..core.experience.checking import DEFAULT_FALSE_ALARMS
from ..core.experience.gate import Gate, Mode, Turn
from ..core.forge import MemoryForge
from ._guarding import outlasting_a_pause, review
from ._recording import IsFailure, Recorder
from ._turns import TURN_KEY, Namespace, current_turn, scoped, turn_in

_TURN_IN_CONFIG = "__memoryforge_turn"


def add_guarded_tools(
    forge: MemoryForge,
    builder: StateGraph[Any, Any, Any, Any],
    tools: Sequence[BaseTool | Callable[..., Any]],
    model_node: str = "model",
    *,
    tools_node: str = "tools",
    done_node: str = END,
    task_key: str = "task",
    handle_tool_errors: Any = None,
    mode: Mode = "bounce",
    namespace: Namespace = None,
    is_failure: IsFailure = None,
    exclude: Iterable[str | BaseTool] = (),
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    cooldown: float | timedelta | None = None,
    show_values: bool = True,
    fail_closed: bool = False,
) -> None:
    """Add the nodes "guard" and "tools", and every edge that leaves them or the model's node.

    Args:
        model_node: The node whose replies hold the tool calls. Give it no outgoing edge of your own.
        tools_node: Another name for the tool node, for a second pair in one graph. Its guard is NAME_guard.
        done_node: Where to go when a reply calls no tool.
        task_key: The state's key for the task, if it has one. Otherwise the user's message is the task.
        handle_tool_errors: As for `ToolNode`. By default a tool's exception is recorded and raised.

    The other options are those of `FailureMemoryMiddleware`.
    """
    checked_forge(forge)
    if "messages" not in builder.channels:
        raise InvalidInputError("add_guarded_tools needs a state with `messages`, such as MessagesState.")
    gate = Gate(
        mode=mode,
        exclude=exclude,
        false_alarms=false_alarms,
        cooldown=cooldown,
        show_values=show_values,
        fail_closed=fail_closed,
    )

    guard_node = "guard" if tools_node == "tools" else f"{tools_node}_guard"
    only_appends = getattr(builder.channels["messages"], "operator", None) in (operator.add, operator.concat)

    def guard(state: Any, runtime: Runtime[Any]) -> Command[str]:
        messages, task = convert_to_messages(state["messages"]), state.get(task_key)
        saved = current_turn(state.get(TURN_KEY), messages, task if isinstance(task, str) and task else None)
        if mode == "ask" and saved != state.get(TURN_KEY):
            saved = outlasting_a_pause(saved)
        found = review(gate, turn_in(scoped(forge, namespace, runtime), saved), messages, runtime)
        # A reply that a person edited replaces the model's, which a state that only appends cannot do.
        added = [] if found.allowed and only_appends else found.messages
        update: dict[str, Any] = {"messages": added} if added else {}
        if found.allowed:
            sends = [Send(tools_node, {"allowed_call": call, TURN_KEY: saved}) for call in found.allowed]
            return Command(goto=sends, update=update | {TURN_KEY: saved})
        if found.messages and not found.ends_run:
            return Command(goto=model_node, update=update | {TURN_KEY: saved})
        # With no user's message to tell the next turn by, this one is over when the model is done.
        goto = END if found.ends_run else done_node
        return Command(goto=goto, update=update | {TURN_KEY: saved if saved["request"] else None})

    # A node's own input schema adds its keys to the graph without showing them in the graph's output.
    keys = ["messages", TURN_KEY, *([task_key] if task_key in builder.channels else [])]
    guard_input: Any = TypedDict("GuardInput", dict.fromkeys(keys, Any))  # type: ignore[misc]
    destinations = tuple(dict.fromkeys([tools_node, model_node, done_node, END]))
    builder.add_node(guard_node, guard, input_schema=guard_input, destinations=destinations)
    tool_node = _RecordedTools(forge, namespace, Recorder(gate, is_failure), tools, handle_tool_errors)
    builder.add_node(tools_node, RunnableLambda(tool_node.run, tool_node.arun, name=tools_node))
    builder.add_edge(model_node, guard_node)
    builder.add_edge(tools_node, model_node)


class _RecordedTools:
    """A `ToolNode` that runs only what the guard sends it. Left to itself it runs held calls too."""

    def __init__(
        self,
        forge: MemoryForge,
        namespace: Namespace,
        recorder: Recorder,
        tools: Sequence[BaseTool | Callable[..., Any]],
        handle_tool_errors: Any,
    ) -> None:
        def turn_of(request: ToolCallRequest) -> Turn:
            turn: Turn = request.runtime.config["configurable"][_TURN_IN_CONFIG]
            return turn

        def wrap(request: ToolCallRequest, execute: Any) -> Any:
            return recorder.run(turn_of(request), request.tool_call, lambda: execute(request))

        async def awrap(request: ToolCallRequest, execute: Any) -> Any:
            return await recorder.arun(turn_of(request), request.tool_call, lambda: execute(request))

        handling = {} if handle_tool_errors is None else {"handle_tool_errors": handle_tool_errors}
        self._node = ToolNode(tools, wrap_tool_call=wrap, awrap_tool_call=awrap, **handling)
        self._forge, self._namespace = forge, namespace

    def run(self, sent: Any, config: RunnableConfig) -> Any:
        return self._node.invoke(*self._prepared(sent, config))

    async def arun(self, sent: Any, config: RunnableConfig) -> Any:
        return await self._node.ainvoke(*self._prepared(sent, config))

    def _prepared(self, sent: Any, config: RunnableConfig) -> tuple[list[ToolCall], RunnableConfig]:
        if not isinstance(sent, dict) or "allowed_call" not in sent:
            raise InvalidInputError(
                "An edge leads to the tool node past the guard. Remove it: add_guarded_tools adds the edges."
            )
        turn = turn_in(scoped(self._forge, self._namespace, get_runtime()), sent[TURN_KEY])
        configurable = config["configurable"] | {_TURN_IN_CONFIG: turn}
        return [sent["allowed_call"]], config | {"configurable": configurable}
