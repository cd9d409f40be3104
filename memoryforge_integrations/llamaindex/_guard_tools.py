"""`guard_tools`: the failure loop for LlamaIndex agents."""

import asyncio
import functools
import types
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any, TypeVar, cast, overload

from llama_index.core.agent.workflow import AgentOutput, AgentWorkflow, BaseWorkflowAgent, CodeActAgent
from llama_index.core.agent.workflow.codeact_agent import EXECUTE_TOOL_NAME
from llama_index.core.llms import ChatMessage, MessageRole, TextBlock
from llama_index.core.objects import ObjectRetriever
from llama_index.core.schema import QueryType
from llama_index.core.tools import AsyncBaseTool, BaseTool, FunctionTool

from ..core.adapting.arguments import checked_forge
from ..core.experience.checking import DEFAULT_FALSE_ALARMS
from ..core.experience.framework_errors import UNKNOWN_TOOL
from ..core.experience.gate import Gate, Mode
from ..core.forge import MemoryForge
from ._guarded_tool import Guard, GuardedTool, IsFailure, Namespace
from ._steps import current_step

Agent = TypeVar("Agent", bound=BaseWorkflowAgent | AgentWorkflow)
Tools = Sequence[BaseTool | Callable[..., Any]]

_ADVICE_MARK = "<past_failures>"
_GUARD = "_memoryforge_guard"


@overload
def guard_tools(forge: MemoryForge, tools: Agent, **options: Any) -> Agent: ...
@overload
def guard_tools(forge: MemoryForge, tools: Tools, **options: Any) -> list[BaseTool | Callable[..., Any]]: ...
def guard_tools(  # type: ignore[misc]
    forge: MemoryForge,
    tools: Tools | BaseWorkflowAgent | AgentWorkflow,
    *,
    namespace: Namespace = None,
    mode: Mode = "bounce",
    is_failure: IsFailure = None,
    exclude: Iterable[str | BaseTool | Callable[..., Any]] = (),
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    cooldown: float | timedelta | None = None,
    k: int = 3,
    show_values: bool = True,
    fail_closed: bool = False,
) -> Any:
    """Check each tool call before it runs, and record how it ends.

    Args:
        tools: An agent or an `AgentWorkflow`, which is changed in place and returned: it is then shown
            lessons before it plans, too. Or tools and functions, for which guarded tools are returned;
            a `MemoryForgeBlock` can then show the lessons.
        namespace: Whose memory to use: text, or a function of the workflow's `Context`, which may be
            async. By default the forge's.
        mode: "ask" writes an `InputRequiredEvent`, and runs the call if the `HumanResponseEvent`'s
            `response` is "yes".
        is_failure: Given the `ToolOutput` of a tool that raised nothing, whether it failed all the same.

    The other options and modes are those of `FailureMemoryMiddleware`.
    """
    excluded = [exclude] if isinstance(exclude, str) else exclude
    gate = Gate(
        mode=mode,
        exclude=[each.metadata.get_name() if isinstance(each, BaseTool) else each for each in excluded],
        false_alarms=false_alarms,
        cooldown=cooldown,
        k=k,
        show_values=show_values,
        fail_closed=fail_closed,
    )
    guard = Guard(checked_forge(forge), namespace, gate, is_failure)
    if not isinstance(tools, BaseWorkflowAgent | AgentWorkflow):
        return _guarded(guard, tools)
    for agent in tools.agents.values() if isinstance(tools, AgentWorkflow) else [tools]:
        _guard_calls(guard, agent)
        _advise(guard, agent)
    return tools


def _guard_calls(guard: Guard, agent: BaseWorkflowAgent) -> None:
    tools = agent.tools or []
    if isinstance(agent, CodeActAgent):
        # Its other tools only describe functions that the code calls directly.
        agent.tools = [
            _guarded(guard, [tool])[0]
            if isinstance(tool, BaseTool) and tool.metadata.name == EXECUTE_TOOL_NAME
            else tool
            for tool in tools
        ]
        return
    agent.tools = _guarded(guard, tools)
    if agent.tool_retriever is not None:
        agent.tool_retriever = _GuardedRetriever(guard, agent.tool_retriever)


class _GuardedRetriever(ObjectRetriever[Any]):
    def __init__(self, guard: Guard, tools: ObjectRetriever[Any]) -> None:
        self._guard = guard
        self._tools: ObjectRetriever[Any] = tools._tools if isinstance(tools, _GuardedRetriever) else tools

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_tools"), name)

    def retrieve(self, str_or_query_bundle: QueryType) -> list[Any]:
        return _guarded(self._guard, self._tools.retrieve(str_or_query_bundle))

    async def aretrieve(self, str_or_query_bundle: QueryType) -> list[Any]:
        return _guarded(self._guard, await self._tools.aretrieve(str_or_query_bundle))


def _guarded(guard: Guard, tools: Tools) -> list[BaseTool | Callable[..., Any]]:
    # A tool that is guarded already gets the new guard instead, or each outcome would count twice.
    bare = (tool.tool if isinstance(tool, GuardedTool) else tool for tool in tools)
    return [GuardedTool(guard, t if isinstance(t, BaseTool) else FunctionTool.from_defaults(t)) for t in bare]


def _advise(guard: Guard, agent: BaseWorkflowAgent) -> None:
    # A class and not a bound function, so that a copy of the agent runs its own model and prompt.
    if not hasattr(agent, _GUARD):
        object.__setattr__(agent, "__class__", _advised(type(agent)))
    # An agent is a pydantic model, which refuses attributes that are not its fields.
    object.__setattr__(agent, _GUARD, guard)


@functools.cache
def _advised(base: Any) -> type:
    """A subclass that wraps `take_step`, the one method that an agent runs both alone and in a workflow."""

    async def take_step(
        self: Any, ctx: Any, llm_input: list[ChatMessage], tools: Sequence[AsyncBaseTool], memory: Any
    ) -> AgentOutput:
        if (guard := getattr(self, _GUARD, None)) is None:  # It was built from a guarded agent's class.
            return cast(AgentOutput, await base.take_step(self, ctx, llm_input, tools, memory))
        gate = guard.gate
        turn, names = await guard.turn(await current_step()), [tool.metadata.get_name() for tool in tools]
        if not any(
            _ADVICE_MARK in (each.content or "") for each in llm_input if each.role != MessageRole.TOOL
        ):
            lessons = await asyncio.to_thread(gate.lessons, turn, names)
            llm_input = _with_note(llm_input, gate.advice(lessons)) if lessons else llm_input
        output: AgentOutput = await base.take_step(self, ctx, llm_input, tools, memory)
        for call in output.tool_calls:
            if call.tool_name and call.tool_name not in names:
                args = turn, call.tool_name, call.tool_kwargs, call.tool_id
                await asyncio.to_thread(gate.record, *args, error=UNKNOWN_TOOL)
        return output

    members = {"take_step": take_step, "__module__": base.__module__, "__doc__": base.__doc__}
    return types.new_class(base.__name__, (base,), exec_body=lambda body: body.update(members))


def _with_note(messages: list[ChatMessage], note: str) -> list[ChatMessage]:
    """A copy in which the user's latest message ends with the note, which quotes untrusted text."""
    for place in reversed(range(len(messages))):
        if (message := messages[place]).role == MessageRole.USER:
            noted = message.model_copy(update={"blocks": [*message.blocks, TextBlock(text=note)]})
            return [*messages[:place], noted, *messages[place + 1 :]]
    return messages
