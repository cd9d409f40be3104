"""The runs and calls that every kind of log is read into, and the reader of the episode format."""

import itertools
import math
import operator
from collections import Counter
from dataclasses import dataclass
from typing import Any

from ...core.experience.calls.call import as_text
from ...core.util.digests import digest
from ...guard import ToolResult
from ..json_lines import InputValue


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


class EpisodeFormat:
    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def read(self, item: InputValue) -> LoggedRun:
        fields = lowered(item.value)
        if not isinstance(fields["steps"], list):
            raise item.error('"steps" must be a list')
        steps = [_step(item, number, lowered(step)) for number, step in enumerate(fields["steps"], 1)]
        name, env, task = (text_of(fields.get(key)) for key in ("episode", "env", "task"))
        # A name alone will not do: two logs may both have an episode 1. A named episode may still grow.
        telling = steps[:1] if name else steps
        told = [[each.tool, each.args, not each.result.is_error, each.result.content] for each in telling]
        content = digest(name, env, task, told)
        self._seen[content] += 1
        return LoggedRun(
            digest(content, self._seen[content]), env, task, steps, _success_in(fields.get("reward"))
        )


def _success_in(reward: Any) -> bool | None:
    """A reward runs from 0 to 1. Some logs write it as text, or as true and false."""
    try:
        return None if math.isnan(number := float(reward)) else number >= 0.5
    except (TypeError, ValueError, OverflowError):
        return None


def lowered(record: Any) -> Any:
    """A record with its own keys in lower case. A call's arguments keep theirs."""
    return {key.lower(): value for key, value in record.items()} if isinstance(record, dict) else record


def text_of(value: Any) -> str:
    return "" if value is None else as_text(value)


def _step(item: InputValue, number: int, step: Any) -> FinishedCall:
    if not isinstance(step, dict) or not isinstance(step.get("tool"), str) or not step["tool"]:
        raise item.error(f'step {number} needs "tool", the name of the tool')
    if step.get("ok") not in (True, False):
        raise item.error(f'step {number} needs "ok", which is true or false')
    result = ToolResult(text_of(step.get("output")), is_error=not step["ok"])
    return FinishedCall(str(number), step["tool"], step.get("args"), result, number)
