"""The form of a value, said without the value: `YYYY-MM-DD` for a date. A small model copies an example."""

import itertools
import re
from typing import Any

from ..calls.call import as_text
from ..calls.fix import same_value
from .vocabulary import is_common

_DATE = re.compile(r"(\d{4})([-/.]?)(\d\d)\2(\d\d)|(\d\d?)([-/.])(\d\d?)\6(\d{4})")
_TIME = re.compile(r"([T ]?)\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[+-]\d\d:?\d\d)?")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}
_SEPARATORS = {" ": "spaces", "-": "dashes", "(": "brackets", ",": "commas", "_": "underscores", ".": "dots"}
_CASES = {"in capitals": str.upper, "in lower case": str.lower}
_FACTORS = (60, 100, 1000, 1024, 3600, 1_000_000)


def new_form(old: Any, new: Any) -> str:
    """How the same value is written in the call that worked."""
    if isinstance(new, list) and not isinstance(old, list):
        return "as a list"
    if isinstance(old, list) and len(old) == 1 and same_value(old[0], new):
        return "as one value, not as a list"
    if type(old) is not type(new) and _number(old) is not None and _number(old) == _number(new):
        return f"as {_KINDS.get(type(new), 'a number')}"
    if (was := _number(old)) and (now := _number(new)):
        factors = {f"multiplied by {n}": was * n for n in _FACTORS} | {
            f"divided by {n}": was / n for n in _FACTORS
        }
        return next((how for how, value in factors.items() if abs(value - now) < 1e-6 * abs(now)), "")
    if not isinstance(old, str) or not isinstance(new, str):
        return ""
    if (pattern := time_pattern(new, old)) and pattern != time_pattern(old):
        return f"as {pattern}"
    return _new_spelling(old, new) if len(old) < 100 else ""


def _new_spelling(old: str, new: str) -> str:
    if case := next((how for how, convert in _CASES.items() if convert(old) == new), None):
        return case
    gone = [mark for mark in _SEPARATORS if mark in old and mark not in new]
    if gone and new == "".join(c for c in old if c not in gone and (c != ")" or "(" not in gone)):
        return f"without {' or '.join(_SEPARATORS[mark] for mark in gone)}"
    for mark, lower in itertools.product("-_", ("", ", in lower case")):
        if " " in old and new == (old.lower() if lower else old).replace(" ", mark):
            return f"with {_SEPARATORS[mark]} for spaces{lower}"
    if (
        re.fullmatch("[A-Z]{2,3}", new)
        and re.fullmatch(r"[^\W\d]{4,}( [^\W\d]+)*", old)
        and not old.isupper()
    ):
        return f"as a code of {len(new)} capital letters"
    affixes = [("with", new, old), ("without", old, new)]
    for how, longer, shorter in affixes:
        prefix, suffix = longer.removesuffix(shorter), longer.removeprefix(shorter)
        if re.fullmatch(r"[#@+$/]|[#@]?[A-Z]{1,4}[-_]?|[a-z]{1,4}[-_]|https://", prefix) and prefix != longer:
            return f"{how} the prefix {prefix}"
        if suffix != longer and (suffix in ("/", "%") or (suffix[:1] == "." and is_common(suffix[1:]))):
            return f"{how} the ending {suffix}"
    return ""


def time_pattern(value: str, same_day: str = "") -> str | None:
    """The pattern of a date or a time. `same_day`, in ISO form, may tell its day from its month."""
    pattern = ""
    if date := _DATE.match(value):
        if date[1] and not ("19" <= date[1][:2] <= "21" and date[3] <= "12" and date[4] <= "31"):
            return None
        order = ("YYYY", "MM", "DD") if date[1] else _day_and_month(int(date[5]), int(date[7]), same_day)
        if order is None:
            return None
        pattern, value = (date[2] if date[1] else date[6]).join(order), value[date.end() :]
    if time := _TIME.fullmatch(value):
        zone = "Z" if time[4] == "Z" else "+HH:MM" if time[4] else ""
        return f"{pattern}{time[1]}HH:MM{':SS' if time[2] else ''}{'.fff' if time[3] else ''}{zone}"
    return pattern if pattern and not value else None


def _day_and_month(first: int, second: int, same_day: str) -> tuple[str, str, str] | None:
    known = re.match(r"\d{4}-(\d\d)-(\d\d)", same_day)
    if first > 12 or (known and first != second and (int(known[2]), int(known[1])) == (first, second)):
        return "DD", "MM", "YYYY"
    if second > 12 or (known and first != second and (int(known[1]), int(known[2])) == (first, second)):
        return "MM", "DD", "YYYY"
    return None


def _number(value: Any) -> float | None:
    text = as_text(value)
    return (
        float(text)
        if not isinstance(value, bool) and re.fullmatch(r"-?(0|[1-9]\d{0,15})(\.\d+)?", text)
        else None
    )
