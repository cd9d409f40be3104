"""The episode format: one task and its tool calls."""

import math
from collections import Counter
from typing import Any

from ...core.util.digests import digest
from ...guard import ToolResult
from ..json_lines import InputValue
from .fields import Fields, fields_of, list_of, text_of
from .runs import FinishedCall, LoggedRun


def is_episode(fields: Fields) -> bool:
    """Other formats have `steps` too."""
    steps = list_of(fields.get("steps"))
    return "steps" in fields and (not steps or any(fields_of(step).keys() & {"tool", "ok"} for step in steps))


class EpisodeFormat:
    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def read(self, item: InputValue) -> LoggedRun:
        fields = fields_of(item.value)
        if not isinstance(fields["steps"], list):
            raise item.error('"steps" must be a list')
        steps = [_step(item, number, fields_of(step)) for number, step in enumerate(fields["steps"], 1)]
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


def _step(item: InputValue, number: int, step: Fields) -> FinishedCall:
    if not isinstance(step.get("tool"), str) or not step["tool"]:
        raise item.error(f'step {number} needs "tool", the name of the tool')
    if step.get("ok") not in (True, False):
        raise item.error(f'step {number} needs "ok", which is true or false')
    result = ToolResult(text_of(step.get("output")), is_error=not step["ok"])
    return FinishedCall(str(number), step["tool"], step.get("args"), result, number)
