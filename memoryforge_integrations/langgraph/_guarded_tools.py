"""`add_guarded_tools`: a guard and a tool node, wired so that a held call cannot run."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, Unpack

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolCall, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.runnables.config import merge_configs
from langchain_core.tools import BaseTool
from langgraph.graph import END, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command, Send
from pydantic import ValidationError

from ..core.errors import InvalidInputError
from ..core.forge import MemoryForge
from ..guard import Guard, HoldOptions, checked_options
from ._shared.record import arecorded, record, recorded
from ._shared.review import checkpointed_run, review
from ._shared.runs import RUN_KEY, current_run, run_of

_RECORD_IN_CONFIG = "__memoryforge_record"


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
    **options: Unpack[HoldOptions],
) -> None:
    """Add the nodes "guard" and "tools", and every edge that leaves them or the model's node.

    Args:
        model_node: The node whose replies hold the tool calls. Give it no outgoing edge of your own.
        tools_node: Another name for the tool node, for a second pair in one graph. Its guard is NAME_guard.
        done_node: Where to go when a reply calls no tool.
        task_key: The state's key for the task, if it has one. Otherwise the user's message is the task.
        handle_tool_errors: As for `ToolNode`. By default a tool's exception is recorded and raised.

    The other options are those of `Guard`, except `k` and `briefing_tokens`.
    """
    guard = Guard(forge, **checked_options(options, HoldOptions))
    if "messages" not in builder.channels:
        raise InvalidInputError("add_guarded_tools needs a state with `messages`, such as MessagesState.")

    asks = guard.mode == "ask"
    guard_node = "guard" if tools_node == "tools" else f"{tools_node}_guard"
    only_appends = getattr(builder.channels["messages"], "operator", None) in (operator.add, operator.concat)

    def check(state: Any, runtime: Runtime[Any]) -> Command[str]:
        messages, task = convert_to_messages(state["messages"]), state.get(task_key)
        saved = current_run(state.get(RUN_KEY), messages, task if isinstance(task, str) and task else None)
        if asks and saved != state.get(RUN_KEY):
            saved = checkpointed_run(saved)
        found = review(run_of(guard, saved, runtime, tool_node.tools), messages, runtime, asks=asks)
        # A reply that a person edited replaces the model's, which a state that only appends cannot do.
        added = [] if found.allowed and only_appends else found.messages
        update: dict[str, Any] = {"messages": added} if added else {}
        if found.allowed:
            sends = [Send(tools_node, {"allowed_call": call, RUN_KEY: saved}) for call in found.allowed]
            return Command(goto=sends, update=update | {RUN_KEY: saved})
        if found.messages and not found.ends_run:
            return Command(goto=model_node, update=update | {RUN_KEY: saved})
        # With no user's message to tell the next run by, this one is over when the model is done.
        goto = END if found.ends_run else done_node
        return Command(goto=goto, update=update | {RUN_KEY: saved if saved["request"] else None})

    # A node's own input schema adds its keys to the graph without showing them in the graph's output.
    keys = ["messages", RUN_KEY, *([task_key] if task_key in builder.channels else [])]
    guard_input: Any = TypedDict("GuardInput", dict.fromkeys(keys, Any))  # type: ignore[misc]
    destinations = tuple(dict.fromkeys([tools_node, model_node, done_node, END]))
    builder.add_node(guard_node, check, input_schema=guard_input, destinations=destinations)
    tool_node = _RecordedTools(guard, tools, handle_tool_errors)
    builder.add_node(tools_node, RunnableLambda(tool_node.run, tool_node.arun, name=tools_node))
    builder.add_edge(model_node, guard_node)
    builder.add_edge(tools_node, model_node)


class _RecordedTools:
    """A `ToolNode` that runs only what the guard sends it. Left to itself it runs held calls too."""

    def __init__(
        self, guard: Guard, tools: Sequence[BaseTool | Callable[..., Any]], handle_tool_errors: Any
    ) -> None:
        def wrap(request: ToolCallRequest, execute: Any) -> Any:
            return recorded(
                lambda: execute(request), request.runtime.config["configurable"][_RECORD_IN_CONFIG]
            )

        async def awrap(request: ToolCallRequest, execute: Any) -> Any:
            record = request.runtime.config["configurable"][_RECORD_IN_CONFIG]
            return await arecorded(lambda: execute(request), record)

        handling = {} if handle_tool_errors is None else {"handle_tool_errors": handle_tool_errors}
        self._node = ToolNode(tools, wrap_tool_call=wrap, awrap_tool_call=awrap, **handling)
        self.tools = list(self._node.tools_by_name.values())
        self._guard, self._hides_errors = guard, bool(handle_tool_errors)

    def run(self, sent: Any, config: RunnableConfig) -> Any:
        return self._node.invoke(*self._prepared(sent, config))

    async def arun(self, sent: Any, config: RunnableConfig) -> Any:
        return await self._node.ainvoke(*self._prepared(sent, config))

    def _prepared(self, sent: Any, config: RunnableConfig) -> tuple[list[ToolCall], RunnableConfig]:
        if not isinstance(sent, dict) or "allowed_call" not in sent:
            raise InvalidInputError(
                "An edge leads to the tool node past the guard. Remove it: add_guarded_tools adds the edges."
            )
        run, call, raised = (
            run_of(self._guard, sent[RUN_KEY], get_runtime()),
            sent["allowed_call"],
            _Raised(),
        )
        extra: RunnableConfig = {
            "configurable": {_RECORD_IN_CONFIG: lambda result: record(run, call, raised.behind(result))},
            "callbacks": [raised] if self._hides_errors else None,
        }
        return [call], merge_configs(config, extra)


class _Raised(BaseCallbackHandler):
    """Hears the exception that `handle_tool_errors` turns into a text, which may say nothing of its cause."""

    run_inline = True
    _error: BaseException | None = None

    def on_tool_error(self, error: BaseException, **kwargs: Any) -> None:
        self._error = error

    def behind(self, result: Any) -> Any:
        is_handled = isinstance(result, ToolMessage) and result.status == "error"
        # The text for bad arguments is the better one: it leaves out those that the graph injects.
        return (
            self._error
            if is_handled and self._error and not isinstance(self._error, ValidationError)
            else result
        )
