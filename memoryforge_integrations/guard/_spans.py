"""The guard's spans and counters, as decorators of `Run`'s methods. `docs/evidence.md` lists them."""

from collections.abc import Sequence
from typing import Protocol

from ..core.experience.calls.call import Call
from ..core.experience.failures.frameworks import UNKNOWN_TOOL
from ..core.experience.model.results import Outcome
from ..core.experience.rules.wording import ShownLesson, before_planning
from ..core.telemetry import Attributes, count, if_captured, traced
from ._decision import Decision

_TOOL, _LESSONS, _TEXT = "gen_ai.tool.name", "memoryforge.lesson.ids", "memoryforge.text"


class _Run(Protocol):
    id: str

    @property
    def held_out(self) -> bool: ...


def _of(run: _Run) -> dict[str, object]:
    return {"memoryforge.run.id": run.id, "memoryforge.held_out": run.held_out}


def _advised(shown: Sequence[ShownLesson], run: _Run, *_: object) -> Attributes:
    for each in shown:
        count("memoryforge.advice", {_TOOL: each.lesson.tool})
    ids = [each.lesson.id for each in shown]
    return _of(run) | {_LESSONS: ids, _TEXT: if_captured(before_planning(shown))}


def _reviewed(decisions: Sequence[Decision], run: _Run, calls: Sequence[Call], *_: object) -> Attributes:
    held = [(call.tool, each) for call, each in zip(calls, decisions, strict=True) if each.lessons]
    for tool, _decision in held:
        count("memoryforge.holds", {_TOOL: tool})
    return _of(run) | {
        "memoryforge.hold": bool(held),
        _TOOL: held[0][0] if held else None,
        _LESSONS: [each.lessons[0].id for _, each in held],
        _TEXT: if_captured("\n".join(each.message for _, each in held)),
    }


def _recorded(outcome: Outcome, run: _Run, *_: object, **__: object) -> Attributes:
    # A name that a model made up may be any text, and each would start a time series.
    tool = "_OTHER" if outcome.error == UNKNOWN_TOOL else outcome.tool
    counted = {_TOOL: tool, "memoryforge.ending": outcome.ending, "memoryforge.held_out": run.held_out}
    count("memoryforge.calls", counted)
    return _of(run) | counted | {_LESSONS: [outcome.lesson_id] if outcome.lesson_id else []}


def _finished(_result: None, run: _Run, success: bool, *_: object, **__: object) -> Attributes:
    return _of(run) | {"memoryforge.success": success}


advise = traced("memoryforge.advise", _advised)
review = traced("memoryforge.review", _reviewed)
record = traced("memoryforge.record", _recorded)
finish = traced("memoryforge.finish", _finished)
