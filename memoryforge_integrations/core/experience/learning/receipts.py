"""Reading runs back. A receipt is one use of a lesson, joined to what the agent did next."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, cast

from ...storage.rows import events
from ...storage.rows.branch import Reader
from ..model.codec import decode_event
from ..model.events import FEEDBACK, OUTCOMES, RECEIPTS, AnyEvent, CallEvent, GuardEvent, RunEvent, Status
from ..model.results import Outcome, Receipt, RunReport

_NEWEST = 1000


def read(reader: Reader, run: str | None, lesson_id: str | None = None) -> list[Receipt]:
    """One run's receipts, or those of the runs that have the newest; the oldest first."""
    if run is None:
        runs = sorted({event.run or "" for event in newest(reader, RECEIPTS, lesson_id)})
    else:
        runs = [run]
    return [receipt for receipt in of_runs(reader, runs) if lesson_id in (None, receipt.lesson_id)]


def newest(reader: Reader, statuses: Iterable[Status], lesson_id: str | None) -> list[events.Event]:
    found = (
        each for status in statuses for each in events.latest(reader, status, _NEWEST, lesson_id=lesson_id)
    )
    return sorted(found, key=lambda event: event.position)[-_NEWEST:]


def of_runs(reader: Reader, runs: list[str]) -> list[Receipt]:
    steps = _steps(list(map(decode_event, events.of_runs(reader, runs))))
    return [step for step in steps if isinstance(step, Receipt)]


def reports(reader: Reader, run: str | None) -> list[RunReport]:
    """One run, or those that have the newest events; the newest first."""
    latest = [] if run is not None else newest(reader, (*OUTCOMES, *RECEIPTS, *FEEDBACK), None)
    by_run = defaultdict(list)
    for row in events.of_runs(reader, sorted(filter(None, {run, *(each.run for each in latest)}))):
        by_run[row.run or ""].append(decode_event(row))
    return [_report(id, its_events) for id, its_events in reversed(by_run.items())]


def _report(id: str, its_events: Sequence[AnyEvent]) -> RunReport:
    feedback = next((each for each in its_events if isinstance(each, RunEvent)), None)
    tasks = (each.task for each in its_events if isinstance(each, CallEvent | RunEvent))
    return RunReport(
        id=id,
        task=next(filter(None, tasks), ""),
        created_at=its_events[0].created_at,
        steps=_steps(its_events),
        success=feedback.status is Status.RUN_SUCCEEDED if feedback else None,
        comment=feedback.comment if feedback else "",
        held_out=any(each.status is Status.HELD_OUT for each in its_events),
    )


def _steps(in_order: Sequence[AnyEvent]) -> list[Outcome | Receipt]:
    steps = list[Outcome | Receipt]()
    # Walking backwards, these hold what came next, by run and tool; a tool of None stands for any.
    next_outcome: dict[tuple[str | None, str | None], CallEvent] = {}
    next_proposal: dict[tuple[str | None, str], dict[str, Any]] = {}
    for event in reversed(in_order):
        if not isinstance(event, CallEvent | GuardEvent):
            continue
        same_tool, any_tool = (event.run, event.tool), (event.run, None)
        if event.status is not Status.ADVISED:
            next_proposal[same_tool] = event.args
        if isinstance(event, CallEvent):
            next_outcome[same_tool] = next_outcome[any_tool] = event
            steps.append(event.to_outcome())
            continue
        outcome = next_outcome.get(same_tool)
        if outcome is None and event.status is Status.HELD:
            outcome = next_outcome.get(any_tool)
        steps.append(
            Receipt(
                lesson_id=event.lesson_id or "",
                run=event.run or "",
                action=cast(Any, event.status.value),
                tool=event.tool,
                proposed=next_proposal.get(same_tool),
                outcome=outcome.to_outcome() if outcome else None,
                created_at=event.created_at,
            )
        )
    return steps[::-1]
