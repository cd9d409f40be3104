"""How long a failure holds calls back before one is let through to see whether it still fails."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime

from .kind import ErrorKind, error_kind

TRANSIENT = timedelta(minutes=1)

_LASTING = timedelta(hours=1)
_WITH_A_FIX = timedelta(days=1)  # Holding costs little when there is another way.
_MAX_DOUBLINGS = 6
_LONGEST_WAIT = timedelta(days=1)
_ASKS_TO_WAIT = re.compile(r"(?i)(?:retry[ _-]?(?:after|in)|try again (?:after|in))\W{0,4}([^\n]{1,40})")
_AMOUNT = re.compile(r"(?i)\s*(\d{1,9}(?:\.\d+)?) ?(ms|milli|s|m|h|)[a-z]*(?![:/-]\d)")
_SECONDS_IN = {"ms": 0.001, "milli": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}


def first_cooldown(error: str, *, has_fix: bool) -> timedelta:
    return _WITH_A_FIX if has_fix else _LASTING if error_kind(error) is ErrorKind.LASTING else TRANSIENT


def doubled(first: timedelta, times: int) -> timedelta:
    return first * (1 << min(times, _MAX_DOUBLINGS))


def failed_probes(first: timedelta, failed_at: Sequence[datetime]) -> int:
    """How many failures came after a cool-down had passed. Those during one are all the same event."""
    count, start = 0, failed_at[0]
    for each in failed_at[1:]:
        if each - start >= doubled(first, count):
            count, start = count + 1, each
    return count


def retry_after(error: str, failed_at: datetime) -> timedelta | None:
    """How long the service asked to be left alone, by a `Retry-After` header or in its own words."""
    if not (asked := _ASKS_TO_WAIT.search(error)):
        return None
    seconds, rest = None, asked[1]
    while (amount := _AMOUNT.match(rest)) and (amount[2] or seconds is None):  # As in "1m30s".
        seconds = (seconds or 0) + float(amount[1]) * _SECONDS_IN[amount[2].lower()]
        rest = rest[amount.end() :]
    if seconds is not None and not rest[:1].isdigit():
        return min(timedelta(seconds=seconds), _LONGEST_WAIT)
    with suppress(ValueError, TypeError):
        return min(max(parsedate_to_datetime(asked[1].rstrip(")")) - failed_at, timedelta()), _LONGEST_WAIT)
    return None
