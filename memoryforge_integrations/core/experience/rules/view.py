"""The public `Lesson`: a stored lesson seen through one of its cases, with its rule."""

import copy
from dataclasses import replace

from ..model.case import Case
from ..model.lesson import StoredLesson
from ..model.results import Lesson
from . import compose
from .audience import Audience


def view_of(
    lesson: StoredLesson,
    case: Case | None = None,
    audience: Audience | None = None,
    *,
    is_general: bool = True,
) -> Lesson:
    """By default through its leading case, and with the rule that any run may be told."""
    case = case or lesson.leading_case
    case = replace(case, reflection=lesson.reflection_on(case), kept=lesson.kept_for(case))
    others = [other for other in lesson.cases if not (other.taught or other.retired)]
    return Lesson(
        id=lesson.id,
        tool=lesson.tool,
        error=case.error,
        args=copy.deepcopy(case.args),
        fix=copy.deepcopy(case.fix.set) if case.fix else None,
        drop=list(case.fix.drop) if case.fix else [],
        advice=lesson.account_of(case),
        failures=lesson.failures,
        confidence=lesson.confidence,
        active=lesson.is_live(case),
        taught=bool(case.taught),
        reflection=case.reflection,
        confirmed=case.confirmed,
        holds_by_args=case.holds_by_args,
        rule=compose.rule(lesson.tool, case, others, audience or Audience(), is_general=is_general),
    )
