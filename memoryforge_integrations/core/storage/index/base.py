"""The `Index` protocol, through which a search finds its candidates, and fetching their rows by id.

A mirror implements it in the process, `sql.py` on a server, and `server_router.py` chooses between the two.
"""

import functools
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from sqlalchemy import ColumnElement, Select, null, select

from ...embeddings import Vectors
from ...filters import Selection
from ...util import clock
from ...util.clock import instant_of, microseconds
from ..db.backend import Backend
from ..db.statement_cache import CompiledSelect
from ..db.tables import memories
from ..rows.branch import Reader, chunks
from ..rows.memories import COLUMNS, UNEXPIRED, Entry, entry_from, entry_of
from ..rows.vectors import VectorTable


class QueryVector(NamedTuple):
    """A query's vector, with the table of vectors that it is to be compared with."""

    table: VectorTable
    vector: Vectors


class FetchedRow(NamedTuple):
    """A memory as an index returns it, with what scoring needs."""

    entry: Entry
    terms: str
    cosine: float | None  # None if it or the query has no vector.


FETCHED_COLUMNS = (*COLUMNS, memories.c.terms)

_parse = json.JSONDecoder().raw_decode  # orjson would turn a very large integer into a float.


def fetch(
    reader: Reader, query: QueryVector | None, ids: Sequence[str], limit: int | None = None
) -> list[FetchedRow]:
    """Those of these memories that are readable, nearest first."""
    if not ids:
        return []
    connection, backend = reader.connection, reader.backend
    visible, table = reader.head.sees(memories), query and query.table
    if backend.has_search_indexes:
        statement = _with_distances(backend, visible, table)
        given = {"now": clock.now(), "query": query and query.vector}
        rows = [row for batch in chunks(ids) for row in connection.execute(statement, given | {"ids": batch})]
        return from_server_rows(rows)[:limit]
    compiled = _with_vectors(backend, visible, table)
    stored = compiled.rows(connection, now=microseconds(clock.now()), ids=backend.ids_parameter(ids))
    return from_stored_rows(stored, query, limit)


def from_stored_rows(
    stored: Sequence[Sequence[Any]], query: QueryVector | None, limit: int | None
) -> list[FetchedRow]:
    """From rows of `FETCHED_COLUMNS` and a vector, in the form in which SQLite stores them."""
    cosines = _cosines([row[-1] for row in stored], query.vector) if query else [None] * len(stored)
    nearest = sorted(zip(stored, cosines, strict=True), key=_rank)[:limit]
    return [_decoded(row, cosine) for row, cosine in nearest]


def from_server_rows(rows: Iterable[Sequence[Any]]) -> list[FetchedRow]:
    """From a server's rows of `FETCHED_COLUMNS` and a distance."""
    nearest = sorted(((row, None if row[-1] is None else 1 - row[-1]) for row in rows), key=_rank)
    return [FetchedRow(entry_from(row), row[-2], cosine) for row, cosine in nearest]


def _rank(pair: tuple[Sequence[Any], float | None]) -> tuple[float, str]:
    row, cosine = pair
    return math.inf if cosine is None else -cosine, row[0]


def _cosines(packed: Sequence[bytes | None], query: Vectors) -> list[float | None]:
    nothing = bytes(query.nbytes)
    vectors = np.frombuffer(b"".join([each or nothing for each in packed]), dtype="<f4")
    # Unlike a matrix product, this sums each row alike wherever it stands, so equal vectors tie.
    cosines = np.einsum("ij,j->i", vectors.reshape(len(packed), len(query)), query).tolist()
    return [cosine if each else None for each, cosine in zip(packed, cosines, strict=True)]


def _decoded(stored: Sequence[Any], cosine: float | None) -> FetchedRow:
    id, text, kind, metadata, confidence, created, expires, details, pinned, until, fact, first, *rest = (
        stored
    )
    entry = entry_of(
        id,
        text,
        kind,
        _parse(metadata)[0],
        confidence,
        instant_of(created),
        None if expires is None else instant_of(expires),
        details and _parse(details)[0],
        pinned,
        None if until is None else instant_of(until),
        fact,
        None if first is None else instant_of(first),
    )
    return FetchedRow(entry, rest[0], cosine)


@functools.lru_cache(maxsize=256)
def _with_vectors(
    backend: Backend, visible: ColumnElement[bool], table: VectorTable | None
) -> CompiledSelect:
    query = select(*FETCHED_COLUMNS).where(visible, UNEXPIRED, backend.in_ids(memories.c.id))
    return CompiledSelect(_with(query, table, lambda table: table.table.c.embedding))


@functools.lru_cache(maxsize=256)
def _with_distances(backend: Backend, visible: ColumnElement[bool], table: VectorTable | None) -> Select[Any]:
    query = select(*FETCHED_COLUMNS).where(visible, UNEXPIRED, backend.in_ids(memories.c.id))
    return _with(query, table, VectorTable.distance)


def _with(
    query: Select[Any], table: VectorTable | None, measure: Callable[[VectorTable], ColumnElement[Any]]
) -> Select[Any]:
    if table is None:
        return query.add_columns(null())
    return query.add_columns(measure(table)).outerjoin(table.table, table.of_memories())


class Index(Protocol):
    def nearest(
        self, reader: Reader, query: QueryVector, selection: Selection, count: int
    ) -> list[FetchedRow]:
        """The `count` nearest memories, nearest first. There are fewer only if the selection has fewer."""

    def fetch(self, reader: Reader, query: QueryVector | None, ids: Sequence[str]) -> list[FetchedRow]:
        """Those of these memories that are readable, nearest first."""

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        """How many readable memories there are, of any kind, and how many of them hold each term."""

    def best_by_keywords(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        """The `count` ids whose terms weigh the most. Among equals, the shorter text comes first."""
