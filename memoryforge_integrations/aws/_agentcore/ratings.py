"""Ratings given in AgentCore.

A record keeps them as running totals beside the memory, and a memory notes the totals that it
already includes. So neither side overwrites the other's, and pulling twice counts nothing twice.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from ...core.memories.confidence import with_ratings
from ...core.records import LESSON_KIND, USER_KINDS
from ...core.storage.rows.memories import Entry

Rating = Literal["useful", "misled", "overlooked", "ignored"]
Totals = Mapping[str, int]

COUNTERS = {
    "useful": "useful_count",
    "misled": "times_misled",
    "overlooked": "times_overlooked",
    "ignored": "times_ignored",
}
_COUNTED_AS = {"successes": ("succeeded", "useful", "overlooked"), "failures": ("failed", "misled")}
NAMES = (*COUNTERS, "succeeded", "failed")
_INCLUDED = "agentcore_ratings"
_LONGEST_LABEL = 20


def included(entry: Entry) -> Totals:
    totals: Totals = (entry.details or {}).get(_INCLUDED, {})
    return totals


def greatest(one: Totals, other: Totals) -> Totals:
    return {name: most for name in NAMES if (most := max(one.get(name, 0), other.get(name, 0)))}


def applied(entry: Entry, totals: Totals) -> Entry:
    before = included(entry)
    totals = greatest(totals, before)
    new = {name: count - before.get(name, 0) for name, count in totals.items() if count != before.get(name)}
    if not new:
        return entry
    metadata = dict(entry.memory.metadata)
    for name, counter in COUNTERS.items():
        if name in new and type(count := metadata.get(counter, 0)) is int:
            metadata[counter] = count + new[name]
    details: dict[str, Any] = (entry.details or {}) | {_INCLUDED: totals}
    entry = Entry(replace(entry.memory, metadata=metadata), details)
    counts = {side: sum(new.get(name, 0) for name in names) for side, names in _COUNTED_AS.items()}
    if entry.memory.kind not in USER_KINDS or not any(counts.values()):
        return entry
    return with_ratings(entry, details | {side: details.get(side, 0) + more for side, more in counts.items()})


def summary(entry: Entry) -> dict[str, Any]:
    """The state that other programs look for at the top of a record. MemoryForge never reads it back."""
    metadata, details = entry.memory.metadata, entry.details or {}
    if entry.memory.kind == LESSON_KIND:
        retired = all(case["retired"] for case in details["cases"])
        labels, counts = {"polarity": "dont", "status": "retired" if retired else "active"}, {}
    else:
        labels = {"polarity": "neutral", "status": "active"}
        counts = {"useful_count": details.get("successes", 0), "times_misled": details.get("failures", 0)}
    state = labels | dict.fromkeys(COUNTERS.values(), 0) | counts
    return {
        name: own
        if type(own := metadata.get(name)) is type(value) and len(ascii(own)) <= _LONGEST_LABEL
        else value
        for name, value in state.items()
    }
