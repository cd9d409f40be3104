"""Dropping the events that nothing reads or cites any more, so that a store's size levels off."""

import functools
import logging
import math
import zlib
from collections.abc import Iterable

from ...errors import MemoryForgeError, for_log
from ...storage.rows import events, old_versions
from ...storage.rows.branch import Branch, Reader, Writer
from ..model.change import NewEvent
from ..model.codec import call_events, encode_event
from ..model.events import FEEDBACK, GROUPS, OUTCOMES, RECEIPTS, Status
from ..risk.tool_history import WINDOWS
from . import receipts, tally
from .provenance import cited_outcomes

logger = logging.getLogger("memoryforge")

EVERY = 500  # Events, on average.
# For each tool. Receipts go first, since they cite outcomes. Feedback may come long after its run.
KEPT = dict.fromkeys(RECEIPTS, 1000) | dict.fromkeys((*GROUPS, *FEEDBACK), 10_000) | {Status.PRUNED: 2000}

_PER_TRANSACTION = 250


def prune(branch: Branch, most: float = math.inf) -> None:
    """Stop after about `most` events."""
    for tool, status, kept in branch.read(_overfull):
        after: int | None = 0
        while after is not None and most > 0:
            after, pruned = branch.write(None, functools.partial(_prune_some, tool, status, kept, after))
            most -= pruned


def is_due_after(written: Iterable[NewEvent | None]) -> bool:
    """Drawn by id and not counted, so that processes which each store a few events prune too."""
    return any(event and zlib.crc32(event.id.encode()) % EVERY == 0 for event in written)


def catch_up(branch: Branch) -> None:
    """Prune a few times as much as was written since the last time. It never fails a write."""
    try:
        prune(branch, 6 * EVERY)
    except MemoryForgeError as error:
        logger.info("Old outcomes are pruned later. %s", for_log(error))


def _overfull(reader: Reader) -> list[tuple[str, Status, int]]:
    limits = KEPT | {status: WINDOWS[status] for status in OUTCOMES}
    counts = events.counts_above(reader, min(limits.values()))
    counts.pop((Status.PRUNED, ""), None)  # See `CallEvent.pruned`.
    return [
        (tool, status, kept)
        for status, kept in limits.items()
        for (its_status, tool), count in counts.items()
        if its_status == status and count > kept
    ]


def _prune_some(tool: str, status: Status, kept: int, after: int, writer: Writer) -> tuple[int | None, int]:
    """Prune the next events past a position. Returns where to go on, if anywhere, and how many went."""
    old = events.before_newest(writer, tool, status, kept, after, _PER_TRANSACTION)
    if not old:
        return None, 0
    runs = sorted({event.run for event in old if event.run is not None})
    cited = _cited(writer, runs) if status in OUTCOMES else set()
    rows = [row for row in old if row.id not in cited]
    tally.keep(writer, rows)
    stubs = {outcome.id: outcome.pruned() for outcome in call_events(rows) if outcome.has_call_id}
    events.put(writer, list(map(encode_event, stubs.values())))
    old_versions.drop_events(writer, [row.id for row in rows if row.id not in stubs])
    return old[-1].position if len(old) == _PER_TRANSACTION else None, len(rows)


def _cited(reader: Reader, runs: list[str]) -> set[str]:
    by_receipts = {receipt.outcome.id for receipt in receipts.of_runs(reader, runs) if receipt.outcome}
    return cited_outcomes(reader) | by_receipts
