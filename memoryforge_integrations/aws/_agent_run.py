"""One run of an agent with failure memory, and an account of what memory did in it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_tool_call
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest

from ..core.errors import StorageError
from ..core.experience.calls import MAX_ERROR, as_text, make_call
from ..core.experience.fixes import Fix
from ..core.experience.framework_errors import error_in
from ..core.experience.lessons import lesson_id_for
from ..core.experience.results import Lesson
from ..core.forge import MemoryForge
from ..langchain import FailureMemoryMiddleware
from ..langchain._watching import watch

Tool = BaseTool | Callable[..., Any]

_MAX_MODEL_CALLS = 12


@dataclass(frozen=True)
class Step:
    """A tool call that ran. Its arguments and output are redacted."""

    tool: str
    args: dict[str, Any]
    failed: bool
    output: str
    adapted_from_memory: str | None
    lesson_id: str | None  # The lesson that its failure was stored in.


@dataclass(frozen=True)
class Account:
    steps: list[Step]
    answer: str
    recalled: list[str]


def run_agent(
    forge: MemoryForge, model: BaseChatModel, tools: Sequence[Tool], instructions: str | None, task: str
) -> Account:
    middleware: list[Any] = [
        ModelCallLimitMiddleware(run_limit=_MAX_MODEL_CALLS),
        _errors_as_results,
        FailureMemoryMiddleware(forge),
    ]
    agent = create_agent(model, tools, system_prompt=instructions, middleware=middleware)
    run = watch(agent, task)
    recalled = dict.fromkeys(
        id for each in run.notices for id in (*each.get("advised", ()), *each.get("held", ()))
    )
    lessons: dict[str, Lesson] = {}
    with suppress(StorageError):  # The tools have run, so the caller must hear how they ended.
        lessons = {lesson.id: lesson for lesson in forge.experience.lessons()}
    shown = [lessons[id] for id in recalled if id in lessons]
    steps = [_step(call, result, shown, lessons) for call, result in run.calls_that_ran()]
    return Account(steps, run.answer, list(recalled))


@wrap_tool_call
def _errors_as_results(request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
    try:
        return handler(request)
    except Exception as error:  # noqa: BLE001  Whatever a tool raises is the outcome of its call.
        call = request.tool_call
        return ToolMessage(as_text(error), name=call["name"], tool_call_id=call["id"], status="error")


def _step(made: ToolCall, result: ToolMessage, shown: list[Lesson], stored: Mapping[str, Lesson]) -> Step:
    call, failed = make_call(made["name"], made["args"]), result.status == "error"
    output = call.clean(error_in(result.text) if failed else result.text, MAX_ERROR)
    followed = (
        lesson.id
        for lesson in shown
        if lesson.tool == call.tool
        and (lesson.fix or lesson.drop)
        and Fix(lesson.fix or {}, tuple(lesson.drop)).is_in(call.args)
    )
    lesson_id = lesson_id_for(call.tool, output, call.args) if failed else None
    return Step(
        call.tool, call.args, failed, output, next(followed, None), lesson_id if lesson_id in stored else None
    )
