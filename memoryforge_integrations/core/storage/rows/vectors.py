"""The tables of vectors.

A vector is keyed by its memory's id and the digest of the text, so it never changes and all of a
namespace's branches share it. Each embedder has a table of its own, since a server fixes the size
in the column's type.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    MetaData,
    Table,
    Text,
    and_,
    delete,
    exists,
    select,
)

from ...embeddings import Vectors
from ..db import bulk_insert
from ..db.backend import Backend
from ..db.column_types import PackedVector, ServerVector
from ..db.tables import memories
from ..db.vector_index import VectorIndex
from .branch import Branch, Head, Reader, Writer, chunks
from .memories import COLUMNS, Entry, entry_from, readable

VectorKey = tuple[str, str]  # A memory's id and its text's digest.

# CockroachDB can stall when one transaction puts many more into a vector index.
VECTORS_PER_TRANSACTION = 100


@functools.cache
def table_of(generation: int, index: VectorIndex | None) -> Table:
    return Table(
        f"memoryforge_vectors_{generation}",
        MetaData(),
        Column("namespace", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("digest", Text, primary_key=True),
        Column("embedding", ServerVector(index.type_name) if index else PackedVector()),
    )


@dataclass(frozen=True)
class VectorTable:
    """The vectors of one embedder."""

    table: Table
    dimensions: int
    index: VectorIndex | None  # None on SQLite.

    def distance(self) -> ColumnElement[float]:
        """On a server, the distance from the parameter `query`."""
        assert self.index
        return self.index.distance(self.table.c.embedding)

    def of_memories(self) -> ColumnElement[bool]:
        """Joins each memory to its vector."""
        return and_(*(self.table.c[name] == memories.c[name] for name in ("namespace", "id", "digest")))

    def is_joined(self) -> ColumnElement[bool]:
        """In a statement on either table: the row has its partner in the other."""
        return exists(select(1).where(self.of_memories()))

    def stage(self, branch: Branch, vectors: Mapping[VectorKey, Vectors]) -> None:
        """On a server, store a large batch in small transactions. No search finds it before its rows."""
        database = branch.database
        if not database.backend.stages_vectors or len(vectors) <= VECTORS_PER_TRANSACTION:
            return
        head = branch.read(lambda reader: reader.head)
        branch.require_writable(head)
        for keys in chunks(list(vectors), VECTORS_PER_TRANSACTION):
            database.transact(functools.partial(self._insert, database.backend, head, keys, vectors))

    def put(self, writer: Writer, vectors: Mapping[VectorKey, Vectors]) -> int:
        """Store those of the vectors that are not there yet, and count them."""
        # Where they were staged, asking is cheaper than sending them again.
        staged = len(vectors) > VECTORS_PER_TRANSACTION and writer.backend.stages_vectors
        stored = self.stored_keys(writer, [id for id, _ in vectors]) if staged else ()
        missing = [key for key in vectors if key not in stored]
        return (
            self._insert(writer.backend, writer.head, missing, vectors, writer.connection) if missing else 0
        )

    def missing(self, reader: Reader, kind: str) -> list[Entry]:
        """The readable memories of a kind that have no vector."""
        query = select(*COLUMNS).where(readable(reader.head, [kind]), ~self.is_joined())
        return [entry_from(row) for row in reader.connection.execute(query)]

    def unused(self, reader: Reader, limit: int) -> list[str]:
        """The ids of vectors that no version of a memory refers to."""
        columns, head = self.table.c, reader.head
        query = select(columns.id).where(columns.namespace == head.namespace, ~self.is_joined())
        return list(reader.connection.scalars(query.limit(limit)))

    def drop_unused(self, writer: Writer, ids: Sequence[str]) -> None:
        """Delete the vectors of these ids that no version of a memory refers to."""
        for batch in chunks(ids):
            writer.connection.execute(
                delete(self.table).where(self._of(writer.head, batch), ~self.is_joined())
            )

    def _of(self, head: Head, ids: Sequence[str]) -> ColumnElement[bool]:
        columns = self.table.c
        return and_(columns.namespace == head.namespace, columns.id.in_(ids))

    def stored_keys(self, reader: Reader, ids: Sequence[str]) -> set[VectorKey]:
        keys = select(self.table.c.id, self.table.c.digest)
        return {
            (id, digest)
            for batch in chunks(ids)
            for id, digest in reader.connection.execute(keys.where(self._of(reader.head, batch)))
        }

    def _insert(
        self,
        backend: Backend,
        head: Head,
        keys: Sequence[VectorKey],
        vectors: Mapping[VectorKey, Vectors],
        connection: Connection,
    ) -> int:
        columns: dict[str, Sequence[Any]] = {
            "id": [id for id, _ in keys],
            "digest": [digest for _, digest in keys],
            "embedding": [vectors[key] for key in keys],
        }
        bound = bulk_insert.bound(connection, self.table, {"namespace": head.namespace}, columns)
        return backend.insert_columns(connection, self.table, bound, replace=False)
