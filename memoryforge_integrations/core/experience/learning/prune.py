"""`expire()`'s part in the failure loop: dropping outcomes that nothing reads or cites any more."""

import functools

from ...storage.rows import events
from ...storage.rows.branch import Branch, Reader, Writer
from ..model.codec import call_events, encode_event
from ..model.events import OUTCOMES, Status
from ..risk.tool_history import WINDOWS
from . import receipts, tally
from .provenance import cited_outcomes

_OUTCOMES_PER_TRANSACTION = 1000


def prune(branch: Branch) -> None:
    for tool, status in branch.read(_overfull_windows):
        after: int | None = 0
        while after is not None:
            after = branch.write(None, functools.partial(_prune_some, tool, status, after))


def _overfull_windows(reader: Reader) -> list[tuple[str, Status]]:
    return [
        (tool, status)
        for status in OUTCOMES
        for tool in events.tools_with_more_than(reader, status, WINDOWS[status])
    ]


def _prune_some(tool: str, status: Status, after: int, writer: Writer) -> int | None:
    """Prune the next outcomes past this position. Returns where to go on, or None at the window's edge."""
    old = events.before_newest(writer, tool, status, WINDOWS[status], after, _OUTCOMES_PER_TRANSACTION)
    if not old:
        return None
    cited = _cited(writer, sorted({event.run for event in old if event.run is not None}))
    rows = [row for row in old if row.id not in cited]
    tally.keep(writer, rows)
    unused = call_events(rows)
    events.put(writer, [encode_event(outcome.pruned()) for outcome in unused if outcome.has_call_id])
    events.delete_ids(writer, [outcome.id for outcome in unused if not outcome.has_call_id])
    return old[-1].position


def _cited(reader: Reader, runs: list[str]) -> set[str]:
    by_receipts = {receipt.outcome.id for receipt in receipts.of_runs(reader, runs) if receipt.outcome}
    return cited_outcomes(reader) | by_receipts


def is_due_after(event: object) -> bool:
    return False


def now_and_then(branch: Branch, written: object) -> None:
    pass
