"""Reading a whole store, a page at a time."""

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
from ..db.tables import clocks, links, memories, migrations, names
from ..rows import lineage
from ..rows.branch import MAIN, Branch, Reader, unpacked
from ..rows.events import Event
from ..rows.memories import COLUMNS, Entry, entry_from, readable
from ..store import Store
from .dump_rows import TABLES, Outline, Parcel, Row, Sort, Source, Span, Tip

_PAGE = 500
_CONTENT: dict[Sort, list[Any]] = {
    "memory": COLUMNS,
    "link": [links.c.source, links.c.target, links.c.relation],
    "event": [tables.events.c[field.name] for field in fields(Event)],
}


@dataclass(frozen=True)
class Dump:
    """A store as it was at one moment, whatever is written meanwhile."""

    source: Source
    namespaces: list[str]
    _store: Store
    _connection: Connection
    _branch: str | None

    def size(self) -> int:
        counts = (
            select(func.count()).select_from(table).where(_wanted(reader, outline, table))
            for reader, outline in self._outlines()
            for table in TABLES.values()
        )
        return sum(self._connection.execute(count).scalar_one() for count in counts)

    def parcels(self) -> Iterator[Parcel]:
        for reader, outline in self._outlines():
            yield outline
            for sort in _CONTENT:
                yield from self._rows(reader, outline, sort)

    def _outlines(self) -> Iterator[tuple[Reader, Outline]]:
        for namespace in self.namespaces:
            main = Branch(self._store.database, namespace).reader(self._connection)
            clock = sum(main.head.ticks.values())
            if self._branch is not None:
                chosen = Branch(self._store.database, namespace, self._branch)
                yield chosen.reader(self._connection), Outline(namespace, clock)
            elif len(found := tips(main)) > 1:
                yield main, Outline(namespace, clock, found, tuple(sorted(lineage.origins_of(main))))
            else:
                yield main, Outline(namespace, clock)

    def _rows(self, reader: Reader, outline: Outline, sort: Sort) -> Iterator[Row]:
        table = TABLES[sort]
        vectors = self._store.vectors.current(self._connection) if sort == "memory" else None
        key = table.c.id, table.c.line, table.c.died
        query = versions(sort).add_columns(
            (reader.head.sees(table) if outline.tips else true()).label("on_main"),
            (vectors.table.c.embedding if vectors else null()).label("vector"),
        )
        if vectors:
            query = query.outerjoin_from(table, vectors.table, vectors.of_memories())
        query = query.where(_wanted(reader, outline, table)).order_by(*key).limit(_PAGE)
        page = self._connection.execute(query).all()
        while page:
            for row in page:
                span = span_in(row) if outline.tips else Span()
                yield Row(sort, row.row_id, value_in(sort, row), span, bool(row.on_main), row.vector)
            last = map(literal, (page[-1].row_id, page[-1].line, page[-1].died))
            page = self._connection.execute(query.where(tuple_(*key) > tuple_(*last))).all()


@contextmanager
def open_dump(store: Store, namespace: str | None, branch: str | None) -> Iterator[Dump]:
    """All namespaces or one; with their history, or one branch of each as if it were `main`."""
    database = store.database
    with database.holding(database.backend.begin_snapshot) as connection:
        known = lineage.namespaces(connection)
        if namespace is not None and namespace not in known:
            raise InvalidInputError(f"{database.description} has no namespace {namespace!r}.")
        active = store.vectors.active(connection)
        source = Source(digest(identity(store, connection), branch), active.signature if active else None)
        yield Dump(source, known if namespace is None else [namespace], store, connection, branch)


def identity(store: Store, connection: Connection) -> str:
    """Tells this database from any other, and from an earlier one in the same place."""
    return digest(store.database.description, created_at(connection))


def created_at(connection: Connection) -> str:
    first_step = select(migrations.c.applied_at).where(migrations.c.version == 1)
    return str(connection.execute(first_step).scalar_one().isoformat())


def tips(reader: Reader) -> tuple[Tip, ...]:
    named = and_(names.c.namespace == clocks.c.namespace, names.c.name == clocks.c.branch)
    query = (
        select(clocks.c.branch, clocks.c.line, clocks.c.epoch, clocks.c.ancestors, clocks.c.frozen)
        .add_columns(names.c.number, names.c.parent, names.c.token, names.c.created_at)
        .outerjoin_from(clocks, names, named)
        .where(clocks.c.namespace == reader.head.namespace, clocks.c.shard == 0)
    )
    found = (
        Tip(*row)._replace(ancestors=unpacked(row.ancestors)) for row in reader.connection.execute(query)
    )
    return tuple(sorted(found, key=lambda tip: (tip.name != MAIN, tip.number)))


def versions(sort: Sort) -> Select[Any]:
    """Selects what `value_in` and `span_in` read."""
    row = TABLES[sort].c
    return select(*_CONTENT[sort], row.id.label("row_id"), row.deleted, *(row[name] for name in Span._fields))


def value_in(sort: Sort, row: Any) -> Entry | Edge | Event | None:
    if row.deleted:
        return None
    if sort == "memory":
        entry = entry_from(row)
        return Entry(entry.memory, entry.details or None)
    content = row[: len(_CONTENT[sort])]
    return Edge(*content) if sort == "link" else Event(*content)


def span_in(row: Any) -> Span:
    return Span(row.line, row.born, row.died, row.shadowed)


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


def _wanted(reader: Reader, outline: Outline, table: Table) -> ColumnElement[bool]:
    return table.c.namespace == outline.namespace if outline.tips else reader.head.sees(table)
