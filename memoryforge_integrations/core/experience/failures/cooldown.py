"""How long a failure holds calls back before one is let through to see whether it still fails."""

from datetime import timedelta

from .kind import ErrorKind, error_kind

_TRANSIENT = timedelta(minutes=1)
_LASTING = timedelta(hours=1)
_WITH_A_FIX = timedelta(days=1)  # Holding costs little when there is another way.
_MAX_DOUBLINGS = 6


def cooldown_for(
    error: str, *, has_fix: bool, failures_in_a_row: int, chosen: timedelta | None = None
) -> timedelta:
    """The cool-down after this many failures in a row. `chosen` replaces the first one's length."""
    if chosen is None:
        chosen = (
            _WITH_A_FIX if has_fix else _LASTING if error_kind(error) is ErrorKind.LASTING else _TRANSIENT
        )
    return chosen * (1 << min(max(failures_in_a_row - 1, 0), _MAX_DOUBLINGS))
