"""The one source of the time, so that tests can move it, and times as whole numbers."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> datetime:
    return datetime.now(UTC)


def instants(count: int) -> list[datetime]:
    """From now, a microsecond apart, so that `recent` gives a batch in its order."""
    start = now()
    return [start + number * _MICROSECOND for number in range(count)]


def microseconds(instant: datetime) -> int:
    return (instant - _EPOCH) // _MICROSECOND


def instant_of(count: int) -> datetime:
    return _EPOCH + count * _MICROSECOND
