"""What a world is made of: tools with a quirk that their schemas hide, and tasks that meet it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

Action = tuple[Hashable, ...]
Call = tuple[str, dict[str, Any]]
Tool = Callable[..., str]


class Failed(str):
    """An error that a tool returns. The agent gets plain text; only the scoring knows that it failed."""


@dataclass
class State:
    """What the tools of one task share."""

    first_task: bool
    actions: list[Action] = field(default_factory=list)

    def act(self, *action: Hashable) -> None:
        """Note a change that took effect, without regard to case or to the marks around a text."""
        self.actions.append(tuple(plain(part) if isinstance(part, str) else part for part in action))

    def ensure(self, *action: Hashable) -> None:
        """Note a change that it does no harm to repeat."""
        self.act(*action)
        self.actions = list(dict.fromkeys(self.actions))


@dataclass(frozen=True)
class Task:
    """A request, and calls that fulfil it. Any calls with the same effects are as good."""

    request: str
    solution: list[Call]


@dataclass(frozen=True)
class World:
    name: str
    quirk: str
    tools: Callable[[State], list[Tool]]
    tasks: list[Task]
    complaint: str = ""  # If set, the user gives feedback on each task, and says this when it went wrong.

    def wanted(self, task: Task) -> list[Action]:
        """The effects of the task's solution, when luck plays no part."""
        state = State(first_task=False)
        tools = {tool.__name__: tool for tool in self.tools(state)}
        for name, args in task.solution:
            tools[name](**args)
        return state.actions


def task(request: str, tool: str, /, *, after: Call | None = None, **args: Any) -> Task:
    """A task that one call fulfils, if need be `after` another."""
    return Task(request, [after, (tool, args)] if after else [(tool, args)])


def plain(text: str) -> str:
    return text.strip(" \n.!'\"").casefold()
