"""How long a failure holds calls back before one is let through to see whether it still fails."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from .kind import ErrorKind, error_kind

TRANSIENT = timedelta(minutes=1)

_LASTING = timedelta(hours=1)
_WITH_A_FIX = timedelta(days=1)  # Holding costs little when there is another way.
_MAX_DOUBLINGS = 6
_LONGEST_WAIT = timedelta(days=1)
_ASKS_TO_WAIT = re.compile(
    r"(?i)(?:retry[ _-]?(?:after|in|delay)(?:[ _-]?(ms|millis|seconds|secs?))?|try again (?:after|in)"
    r"|please wait(?: for)?)\W{0,4}(?:about |approximately )?(?=([^\n]{1,40}))"
)
_AMOUNT = re.compile(r"(?i),? ?(?:and )?(\d{1,9}(?:\.\d+)?)(?!\d|[.:/-]\d) ?([a-z]*)")
_TIME = re.compile(r"(\d{10})\b|\d{4}-\d\d-\d\d[T ][\d:.]*\d(?:Z|[+-][\d:]+)")
_SECONDS_IN = {
    name: seconds
    for names, seconds in [
        ("ms millis millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
    ]
    for name in names.split()
}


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
    # A header comes last, and counts for more than the body.
    for unit, text in reversed(_ASKS_TO_WAIT.findall(error)):
        if (seconds := _seconds_in(text, unit or "s")) is None and (end := _time_in(text)):
            seconds = (end - failed_at).total_seconds()
        if seconds is not None:
            return min(timedelta(seconds=max(seconds, 0)), _LONGEST_WAIT)
    return None


def _seconds_in(text: str, unit: str) -> float | None:
    """As in "1m30s". Only the first number may lack its unit."""
    parts = []
    while (amount := _AMOUNT.match(text)) and (size := _SECONDS_IN.get((amount[2] or unit).lower())):
        parts.append(min(float(amount[1]) * size, _LONGEST_WAIT.total_seconds()))
        text, unit = text[amount.end() :], ""
    return sum(parts) if parts else None


def _time_in(text: str) -> datetime | None:
    """A Unix time, or an ISO or HTTP date that states its zone."""
    with suppress(ValueError, TypeError, OverflowError):
        if found := _TIME.match(text):
            return (
                datetime.fromtimestamp(int(found[1]), UTC) if found[1] else datetime.fromisoformat(found[0])
            )
        time = parsedate_to_datetime(text.rstrip(")"))
        return time if time.tzinfo else None
    return None
