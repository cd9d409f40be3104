"""An episode, which is what every kind of log is read into, and the format that spells it out."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from ...core.digests import digest
from ...core.experience.api import Experience
from ...core.experience.calls import as_text
from ...core.experience.results import Outcome
from ..json_lines import Item


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    tool: str
    args: Any
    ok: bool
    output: str


@dataclass(frozen=True, slots=True)
class Episode:
    """The tool calls of one task. Its `run` and its steps' ids are the same whenever the log is read."""

    run: str
    env: str
    task: str
    steps: list[Step]

    def record(self, experience: Experience, step: Step) -> Outcome:
        error, output = (None, step.output) if step.ok else (step.output, None)
        return experience.record(
            step.tool, step.args, error=error, output=output, task=self.task, run=self.run, call_id=step.id
        )


class EpisodeFormat:
    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def read(self, item: Item) -> Episode:
        fields = lowered(item.value)
        if not isinstance(fields["steps"], list):
            raise item.error('"steps" must be a list')
        steps = [_step(item, number, lowered(step)) for number, step in enumerate(fields["steps"], 1)]
        name, env, task = (text_of(fields.get(key)) for key in ("episode", "env", "task"))
        # A name alone will not do: two logs may both have an episode 1. A named episode may still grow.
        telling = steps[:1] if name else steps
        content = digest(name, env, task, [[each.tool, each.args, each.ok, each.output] for each in telling])
        self._seen[content] += 1
        return Episode(digest(content, self._seen[content]), env, task, steps)


def lowered(record: Any) -> Any:
    """A record with its own keys in lower case. A call's arguments keep theirs."""
    return {key.lower(): value for key, value in record.items()} if isinstance(record, dict) else record


def text_of(value: Any) -> str:
    return "" if value is None else as_text(value)


def _step(item: Item, number: int, step: Any) -> Step:
    if not isinstance(step, dict) or not isinstance(step.get("tool"), str) or not step["tool"]:
        raise item.error(f'step {number} needs "tool", the name of the tool')
    if step.get("ok") not in (True, False):
        raise item.error(f'step {number} needs "ok", which is true or false')
    return Step(str(number), step["tool"], step.get("args"), bool(step["ok"]), text_of(step.get("output")))
