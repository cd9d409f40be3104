"""Searching on a server, through its vector index and its inverted index."""

import functools
import operator
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Double,
    Select,
    Text,
    and_,
    bindparam,
    case,
    func,
    literal,
    literal_column,
    select,
)

from .. import clock
from ..embeddings import Vectors
from ..filters import Selection
from .branch import Head, Reader, chunks
from .memories import readable, selected
from .tables import memories
from .vector_index import index_of
from .vectors import ServerVector, VectorTable

_WIDENINGS = (4, 32)
_KEYWORDS: ColumnElement[Any] = literal_column(f"{memories.name}.keywords")  # Generated from `terms`.


class _Census(NamedTuple):
    head: Head
    size: int
    next_expiry: datetime | None


class ServerIndex:
    def __init__(self) -> None:
        self._census: _Census | None = None

    def nearest(
        self, reader: Reader, table: VectorTable, query: Vectors, selection: Selection, count: int
    ) -> dict[str, float]:
        """Ask the index for ever wider windows, then scan."""
        connection, head, vectors = reader.connection, reader.head, table.table
        distance, wanted = _distance(table, query), selected(head, selection)
        candidates = select(vectors.c.id, vectors.c.digest, distance.label("distance")).where(
            vectors.c.namespace == head.namespace
        )
        index = index_of(connection)
        for window in (count * factor for factor in _WIDENINGS):
            # Any other predicate or sort key under this LIMIT would switch CockroachDB's index off.
            near = candidates.order_by(distance).limit(window).cte("near")
            best = (
                select(near.c.id, near.c.distance)
                .join(memories, and_(memories.c.id == near.c.id, memories.c.digest == near.c.digest))
                .where(wanted)
                .order_by(near.c.distance, near.c.id)
            )
            connection.exec_driver_sql("BEGIN")
            try:
                connection.exec_driver_sql(index.widen(window))
                found = _cosines(reader, best.limit(count))
            finally:
                connection.rollback()
            if len(found) == count:
                return found
        scored = _with_distances(table, distance).where(wanted).cte("scored").prefix_with("MATERIALIZED")
        exact = select(scored.c.id, scored.c.distance).order_by(scored.c.distance, scored.c.id)
        return _cosines(reader, exact.limit(count))

    def cosines(
        self, reader: Reader, table: VectorTable, query: Vectors, ids: Sequence[str]
    ) -> dict[str, float]:
        held = _with_distances(table, _distance(table, query)).where(reader.head.sees(memories))
        found: dict[str, float] = {}
        for batch in chunks(ids):
            found |= _cosines(reader, held.where(memories.c.id.in_(batch)))
        return found

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        counts = (func.count().filter(_holds_any([term])) for term in terms)
        query = select(*counts).where(readable(reader.head), _holds_any(terms))
        return self._size(reader), list(reader.connection.execute(query).one())

    def covering(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        held = (case((_holds_any([term]), weight), else_=0) for term, weight in weights.items())
        query = (
            select(memories.c.id)
            .where(selected(reader.head, selection), _holds_any(list(weights)))
            .order_by(
                functools.reduce(operator.add, held).desc(), func.length(memories.c.terms), memories.c.id
            )
        )
        return list(reader.connection.scalars(query.limit(count)))

    def _size(self, reader: Reader) -> int:
        known = self._census
        if not known or known.head != reader.head or (known.next_expiry and known.next_expiry <= clock.now()):
            query = select(func.count(), func.min(memories.c.expires_at)).where(readable(reader.head))
            known = self._census = _Census(reader.head, *reader.connection.execute(query).one())
        return known.size


def _distance(table: VectorTable, query: Vectors) -> ColumnElement[float]:
    return table.table.c.embedding.op("<=>", return_type=Double)(bindparam("query", query, ServerVector()))


def _with_distances(table: VectorTable, distance: ColumnElement[float]) -> Select[Any]:
    return select(memories.c.id, distance.label("distance")).join_from(
        memories, table.table, table.of_memories()
    )


def _cosines(reader: Reader, distances: Select[Any]) -> dict[str, float]:
    return {id: 1 - distance for id, distance in reader.connection.execute(distances)}


def _holds_any(terms: Sequence[str]) -> ColumnElement[bool]:
    words = func.to_tsquery(literal_column("'simple'"), literal(" | ".join(terms), Text))
    return _KEYWORDS.bool_op("@@")(words)
