"""Putting a run in the guarded group or the held-out one, once."""

from ...errors import InvalidInputError
from ...storage.db.tables import microseconds
from ...storage.rows import events
from ...storage.rows.branch import Branch, Writer
from ...util import clock
from ...util.digests import digest
from ..model.caller import Caller
from ..model.codec import encode_event
from ..model.events import GroupEvent, Status


def checked_holdout(share: float) -> float:
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
        raise InvalidInputError(f"holdout is a share of runs from 0 to 1, such as 0.1, not {share!r}.")
    return float(share)


def is_drawn(run: str | None, share: float) -> bool:
    """By the run's id alone, so that processes agree even while the database is down."""
    return int(digest("holdout", run)[:12], 16) < share * 16**12


def enrol(branch: Branch, caller: Caller, share: float) -> bool:
    """Whether the run is held out. A run keeps its first group, even if the share has changed since."""
    id, now = digest("group", caller.run), clock.now()
    status = Status.HELD_OUT if is_drawn(caller.run, share) else Status.GUARDED
    event = GroupEvent(id, status, "", caller.run, None, microseconds(now), None, now, caller.user, share)

    def write(writer: Writer) -> bool:
        if stored := events.fetch(writer, [id]).get(id):
            return stored.status == Status.HELD_OUT
        events.put(writer, [encode_event(event)])
        return status is Status.HELD_OUT

    return branch.write([id], write)
