"""The catalog of embedders: which one a store's vectors come from, and which table holds them.

Each embedder that the store has had is a *generation* with a table of its own, and one is active. A
keyword-only store has a generation with no dimensions and no table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import Connection, inspect, select

from ...embeddings import Embedder
from ...errors import EmbedderError, SchemaError, StorageError
from ..db import grants
from ..db.database import Database
from ..db.tables import embedders
from ..db.vector_index import VectorIndex
from .vectors import VectorTable, table_of

T = TypeVar("T")

_CREATE = """CREATE TABLE IF NOT EXISTS {table} (
    namespace TEXT NOT NULL, id TEXT NOT NULL, digest TEXT NOT NULL,
    embedding {column_type} NOT NULL, PRIMARY KEY (namespace, id, digest))"""


@dataclass(frozen=True)
class EmbedderId:
    """What tells one embedder from another."""

    name: str
    dimensions: int

    def __str__(self) -> str:
        return f"{self.name} ({self.dimensions} dimensions)" if self.dimensions else self.name


KEYWORDS_ONLY = EmbedderId("embeddings=False", 0)


@dataclass(frozen=True)
class Generation:
    number: int
    embedder_id: EmbedderId
    active: bool
    index: VectorIndex | None


class VectorCatalog:
    """Finds the store's vector table, creating it for the first embedder that writes."""

    def __init__(self, database: Database, embedder: Embedder | None, *, setup: bool) -> None:
        self._database = database
        self._embedder = embedder
        self.setup = setup  # Whether it may create a table.
        self._known: Generation | None = None
        self._file: int | None = None

    def generations(self, connection: Connection) -> list[Generation]:
        rows = connection.execute(select(embedders).order_by(embedders.c.generation)).all()
        index = self._database.backend.vector_index(connection) if any(r.dimensions for r in rows) else None
        return [Generation(r.generation, EmbedderId(r.name, r.dimensions), r.active, index) for r in rows]

    def active(self, connection: Connection | None = None) -> Generation | None:
        """The generation in use, or None if nothing was ever remembered."""
        if known := self._known:
            return known
        found = self.generations(connection) if connection else self._database.read(self.generations)
        active = next((generation for generation in found if generation.active), None)
        # Only a generation with a table is kept, since the table's loss is what tells of its end.
        if active and active.embedder_id != KEYWORDS_ONLY:
            self._known = active
        return active

    def current(self, connection: Connection | None = None) -> VectorTable | None:
        """The table in use, whichever embedder wrote it."""
        active = self.active(connection)
        return self.table(active) if active else None

    def tables(self, connection: Connection) -> list[VectorTable]:
        """Every generation's table, with those of a re-embedding that is under way or was cut short."""
        known = self.generations(connection)
        tables = [table for each in known if (table := self.table(each))]
        if len(known) == 1 and known[0].active:
            return tables
        return [each for each in tables if inspect(connection).has_table(each.table.name)]

    def table(self, generation: Generation) -> VectorTable | None:
        if generation.embedder_id == KEYWORDS_ONLY:
            return None
        table = table_of(generation.number, generation.index)
        return VectorTable(table, generation.embedder_id.dimensions, generation.index)

    def retry_after_reembed(self, work: Callable[[], T]) -> T:
        """Run `work`, and once more if another process has meanwhile moved the store to a new table."""
        try:
            return work()
        except SchemaError:
            self._known = None
            return work()

    def for_reading(self, dimensions: int) -> VectorTable | None:
        """The table in use, provided that it was written by this embedder, at this size."""
        ours = self._embedder_id(dimensions)
        file = self._database.file_number()
        if file != self._file or ((known := self._known) and known.embedder_id != ours):
            self._known, self._file = None, file
        if (active := self.active()) is None:
            return None
        if active.embedder_id != ours:
            raise EmbedderError(
                f"This store was written with {active.embedder_id}, but was opened with {ours}. Pass the "
                "store's embedder as embeddings=, or move the store to the new one with "
                "`memoryforge db reembed`. Nothing was changed."
            )
        return self.table(active)

    def for_writing(self, dimensions: int) -> VectorTable | None:
        """As `for_reading`, but a new store becomes this embedder's. With no embedder, pass 0."""
        if self.active() is None:
            first = self.prepare(1, self._embedder_id(dimensions))
            self._database.transact(lambda connection: self.activate(connection, first))
        return self.for_reading(dimensions)

    def prepare(self, number: int, embedder_id: EmbedderId) -> Generation:
        """Claim a generation and create its table. Of two embedders that race, both get the winner's."""
        database = self._database
        if embedder_id.dimensions:
            self._check_prerequisites()
        claim = database.backend.insert(embedders).values(
            generation=number, name=embedder_id.name, dimensions=embedder_id.dimensions, active=False
        )
        database.transact(lambda connection: connection.execute(claim.on_conflict_do_nothing()))
        claimed = next(found for found in database.read(self.generations) if found.number == number)
        self.create_table(claimed)
        return claimed

    def create_table(self, generation: Generation) -> None:
        """Create what is missing of a generation's table, its grants and its index."""
        if not (table := self.table(generation)):
            return
        name, index = table.table.name, table.index
        column_type = f"{index.type_name}({table.dimensions:d})" if index else "BLOB"
        self._database.alter(_CREATE.format(table=name, column_type=column_type))
        grants.settle(self._database, [name])
        if index and (creation := index.creation(name, table.dimensions)):
            self._database.alter(creation)

    def activate(self, connection: Connection, generation: Generation) -> None:
        chosen = embedders.c.generation == generation.number
        connection.execute(embedders.update().where(embedders.c.active | chosen).values(active=chosen))
        self._known = None

    def discard(self, generation: Generation) -> None:
        if table := self.table(generation):
            self._database.alter(f"DROP TABLE IF EXISTS {table.table.name}")
        record = embedders.delete().where(embedders.c.generation == generation.number)
        self._database.transact(lambda connection: connection.execute(record))

    def _embedder_id(self, dimensions: int) -> EmbedderId:
        return EmbedderId(self._embedder.name, dimensions) if self._embedder else KEYWORDS_ONLY

    def _check_prerequisites(self) -> None:
        if not self.setup:
            raise SchemaError(
                "This store has no vector table yet. Run `memoryforge db upgrade`, or open it once with "
                "setup=True and remember something."
            )
        index = self._database.read(self._database.backend.vector_index)
        try:
            for statement in index.prerequisites if index else ():
                self._database.alter(statement)
        except StorageError as error:
            raise SchemaError(
                f"{error} PostgreSQL needs pgvector: install it, and have an administrator run "
                "CREATE EXTENSION vector in this database."
            ) from None
