"""Receipts: each time that a lesson was used, joined to what the agent did next."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, cast

from ...errors import ReadOnlyError
from ...storage.rows import events
from ...storage.rows.branch import Branch, Reader, Writer
from ..model.codec import decode_event, encode_event
from ..model.events import OUTCOMES, RECEIPTS, Attempt, Status
from ..model.results import Receipt

_NEWEST = 1000


def leave(branch: Branch, notes: list[Attempt]) -> None:
    """Store the notes that are not stored yet."""

    def write(writer: Writer) -> None:
        stored = events.fetch(writer, [note.id for note in notes])
        events.put(writer, [encode_event(note) for note in notes if note.id not in stored])

    if notes:
        with suppress(ReadOnlyError):  # A snapshot answers, and keeps no receipt.
            branch.write([note.id for note in notes], write)


def holds(reader: Reader, run: str) -> list[Attempt]:
    return [decode_event(event) for event in events.of_runs(reader, [run]) if event.status == Status.HELD]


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
    next_outcome: dict[tuple[str | None, str | None], Attempt] = {}
    next_proposal: dict[tuple[str | None, str], dict[str, Any]] = {}
    for attempt in map(decode_event, reversed(events.of_runs(reader, runs))):
        same_tool, any_tool = (attempt.run, attempt.tool), (attempt.run, None)
        if attempt.status is not Status.ADVISED:
            next_proposal[same_tool] = attempt.args
        if attempt.status in OUTCOMES:
            next_outcome[same_tool] = next_outcome[any_tool] = attempt
            continue
        outcome = next_outcome.get(same_tool)
        if outcome is None and attempt.status is Status.HELD:
            outcome = next_outcome.get(any_tool)
        receipts.append(
            Receipt(
                lesson_id=attempt.lesson_id or "",
                run=attempt.run or "",
                action=cast(Any, attempt.status.value),
                tool=attempt.tool,
                proposed=next_proposal.get(same_tool),
                outcome=outcome.to_outcome() if outcome else None,
                created_at=attempt.created_at,
            )
        )
    return receipts[::-1]
