"""The same agent run five times with memory and five times without."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel

from ..core.forge import MemoryForge
from ..langchain import FailureMemoryMiddleware
from ..langchain._trace import watch
from . import deployment
from .stand_in import StandInModel

RUNS = 5


@dataclass(frozen=True)
class DemoResult:
    strategy: str | None  # That of its first attempt, or None if it made none.
    succeeded: bool
    result: str
    recalled_memory_ids: list[str]
    written_memory_id: str | None = None


def stand_in() -> StandInModel:
    return StandInModel(tool=deployment.deploy.name, args=deployment.HABIT)


def compare(
    model: BaseChatModel, open_store: Callable[[], MemoryForge]
) -> Iterator[tuple[DemoResult, DemoResult]]:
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


def run_agent(model: BaseChatModel, forge: MemoryForge | None) -> DemoResult:
    middleware = [FailureMemoryMiddleware(forge)] if forge else []
    agent = create_agent(
        model, [deployment.deploy], system_prompt=deployment.INSTRUCTIONS, middleware=middleware
    )
    run = watch(agent, deployment.TASK)
    recalled: list[str] = next(
        (notice["advised"] for notice in reversed(run.notices) if "advised" in notice), []
    )
    if (first := next(run.calls_that_ran(), None)) is None:
        return DemoResult(None, False, run.answer, recalled)
    call, result = first
    return DemoResult(call["args"].get("strategy"), result.status == "success", str(result.text), recalled)
