"""One task, in a fresh world and a fresh conversation, and its score."""

import functools
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, before_model
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.tools import StructuredTool

from .world import Failed, State, Task, Tool, World

MAX_REPLIES = 4


@dataclass(frozen=True)
class Score:
    tasks: int = 0
    success: int = 0  # Exactly the wanted actions took effect.
    first_time: int = 0  # And no call failed or was held.
    wrong_actions: int = 0  # Actions that took effect and were not wanted, repeats among them.
    prompt_tokens: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Attempt:
    score: Score
    messages: list[BaseMessage]
    errors: list[str]  # Each failed call, with its error.


def attempt(
    world: World, task: Task, model: BaseChatModel, middleware: Sequence[AgentMiddleware] = (), note: str = ""
) -> Attempt:
    """The run ends once enough actions took effect, since a model's closing words change no score."""
    state, wanted = State(first_task=task is world.tasks[0]), world.wanted(task)
    results: list[str] = []

    @before_model(can_jump_to=["end"])
    def stop(agent_state: Any, runtime: Any) -> dict[str, str] | None:
        replies = sum(isinstance(message, AIMessage) for message in agent_state["messages"])
        return {"jump_to": "end"} if len(state.actions) >= len(wanted) or replies >= MAX_REPLIES else None

    tools = [watched(tool, results) for tool in world.tools(state)]
    usage = UsageMetadataCallbackHandler()
    messages = create_agent(model, tools, middleware=[stop, *middleware]).invoke(
        {"messages": task.request + note},
        {"max_concurrency": 1, "recursion_limit": 100, "callbacks": [usage]},
    )["messages"]

    calls = {call["id"]: call for each in messages if isinstance(each, AIMessage) for call in each.tool_calls}
    returned_errors = [result for result in results if isinstance(result, Failed)]
    errors = [
        f"{calls[each.tool_call_id]['name']}({json.dumps(calls[each.tool_call_id]['args'])}): {each.text}"
        for each in messages
        if isinstance(each, ToolMessage)
        and each.tool_call_id in calls
        and (each.status == "error" or each.text in returned_errors)
    ]
    success = Counter(state.actions) == Counter(wanted)
    score = Score(
        tasks=1,
        success=int(success),
        first_time=int(success and len(results) - len(returned_errors) == len(calls)),
        wrong_actions=(Counter(state.actions) - Counter(wanted)).total(),
        prompt_tokens=sum(each["input_tokens"] for each in usage.usage_metadata.values()),
    )
    return Attempt(score, messages, errors)


def watched(tool: Tool, results: list[str]) -> StructuredTool:
    """The tool as an agent gets it. What it returns is also added to `results`."""

    @functools.wraps(tool)
    def call(**args: Any) -> str:
        results.append(result := tool(**args))
        return str(result)

    return StructuredTool.from_function(call, handle_tool_error=True)
