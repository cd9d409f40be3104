"""`guard_tools`: the failure loop for LlamaIndex agents."""

import functools
import types
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, Unpack, cast, overload

from llama_index.core.agent.workflow import AgentOutput, AgentWorkflow, BaseWorkflowAgent, CodeActAgent
from llama_index.core.agent.workflow.codeact_agent import EXECUTE_TOOL_NAME
from llama_index.core.llms import ChatMessage, MessageRole, TextBlock
from llama_index.core.objects import ObjectRetriever
from llama_index.core.schema import QueryType
from llama_index.core.tools import AsyncBaseTool, BaseTool, FunctionTool

from ..core.forge import MemoryForge
from ..guard import NO_SUCH_TOOL, Guard, GuardOptions
from ._guarded_tool import GuardedTool, Toolset
from ._replies import current_reply

Agent = TypeVar("Agent", bound=BaseWorkflowAgent | AgentWorkflow)
Tools = Sequence[BaseTool | Callable[..., Any]]

_GUARD = "_memoryforge_guard"


@overload
def guard_tools(forge: MemoryForge, tools: Agent, **options: Unpack[GuardOptions]) -> Agent: ...
@overload
def guard_tools(
    forge: MemoryForge, tools: Tools, **options: Unpack[GuardOptions]
) -> list[BaseTool | Callable[..., Any]]: ...
def guard_tools(
    forge: MemoryForge, tools: Tools | BaseWorkflowAgent | AgentWorkflow, **options: Unpack[GuardOptions]
) -> Any:
    """Check each tool call before it runs, and record how it ends.

    Args:
        tools: An agent or an `AgentWorkflow`, which is changed in place and returned: it is then shown
            lessons before it plans, too. Or tools and functions, for which guarded tools are returned;
            a `MemoryForgeBlock` can then show the lessons.

    The options are those of `Guard`. A `namespace` or `user` function is given the workflow's `Context`,
    or None outside one, and may be async. `is_failure` is given the `ToolOutput`. "ask" writes an
    `InputRequiredEvent`, and runs the call if the `HumanResponseEvent`'s `response` is "yes".
    """
    toolset = Toolset(Guard(forge, **options))
    if not isinstance(tools, BaseWorkflowAgent | AgentWorkflow):
        return _guarded(toolset, tools)
    toolset.is_flushed = True
    for agent in tools.agents.values() if isinstance(tools, AgentWorkflow) else [tools]:
        _guard_calls(toolset, agent)
        _advise(toolset, agent)
    return tools


def _guard_calls(toolset: Toolset, agent: BaseWorkflowAgent) -> None:
    tools = agent.tools or []
    if isinstance(agent, CodeActAgent):
        # Its other tools only describe functions that the code calls directly.
        agent.tools = [
            _guarded(toolset, [tool])[0]
            if isinstance(tool, BaseTool) and tool.metadata.name == EXECUTE_TOOL_NAME
            else tool
            for tool in tools
        ]
        return
    agent.tools = _guarded(toolset, tools)
    if agent.tool_retriever is not None:
        agent.tool_retriever = _GuardedRetriever(toolset, agent.tool_retriever)


class _GuardedRetriever(ObjectRetriever[Any]):
    def __init__(self, toolset: Toolset, tools: ObjectRetriever[Any]) -> None:
        self._toolset = toolset
        self.unguarded: ObjectRetriever[Any] = (
            tools.unguarded if isinstance(tools, _GuardedRetriever) else tools
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "unguarded"), name)

    def retrieve(self, str_or_query_bundle: QueryType) -> list[Any]:
        return _guarded(self._toolset, self.unguarded.retrieve(str_or_query_bundle))

    async def aretrieve(self, str_or_query_bundle: QueryType) -> list[Any]:
        return _guarded(self._toolset, await self.unguarded.aretrieve(str_or_query_bundle))


def _guarded(toolset: Toolset, tools: Tools) -> list[BaseTool | Callable[..., Any]]:
    # A tool that is guarded already gets the new guard instead, or each outcome would count twice.
    bare = (tool.tool if isinstance(tool, GuardedTool) else tool for tool in tools)
    return [
        GuardedTool(toolset, t if isinstance(t, BaseTool) else FunctionTool.from_defaults(t)) for t in bare
    ]


def _advise(toolset: Toolset, agent: BaseWorkflowAgent) -> None:
    # A class and not a bound function, so that a copy of the agent runs its own model and prompt.
    if not hasattr(agent, _GUARD):
        object.__setattr__(agent, "__class__", _advised(type(agent)))
    # An agent is a pydantic model, which refuses attributes that are not its fields.
    object.__setattr__(agent, _GUARD, toolset)


@functools.cache
def _advised(base: Any) -> type:
    """A subclass that wraps `take_step`, the one method that an agent runs both alone and in a workflow."""

    async def take_step(
        self: Any, ctx: Any, llm_input: list[ChatMessage], tools: Sequence[AsyncBaseTool], memory: Any
    ) -> AgentOutput:
        if (toolset := getattr(self, _GUARD, None)) is None:  # It was built from a guarded agent's class.
            return cast(AgentOutput, await base.take_step(self, ctx, llm_input, tools, memory))
        if reply := await current_reply():
            await reply.note_requests(llm_input)
        run = await toolset.run_of(reply, tools)
        said = "\n".join(each.content or "" for each in llm_input if each.role != MessageRole.TOOL)
        if advice := await run.aadvice(already_shown=said):  # A `MemoryForgeBlock` may have given it.
            llm_input = _with_note(llm_input, advice)
        output: AgentOutput = await base.take_step(self, ctx, llm_input, tools, memory)
        names = {tool.metadata.get_name() for tool in tools}
        for call in output.tool_calls:
            if call.tool_name and call.tool_name not in names:
                await run.arecord(call.tool_name, call.tool_kwargs, NO_SUCH_TOOL, call_id=call.tool_id)
        if not output.tool_calls:
            await run.aflush()
        return output

    members = {"take_step": take_step, "__module__": base.__module__, "__doc__": base.__doc__}
    return types.new_class(base.__name__, (base,), exec_body=lambda body: body.update(members))


def _with_note(messages: list[ChatMessage], note: str) -> list[ChatMessage]:
    """A copy in which the user's latest message ends with the note, which quotes untrusted text."""
    for position in reversed(range(len(messages))):
        if (message := messages[position]).role == MessageRole.USER:
            noted = message.model_copy(update={"blocks": [*message.blocks, TextBlock(text=note)]})
            return [*messages[:position], noted, *messages[position + 1 :]]
    return messages
