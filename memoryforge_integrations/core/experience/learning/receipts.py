"""Receipts: each time that a lesson was used, joined to what the agent did next."""

from collections.abc import Iterable
from typing import Any, cast

from ...storage.rows import events
from ...storage.rows.branch import Reader
from ..model.codec import decode_event
from ..model.events import RECEIPTS, CallEvent, GuardEvent, Status
from ..model.results import Receipt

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
    receipts = []
    # Walking backwards, these hold what came next, by run and tool; a tool of None stands for any.
    next_outcome: dict[tuple[str | None, str | None], CallEvent] = {}
    next_proposal: dict[tuple[str | None, str], dict[str, Any]] = {}
    for event in map(decode_event, reversed(events.of_runs(reader, runs))):
        if not isinstance(event, CallEvent | GuardEvent):
            continue
        same_tool, any_tool = (event.run, event.tool), (event.run, None)
        if event.status is not Status.ADVISED:
            next_proposal[same_tool] = event.args
        if isinstance(event, CallEvent):
            next_outcome[same_tool] = next_outcome[any_tool] = event
            continue
        outcome = next_outcome.get(same_tool)
        if outcome is None and event.status is Status.HELD:
            outcome = next_outcome.get(any_tool)
        receipts.append(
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
    return receipts[::-1]
