"""Reading a whole store, a page at a time."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    and_,
    exists,
    func,
    literal,
    null,
    select,
    true,
    tuple_,
)

from ...errors import InvalidInputError
from ...records import Edge
from ...util.digests import digest
from ..db import tables
from ..db.database import Read
from ..db.tables import clocks, links, memories, migrations, names
from ..rows import lineage
from ..rows.branch import MAIN, Branch, Head, Reader, unpacked
from ..rows.events import Event
from ..rows.memories import COLUMNS, Entry, entry_from, readable
from ..store import Store
from .dump_rows import (
    TABLES,
    DumpedBranch,
    DumpRecord,
    DumpRow,
    DumpSource,
    Lifespan,
    NamespaceHeader,
    RowType,
)

_PAGE = 500
_CONTENT: dict[RowType, list[Any]] = {
    "memory": COLUMNS,
    "link": [links.c.source, links.c.target, links.c.relation],
    "event": [tables.events.c[field.name] for field in fields(Event)],
}


@dataclass(frozen=True)
class Dump:
    """A store as it was at one moment, whatever is written meanwhile."""

    source: DumpSource
    namespaces: list[str]
    _store: Store
    _read: Read
    _branch: str | None

    def size(self) -> int:
        return sum(
            self._all(select(func.count()).select_from(table).where(_wanted(head, header, table)))[0][0]
            for head, header in self._headers()
            for table in TABLES.values()
        )

    def records(self) -> Iterator[DumpRecord]:
        for head, header in self._headers():
            yield header
            for row_type in _CONTENT:
                yield from self._rows(head, header, row_type)

    def _headers(self) -> Iterator[tuple[Head, NamespaceHeader]]:
        return (self._read(functools.partial(self._header, namespace)) for namespace in self.namespaces)

    def _header(self, namespace: str, connection: Connection) -> tuple[Head, NamespaceHeader]:
        main = Branch(self._store.database, namespace).reader(connection)
        clock = sum(main.head.ticks.values())
        if self._branch is not None:
            chosen = Branch(self._store.database, namespace, self._branch)
            return chosen.reader(connection).head, NamespaceHeader(namespace, clock)
        if len(found := tips(main)) > 1:
            origins = tuple(sorted(lineage.origins_of(main)))
            return main.head, NamespaceHeader(namespace, clock, found, origins)
        return main.head, NamespaceHeader(namespace, clock)

    def _rows(self, head: Head, header: NamespaceHeader, row_type: RowType) -> Iterator[DumpRow]:
        table = TABLES[row_type]
        vectors = self._read(self._store.vectors.current) if row_type == "memory" else None
        key = table.c.id, table.c.line, table.c.died
        query = versions(row_type).add_columns(
            (head.sees(table) if header.tips else true()).label("on_main"),
            (vectors.table.c.embedding if vectors else null()).label("vector"),
        )
        if vectors:
            query = query.outerjoin_from(table, vectors.table, vectors.of_memories())
        query = query.where(_wanted(head, header, table)).order_by(*key).limit(_PAGE)
        page = self._all(query)
        while page:
            for row in page:
                lifespan = lifespan_in(row) if header.tips else Lifespan()
                yield DumpRow(
                    row_type, row.row_id, value_in(row_type, row), lifespan, bool(row.on_main), row.vector
                )
            last = map(literal, (page[-1].row_id, page[-1].line, page[-1].died))
            page = self._all(query.where(tuple_(*key) > tuple_(*last))) if len(page) == _PAGE else []

    def _all(self, query: Select[Any]) -> Sequence[Any]:
        return self._read(lambda connection: connection.execute(query).all())


@contextmanager
def open_dump(store: Store, namespace: str | None, branch: str | None) -> Iterator[Dump]:
    """All namespaces or one; with their history, or one branch of each as if it were `main`."""
    with store.database.snapshot() as read:
        known = read(lineage.namespaces)
        if namespace is not None and namespace not in known:
            raise InvalidInputError(f"{store.database.description} has no namespace {namespace!r}.")
        active = read(store.vectors.active)
        origin = digest(read(functools.partial(identity, store)), branch)
        source = DumpSource(origin, active.embedder_id if active else None)
        yield Dump(source, known if namespace is None else [namespace], store, read, branch)


def identity(store: Store, connection: Connection) -> str:
    """Tells this database from any other, and from an earlier one in the same place."""
    return digest(store.database.description, created_at(connection))


def created_at(connection: Connection) -> str:
    first_step = select(migrations.c.applied_at).where(migrations.c.version == 1)
    return str(connection.execute(first_step).scalar_one().isoformat())


def tips(reader: Reader) -> tuple[DumpedBranch, ...]:
    named = and_(names.c.namespace == clocks.c.namespace, names.c.name == clocks.c.branch)
    query = (
        select(clocks.c.branch, clocks.c.line, clocks.c.epoch, clocks.c.ancestors, clocks.c.frozen)
        .add_columns(names.c.number, names.c.parent, names.c.token, names.c.created_at)
        .outerjoin_from(clocks, names, named)
        .where(reader.in_namespace(clocks), clocks.c.shard == 0)
    )
    found = (
        DumpedBranch(*row)._replace(ancestors=unpacked(row.ancestors))
        for row in reader.connection.execute(query)
    )
    return tuple(sorted(found, key=lambda tip: (tip.name != MAIN, tip.number)))


def versions(row_type: RowType) -> Select[Any]:
    """Selects what `value_in` and `lifespan_in` read."""
    row = TABLES[row_type].c
    return select(
        *_CONTENT[row_type], row.id.label("row_id"), row.deleted, *(row[name] for name in Lifespan._fields)
    )


def value_in(row_type: RowType, row: Any) -> Entry | Edge | Event | None:
    if row.deleted:
        return None
    if row_type == "memory":
        entry = entry_from(row)
        return Entry(entry.memory, entry.details or None)
    content = row[: len(_CONTENT[row_type])]
    return Edge(*content) if row_type == "link" else Event(*content)


def lifespan_in(row: Any) -> Lifespan:
    return Lifespan(row.line, row.born, row.died, row.shadowed)


def readable_after(reader: Reader, id: str) -> list[tuple[Entry, list[Edge]]]:
    """The next page of memories by id, each with the links that start at it."""
    query = select(*COLUMNS).where(readable(reader.head), memories.c.id > id).order_by(memories.c.id)
    entries = [entry_from(row) for row in reader.connection.execute(query.limit(_PAGE))]
    return with_links(reader, entries)


def with_links(reader: Reader, entries: Sequence[Entry]) -> list[tuple[Entry, list[Edge]]]:
    query = select(*_CONTENT["link"]).where(
        reader.head.sees(links),
        links.c.source.in_([entry.memory.id for entry in entries]),
        exists(select(1).where(readable(reader.head), memories.c.id == links.c.target)),
    )
    edges = defaultdict(list)
    for source, target, relation in sorted(reader.connection.execute(query).tuples()):
        edges[source].append(Edge(source, target, relation))
    return [(entry, edges[entry.memory.id]) for entry in entries]


def _wanted(head: Head, header: NamespaceHeader, table: Table) -> ColumnElement[bool]:
    return table.c.namespace == header.namespace if header.tips else head.sees(table)
