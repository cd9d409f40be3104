"""The `agent_memories` table of the MemoryForge-AI demo, from its database or dumped to a file."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..core.errors import InvalidInputError
from ..core.memories.confidence import UNRATED
from ..core.storage.admin.dump_rows import DumpRecord, DumpRow, NamespaceHeader
from ..core.validation import MAX_NAMESPACE_BYTES, checked_text
from .dates import instant
from .json_fields import to_entry

COLUMNS = {"id", "agent_id", "memory_type", "summary"}

_KINDS = {"preference": "semantic", "workflow": "procedural"}  # Failures, successes and decisions are events.
_ROWS_GROUPED = 2000


def records(rows: Iterable[Mapping[str, Any]], namespace: str | None) -> Iterator[DumpRecord]:
    """Each agent is a namespace. Its vectors are of the task, not the summary, so they are left behind."""
    groups: dict[str, list[DumpRow]] = {}

    def drain() -> Iterator[DumpRecord]:
        for name, group in groups.items():
            yield NamespaceHeader(name)
            yield from group
        groups.clear()

    for number, row in enumerate(rows, 1):
        try:
            name = checked_text(namespace or row.get("agent_id"), "agent_id", max_bytes=MAX_NAMESPACE_BYTES)
            groups.setdefault(name, []).append(_row(row))
        except InvalidInputError as error:
            raise InvalidInputError(f"agent_memories row {str(row.get('id'))!r}: {error}") from None
        if number % _ROWS_GROUPED == 0:
            yield from drain()
    yield from drain()


def _row(row: Mapping[str, Any]) -> DumpRow:
    columns = {name: value for name, value in row.items() if value is not None and name != "embedding"}
    given = columns.pop("confidence", UNRATED)
    try:
        confidence = float(given)
    except (OverflowError, TypeError, ValueError):
        raise InvalidInputError(f"`confidence` must be a number such as 0.7, not {given!r:.40}.") from None
    if isinstance(context := columns.get("task_context"), str):
        with suppress(ValueError, RecursionError):  # A dump has JSON as text. Other text is kept as it is.
            columns["task_context"] = json.loads(context)
    if "last_accessed_at" in columns:
        columns["last_accessed_at"] = instant(columns["last_accessed_at"], "last_accessed_at").isoformat()
    fields = {
        "id": str(columns.pop("id", "")),
        "text": columns.pop("summary", None),
        "created_at": columns.pop("created_at", None),
        "kind": _KINDS.get(str(columns.get("memory_type")).lower(), "episodic"),
    }
    return DumpRow.of(to_entry(fields | {"confidence": confidence, "metadata": columns}))
