"""What it means for a memory to have changed."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ..display.tables import Code, table
from ..memories.confidence import RATING_KEYS
from ..records import UNCOUNTED_KINDS, USER_KINDS
from ..storage.rows.memories import Entry


@dataclass(frozen=True, slots=True)
class Diff:
    """The ids of the memories, lessons included, that differ between two versions. False if none do."""

    added: list[str]
    changed: list[str]
    removed: list[str]

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)

    def _repr_html_(self) -> str:
        changes = {"+ added": self.added, "~ changed": self.changed, "- removed": self.removed}
        rows = [{"Change": Code(change), "Id": Code(id)} for change, ids in changes.items() for id in ids]
        return table(rows, len(rows)) if rows else "<p>No differences.</p>"


def between(before: Mapping[str, Entry], after: Mapping[str, Entry]) -> Diff:
    before, after = (
        {id: entry for id, entry in side.items() if entry.memory.kind not in UNCOUNTED_KINDS}
        for side in (before, after)
    )
    changed = [id for id in before.keys() & after.keys() if differ(before[id], after[id])]
    return Diff(sorted(after.keys() - before.keys()), sorted(changed), sorted(before.keys() - after.keys()))


def differ(one: Entry, other: Entry) -> bool:
    """Whether a memory changed. A new `created_at`, from remembering it again, is no change."""
    first, second = (
        (_content(entry, ignored=["reports"]), entry.memory.expires_at) for entry in (one, other)
    )
    return first != second


def stated_content(entry: Entry | None) -> tuple[str, Any] | None:
    """A memory's content and expiry, without its ratings, in a form that can be compared."""
    if entry is None:
        return None
    return _content(entry, RATING_KEYS if entry.memory.kind in USER_KINDS else ()), entry.memory.expires_at


def _content(entry: Entry, ignored: Collection[str]) -> str:
    memory = entry.memory
    details = {
        key: value for key, value in (entry.details or {}).items() if key not in (*ignored, "created_at")
    }
    # As JSON, because Python holds 1 and True to be equal.
    said = [memory.kind, memory.text, memory.steps, memory.metadata, details]
    return json.dumps([*said, memory.pinned, memory.fact_id, memory.valid_until is None], sort_keys=True)
