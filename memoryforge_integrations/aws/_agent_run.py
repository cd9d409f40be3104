"""One run of an agent with failure memory, and a report of what memory did in it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_tool_call
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest

from ..core.experience.calls.call import MAX_ERROR, make_call
from ..core.forge import MemoryForge
from ..guard import Outcome, Run, text_of
from ..langchain import FailureMemoryMiddleware
from ..langchain._trace import watch

Tool = BaseTool | Callable[..., Any]

_MAX_MODEL_CALLS = 12


@dataclass(frozen=True)
class CallReport:
    """A tool call that ran."""

    outcome: Outcome
    output: str  # Redacted, and longer than what is stored.
    adapted_from_memory: str | None


@dataclass(frozen=True)
class RunReport:
    steps: list[CallReport]
    answer: str
    recalled: list[str]


def run_agent(
    forge: MemoryForge, model: BaseChatModel, tools: Sequence[Tool], instructions: str | None, task: str
) -> RunReport:
    memory = _Reporting(forge)
    middleware: list[Any] = [ModelCallLimitMiddleware(run_limit=_MAX_MODEL_CALLS), _errors_as_results, memory]
    run = watch(create_agent(model, tools, system_prompt=instructions, middleware=middleware), task)
    recalled = dict.fromkeys(
        id for each in run.notices for id in (*each.get("advised", ()), *each.get("held", ()))
    )
    # Calls that run side by side end in any order, so the messages give the order.
    steps = [memory.report_of(*each) for each in run.calls_that_ran() if memory.recorded[each[0]["id"]]]
    return RunReport(steps, run.answer, list(recalled))


class _Reporting(FailureMemoryMiddleware):
    def __init__(self, forge: MemoryForge) -> None:
        super().__init__(forge, max_wait=10)  # Lambda freezes what is still queued when it answers.
        # By the call's id, which some providers use again.
        self.recorded: defaultdict[str | None, list[tuple[Run, Outcome]]] = defaultdict(list)

    def report_of(self, call: ToolCall, result: ToolMessage) -> CallReport:
        run, outcome = self.recorded[call["id"]].pop(0)
        output = outcome.error or make_call(call["name"], call["args"]).clean(result.text, MAX_ERROR)
        followed = run.followed(outcome)
        return CallReport(outcome, output, followed.id if followed else None)

    def _record(self, run: Run, call: ToolCall, result: Any) -> Outcome:
        outcome = super()._record(run, call, result)
        self.recorded[call["id"]].append((run, outcome))
        return outcome


@wrap_tool_call
def _errors_as_results(request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
    try:
        return handler(request)
    except Exception as error:  # noqa: BLE001  Whatever a tool raises is the outcome of its call.
        call = request.tool_call
        return ToolMessage(text_of(error), name=call["name"], tool_call_id=call["id"], status="error")
