"""The one source of the time, so that tests can move it."""

from datetime import UTC, datetime, timedelta


def now() -> datetime:
    return datetime.now(UTC)


def instants(count: int) -> list[datetime]:
    """From now, a microsecond apart, so that `recent` gives a batch in its order."""
    start, step = now(), timedelta(microseconds=1)
    return [start + number * step for number in range(count)]
