"""A lesson as one run is to see it. The tool's past tells whether its remedy holds for every call."""

import itertools
from dataclasses import replace

from ..cache import ExperienceCache
from ..calls.call import Call
from ..calls.describe import corrected_call
from ..calls.fix import Prerequisite, same_value
from ..learning import other_calls
from ..model.caller import Caller
from ..model.case import Case
from ..model.events import Status
from ..model.lesson import StoredLesson
from ..rules import compose, wording
from ..rules.audience import Audience, words_in
from ..rules.view import view_of
from ..rules.wording import ShownLesson
from .track_record import is_discredited

_RECENT_SUCCESSES = 200


def show(
    cache: ExperienceCache,
    lesson: StoredLesson,
    case: Case,
    caller: Caller,
    *,
    held: Call | None = None,
    trusts_tools: bool = True,
) -> ShownLesson:
    audience = Audience(caller.task, held.args if held else {}, caller.tools, trusts_tools)
    seen = view_of(lesson, case, audience, is_general=is_general(cache, lesson, case))
    # What cured this very error for another call says more than the error does.
    cured = (each for each in lesson.cases if each.fix and each.error == case.error and not each.retired)
    if not (case.has_remedy or case.taught) and (other := next(cured, None)):
        general = is_general(cache, lesson, other)
        seen = replace(seen, rule=view_of(lesson, other, audience, is_general=general).rule or seen.rule)
    if seen.rule and not case.taught and is_discredited(cache, seen, case, caller.run, in_a_hold=bool(held)):
        return ShownLesson(replace(seen, rule=""))
    # A comment comes back by itself, to its own user and never in a system prompt.
    if caller.sees_values and case.user == caller.user and case.comment is None:
        return ShownLesson(seen if trusts_tools else replace(seen, error=""), with_values=True)
    if held is None or case.taught:
        return ShownLesson(seen)
    if seen.rule and lesson.step and not lesson.step.program and lesson.step.subject in held.args:
        return ShownLesson(
            seen, correction=wording.step_for(lesson.step.tool, held.args[lesson.step.subject])
        )
    if case.fix and case.call == held.key and compose.is_portable(lesson.tool, case, audience):
        is_said = seen.rule and words_in("", case.fix.set) <= words_in(seen.rule)
        return ShownLesson(seen, correction="" if is_said else corrected_call(lesson.tool, case.fix))
    return ShownLesson(seen, complaint="" if seen.rule else compose.complaint(lesson.tool, case, audience))


def always_needs(cache: ExperienceCache, lesson: StoredLesson, step: Prerequisite) -> bool:
    made = (cache.history(tool).windows[Status.WORKED] for tool in (step.tool, other_calls.EXCLUDED))
    history = cache.history(lesson.tool)
    return other_calls.is_always_needed(step, lesson.failures, history, itertools.chain(*made))


def is_general(cache: ExperienceCache, lesson: StoredLesson, case: Case) -> bool:
    if lesson.step:
        return always_needs(cache, lesson, lesson.step)
    if not case.fix or case.taught:
        return True
    # Unless another call has worked with what the fix changed left as it was.
    changed = [*case.fix.set, *case.fix.drop]
    recent = itertools.islice(cache.history(lesson.tool).newest_first(Status.WORKED), _RECENT_SUCCESSES)
    return not any(
        all(same_value(each.args.get(name), case.args.get(name)) for name in changed) for each in recent
    )
