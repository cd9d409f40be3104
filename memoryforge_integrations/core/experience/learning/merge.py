"""How lessons and outcomes merge: what both sides learned adds up, and what both saw counts once."""

from collections.abc import Sequence
from dataclasses import replace

from ...storage.rows import events
from ...storage.rows.branch import Reader, Writer
from ...storage.rows.events import Event
from ...storage.rows.memories import Entry
from ...versions.three_way import Sides
from ..model.case import NO_REMEDY, Case
from ..model.codec import decode_event, decode_lesson, encode_lesson
from ..model.events import FAILURES, CallEvent, GuardEvent, RunEvent, Status
from ..model.lesson import StoredLesson
from .provenance import cited_outcomes

_COUNTED = (*FAILURES, Status.PRUNED)


class ExperienceMerger:
    def lesson(self, sides: Sides[Entry], shared: Sequence[Sides[Event]]) -> Entry:
        ours, theirs = decode_lesson(sides[1]), decode_lesson(sides[2])
        base = decode_lesson(sides[0]) if sides[0] else None
        if base and base.created_at < min(ours.created_at, theirs.created_at):
            # Both forgot it and met it again, so neither holds anything of the base's.
            base, shared = None, [(None, own, other) for _, own, other in shared]
        base = base or StoredLesson(ours.id, "", ours.created_at)
        failures = ours.failures + theirs.failures - base.failures - _on_both_sides(shared, _COUNTED)
        retired_twice = _on_both_sides(shared, [Status.RETIRED])
        retirements = ours.retirements + theirs.retirements - base.retirements - retired_twice
        # A side that forgot the lesson and met it again has counted from nothing.
        failures = max(failures, min(ours.failures, theirs.failures))

        merged = replace(
            ours,
            created_at=min(ours.created_at, theirs.created_at),
            failures=failures,
            retirements=min(max(retirements, 0), failures),
            cases=(),
            wording=theirs.wording if ours.wording == base.wording else ours.wording,
            tasks=(*(task for task in theirs.tasks if task not in base.tasks + ours.tasks), *ours.tasks),
        )
        for case in sorted(_cases(base, ours, theirs), key=lambda case: case.at):
            merged = merged.with_case(case)
        return encode_lesson(merged)

    def lesson_of(self, event: Event) -> str | None:
        return event.lesson_id or event.details.get("counted_by")

    def event(self, base: Event | None, ours: Event | None, theirs: Event | None) -> Event | None:
        if ours and theirs:
            # Each branch prunes by its own window, so a pruned outcome never replaces a whole one.
            changed = [side for side in (ours, theirs) if side != base and side.status != Status.PRUNED]
            # A remedy that one side took back stays so, though the other confirmed it.
            if base and (remedy := base.details.get("fixed_by")):
                open_sides = [side for side in changed if side.status == Status.FAILED]
                if any(not side.details.get("fixed_by") for side in open_sides):
                    changed = [
                        s for s in changed if s not in open_sides or s.details.get("fixed_by") != remedy
                    ]
            # Caches know an event by its position.
            return replace(max(changed, key=_progress), position=ours.position) if changed else ours
        only = ours or theirs
        return None if only == base else only

    def restore_cited(self, writer: Writer, sides: Sequence[Reader]) -> None:
        missing = cited_outcomes(writer)
        for reader in (writer, *sides):
            found = events.fetch(reader, sorted(missing)).values()
            whole = [event for event in found if event.status != Status.PRUNED]
            if reader is not writer:
                events.put(writer, whole)
            missing -= {event.id for event in whole}


def _on_both_sides(shared: Sequence[Sides[Event]], statuses: Sequence[Status]) -> int:
    """How many events came to have one of these statuses on each side separately."""

    def has(event: Event | None) -> bool:
        return event is not None and event.details.get("was", event.status) in statuses

    return sum(has(ours) and has(theirs) and not has(base) for base, ours, theirs in shared)


def _progress(event: Event) -> tuple[bool, bool, bool]:
    """Of two states of one event, the one that has come further is kept."""
    state = decode_event(event)
    if isinstance(state, RunEvent):
        return state.status is Status.RUN_FAILED, bool(state.comment), state.reflected
    has_remedy = isinstance(state, CallEvent) and state.has_remedy
    return state.status is Status.RETIRED, has_remedy, isinstance(state, GuardEvent) and state.passed


def _cases(base: StoredLesson, ours: StoredLesson, theirs: StoredLesson) -> list[Case]:
    before, own, other = (
        {(case.call, bool(case.taught)): case for case in lesson.cases} for lesson in (base, ours, theirs)
    )
    cases = []
    for key in own | other:
        if changed := [side[key] for side in (own, other) if key in side and side[key] != before.get(key)]:
            cases.append(_latest(_without_withdrawn(before.get(key), changed)))
        elif key in own and key in other:
            cases.append(own[key])
    # If each side dropped what the other kept, ours stay: a lesson cannot be without a case.
    return cases or list(own.values())


def _without_withdrawn(base: Case | None, cases: list[Case]) -> list[Case]:
    """A remedy that one side took back stays so, though the other still has it."""
    if not (base and base.fixed_by) or all(case.has_remedy or case.retired for case in cases):
        return cases
    return [replace(case, **NO_REMEDY) if case.fixed_by == base.fixed_by else case for case in cases]


def _latest(cases: Sequence[Case]) -> Case:
    latest = max(cases, key=lambda case: (case.at, case.retired, case.has_remedy))
    fixed = next((case for case in cases if case.has_remedy and not case.retired), None)
    return latest.with_remedy_of(fixed) if fixed and not (latest.taught or latest.retired) else latest
