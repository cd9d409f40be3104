"""The same agent run five times with memory and five times without."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from ..core.forge import MemoryForge
from ..langchain import FailureMemoryMiddleware
from ..langgraph._recording import ran_no_tool
from . import deployment
from .stand_in import StandInModel

RUNS = 5


@dataclass(frozen=True)
class Run:
    strategy: str | None  # That of its first attempt, or None if it made none.
    succeeded: bool
    result: str
    recalled_memory_ids: list[str]
    written_memory_id: str | None = None


def stand_in() -> StandInModel:
    return StandInModel(tool=deployment.deploy.name, args=deployment.HABIT)


def compare(model: BaseChatModel, open_store: Callable[[], MemoryForge]) -> Iterator[tuple[Run, Run]]:
    """Each run with memory, beside one without. Only the database carries anything from run to run."""
    taught = False
    for _ in range(RUNS):
        with open_store() as forge:
            run = run_agent(model, forge)
            if not run.succeeded and not taught:
                run, taught = replace(run, written_memory_id=teach(forge)), True
        yield run, run_agent(model, None)


def teach(forge: MemoryForge) -> str:
    tool = deployment.deploy.name
    # The call as it failed, so that the correction joins the lesson that the failure began.
    failed = next((each.args for each in forge.experience.lessons() if each.tool == tool), deployment.HABIT)
    return forge.experience.teach(
        tool, failed, deployment.ADVICE, fix=deployment.FIX, task=deployment.TASK
    ).id


def run_agent(model: BaseChatModel, forge: MemoryForge | None) -> Run:
    middleware = [FailureMemoryMiddleware(forge)] if forge else []
    agent = create_agent(
        model, [deployment.deploy], system_prompt=deployment.INSTRUCTIONS, middleware=middleware
    )
    recalled: list[str] = []
    messages: list[Any] = []
    event: Any
    for mode, event in agent.stream(
        {"messages": [HumanMessage(deployment.TASK)]}, stream_mode=["custom", "values"]
    ):
        if mode == "values":
            messages = event["messages"]
        else:
            recalled = event["memoryforge"].get("advised", recalled)
    calls = {call["id"]: call for each in messages if isinstance(each, AIMessage) for call in each.tool_calls}
    first = next((each for each in messages if isinstance(each, ToolMessage) and not ran_no_tool(each)), None)
    if first is None:
        return Run(None, False, str(messages[-1].text), recalled)
    strategy = calls[first.tool_call_id]["args"].get("strategy")
    return Run(strategy, first.status == "success", str(first.text), recalled)
