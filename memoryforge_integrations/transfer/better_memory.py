"""A better-memory SQLite file. Later versions only add columns, and every column is kept."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InvalidInputError
from ..core.records import Edge
from ..core.storage.admin.dump_rows import DumpRecord, DumpRow, NamespaceHeader
from ..core.storage.admin.foreign import SqliteFile
from ..core.storage.rows.memories import Entry
from .json_fields import optional, to_entry

_KINDS = {"reflections": "procedural", "semantic_memories": "semantic", "observations": "episodic"}


def is_one(file: SqliteFile) -> bool:
    return bool(file.tables & {"reflections", "semantic_memories"})


def records(path: Path, file: SqliteFile, namespace: str | None) -> Iterator[DumpRecord]:
    """Each project is a namespace, and what has general scope goes into all of them."""
    projects = {str(row.get("project") or "default") for table in _KINDS for row in file.rows(table)}
    for project in sorted(projects) if namespace is None else [namespace]:
        yield NamespaceHeader(project)
        ids, edges = set(), []
        for table in _KINDS:
            for row in file.rows(table):
                if namespace or row.get("scope") == "general" or (row.get("project") or "default") == project:
                    entry = _entry(path, table, row)
                    ids.add(id := entry.memory.id)
                    edges.append(Edge(id, str(row.get("superseded_by")), "superseded_by"))
                    yield DumpRow.of(entry)
        for row in file.rows("reflection_sources"):
            edges.append(Edge(str(row.get("reflection_id")), str(row.get("observation_id")), "learned_from"))
        yield from (DumpRow.of(e) for e in edges if e.source != e.target and {e.source, e.target} <= ids)


def _entry(path: Path, table: str, row: dict[str, Any]) -> Entry:
    columns = {name: value for name, value in row.items() if value is not None}
    fields = {name: columns.pop(name, None) for name in ("id", "created_at", "confidence")}
    try:
        if table == "reflections":
            parts = optional(columns, "title", str), optional(columns, "use_cases", str)
            fields |= {
                "text": "\n".join(filter(None, parts)),
                "steps": _listed(optional(columns, "hints", str)),
            }
            columns.pop("hints", None)
        else:
            fields["text"] = columns.pop("content", None)
        if "triggers" in columns:
            columns["triggers"] = _parsed(columns["triggers"])
        useful, overlooked, misled = (
            optional(columns, name, int) or 0 for name in ("useful_count", "times_overlooked", "times_misled")
        )
        if min(useful, overlooked, misled) < 0:
            raise InvalidInputError("A counter is negative.")
        # The ratings become the counts that `reinforce` goes on from.
        counts = (
            {"successes": useful + overlooked, "failures": misled} if useful + overlooked + misled else None
        )
        if fields["confidence"] is None:
            fields["confidence"] = (useful + overlooked + 1) / (useful + overlooked + misled + 2)
        return to_entry(
            fields
            | {
                "id": str(id) if isinstance(id := fields["id"], int) else id,
                "kind": _KINDS[table],
                "metadata": columns,
                "details": counts,
            }
        )
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}, {table} row {fields['id']!r}: {error}") from None


def _listed(hints: str | None) -> list[str]:
    value = _parsed(hints)
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else json.dumps(item) for item in items if item not in ("", None)]


def _parsed(text: Any) -> Any:
    try:
        return json.loads(text)
    except (RecursionError, TypeError, ValueError):
        return text
