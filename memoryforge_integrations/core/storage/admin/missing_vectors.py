"""Finding and filling in the vectors that a new embedder's table lacks, in every namespace and version."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, false, func, literal, select, tuple_, update

from ...embeddings import Vectors
from ...records import UNEMBEDDED_KINDS
from ..db.database import Database
from ..db.tables import clocks, memories, segments
from ..rows import lineage, stamps
from ..rows.branch import chunks
from ..rows.memories import COLUMNS, entry_from
from ..rows.vectors import VECTORS_PER_TRANSACTION, VectorTable

_NAMESPACES_PER_TRANSACTION = 100
_ORDER = (memories.c.namespace, memories.c.id, memories.c.line, memories.c.died)


class Unembedded(NamedTuple):
    key: tuple[Any, ...]  # Its primary key.
    digest: str
    text: str


def count(database: Database, table: VectorTable) -> int:
    query = select(func.count()).select_from(memories).where(_lacks_vector(table))
    return database.read(lambda connection: connection.execute(query).scalar_one())


def next_page(database: Database, table: VectorTable, after: Unembedded | None) -> list[Unembedded]:
    query = select(*COLUMNS, memories.c.namespace, memories.c.line, memories.c.died, memories.c.digest)
    query = query.where(_lacks_vector(table)).order_by(*_ORDER).limit(VECTORS_PER_TRANSACTION)
    if after is not None:
        query = query.where(tuple_(*_ORDER) > tuple_(*map(literal, after.key)))
    return [
        Unembedded((row.namespace, row.id, row.line, row.died), row.digest, entry_from(row).embedded_text)
        for row in database.read(lambda connection: connection.execute(query).all())
    ]


def fill(database: Database, table: VectorTable, rows: Sequence[Unembedded], vectors: Vectors) -> None:
    values = [
        dict(zip(("namespace", "id"), row.key, strict=False), digest=row.digest, embedding=vector)
        for row, vector in zip(rows, vectors, strict=True)
    ]
    insert = database.backend.insert(table.table).on_conflict_do_nothing()
    key = tuple_(table.table.c.namespace, table.table.c.id).in_([row.key[:2] for row in rows])
    gone = table.table.delete().where(key, ~table.is_joined())  # Forgotten while it was being embedded.

    def store(connection: Connection) -> None:
        connection.execute(insert, values)
        connection.execute(gone)

    database.transact(store)


def restart_mirrors(database: Database) -> None:
    """A change of vectors is in no log, so every mirror must reload. A server may have millions of clocks."""

    def restamp(namespaces: Sequence[str], connection: Connection) -> None:
        connection.execute(segments.delete().where(segments.c.namespace.in_(namespaces)))
        # The ticks stay, so that a replica still counts as one that nobody has written to.
        their_clocks = update(clocks).where(clocks.c.namespace.in_(namespaces))
        connection.execute(their_clocks.values(stamps=stamps.new()))

    for namespaces in chunks(database.read(lineage.namespaces), _NAMESPACES_PER_TRANSACTION):
        database.transact(functools.partial(restamp, namespaces))


def _lacks_vector(table: VectorTable) -> ColumnElement[bool]:
    return and_(memories.c.deleted == false(), memories.c.kind.not_in(UNEMBEDDED_KINDS), ~table.is_joined())
