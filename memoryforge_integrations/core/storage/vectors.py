"""The table of vectors, and the record of which embedder wrote it.

A vector is keyed by its memory's id and the digest of the text, so it never changes. Each embedder
has a table of its own, since a server fixes the size in the column's type.
"""

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import (
    BigInteger,
    BindParameter,
    Column,
    ColumnElement,
    Connection,
    Dialect,
    MetaData,
    Table,
    Text,
    and_,
    cast,
    delete,
    exists,
    select,
    true,
)
from sqlalchemy.types import UserDefinedType

from ..embeddings import Embedder, Vectors
from ..errors import EmbedderError, SchemaError, StorageError
from . import vector_index
from .branch import Branch, Head, Reader, Writer, chunks
from .database import Database
from .tables import embedders, memories

Key = tuple[str, str]  # A memory's id and its text's digest.

# CockroachDB can stall when one transaction puts many more into a vector index.
_VECTORS_PER_TRANSACTION = 100
_CREATE = """CREATE TABLE IF NOT EXISTS {table} (
    namespace TEXT NOT NULL, line BIGINT NOT NULL, id TEXT NOT NULL, digest TEXT NOT NULL,
    embedding {column_type} NOT NULL, PRIMARY KEY (namespace, line, id, digest))"""


class PackedVector(UserDefinedType[Vectors]):
    """Little-endian float32 in a BLOB."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], bytes]:
        return lambda vector: np.asarray(vector, dtype="<f4").tobytes()

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Vectors | None]:
        return lambda packed: None if packed is None else np.frombuffer(packed, dtype="<f4")


class ServerVector(UserDefinedType[Vectors]):
    """The VECTOR type, sent as text and cast: the one form known to work on both servers."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "VECTOR"

    def bind_expression(self, bindvalue: BindParameter[Vectors]) -> ColumnElement[Vectors]:
        return cast(bindvalue, self)

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str]:
        return lambda vector: "[" + ",".join(["%.9g"] * len(vector)) % tuple(vector.tolist()) + "]"

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Vectors | None]:
        return lambda text: None if text is None else np.array(json.loads(text), dtype=np.float32)


@functools.cache
def _table(generation: int, embedded: bool) -> Table:
    return Table(
        f"memoryforge_vectors_{generation}",
        MetaData(),
        Column("namespace", Text, primary_key=True),
        Column("line", BigInteger, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("digest", Text, primary_key=True),
        Column("embedding", PackedVector if embedded else ServerVector),
    )


@dataclass(frozen=True)
class VectorTable:
    """The vectors of one embedder."""

    table: Table
    embedder: str
    dimensions: int

    def of_memories(self) -> ColumnElement[bool]:
        """Joins each memory to its vector."""
        return and_(
            *(self.table.c[name] == memories.c[name] for name in ("namespace", "line", "id", "digest"))
        )

    def stage(self, branch: Branch, vectors: Mapping[Key, Vectors]) -> None:
        """On a server, store a large batch in small transactions. No search finds it before its rows."""
        database = branch.database
        if database.backend.embedded or len(vectors) <= _VECTORS_PER_TRANSACTION:
            return
        head = branch.read(lambda reader: reader.head)
        for batch in chunks(list(vectors.items()), _VECTORS_PER_TRANSACTION):
            database.transact(functools.partial(self._insert, database.backend.insert, head, batch))

    def put(self, writer: Writer, vectors: Mapping[Key, Vectors]) -> None:
        """Store those of the vectors that are not there yet."""
        stored = self._stored(writer, [id for id, _ in vectors])
        if missing := [item for item in vectors.items() if item[0] not in stored]:
            self._insert(writer.insert, writer.head, missing, writer.connection)

    def drop_unused(self, writer: Writer, ids: Sequence[str]) -> None:
        """Delete the vectors of these ids that no version of a memory refers to."""
        for batch in chunks(ids):
            writer.connection.execute(
                delete(self.table).where(
                    self._of(writer.head, batch), ~exists(select(1).where(self.of_memories()))
                )
            )

    def _of(self, head: Head, ids: Sequence[str]) -> ColumnElement[bool]:
        columns = self.table.c
        return and_(columns.namespace == head.namespace, columns.line == head.line, columns.id.in_(ids))

    def _stored(self, reader: Reader, ids: Sequence[str]) -> set[Key]:
        keys = select(self.table.c.id, self.table.c.digest)
        return {
            (row.id, row.digest)
            for batch in chunks(ids)
            for row in reader.connection.execute(keys.where(self._of(reader.head, batch)))
        }

    def _insert(
        self,
        insert: Callable[[Table], Any],
        head: Head,
        vectors: Sequence[tuple[Key, Vectors]],
        connection: Connection,
    ) -> None:
        connection.execute(
            insert(self.table).on_conflict_do_nothing(),
            [
                {
                    "namespace": head.namespace,
                    "line": head.line,
                    "id": id,
                    "digest": digest,
                    "embedding": vector,
                }
                for (id, digest), vector in vectors
            ],
        )


class VectorCatalog:
    """Finds the store's vector table, creating it for the first embedder that writes."""

    def __init__(self, database: Database, embedder: Embedder, *, setup: bool) -> None:
        self._database = database
        self._embedder = embedder
        self._setup = setup
        self._table: VectorTable | None = None

    @functools.cached_property
    def index(self) -> vector_index.VectorIndex:
        """The kind of vector index that the server has."""
        from .server import is_cockroachdb

        return vector_index.COCKROACHDB if self._database.read(is_cockroachdb) else vector_index.POSTGRESQL

    def current(self, connection: Connection) -> VectorTable | None:
        """The table in use, whichever embedder wrote it, or None if no vector was ever stored."""
        if self._table is None:
            row = connection.execute(select(embedders).where(embedders.c.active == true())).first()
            if row:
                self._table = VectorTable(
                    _table(row.generation, self._database.backend.embedded), row.name, row.dimensions
                )
        return self._table

    def for_reading(self, dimensions: int) -> VectorTable | None:
        table = self._table or self._database.read(self.current)
        if table and (table.embedder, table.dimensions) != (self._embedder.name, dimensions):
            raise EmbedderError(
                f"This store was written with {table.embedder} ({table.dimensions} dimensions), but was "
                f"opened with {self._embedder.name} ({dimensions} dimensions). Pass the store's embedder as "
                "embeddings=, or use a new database for the other one. Nothing was changed."
            )
        return table

    def for_writing(self, dimensions: int) -> VectorTable:
        if self.for_reading(dimensions) is None:
            self._create(dimensions)
        table = self.for_reading(dimensions)
        assert table is not None
        return table

    def _create(self, dimensions: int) -> None:
        if not self._setup:
            raise SchemaError(
                "This store has no vector table yet. Open it once with setup=True and remember something."
            )
        database, insert = self._database, self._database.backend.insert
        # The claim settles a race between two embedders. It turns active only once its table is whole.
        claim = insert(embedders).values(
            generation=1, name=self._embedder.name, dimensions=dimensions, active=False
        )
        self._install_extension()
        database.transact(lambda connection: connection.execute(claim.on_conflict_do_nothing()))
        claimed = database.read(
            lambda connection: connection.execute(select(embedders.c.dimensions)).scalar_one()
        )
        name = _table(1, database.backend.embedded).name
        if database.backend.embedded:
            database.alter(_CREATE.format(table=name, column_type="BLOB"))
        else:
            database.alter(_CREATE.format(table=name, column_type=f"VECTOR({claimed})"))
            for statement in self.index.statements(name, claimed):
                database.alter(statement)
        database.transact(lambda connection: connection.execute(embedders.update().values(active=True)))

    def _install_extension(self) -> None:
        try:
            for statement in () if self._database.backend.embedded else self.index.prerequisites:
                self._database.alter(statement)
        except StorageError as error:
            raise SchemaError(
                f"{error} PostgreSQL needs pgvector: install it, and have an administrator run "
                "CREATE EXTENSION vector in this database."
            ) from None
