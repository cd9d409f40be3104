"""Removing one user from the failure loop, in every version of its rows, while its rules stay.

A rule is composed from a case. Where only their case gave a rule, the case is replaced by that rule as any
run would be shown it, which by design holds nothing of an earlier request.
"""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from ..records import LESSON_KIND
from ..storage.admin import erasure
from ..storage.admin.erasure import Stored
from ..storage.rows import events, lineage
from ..storage.rows.branch import Reader, Writer
from ..storage.rows.old_versions import Version
from ..storage.rows.visibility import Point
from ..util.digests import digest
from ..versions.graph import Graph
from .cache import ExperienceCache
from .checking.advice import does_many_things
from .checking.schemas import needed_arguments
from .checking.showing import is_general
from .learning.feedback import NOBODY
from .model.case import ERASED, NO_REMEDY, Case, KeptRule
from .model.codec import call_events, decode_lesson, encode_event, encode_lesson
from .model.events import FAILURES, CallEvent, Status
from .model.lesson import StoredLesson
from .rules.audience import Audience, words_in
from .rules.view import view_of

_FAILURES_LOOKED_AT = 200


def erase_events(writer: Writer, user: str) -> int:
    """Erase their events and their part of each lesson, and return how many events they had."""
    traces = _Traces(writer, user)
    # The lessons come first: what a rule says depends on the calls that are about to go.
    stored = erasure.memories_where(writer, "kind", [LESSON_KIND])
    lessons = [(version, decode_lesson(entry)) for version, entry in stored]
    changed = [(version, new) for version, old in lessons if (new := traces.without(old, version)) != old]
    for version, lesson in changed:
        if lesson.cases:
            erasure.rewrite(writer, version, encode_lesson(lesson))
    erasure.remove(writer, "memory", [version for version, lesson in changed if not lesson.cases])

    for version, failure in traces.fixed_by_them:
        erasure.rewrite(writer, version, encode_event(replace(failure, **NO_REMEDY, fixed_call=None)))
    # A hold needs a failure to time its cool-down from.
    kept = {case.outcome_id: case for _, lesson in changed for case in lesson.cases if case.user == ERASED}
    for version, row in traces.events:
        if row.id in kept:
            erasure.rewrite(writer, version, encode_event(_bare(call_events([row])[0], kept[row.id])))
    erasure.remove(writer, "event", [version for version, row in traces.events if row.id not in kept])
    return len(traces.ids)


class _Traces:
    """What a namespace's events tell of one user."""

    def __init__(self, reader: Reader, user: str) -> None:
        self._reader, self._user, self._graph = reader, user, Graph(lineage.origins_of(reader))
        named = erasure.events_with(reader, {("user", user)})
        # `experience.record` names no user, and late feedback may not.
        of_runs = erasure.events_where(reader, "run", {row.run for _, row in named if row.run is not None})
        self.events = named + [each for each in of_runs if each.value.details.get("user", NOBODY) == NOBODY]
        self.ids = {row.id for _, row in self.events}
        self._tasks = {row.details.get("task") for _, row in self.events}

        stored = erasure.events_where(reader, "status", FAILURES)
        self._failures_kept = Counter({row.id: row.lesson_id for _, row in stored}.values())
        others = [Stored(version, call_events([row])[0]) for version, row in stored if row.id not in self.ids]
        self._others_tasks = {failure.task for _, failure in others}
        # A fix holds the values of the call that worked. If that was pruned, it may have been theirs.
        fixes = erasure.events_where(reader, "id", {each.fixed_by for _, each in others if each.fixed_by})
        others_fixes = {row.id for _, row in fixes if row.status != Status.PRUNED} - self.ids
        self.fixed_by_them = [
            each for each in others if each.value.fix and each.value.fixed_by not in {None} | others_fixes
        ]

    def without(self, lesson: StoredLesson, version: Version) -> StoredLesson:
        cases = {case.call + str(bool(case.taught)): self._cleaned(case) for case in lesson.cases}
        rest = replace(lesson, cases=tuple(filter(None, cases.values())))
        rest = replace(rest, tasks=tuple(task for task in lesson.tasks if self._may_keep(task, lesson, rest)))
        if rest.cases == lesson.cases:
            return rest
        reader = self._reader.at(self._graph.layers(Point(version.line, version.died - 1)))
        return _with_rules_of(lesson, self._refilled(rest, reader), reader)

    def _cleaned(self, case: Case) -> Case | None:
        if case.taught:
            # The call and the advice are the operator's. The rest was copied from a failure.
            task = "" if case.task in self._tasks else case.task
            return (
                replace(case, error="", task=task, outcome_id=None) if case.outcome_id in self.ids else case
            )
        if case.user == self._user or case.outcome_id in self.ids:
            return None
        return replace(case, **NO_REMEDY, reflection=None) if case.fix and case.fixed_by in self.ids else case

    def _may_keep(self, task: str, lesson: StoredLesson, rest: StoredLesson) -> bool:
        if task in self._others_tasks or any(case.task == task for case in rest.cases):
            return True
        # A task names no user, so it may be theirs once its failure has been pruned.
        return task not in self._tasks and self._failures_kept[lesson.id] >= lesson.failures

    def _refilled(self, lesson: StoredLesson, reader: Reader) -> StoredLesson:
        """With the cases of other users that theirs had displaced."""
        known, stripped = {case.call for case in lesson.cases}, {each.value.id for each in self.fixed_by_them}
        for status in FAILURES:
            rows = events.latest(reader, status, _FAILURES_LOOKED_AT, tool=lesson.tool, lesson_id=lesson.id)
            for failure in reversed(call_events(rows)):
                if failure.id not in self.ids and failure.call not in known and failure.user != ERASED:
                    known.add(failure.call)
                    case = Case.of(failure)
                    lesson = lesson.with_case(replace(case, **NO_REMEDY) if failure.id in stripped else case)
        return lesson


def _with_rules_of(whole: StoredLesson, rest: StoredLesson, reader: Reader) -> StoredLesson:
    """What is left of a lesson, with every rule that the whole gave."""
    cache = ExperienceCache()

    def rule(lesson: StoredLesson, case: Case, *, trusts_tools: bool = True) -> str:
        general = cache.read_through(reader, lambda: is_general(cache, lesson, case))
        return view_of(lesson, case, Audience(trusts_tools=trusts_tools), is_general=general).rule

    learned = (case for case in whole.cases if whole.is_live(case) and not case.taught)
    for case in sorted(learned, key=lambda case: not (case.step or case.instead)):
        text = rule(whole, case)
        if not text or any(rule(rest, each) == text for each in rest.cases if rest.is_live(each)):
            continue
        kept = KeptRule(
            text, rule(whole, case, trusts_tools=False), needed_arguments(case, text), does_many_things(whole)
        )
        bare = Case(digest(ERASED, text), {}, "", "", case.at, user=ERASED, confirmed=case.confirmed)
        if case.step or case.instead:
            kept = replace(kept, text="", composed="")
            bare = replace(bare, step=case.step, instead=case.instead, outcome_id=case.outcome_id)
        elif same := [each for each in rest.cases if each.call == case.call and not each.taught]:
            bare = same[0] if rest.is_live(same[0]) and not same[0].has_remedy else bare  # Another user's.
        elif _is_told_by(text, whole.tool, case):
            bare = replace(bare, call=case.call, args=case.args, fix=case.fix, outcome_id=case.outcome_id)
        rest = rest.with_case(replace(bare, kept=kept))
    return rest


def _is_told_by(rule: str, tool: str, case: Case) -> bool:
    """Whether the rule itself has every word of the call and its fix, so that the call may still be held."""

    def is_told(args: dict[str, Any]) -> bool:
        plain = all(isinstance(value, str | bool) for value in args.values())
        text = " ".join([*args, *(value for value in args.values() if isinstance(value, str))])
        return plain and bool(re.fullmatch(r"[\w -]*", text)) and words_in(text) <= words_in(f"{tool} {rule}")

    return case.comment is None and is_told(case.args) and is_told(case.fix.set if case.fix else {})


def _bare(failure: CallEvent, case: Case) -> CallEvent:
    """A failure with no more in it than its case now has."""
    columns = failure.id, failure.status, failure.tool, None, failure.lesson_id, failure.position, None
    remedy: dict[str, Any] = {"fix": case.fix, "step": case.step, "instead": case.instead}
    return CallEvent(*columns, failure.created_at, case.call, case.args, ERASED, error="", **remedy)
