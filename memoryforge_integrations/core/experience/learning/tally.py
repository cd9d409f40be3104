"""Counting events for `stats`. Pruning adds what it deletes to a row for each day, so no figure changes."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from ...storage.rows import events
from ...storage.rows.branch import Writer
from ...storage.rows.events import Event
from ...util.clock import microseconds
from ...util.digests import digest
from ..model.codec import decode_event, encode_event
from ..model.events import FAILURES, AnyEvent, CallEvent, GroupEvent, GuardEvent, RunEvent, Status, TallyEvent
from .other_calls import EXCLUDED


class Key(NamedTuple):
    """What is counted. All but the day are stored as they are, so the words never change.

    Attributes:
        section: "tools", with a tool and a lesson's id or "", or "groups", with a holdout and a group.
    """

    day: date
    section: str
    subject: str
    part: str
    name: str


def count(rows: Iterable[Event]) -> Counter[Key]:
    """The rows must come run by run, and each run's in order."""
    counts = Counter[Key]()
    for run in _runs(rows):
        for event in run:
            counts.update(dict(_counts_of(event, run)))
    return counts


def keep(writer: Writer, pruned: Sequence[Event]) -> None:
    """Save what `count` needs of these rows, which are about to go. The writer must lock the whole branch."""
    ids = {row.id for row in pruned}
    rows = events.of_runs(writer, sorted({row.run for row in pruned if row.run is not None}))
    counts, changed = Counter[Key](), list[AnyEvent]()
    for run in _runs(sorted([*rows, *(row for row in pruned if row.run is None)], key=_run_of)):
        for event in run:
            if event.id in ids:
                counts.update(dict(_counts_of(event, run)))
            elif (settled := _settled(event, run, ids)) != event:
                changed.append(settled)
    days = {key.day for key in counts}
    for row in events.fetch(writer, [id_of(day) for day in days]).values():
        counts.update(dict(_counts_of(decode_event(row), ())))
    events.put(writer, [encode_event(each) for each in (*changed, *(_tally(day, counts) for day in days))])


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def _run_of(row: Event) -> str:
    return row.run or ""


def _runs(rows: Iterable[Event]) -> Iterator[list[AnyEvent]]:
    return (list(map(decode_event, run)) for _, run in itertools.groupby(rows, _run_of))


def _counts_of(event: AnyEvent, run: Sequence[AnyEvent]) -> Iterator[tuple[Key, int]]:
    day = event.created_at.astimezone(UTC).date()
    # Of an excluded tool only the successes are stored.
    if isinstance(event, CallEvent) and event.tool != EXCLUDED:
        name = "failures" if event.status in FAILURES else "worked"
        yield Key(day, "tools", event.tool, event.lesson_id or "", name), 1
    elif isinstance(event, GuardEvent) and event.status is not Status.PROBE:
        name = f"{event.status} {event.then or _what_followed(event, run)}"
        yield Key(day, "tools", event.tool, event.lesson_id or "", name), 1
    elif isinstance(event, GroupEvent):
        totals = _totals(event, run)
        failures, worked = totals.get("failures", 0), totals.get("worked", 0)
        totals |= {"runs": 1, "failed_runs": min(failures, 1), "told": min(totals.get("told", 0), 1)}
        totals |= {"failures squared": failures**2, "worked squared": worked**2}
        for name, number in totals.items():
            yield Key(day, "groups", repr(event.holdout), event.status.value, name), number
    elif isinstance(event, TallyEvent):
        for section, subjects in event.counts.items():
            for subject, parts in subjects.items():
                for part, names in parts.items():
                    yield from ((Key(day, section, subject, part, name), n) for name, n in names.items())


def _what_followed(use: GuardEvent, run: Sequence[AnyEvent]) -> str:
    """The field of `Uses` that it counts in."""
    calls = [each for each in run if isinstance(each, CallEvent) and each.position > use.position]
    if use.status is Status.OBSERVED:
        calls = [each for each in calls if each.call == use.call]
    elif use.status is Status.HELD:
        # What became of a call that was held beside it says nothing of this one.
        beside = {each.call for each in run if isinstance(each, GuardEvent) and each.reply == use.reply != ""}
        calls = [each for each in calls if each.call == use.call or each.call not in beside]
    made = next((each for each in calls if each.tool == use.tool), None)
    if made is None:
        return "other_tool" if calls and use.status is Status.HELD else "no_call"
    ending = "failed" if made.status in FAILURES else "worked"
    # The same call after another one may have got the step that it lacked.
    return f"unchanged_{ending}" if made is calls[0] and made.call == use.call else ending


def _totals(group: GroupEvent, run: Iterable[AnyEvent]) -> dict[str, int]:
    """What a run's pruned events and these add up to."""
    totals = Counter(group.totals)
    for event in run:
        if isinstance(event, CallEvent) and event.tool != EXCLUDED:
            totals["failures" if event.status in FAILURES else "worked"] += 1
        elif event.status in (Status.ADVISED, Status.HELD):
            totals["told"] += 1
        elif isinstance(event, RunEvent):
            went_well = event.status is Status.RUN_SUCCEEDED
            totals["went_well"], totals["went_wrong"] = int(went_well), int(not went_well)
    return dict(+totals)


def _settled(event: AnyEvent, run: Sequence[AnyEvent], pruned: Collection[str]) -> AnyEvent:
    """An event that stays, with what it needs of those of its run that go."""
    if isinstance(event, GroupEvent):
        return replace(event, totals=_totals(event, (each for each in run if each.id in pruned)))
    if isinstance(event, GuardEvent) and event.status is not Status.PROBE and not event.then:
        then = _what_followed(event, run)
        if then != _what_followed(event, [each for each in run if each.id not in pruned]):
            return replace(event, then=then)
    return event


def id_of(day: date) -> str:
    return digest("tally", day.isoformat())


def _tally(day: date, counts: Counter[Key]) -> TallyEvent:
    nested: dict[str, dict[str, dict[str, dict[str, int]]]] = {}
    for key, number in sorted(counts.items()):
        if key.day == day and number:
            parts = nested.setdefault(key.section, {}).setdefault(key.subject, {})
            parts.setdefault(key.part, {})[key.name] = number
    at = midnight(day)
    return TallyEvent(id_of(day), Status.TALLY, "", None, None, microseconds(at), None, at, nested)
