"""What a search asks of a branch. A mirror answers in the process, and a server also in SQL."""

import functools
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Double,
    Select,
    bindparam,
    null,
    select,
)

from ...embeddings import Vectors
from ...filters import Selection
from ...util import clock
from ..db.backend import Backend
from ..db.statement_cache import Prepared
from ..db.tables import ServerVector, instant_of, memories, microseconds
from ..rows.branch import Reader, chunks
from ..rows.memories import COLUMNS, UNEXPIRED, Entry, entry_from, entry_of
from ..rows.vectors import VectorTable


class Probe(NamedTuple):
    table: VectorTable
    vector: Vectors


class Found(NamedTuple):
    entry: Entry
    terms: str
    cosine: float | None  # None if it or the query has no vector.


FOUND = (*COLUMNS, memories.c.terms)

_parse = json.JSONDecoder().raw_decode  # orjson would turn a very large integer into a float.


def measured(
    reader: Reader, probe: Probe | None, ids: Sequence[str], limit: int | None = None
) -> list[Found]:
    """Those of these memories that are readable, nearest first."""
    if not ids:
        return []
    visible, table, connection = reader.head.sees(memories), probe and probe.table, reader.connection
    backend = reader.backend
    if backend.has_search_indexes:
        query, given = (
            _with_distances(backend, visible, table),
            {"now": clock.now(), "query": probe and probe.vector},
        )
        rows = [row for batch in chunks(ids) for row in connection.execute(query, given | {"ids": batch})]
        return found_in(rows)[:limit]
    stored = _with_vectors(backend, visible, table).rows(
        connection, now=microseconds(clock.now()), ids=backend.ids_parameter(ids)
    )
    return found_in_stored(stored, probe, limit)


def found_in_stored(stored: Sequence[Sequence[Any]], probe: Probe | None, limit: int | None) -> list[Found]:
    """From rows of `FOUND` and a vector, in the form in which SQLite stores them."""
    cosines = _cosines([row[-1] for row in stored], probe.vector) if probe else [None] * len(stored)
    nearest = sorted(zip(stored, cosines, strict=True), key=_rank)[:limit]
    return [_decoded(row, cosine) for row, cosine in nearest]


def found_in(rows: Iterable[Sequence[Any]]) -> list[Found]:
    """From a server's rows of `FOUND` and a distance."""
    nearest = sorted(((row, None if row[-1] is None else 1 - row[-1]) for row in rows), key=_rank)
    return [Found(entry_from(row), row[-2], cosine) for row, cosine in nearest]


def distance(table: VectorTable) -> ColumnElement[float]:
    """On a server, the distance from the parameter `query`."""
    return table.table.c.embedding.op("<=>", return_type=Double)(bindparam("query", type_=ServerVector()))


def _rank(measured: tuple[Sequence[Any], float | None]) -> tuple[float, str]:
    row, cosine = measured
    return math.inf if cosine is None else -cosine, row[0]


def _cosines(packed: Sequence[bytes | None], query: Vectors) -> list[float | None]:
    nothing = bytes(query.nbytes)
    vectors = np.frombuffer(b"".join([each or nothing for each in packed]), dtype="<f4")
    # Unlike a matrix product, this sums each row alike wherever it stands, so equal vectors tie.
    cosines = np.einsum("ij,j->i", vectors.reshape(len(packed), len(query)), query).tolist()
    return [cosine if each else None for each, cosine in zip(packed, cosines, strict=True)]


def _decoded(stored: Sequence[Any], cosine: float | None) -> Found:
    id, text, kind, metadata, confidence, created_at, expires_at, details, terms, _ = stored
    created_at, expires_at = instant_of(created_at), None if expires_at is None else instant_of(expires_at)
    metadata, details = _parse(metadata)[0], details and _parse(details)[0]
    return Found(
        entry_of(id, text, kind, metadata, confidence, created_at, expires_at, details), terms, cosine
    )


@functools.lru_cache(maxsize=256)
def _with_vectors(backend: Backend, visible: ColumnElement[bool], table: VectorTable | None) -> Prepared:
    query = select(*FOUND).where(visible, UNEXPIRED, backend.in_ids(memories.c.id))
    return Prepared(_with(query, table, lambda table: table.table.c.embedding))


@functools.lru_cache(maxsize=256)
def _with_distances(backend: Backend, visible: ColumnElement[bool], table: VectorTable | None) -> Select[Any]:
    query = select(*FOUND).where(visible, UNEXPIRED, backend.in_ids(memories.c.id))
    return _with(query, table, distance)


def _with(
    query: Select[Any], table: VectorTable | None, measure: Callable[[VectorTable], ColumnElement[Any]]
) -> Select[Any]:
    if table is None:
        return query.add_columns(null())
    return query.add_columns(measure(table)).outerjoin(table.table, table.of_memories())


class Index(Protocol):
    def nearest(self, reader: Reader, probe: Probe, selection: Selection, count: int) -> list[Found]:
        """The `count` nearest memories, nearest first. There are fewer only if the selection has fewer."""

    def measured(self, reader: Reader, probe: Probe | None, ids: Sequence[str]) -> list[Found]:
        """Those of these memories that are readable, nearest first."""

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        """How many readable memories there are, of any kind, and how many of them hold each term."""

    def covering(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        """The `count` memories that hold the greatest weight of terms, the shorter first among equals."""
