"""Applying fixes to a plan, where that is safe without asking."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import InvalidInputError
from ..storage.branch import Reader
from .attempts import Status
from .calls import Call, is_whole, make_call
from .evidence import Evidence
from .fixes import Fix

FindFix = Callable[[Call], tuple[str, Fix] | None]

_FORMS = 'A plan is {"tool": ..., "args": {...}}, or {"steps": [...]} of those.'


def adapt(plan: Any, find_fix: FindFix) -> dict[str, Any]:
    """A copy with the fixes applied. `adapted_from_memory` names the first lesson used, or is None."""
    if not isinstance(plan, Mapping) or not ("tool" in plan or isinstance(plan.get("steps"), list | tuple)):
        raise InvalidInputError(_FORMS)
    adapted = copy.deepcopy(dict(plan))
    used = []
    for step in [adapted] if "tool" in adapted else adapted["steps"]:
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


def safe_fix(evidence: Evidence, reader: Reader, call: Call, task: str) -> tuple[str, Fix] | None:
    """A taught fix, or one learned for this very call on this very task. Any other is only advice."""
    taught = [
        (case.at, lesson.id, case.fix)
        for lesson in evidence.lessons_of(call.tool)
        for case in lesson.cases
        if case.taught and case.fix and case.covers(call.args)
    ]
    task_key = call.task_key(task)
    learned = [
        (failure.created_at, failure.lesson_id or "", failure.fix)
        for failure in evidence.history(reader, call.tool).of_call(call.key, Status.FAILED)
        if failure.fix and task_key and failure.task_key == task_key
    ]
    for candidates in (taught, learned):
        if usable := [candidate for candidate in candidates if is_whole(candidate[2].set)]:
            return max(usable, key=lambda candidate: candidate[:2])[1:]
    return None
