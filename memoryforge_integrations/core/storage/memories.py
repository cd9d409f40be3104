"""Reading and writing the rows of memories."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, func, or_, select

from .. import clock
from ..digests import digest
from ..records import Memory
from .branch import Head, Reader, Writer, chunks
from .tables import memories

_COLUMNS = [
    memories.c[name]
    for name in ("id", "content", "kind", "metadata", "confidence", "created_at", "expires_at", "details")
]


@dataclass(frozen=True, slots=True)
class Entry:
    """A memory with the details that its kind keeps beside it, such as a lesson's cases."""

    memory: Memory
    details: dict[str, Any] | None = None

    @property
    def vector_key(self) -> tuple[str, str]:
        return self.memory.id, digest(self.memory.text)


def readable(head: Head, kinds: Collection[str] | None = None) -> ColumnElement[bool]:
    """The memories that a read may return: visible, not expired, and of these kinds (None: any)."""
    unexpired = or_(memories.c.expires_at.is_(None), memories.c.expires_at > clock.now())
    of_kind = [] if kinds is None else [memories.c.kind.in_(kinds)]
    return and_(head.sees(memories), unexpired, *of_kind)


def fetch(reader: Reader, ids: Sequence[str]) -> dict[str, Entry]:
    query = select(*_COLUMNS).where(readable(reader.head))
    rows = (
        row
        for batch in chunks(ids)
        for row in reader.connection.execute(query.where(memories.c.id.in_(batch)))
    )
    return {row.id: _entry(row) for row in rows}


def kinds_of(reader: Reader, ids: Sequence[str] | None) -> dict[str, str]:
    """The kind of each of these memories that exists; of every memory if `ids` is None."""
    query = select(memories.c.id, memories.c.kind).where(readable(reader.head))
    queries = [query] if ids is None else (query.where(memories.c.id.in_(batch)) for batch in chunks(ids))
    return {row.id: row.kind for each in queries for row in reader.connection.execute(each)}


def of_kind(reader: Reader, kind: str) -> list[Entry]:
    return [
        _entry(row)
        for row in reader.connection.execute(select(*_COLUMNS).where(readable(reader.head, [kind])))
    ]


def changes(reader: Reader, since: Head, kind: str) -> Iterator[tuple[str, Entry | None]]:
    """Memories of a kind written since then. None marks a deletion, which may be of any kind."""
    query = select(*_COLUMNS, memories.c.deleted).where(
        reader.head.changed_since(since, memories), func.coalesce(memories.c.kind, kind) == kind
    )
    return ((row.id, None if row.deleted else _entry(row)) for row in reader.connection.execute(query))


def count(reader: Reader, kinds: Collection[str]) -> int:
    return reader.connection.execute(select(func.count()).where(readable(reader.head, kinds))).scalar_one()


def put(writer: Writer, entries: Sequence[Entry]) -> None:
    writer.put(memories, [_row(entry) for entry in entries])


def delete(writer: Writer, ids: Sequence[str]) -> None:
    writer.delete(memories, ids)


def _entry(row: Row[Any]) -> Entry:
    memory = Memory(
        row.id, row.content, row.kind, row.metadata, row.confidence, row.created_at, row.expires_at
    )
    return Entry(memory, row.details)


def _row(entry: Entry) -> dict[str, Any]:
    memory = entry.memory
    return {
        "id": memory.id,
        "kind": memory.kind,
        "content": memory.text,
        "metadata": memory.metadata,
        "details": entry.details,
        "digest": entry.vector_key[1],
        "confidence": memory.confidence,
        "created_at": memory.created_at,
        "expires_at": memory.expires_at,
    }
