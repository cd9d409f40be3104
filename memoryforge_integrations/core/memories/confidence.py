"""How far a memory can be trusted, from the times that acting on it worked or failed."""

import secrets
from dataclasses import replace
from typing import Any

from ..errors import InvalidInputError
from ..records import USER_KINDS
from ..storage.rows import memories
from ..storage.rows.branch import Branch, Writer
from ..storage.rows.memories import Entry

UNRATED = 0.5
_COUNTS = ("successes", "failures")
RATING_KEYS = (*_COUNTS, "reports")  # The details that `reinforce` keeps.
_REMEMBERED_REPORTS = 32


def reinforce(branch: Branch, id: str, success: bool) -> float:
    # A commit whose answer was lost is tried again, and must not count twice.
    report = secrets.token_urlsafe(6)

    def count(writer: Writer) -> float:
        entry = memories.fetch(writer, [id]).get(id)
        if entry is None:
            raise InvalidInputError(f"There is no memory {id!r} to reinforce.")
        if entry.memory.kind not in USER_KINDS:
            raise InvalidInputError(f"{id!r} is a lesson, whose confidence comes from the outcomes of calls.")
        details: dict[str, Any] = {"successes": 0, "failures": 0, "reports": []} | (entry.details or {})
        if report in details["reports"]:
            return entry.memory.confidence
        details["successes" if success else "failures"] += 1
        details["reports"] = [*details["reports"], report][-_REMEMBERED_REPORTS:]
        rated = with_ratings(entry, details)
        memories.put(writer, [rated])
        return rated.memory.confidence

    return branch.write([id], count)


def with_merged_ratings(entry: Entry, base: Entry | None, ours: Entry, theirs: Entry) -> Entry:
    """The entry with the ratings of two branches added up, counting those of their `base` once."""
    before, own, other = ((side.details or {}) if side else {} for side in (base, ours, theirs))
    if not any(key in own or key in other for key in RATING_KEYS):
        return entry
    if not (_continues(own, before) or _continues(other, before)):
        before = {}
    counts = {key: max(own.get(key, 0) + other.get(key, 0) - before.get(key, 0), 0) for key in _COUNTS}
    earlier, mine, yours = (side.get("reports", []) for side in (before, own, other))
    reports = [report for report in yours if report not in earlier + mine]
    reports += [report for report in mine if report in yours or report not in earlier]
    return with_ratings(entry, (entry.details or {}) | counts | {"reports": reports[-_REMEMBERED_REPORTS:]})


def rating_count(entry: Entry) -> int:
    """How often it was reinforced."""
    return sum((entry.details or {}).get(key, 0) for key in _COUNTS)


def _continues(later: dict[str, Any], earlier: dict[str, Any]) -> bool:
    """Whether the later ratings include the earlier. They restart when a memory is forgotten or expires."""
    old, new = earlier.get("reports", []), later.get("reports", [])
    if old and len(new) < _REMEMBERED_REPORTS:
        return not set(old).isdisjoint(new)
    return all(later.get(key, 0) >= earlier.get(key, 0) for key in _COUNTS)


def with_ratings(entry: Entry, details: dict[str, Any]) -> Entry:
    # Laplace's rule: it nears the rate of success only as the evidence grows.
    confidence = (details["successes"] + 1) / (details["successes"] + details["failures"] + 2)
    return Entry(replace(entry.memory, confidence=confidence), details)
