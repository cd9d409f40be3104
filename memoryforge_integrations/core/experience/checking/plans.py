"""Applying fixes to a plan, where that is safe without asking."""

import copy
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from ...errors import InvalidInputError
from ..cache import ExperienceCache
from ..calls.call import Call, is_whole, make_call
from ..calls.fix import Fix
from ..model.case import Case
from ..model.events import Status
from ..risk.tool_history import ToolHistory
from ..rules.audience import Audience
from ..rules.compose import is_portable

FindFix = Callable[[Call], tuple[str, Fix] | None]

_FORMS = 'A plan is {"tool": ..., "args": {...}}, or {"steps": [...]} of those.'


def adapt(plan: Any, find_fix: FindFix) -> dict[str, Any]:
    """A copy with the fixes applied. `adapted_from_memory` names the first lesson used, or is None."""
    if not isinstance(plan, Mapping) or not ("tool" in plan or isinstance(plan.get("steps"), list | tuple)):
        raise InvalidInputError(_FORMS)
    adapted = copy.deepcopy(dict(plan))
    used = []
    for step in [adapted] if "tool" in adapted else adapted["steps"]:
        if hasattr(step, "tool"):
            raise InvalidInputError(f"{_FORMS} Give each step as a dict, not a {type(step).__name__}.")
        # A step in prose, or one that calls no tool, stays as it is.
        if (
            not isinstance(step, dict)
            or "tool" not in step
            or not isinstance(step.get("args") or {}, Mapping)
        ):
            continue
        args = dict(step.get("args") or {})
        if found := find_fix(make_call(step["tool"], args)):
            lesson_id, fix = found
            step["args"], step["adapted_from_memory"] = copy.deepcopy(fix).applied_to(args), lesson_id
            used.append(lesson_id)
    return adapted | {"adapted_from_memory": next(iter(used), None)}


def taught_fix(cache: ExperienceCache, call: Call) -> tuple[str, Fix] | None:
    return _newest(
        (case.at, lesson.id, case.fix)
        for lesson in cache.lessons_of(call.tool)
        for case in lesson.cases
        if case.is_in_force and case.fix and case.covers(call)
    )


def learned_fix(history: ToolHistory, call: Call, task: str) -> tuple[str, Fix] | None:
    """A fix learned for this very call on this very task. Any other is only advice."""
    task_key = call.task_key(task)
    failures = [
        each for each in history.of_call(call.key, Status.FAILED) if task_key and each.task_key == task_key
    ]
    return _newest(
        (failure.created_at, failure.lesson_id or "", failure.fix)
        for failure in [each for each in failures if each.confirmed] or failures
        if failure.fix and is_portable(call.tool, Case.of(failure), Audience(task, call.args))
    )


def _newest(fixes: Iterable[tuple[datetime, str, Fix]]) -> tuple[str, Fix] | None:
    usable = [each for each in fixes if is_whole(each[2].set)]
    return max(usable, key=lambda each: each[:2])[1:] if usable else None
