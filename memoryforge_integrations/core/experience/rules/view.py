"""The public `Lesson`: a stored lesson seen through one of its cases, with its rule."""

import copy
import re
from collections.abc import Hashable
from dataclasses import replace

from ...util.lru import LRU
from ..calls.call import as_text
from ..model.case import Case
from ..model.lesson import StoredLesson
from ..model.results import Lesson
from . import compose
from .audience import Audience

_RULES_OF_A_LESSON = 64

# Each holds its lesson, so that no other gets its id.
_composed: LRU[tuple[StoredLesson, str, dict[Hashable, str]]] = LRU(256)


def view_of(
    lesson: StoredLesson,
    case: Case | None = None,
    audience: Audience | None = None,
    *,
    is_general: bool = True,
) -> Lesson:
    """By default through its leading case, and with the rule that any run may be told."""
    case = case or lesson.leading_case
    is_reworded = lesson.wording and not case.taught
    rule = lesson.wording if is_reworded else _rule(lesson, case, audience or Audience(), is_general)
    return Lesson(
        id=lesson.id,
        tool=lesson.tool,
        error=case.error,
        args=copy.deepcopy(case.args),
        fix=copy.deepcopy(case.fix.set) if case.fix else None,
        drop=list(case.fix.drop) if case.fix else [],
        advice=lesson.account_of(_completed(lesson, case)),
        failures=lesson.failures,
        confidence=lesson.confidence,
        active=lesson.is_live(case),
        taught=bool(case.taught),
        reflection=lesson.reflection_on(case),
        confirmed=case.confirmed,
        holds_by_args=case.holds_by_args,
        rule=rule,
        first=(case.step.program or case.step.tool) if case.step else None,
        instead=case.instead,
    )


def _completed(lesson: StoredLesson, case: Case) -> Case:
    return replace(case, reflection=lesson.reflection_on(case), kept=lesson.kept_for(case))


def _text_of(lesson: StoredLesson) -> str:
    said = (
        f"{c.error} {as_text(c.args)} {as_text(c.fix and c.fix.set)} {c.reflection}" for c in lesson.cases
    )
    return " ".join([lesson.tool, *said]).lower()


def _is_in(word: str, text: str) -> bool:
    """As a part too, since a name such as `orderId` is split. A number is never split."""
    return word in text and (not word.isdigit() or word in re.findall(r"\d+", text))


def _rule(lesson: StoredLesson, case: Case, audience: Audience, is_general: bool) -> str:
    """Composing takes a millisecond. Of a run's words, only those that the lesson has can change a rule."""
    _, text, rules = _composed.obtain(id(lesson), lambda: (lesson, _text_of(lesson), {}))
    others = [other for other in lesson.cases if not (other.taught or other.retired)]

    def composed(audience: Audience) -> str:
        return compose.rule(lesson.tool, _completed(lesson, case), others, audience, is_general=is_general)

    if not any(case is each for each in lesson.cases):
        return composed(audience)
    words, tools = " ".join(sorted(word for word in audience.words if _is_in(word, text))), audience.tools
    schema = tools and (tools.names, tools.words(lesson.tool), repr(tools.arguments(lesson.tool)))
    key = id(case), is_general, words, schema, audience.trusts_tools
    if (rule := rules.get(key)) is None:
        if len(rules) >= _RULES_OF_A_LESSON:
            rules.clear()
        rules[key] = rule = composed(Audience(words, {}, tools, audience.trusts_tools))
    return rule
