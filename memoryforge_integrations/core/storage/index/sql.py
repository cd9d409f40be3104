"""Searching on a server, through its vector index and its inverted index."""

import functools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Select,
    Text,
    and_,
    bindparam,
    case,
    cast,
    func,
    literal_column,
    null,
    select,
)

from ...filters import Selection
from ...util import clock
from ..db.statement_cache import built_once
from ..db.tables import memories
from ..db.vector_index import VectorIndex
from ..rows.branch import Head, Reader
from ..rows.memories import UNEXPIRED, selected
from ..rows.vectors import VectorTable
from .base import FETCHED_COLUMNS, FetchedRow, QueryVector, fetch, from_server_rows

_SCANNED_VECTORS = 2000  # Up to here, scanning a namespace is exact and about as quick as the index.
_SEARCHES_PER_ROUTE = 200
_LEAST_WIDTH = 100
_WIDENINGS = (1, 8)
_MISSES = 3
_COUNTED_TERMS = 2000
_KEYWORDS: ColumnElement[Any] = literal_column(f"{memories.name}.keywords")  # Generated from `terms`.


class _TermCounts(NamedTuple):
    head: Head
    size: int
    next_expiry: datetime | None
    holders: dict[str, int]  # Of the terms that were asked about.


@dataclass
class _Route:
    """How to search this namespace. It may be out of date, which costs only time."""

    indexed: bool
    searches: int = 0
    first_step: int = 0
    misses: int = 0

    def missed(self, step: int) -> None:
        """Skip a width that mostly finds too little, as where others hold most of PostgreSQL's index."""
        self.misses += step == self.first_step
        if self.misses >= max(_MISSES, self.searches // 2):
            self.first_step, self.misses = step + 1, 0


class SqlIndex:
    def __init__(self) -> None:
        self._term_counts: _TermCounts | None = None
        self._route: _Route | None = None

    def nearest(
        self, reader: Reader, query: QueryVector, selection: Selection, count: int
    ) -> list[FetchedRow]:
        """Try ever wider windows on the namespace's vectors, then scan the selection."""
        connection, table, route = (reader.connection, query.table, self._routed(reader, query.table))
        visible = reader.head.sees(memories)
        given = {
            "namespace": reader.head.namespace,
            "query": query.vector,
            "now": clock.now(),
            "count": count,
        }
        plain = not (selection.filter or selection.since or selection.until or selection.as_of)
        if route.indexed and (index := table.index):
            for step in range(route.first_step, len(_WIDENINGS)):
                width = max(4 * count, _LEAST_WIDTH) * _WIDENINGS[step]
                statement = _through_window(selection, visible, table, index)
                window = 2 * count if plain and not step else width // 2
                rows = index.search(connection, statement, given | {"window": window}, width)
                # The end of what an index lists is the least sure, so as much again must lie behind.
                if len(rows) == count and rows[0].listed >= 2 * count:
                    return from_server_rows([row[1:] for row in rows])
                if plain:
                    route.missed(step)
        elif plain:
            rows = connection.execute(
                _through_window(selection, visible, table, None), given | {"window": 2 * count}
            ).all()
            if len(rows) == count:
                return from_server_rows([row[1:] for row in rows])
        return from_server_rows(connection.execute(_scanning(selection, visible, table), given).all())

    def fetch(self, reader: Reader, query: QueryVector | None, ids: Sequence[str]) -> list[FetchedRow]:
        return fetch(reader, query, ids)

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        term_counts = self._counted(reader)
        # Common terms are the dear ones to count, and the ones that come again.
        if unknown := [term for term in terms if term not in term_counts.holders]:
            query = _frequencies(reader.head.sees(memories), len(unknown))
            term_counts.holders.update(
                zip(unknown, reader.connection.execute(query, _given(unknown)).one(), strict=True)
            )
        return term_counts.size, [term_counts.holders[term] for term in terms]

    def best_by_keywords(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        query = _best_by_keywords(selection, reader.head.sees(memories), len(weights))
        given = _given(list(weights)) | {f"weight{n}": weight for n, weight in enumerate(weights.values())}
        return list(reader.connection.scalars(query, given | {"count": count}))

    def _routed(self, reader: Reader, table: VectorTable) -> _Route:
        route = self._route
        if route is None or route.searches >= _SEARCHES_PER_ROUTE:
            size = reader.connection.execute(_counting(table), {"namespace": reader.head.namespace})
            index = table.index if size.scalar_one() > _SCANNED_VECTORS else None
            route = self._route = _Route(bool(index and index.is_ready(reader.connection, table.table.name)))
        route.searches += 1
        return route

    def _counted(self, reader: Reader) -> _TermCounts:
        known, now = self._term_counts, clock.now()
        if not known or known.head != reader.head or (known.next_expiry and known.next_expiry <= now):
            query = select(func.count(), func.min(memories.c.expires_at))
            query = query.where(reader.head.sees(memories), UNEXPIRED)
            size, next_expiry = reader.connection.execute(query, {"now": now}).one()
            known = self._term_counts = _TermCounts(reader.head, size, next_expiry, {})
        elif len(known.holders) > _COUNTED_TERMS:
            known = self._term_counts = known._replace(holders={})
        return known


@built_once
def _through_window(
    selection: Selection, visible: ColumnElement[bool], table: VectorTable, index: VectorIndex | None
) -> Select[Any]:
    """The wanted among the namespace's nearest `window` vectors, by the index or else by a scan."""
    vectors, away = table.table.c, table.distance()
    # No index serves a sum. Under the index's LIMIT, any other predicate or sort key would switch it off.
    scanned = (away + literal_column("0.0")).label("distance")
    window = select(vectors.id, vectors.digest, away.label("distance") if index else scanned)
    window = window.where(vectors.namespace == bindparam("namespace"))
    order = [index.sort_key(vectors.embedding, table.dimensions)] if index else [scanned, vectors.id]
    near = window.order_by(*order).limit(bindparam("window")).cte("near")
    listed = select(func.count()).select_from(near).correlate(None).scalar_subquery().label("listed")
    query = select(listed if index else null(), *FETCHED_COLUMNS, near.c.distance).join_from(
        near, memories, and_(memories.c.id == near.c.id, memories.c.digest == near.c.digest)
    )
    query = (
        query.where(selected(selection, visible))
        .order_by(near.c.distance, near.c.id)
        .limit(bindparam("count"))
    )
    return index.with_width(query) if index else query


@built_once
def _scanning(selection: Selection, visible: ColumnElement[bool], table: VectorTable) -> Select[Any]:
    row = memories.c
    key = row.namespace, row.id, row.line, row.died
    own = select(*key, table.distance().label("distance")).join_from(
        memories, table.table, table.of_memories()
    )
    scored = own.where(selected(selection, visible)).cte("scored").prefix_with("MATERIALIZED")
    near = select(scored).order_by(scored.c.distance, scored.c.id).limit(bindparam("count")).cte("near")
    same = and_(*(column == near.c[column.name] for column in key))
    return select(*FETCHED_COLUMNS, near.c.distance).join_from(near, memories, same)


@functools.lru_cache(maxsize=16)
def _counting(table: VectorTable) -> Select[Any]:
    vectors = table.table.c
    own = select(vectors.id).where(vectors.namespace == bindparam("namespace"))
    return select(func.count()).select_from(own.limit(_SCANNED_VECTORS + 1).subquery())


@functools.lru_cache(maxsize=256)
def _frequencies(visible: ColumnElement[bool], terms: int) -> Select[Any]:
    counts = (func.count().filter(_holds(f"term{n}")) for n in range(terms))
    return select(*counts).where(visible, UNEXPIRED, _holds("terms"))


@built_once
def _best_by_keywords(selection: Selection, visible: ColumnElement[bool], terms: int) -> Select[Any]:
    held = (
        case((_holds(f"term{n}"), cast(bindparam(f"weight{n}"), BigInteger)), else_=0) for n in range(terms)
    )
    order = functools.reduce(operator.add, held).desc(), func.length(memories.c.terms), memories.c.id
    return (
        select(memories.c.id)
        .where(selected(selection, visible), _holds("terms"))
        .order_by(*order)
        .limit(bindparam("count"))
    )


def _holds(parameter: str) -> ColumnElement[bool]:
    return _KEYWORDS.bool_op("@@")(
        func.to_tsquery(literal_column("'simple'"), bindparam(parameter, type_=Text))
    )


def _given(terms: Sequence[str]) -> dict[str, Any]:
    return {"now": clock.now(), "terms": " | ".join(terms)} | {
        f"term{n}": term for n, term in enumerate(terms)
    }
