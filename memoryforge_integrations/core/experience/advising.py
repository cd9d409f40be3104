"""What a run is told before it plans: the lessons for its task or its tools, and its user's comments."""

import itertools
from collections.abc import Callable, Hashable, Sequence, Set
from functools import partial

from ..util import clock
from ..util.digests import digest
from .checking.advice import does_many_things, for_any_task, most_frequent
from .checking.schemas import contradicts
from .checking.showing import show
from .checking.track_record import rule_key
from .failures.frameworks import UNKNOWN_TOOL
from .learning import feedback
from .model.caller import Caller
from .model.case import Case
from .model.events import GuardEvent, RunEvent, Status
from .model.lesson import StoredLesson
from .model.results import Lesson
from .rules.wording import ShownLesson
from .service import Service

_LESSONS_LOOKED_AT = 20  # For each one that is wanted. Many may have nothing new to tell.


def advise(
    service: Service,
    caller: Caller,
    k: int,
    applies: Callable[[StoredLesson], bool],
    applies_key: Hashable,
    *,
    suits_the_task: Callable[[StoredLesson], bool] = lambda _: True,
    briefing_tokens: int = 0,
    needs_words: bool = False,
    trusts_tools: bool = True,
) -> list[ShownLesson]:
    """The `k` lessons for a task, and then the most frequent ones, as far as the tokens go.

    Args:
        applies_key: Equal for functions that let the same lessons through.
        needs_words: Pass over the lessons that tell the run nothing new.
    """
    if not k:
        return []
    candidates = service.read(lambda: service.adviser.candidates(service.cache.lessons, applies_key, applies))
    ranked = candidates.rank(service.cleaned(caller, caller.task), service.cosines, only_closest=needs_words)
    chosen: dict[str, ShownLesson] = {}
    for lesson, cases in itertools.islice(ranked, _LESSONS_LOOKED_AT * max(k, 3)):
        said = list(chosen.values()) if needs_words else None
        if suits_the_task(lesson) and (shown := _shown(service, lesson, cases, caller, said, trusts_tools)):
            chosen[lesson.id] = shown
            if len(chosen) == k:
                break
    frequent = most_frequent(list(filter(suits_the_task, candidates.lessons))) if briefing_tokens else []
    for lesson, cases in frequent:
        has_a_rule = any(each.lesson.tool == lesson.tool for each in chosen.values())
        if lesson.id not in chosen and (does_many_things(lesson) or not has_a_rule):
            said = list(chosen.values()) if needs_words else None
            shown = _shown(service, lesson, cases, caller, said, trusts_tools)
            if shown and shown.tokens <= briefing_tokens:
                chosen[lesson.id], briefing_tokens = shown, briefing_tokens - shown.tokens
    if caller.run is not None:
        _store_advice(service, list(chosen.values()), caller)
    return list(chosen.values())


def advise_by_tool(service: Service, caller: Caller, k: int, names: Set[str]) -> dict[str, list[ShownLesson]]:
    """For each of these tools' descriptions, up to `k` lessons that quote none of the tool's words."""
    chosen: dict[str, list[ShownLesson]] = {}
    for lesson, cases in for_any_task([each for each in service.lessons() if each.tool in names]):
        told, cases = chosen.get(lesson.tool, []), [case for case in cases if case.error != UNKNOWN_TOOL]
        if len(told) < k and (new := _shown(service, lesson, cases, caller, told, trusts_tools=False)):
            chosen[lesson.tool] = [*told, new]
    _store_advice(service, [each for told in chosen.values() for each in told], caller)
    return chosen


def comments(service: Service, caller: Caller) -> list[RunEvent]:
    """What this user said after similar tasks."""
    if not service.read(lambda: bool(service.cache.feedback())):
        return []
    said = service.access.read(lambda reader: feedback.comments_of(reader, caller.user))
    if not (comments := [each for each in said if each.run != caller.run]):
        return []
    return service.adviser.comments_on(comments, service.cleaned(caller, caller.task), service.cosines)


def _shown(
    service: Service,
    lesson: StoredLesson,
    cases: Sequence[Case],
    caller: Caller,
    told: Sequence[ShownLesson] | None,
    trusts_tools: bool,
) -> ShownLesson | None:
    """The lesson through its first case that fits the tools and, given `told`, says something new."""
    said = {sentence for each in told or () for sentence in each.sentences}
    for case in cases:
        if not (caller.tools and contradicts(caller.tools, lesson.tool, case)):
            look = partial(show, service.cache, lesson, case, caller, trusts_tools=trusts_tools)
            shown = service.read(look, fresh=False)
            if told is None or set(shown.sentences) - said:
                return shown
    return None


def _store_advice(service: Service, shown: list[ShownLesson], caller: Caller) -> None:
    if shown:
        uses = service.read(
            lambda: [_advice_receipt(service, each.lesson, caller) for each in shown], fresh=False
        )
        service.store_receipts(uses)


def _advice_receipt(service: Service, lesson: Lesson, caller: Caller) -> GuardEvent:
    return GuardEvent(
        id=digest(Status.ADVISED, caller.run, lesson.id),
        status=Status.ADVISED,
        tool=lesson.tool,
        run=caller.run,
        lesson_id=lesson.id,
        position=service.cache.next_position(),
        risk=None,
        created_at=clock.now(),
        user=caller.user,
        rule=rule_key(lesson.rule),
    )
