"""Reads for the adapters: memories by a range of ids, and the vectors of a few.

Chat messages and store items have ids of digits that spell where they belong, so that the primary
key finds a session or a folder. Digits sort alike under every collation.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, func, select

from ...embeddings import Vectors
from ...filters import Filter, passes
from ..db.tables import memories
from .branch import Reader, chunks
from .memories import COLUMNS, Entry, entry_from, readable
from .vectors import VectorTable


class IdRange(NamedTuple):
    """The memories of a kind whose ids lie between two others."""

    kind: str
    low: str
    high: str


def ids_in(reader: Reader, id_range: IdRange, limit: int | None = None, *, last: bool = False) -> list[str]:
    """The ids in the range, in order, or in reverse order if `last` is set."""
    query = select(memories.c.id).where(_within(reader, id_range))
    return list(reader.connection.scalars(_by_id(query, last).limit(limit)))


def entries_in(
    reader: Reader, id_range: IdRange, limit: int | None = None, *, last: bool = False
) -> list[Entry]:
    query = select(*COLUMNS).where(_within(reader, id_range))
    return [entry_from(row) for row in reader.connection.execute(_by_id(query, last).limit(limit))]


def newest_in(
    reader: Reader, id_range: IdRange, filter: Filter | None, limit: int, offset: int
) -> list[Entry]:
    query = (
        select(*COLUMNS)
        .where(_within(reader, id_range))
        .order_by(memories.c.created_at.desc(), memories.c.id)
    )
    if filter is not None and not reader.backend.filters_in_sql:
        with reader.connection.execute(query) as rows:
            passing = (row for row in rows if passes(filter, row.metadata))
            return [entry_from(row) for row in itertools.islice(passing, offset, offset + limit)]
    if filter is not None:
        from .filter_sql import compiled  # A SQLite user never pays for loading PostgreSQL's dialect.

        query = query.where(compiled(filter))
    return [entry_from(row) for row in reader.connection.execute(query.limit(limit).offset(offset))]


def distinct_texts(reader: Reader, id_range: IdRange) -> list[str]:
    return list(
        reader.connection.scalars(select(memories.c.content).where(_within(reader, id_range)).distinct())
    )


def distinct_metadata(reader: Reader, kind: str) -> list[dict[str, Any]]:
    query = select(memories.c.metadata).where(readable(reader.head, [kind])).distinct()
    return list(reader.connection.scalars(query))


def vectors_of(reader: Reader, table: VectorTable, ids: Sequence[str]) -> dict[str, Vectors]:
    query = (
        select(memories.c.id, table.table.c.embedding)
        .join_from(memories, table.table, table.of_memories())
        .where(reader.head.sees(memories))
    )
    return {
        row.id: row.embedding
        for batch in chunks(ids)
        for row in reader.connection.execute(query.where(memories.c.id.in_(batch)))
    }


def _within(reader: Reader, id_range: IdRange) -> ColumnElement[bool]:
    # A bare test of the kind would draw the planner to that index, which holds every session.
    of_kind = func.coalesce(memories.c.kind, "") == id_range.kind
    return and_(readable(reader.head), memories.c.id.between(id_range.low, id_range.high), of_kind)


def _by_id(query: Select[Any], descending: bool) -> Select[Any]:
    return query.order_by(memories.c.id.desc() if descending else memories.c.id)
