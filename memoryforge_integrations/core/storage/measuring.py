"""Reading memories for a search: each with its terms, and its exact cosine with the query."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Double, LargeBinary, Row, Select, bindparam, null, select, type_coerce

from .. import clock
from ..embeddings import Vectors
from .branch import Reader, chunks
from .memories import COLUMNS, UNEXPIRED, Entry, entry_from
from .tables import memories
from .vectors import ServerVector, VectorTable


class Probe(NamedTuple):
    table: VectorTable
    vector: Vectors


class Found(NamedTuple):
    entry: Entry
    terms: str
    cosine: float | None  # None if it or the query has no vector.


FOUND = (*COLUMNS, memories.c.terms)


def measured(
    reader: Reader, probe: Probe | None, ids: Sequence[str], limit: int | None = None
) -> list[Found]:
    """Those of these memories that are readable, nearest first."""
    embedded = reader.connection.dialect.name == "sqlite"
    query = _by_ids(reader.head.sees(memories), probe and probe.table, embedded)
    given = {"now": clock.now(), "query": probe and probe.vector}
    rows = [
        row for batch in chunks(ids) for row in reader.connection.execute(query, given | {"ids": batch}).all()
    ]
    if probe is None or not embedded:
        return found_in(rows, limit)
    nothing = bytes(probe.vector.nbytes)
    vectors = np.frombuffer(b"".join([row[-1] or nothing for row in rows]), dtype="<f4")
    # Unlike a matrix product, this sums each row alike wherever it stands, so equal vectors tie.
    cosines = np.einsum("ij,j->i", vectors.reshape(len(rows), len(probe.vector)), probe.vector).tolist()
    return _ranked(((row, row[-1] and cosine) for row, cosine in zip(rows, cosines, strict=True)), limit)


def found_in(rows: Iterable[Row[Any]], limit: int | None = None) -> list[Found]:
    """From rows of `FOUND` and a distance."""
    return _ranked(((row, None if row[-1] is None else 1 - row[-1]) for row in rows), limit)


def distance(table: VectorTable) -> ColumnElement[float]:
    """On a server, the distance from the parameter `query`."""
    return table.table.c.embedding.op("<=>", return_type=Double)(bindparam("query", type_=ServerVector()))


def _ranked(rows: Iterable[tuple[Row[Any], float | None]], limit: int | None) -> list[Found]:
    ordered = sorted(rows, key=lambda pair: (2 if pair[1] is None else -pair[1], pair[0][0]))
    return [Found(entry_from(row), row[-2], cosine) for row, cosine in ordered[:limit]]


@functools.lru_cache(maxsize=256)
def _by_ids(visible: ColumnElement[bool], table: VectorTable | None, embedded: bool) -> Select[Any]:
    query = select(*FOUND).where(visible, UNEXPIRED, memories.c.id.in_(bindparam("ids", expanding=True)))
    if table is None:
        return query.add_columns(null())
    measure = type_coerce(table.table.c.embedding, LargeBinary) if embedded else distance(table)
    return query.add_columns(measure).outerjoin(table.table, table.of_memories())
