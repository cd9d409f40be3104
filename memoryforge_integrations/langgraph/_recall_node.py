"""`recall_failures`: a node that brings lessons into the state and applies safe fixes to a plan."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any, Unpack

from langchain_core.messages import convert_to_messages
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.runtime import get_runtime

from ..core.errors import InvalidInputError, MemoryForgeError
from ..core.forge import MemoryForge
from ..guard import AdviceOptions, Guard, checked_options
from ._shared.runs import RUN_KEY, current_run, request_text, run_of

LESSONS_KEY = "lessons"

# Private to LangGraph, which has no public way for a node to learn which keys the state declares.
_READ_STATE = "__pregel_read"


def recall_failures(
    forge: MemoryForge,
    task_key: str = "task",
    plan_key: str | None = None,
    *,
    tools: Iterable[str | BaseTool] | None = None,
    **options: Unpack[AdviceOptions],
) -> Callable[[Any], dict[str, Any]]:
    """A node that reads the task and writes `lessons`, a list of plain dictionaries fit for a prompt.

    Args:
        task_key: The state's key for the task: text, or messages, of which the user's latest counts.
            By default `task` or, in a state without it, `messages`.
        plan_key: The state's key for a plan. The node replaces the plan with `adapt_plan`'s copy.
        tools: Recall only the lessons of these tools.

    The other options are those of `Guard`.
    """
    guard = Guard(forge, **checked_options(options, AdviceOptions))
    names = None if tools is None else [tools] if isinstance(tools, str) else list(tools)

    def recall_failures(state: Any) -> dict[str, Any]:
        graph = _GraphState(state)
        source = "messages" if task_key == "task" and graph.lacks("task") else task_key
        graph.require(task_key if graph.lacks(source) else source, LESSONS_KEY, plan_key)
        given = graph.get(source)
        task = _task_in(given, source)
        update: dict[str, Any] = {}
        saved = current_run(None, [] if isinstance(given, str) else convert_to_messages(given), task)
        # Where the graph has a guard too, both leave their receipts under one run.
        if graph.is_running and not graph.lacks(RUN_KEY):
            messages = convert_to_messages(graph.get("messages") or [])
            saved = update[RUN_KEY] = current_run(graph.get(RUN_KEY), messages, task)
        run = run_of(guard, saved, graph.runtime, names)
        update[LESSONS_KEY] = run.summaries()
        if plan_key and (plan := graph.get(plan_key)):
            update[plan_key] = run.adapt_plan(plan, taught_only=options.get("show_values") is False)
        run.flush()
        return update

    return recall_failures


def _task_in(value: Any, key: str) -> str:
    task = request_text(convert_to_messages(value)) if isinstance(value, list | tuple) else value
    if isinstance(task, str):
        return task
    raise InvalidInputError(
        f"recall_failures found no task under {key!r}: it needs text or a user's message."
    )


class _GraphState:
    """The whole state of the running graph. LangGraph drops a write to an undeclared key in silence."""

    def __init__(self, state: Any) -> None:
        self._state = state
        self._read: Callable[[str], Any] | None = None
        self.runtime: Any = None
        with suppress(RuntimeError, KeyError):  # Called outside a graph, as a unit test may.
            self.runtime = get_runtime()
        if self.runtime is not None:
            self._read = get_config()["configurable"].get(_READ_STATE)
            if self._read is None:
                raise MemoryForgeError(
                    f"recall_failures cannot read a graph's state in LangGraph {version('langgraph')}. "
                    "Upgrade memoryforge-integrations, or install an earlier LangGraph."
                )

    @property
    def is_running(self) -> bool:
        return self._read is not None

    def get(self, key: str) -> Any:
        given = self._state.get(key) if isinstance(self._state, Mapping) else getattr(self._state, key, None)
        return self._read(key) if given is None and self._read and not self.lacks(key) else given

    def lacks(self, key: str) -> bool:
        if not self._read:
            return self.get(key) is None
        try:
            self._read(key)
        except KeyError:
            return True
        return False

    def require(self, *keys: str | None) -> None:
        if self.is_running and (missing := [key for key in keys if key and self.lacks(key)]):
            raise InvalidInputError(
                f"recall_failures needs the graph's state to declare {' and '.join(map(repr, missing))}."
            )
