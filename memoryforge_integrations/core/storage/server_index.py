"""Finding the memories nearest to a vector, as (id, cosine) pairs, best first."""

import functools
import threading
from collections.abc import Collection

import numpy as np
from sqlalchemy import Connection, Double, and_, bindparam, select

from .. import clock
from ..embeddings import Vectors
from .branch import Branch, Head, Reader
from .memories import readable
from .tables import memories, microseconds
from .vector_index import VectorIndex
from .vectors import ServerVector, VectorTable

Neighbours = list[tuple[str, float]]

_NEVER = np.iinfo(np.int64).max
_WIDENINGS = (4, 32)
_MIN_K = 16


def on_server(
    branch: Branch, table: VectorTable, index: VectorIndex, query: Vectors, k: int, kinds: Collection[str]
) -> Neighbours:
    """Ask the index for ever wider windows, then scan: whenever k rows match, k rows come back."""
    head = branch.read(lambda reader: reader.head)
    vectors = table.table
    distance = vectors.c.embedding.op("<=>", return_type=Double)(
        bindparam("query", query, type_=ServerVector())
    )
    candidates = select(vectors.c.id, vectors.c.digest, distance.label("distance")).where(
        vectors.c.namespace == head.namespace, vectors.c.line == head.line
    )

    def best_of(window: int | None, connection: Connection) -> Neighbours:
        if window is None:
            near = candidates.cte("near").prefix_with("MATERIALIZED")
        else:
            # Any other predicate or sort key under this LIMIT would switch CockroachDB's index off.
            connection.exec_driver_sql(index.widen(window))
            near = candidates.order_by(distance).limit(window).cte("near")
        best = (
            select(near.c.id, near.c.distance)
            .join(memories, and_(memories.c.id == near.c.id, memories.c.digest == near.c.digest))
            .where(readable(head, kinds))
            .order_by(near.c.distance, near.c.id)
            .limit(k)
        )
        return [(row.id, 1 - row.distance) for row in connection.execute(best)]

    for factor in _WIDENINGS:
        found = branch.database.transact(functools.partial(best_of, max(k, _MIN_K) * factor))
        if len(found) == k:
            return found
    return branch.database.read(functools.partial(best_of, None))


class VectorMirror:
    """A branch's vectors in memory, for SQLite. Each search first applies what changed in the database."""

    def __init__(self, table: VectorTable) -> None:
        self._table = table
        self._lock = threading.Lock()
        self._reset()

    def nearest(self, branch: Branch, query: Vectors, k: int, kinds: Collection[str]) -> Neighbours:
        with self._lock:
            branch.read(self._catch_up)
            size = len(self._ids)
            wanted = np.isin(self._kinds[:size], [self._kind_codes.get(kind, -1) for kind in kinds])
            slots = np.flatnonzero(wanted & (self._expiries[:size] > microseconds(clock.now())))
            cosines = (self._matrix[:size] @ query)[slots]
            if len(slots) > k:
                kept = cosines >= np.partition(cosines, -k)[-k]
                slots, cosines = slots[kept], cosines[kept]
            found = [(self._ids[slot], float(cosine)) for slot, cosine in zip(slots, cosines, strict=True)]
        return sorted(found, key=lambda pair: (-pair[1], pair[0]))[:k]

    def _reset(self) -> None:
        self._head: Head | None = None
        self._ids: list[str] = []
        self._slots: dict[str, int] = {}
        self._kind_codes: dict[str, int] = {}
        self._matrix = np.empty((0, self._table.dimensions), dtype=np.float32)
        self._kinds = np.empty(0, dtype=np.int16)
        self._expiries = np.empty(0, dtype=np.int64)

    def _catch_up(self, reader: Reader) -> None:
        head = reader.head
        if head == self._head:
            return
        if self._head and head.continues(self._head):
            wanted = head.changed_since(self._head, memories)
        else:
            self._reset()
            wanted = head.sees(memories)
        query = (
            select(memories.c.id, memories.c.kind, memories.c.expires_at, self._table.table.c.embedding)
            .outerjoin(self._table.table, self._table.of_memories())
            .where(wanted)
        )
        for id, kind, expires_at, vector in reader.connection.execute(query):
            if vector is not None:
                slot = self._slot_for(id)
                self._matrix[slot] = vector
                self._kinds[slot] = self._kind_codes.setdefault(kind, len(self._kind_codes))
                self._expiries[slot] = microseconds(expires_at) if expires_at else _NEVER
            elif id in self._slots:
                self._expiries[self._slots[id]] = 0
        self._head = head

    def _slot_for(self, id: str) -> int:
        if id not in self._slots:
            if len(self._ids) == len(self._kinds):
                capacity = len(self._ids) * 5 // 4 + 64
                self._matrix = np.resize(self._matrix, (capacity, self._table.dimensions))
                self._kinds = np.resize(self._kinds, capacity)
                self._expiries = np.resize(self._expiries, capacity)
            self._slots[id] = len(self._ids)
            self._ids.append(id)
        return self._slots[id]
