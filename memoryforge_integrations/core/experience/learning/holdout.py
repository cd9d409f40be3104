"""Putting a run in the guarded group or the held-out one, once."""

from ...errors import InvalidInputError
from ...util import clock
from ...util.clock import microseconds
from ...util.digests import digest
from ..model.caller import Caller
from ..model.events import GroupEvent, Status


def checked_holdout(share: float) -> float:
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
        raise InvalidInputError(f"holdout is a share of runs from 0 to 1, such as 0.1, not {share!r}.")
    return float(share)


def is_drawn(run: str | None, share: float) -> bool:
    """By the run's id alone, so that processes agree even while the database is down."""
    return int(digest("holdout", run)[:12], 16) < share * 16**12


def group_for(caller: Caller, share: float) -> GroupEvent:
    """A run has one such event, so it keeps its first group even if the share has changed since."""
    id, now = digest("group", caller.run), clock.now()
    status = Status.HELD_OUT if is_drawn(caller.run, share) else Status.GUARDED
    return GroupEvent(id, status, "", caller.run, None, microseconds(now), None, now, caller.user, share)
