"""Dates as people and spreadsheets write them. None is guessed."""

import functools
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from ..core.errors import InvalidInputError
from ..core.validation import checked_instant

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SINCE_1970 = re.compile(r"(1\d{9})(\.\d+|\d{3}|\d{6})?")  # In seconds, or thousandths or millionths of one.
_COUNT = re.compile(r"\d{9,}(\.\d*)?")
_TIME = re.compile(
    r"(?i)[ T](\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?\s?(?:([ap])\.?m\.?)?\s?(Z|[+-]\d\d(?::?\d\d)?)?\Z"
)
_FILLER = re.compile(
    r"\b((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|of|at)\b|(?<=\d)(st|nd|rd|th)\b"
)
_PARTS = re.compile(r"(\d{1,4}|[a-z]{3,9})([ ,./-]+)(\d\d?|[a-z]{3,9})[ ,./-]+(\d{1,4})")
_LONGEST = 80


def readings(value: Any) -> dict[str, datetime]:
    """What a value may mean, by the order of its day, month and year. "" is that of a value that shows it."""
    text = (
        re.sub(r" ?(UTC|GMT)$", "Z", " ".join(str(value).split()))
        if isinstance(value, str | int | float)
        else ""
    )
    if count := _SINCE_1970.fullmatch(text):
        return {"": datetime.fromtimestamp(float(f"{count[1]}.{(count[2] or '0').lstrip('.')}"), UTC)}
    # Python would read the number 2701011200123 as a day in 2701.
    if not isinstance(value, str) or _COUNT.fullmatch(text) or len(text) > _LONGEST:
        return {}
    with suppress(ValueError):
        return {"": datetime.fromisoformat(text)}
    clock = _TIME.search(text)
    parts = _PARTS.fullmatch(_FILLER.sub("", text[: clock.start() if clock else None].lower()).strip(" ,."))
    if parts is None:
        return {}
    found = {}
    for order in _orders(parts):
        with suppress(ValueError):
            day = _day(dict(zip(order.lower(), parts.group(1, 3, 4), strict=True)))
            found[order if order.islower() else ""] = datetime.fromisoformat(f"{day}T{_time(clock)}")
    return found


def shared_order(values: Iterable[Any]) -> str:
    """The one order that fits all of a file's dates, as 31/01/2026 shows for 01/02/2026. Else ""."""
    orders = {"dmy", "mdy", "ymd"}
    for found in map(readings, values):
        if found and "" not in found:
            orders &= found.keys()
    return orders.pop() if len(orders) == 1 else ""


def _orders(parts: re.Match[str]) -> tuple[str, ...]:
    """In capitals, if the spelling has only that one."""
    first, separator, second, _ = parts.groups()
    if first.isalpha():
        return ("MDY",)
    if len(first) == 4:
        return ("YMD",)
    return ("DMY",) if second.isalpha() or separator[0] == "." else ("dmy", "mdy", "ymd")


def _day(parts: dict[str, str]) -> date:
    if len(parts["y"]) not in (2, 4):
        raise ValueError(parts["y"])
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900  # As POSIX has it.
    named = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(parts["m"]))
    return date(year, next(named, None) or int(parts["m"]), int(parts["d"]))


def _time(clock: re.Match[str] | None) -> str:
    if clock is None:
        return "00:00"
    hours, minutes, seconds, half, zone = clock.groups("")
    hour = int(hours) % 12 + 12 * (half.lower() == "p") if half and int(hours) <= 12 else int(hours)
    return f"{hour:02}:{minutes}{seconds}{zone.upper()}"


def instant(value: Any, name: str, order: Callable[[], str] = str) -> datetime:
    """A time in any spelling that can mean only one, or that `order` settles. With no zone, it is UTC."""
    found = {"": value} if isinstance(value, datetime) else readings(value)
    moments = set(found.values())
    moment = moments.pop() if len(moments) == 1 else found.get(order()) if found else None
    if moment is None:
        days = " or ".join(f"{each:%Y-%m-%d}" for each in found.values())
        raise InvalidInputError(
            f"`{name}` is {value!r:.40}{days and f', which may be {days}'}. Write it in ISO 8601, as in "
            "2026-03-31 or 2026-03-31T14:00:00+02:00."
        )
    return checked_instant(moment if moment.tzinfo else moment.replace(tzinfo=UTC), name)


class DateReader:
    """Reads one file's dates. It looks at all of them only if one is ambiguous."""

    def __init__(self, values: Callable[[], Iterable[Any]]) -> None:
        self._order = functools.cache(lambda: shared_order(values()))

    def read(self, value: Any, name: str) -> datetime:
        return instant(value, name, self._order)
