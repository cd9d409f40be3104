"""The runs and calls that every kind of log is read into."""

import itertools
import operator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from ...guard import ToolResult

_UNIQUE_ID_LENGTH = 16  # Providers make long random ids. A short one, like "call_0", comes again.


class LeftOut(StrEnum):
    """Why nothing is learned from a call in a log."""

    NO_RESULT = "calls with no result"
    NO_CALL = "results with no call"
    NO_ARGUMENTS = "calls whose arguments were not recorded"
    NOT_RUN = "calls that were held or declined"
    NOT_READ = "calls of a provider's built-in tools, or in an unknown form"


@dataclass(frozen=True, slots=True)
class LoggedCall:
    id: str  # The tool's name, in a log whose calls have no ids.
    tool: str
    args: Any

    def has_a_unique_id(self) -> bool:
        return len(self.id) >= _UNIQUE_ID_LENGTH and self.id != self.tool


@dataclass(frozen=True, slots=True)
class LoggedResult:
    call_id: str  # The tool's name, if the log gives no id.
    tool: str  # Empty if the log does not say.
    result: ToolResult

    def answers(self, call: LoggedCall) -> bool:
        """By id or, if either has none, by the tool's name."""
        return self.call_id == call.id or (self.tool == call.tool and self.tool in (self.call_id, call.id))


@dataclass(frozen=True, slots=True)
class FinishedCall:
    id: str
    tool: str
    args: Any
    result: ToolResult
    reply: int  # The steps of one reply ran side by side.


@dataclass(frozen=True, slots=True)
class LoggedRun:
    """The tool calls of one task. Its `run` and its steps' ids are the same whenever the log is read."""

    run: str
    env: str
    task: str
    steps: list[FinishedCall]
    success: bool | None = None  # How the whole run went, if the log says.

    def replies(self) -> list[list[FinishedCall]]:
        """The steps, grouped by the reply of the model's that asked for them."""
        reply = operator.attrgetter("reply")
        return [list(steps) for _, steps in itertools.groupby(sorted(self.steps, key=reply), reply)]
