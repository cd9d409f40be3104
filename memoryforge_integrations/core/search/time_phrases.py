"""The periods that plain English phrases name, such as "yesterday", "last week" and "in March".

Date libraries give an instant where a range is meant, and read "May I deploy?" as a month.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from ..util.sentences import sentences_of

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
# The least and the most that each can mean.
_COUNTS = {"a": (1, 1), "an": (1, 1), "a couple of": (2, 3), "a few": (2, 5), "few": (2, 5)} | {
    word: (number, number) for number, word in enumerate(_NUMBERS, 1)
}
_DAY = timedelta(days=1)
_LENGTHS = {"hour": _DAY / 24, "day": _DAY, "week": 7 * _DAY, "month": 31 * _DAY, "year": 366 * _DAY}

_COUNT, _UNIT, _MONTH = rf"\d{{1,3}}|{'|'.join(_COUNTS)}", "|".join(_LENGTHS), "|".join(_MONTHS)
_YEAR, _ORDINAL = r"(?:19|20)\d\d", r"(?:st|nd|rd|th)?"
_PHRASE = re.compile(
    rf"""\b(?P<since>since\s)?(?:
        (?P<day>the\sday\sbefore\syesterday|yesterday|last\snight|today|this\s(?:morning|afternoon|evening))
      | (?P<count>{_COUNT})\s(?P<ago>{_UNIT})s?\sago
      | (?:the\slast|past|last(?=\s(?:{_COUNT})\s))\s(?:(?P<span>{_COUNT})\s)?(?P<rolling>{_UNIT})s?(?!\sof\b)
      | (?P<which>last|this)\s(?P<unit>weekend|week|month|year)(?!\sof\b)
      | (?:(?:on|last)\s|(?<=since\s))(?P<weekday>{"|".join(_WEEKDAYS)})
      | (?P<iso>{_YEAR}-\d\d-\d\d)
      | (?:(?P<before>\d\d?){_ORDINAL}\s(?:of\s)?|(?P<when>in|on|during|last|from)\s|(?<=since\s))
        (?P<month>{_MONTH})(?:\s(?P<after>\d\d?){_ORDINAL}\b)?(?:,?\s(?P<of>{_YEAR}))?
      | (?:(?:in|during)\s|(?<=since\s))(?P<year>{_YEAR})
    )\b""".replace(r"a couple of", r"a\scouple\sof").replace("a few", r"a\sfew"),
    re.VERBOSE,
)
_ASKS_OF_THE_PAST = re.compile(
    r"\b(?:did|happened|summar(?:y|i[sz]e)|recap|remind me|(?:what|which|who|where|when|why|how|^)"
    r"[\w ]{0,30}?\b(?<!\bi )(?<!\bwe )(?<!\bit )(?:was|were|ha(?:s|ve|d) (?:i|we|you|been)))\b"
    r"|\b(?:what|anything|everything) (?:i|we|you) (?:\w+ed|said|told|ate|bought|wrote|had)\b"
)
_NOT_KEYWORDS = re.compile(
    r"\b(?:i|we|you|my|it|is|are|will|should|can|could|do|does|what|please|the|a)\b|\?"
)


class Period(NamedTuple):
    since: datetime
    until: datetime  # It is itself left out.

    def overlaps(self, other: "Period") -> bool:
        return self.since < other.until and other.since < self.until


def asked_about(query: str, now: datetime) -> Period | None:
    """The period that a query looks back on. "What shall I cook today?" has none."""
    if not _PHRASE.search(query := query.lower()):
        return None
    for sentence in sentences_of(query):
        rest = _PHRASE.sub("", sentence)
        looks_back = _ASKS_OF_THE_PAST.search(rest) or not _NOT_KEYWORDS.search(rest)
        if looks_back and (periods := list(periods_in(sentence, now))):
            return Period(min(each.since for each in periods), max(each.until for each in periods))
    return None


def periods_in(text: str, said_at: datetime) -> Iterator[Period]:
    """The periods that a text names, up to when it was said. Days are those of this process's time zone."""
    for phrase in _PHRASE.finditer(text.lower()):
        with suppress(ValueError, OverflowError):  # Such as "on February 30".
            now = said_at.astimezone().replace(tzinfo=None)
            since, until = _period_of(phrase, now)
            yield Period(since.astimezone(), (now + _DAY if phrase["since"] else until).astimezone())


def _period_of(phrase: re.Match[str], now: datetime) -> tuple[datetime, datetime]:
    today = _start_of("day", now, 0)
    if day := phrase["day"]:
        start = today - _DAY * (2 if "before" in day else 0 if day.startswith("t") else 1)
        return start, start + _DAY * (1.25 if day == "last night" else 1)
    if unit := phrase["ago"]:
        least, most = _count_of(phrase["count"])
        if unit == "day":
            return _start_of(unit, now, most), _start_of(unit, now, least - 1)
        return now - (most + 0.5) * _LENGTHS[unit], now - (least - 0.5) * _LENGTHS[unit]
    if unit := phrase["rolling"]:
        return now - _count_of(phrase["span"] or "a")[1] * _LENGTHS[unit], today + _DAY
    if unit := phrase["unit"]:
        back = int(phrase["which"] == "last")
        if unit != "weekend":
            return _start_of(unit, now, back), _start_of(unit, now, back - 1)
        monday = _start_of("week", now, 0 if back or now.weekday() < _WEEKDAYS.index("saturday") else -1)
        return monday - 2 * _DAY, monday
    if weekday := phrase["weekday"]:
        start = today - _DAY * ((now.weekday() - _WEEKDAYS.index(weekday)) % 7 or 7)
        return start, start + _DAY
    if iso := phrase["iso"]:
        return (start := datetime.fromisoformat(iso)), start + _DAY
    if year := phrase["year"]:
        return (start := _start_of("year", now, now.year - int(year))), _start_of("year", start, -1)
    date = phrase["before"] or phrase["after"]
    start = today.replace(month=_MONTHS.index(phrase["month"]) + 1, day=int(date or 1))
    is_this_year = start <= now and not (phrase["when"] == "last" and start.month == now.month)
    start = start.replace(year=int(phrase["of"] or now.year - (not is_this_year)))
    return start, start + _DAY if date else _start_of("month", start, -1)


def _count_of(words: str) -> tuple[int, int]:
    return (int(words), int(words)) if words.isdigit() else _COUNTS[" ".join(words.split())]


def _start_of(unit: str, now: datetime, back: int) -> datetime:
    """Of the calendar's day, week, month or year that is `back` before the present one."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit in ("day", "week"):
        return today - back * _LENGTHS[unit] - (now.weekday() * _DAY if unit == "week" else timedelta())
    months = 12 * now.year + now.month - 1 - back if unit == "month" else 12 * (now.year - back)
    return today.replace(year=months // 12, month=months % 12 + 1, day=1)
