"""The record of which embedder a store's vectors come from.

Each embedder that the store has had is a *generation* with a table of its own, and one is active. A
keyword-only store has a generation with no dimensions and no table.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, and_, false, func, inspect, literal, select, tuple_, update

from ...embeddings import Embedder, Vectors
from ...errors import EmbedderError, SchemaError, StorageError
from ...records import UNEMBEDDED_KINDS
from ..db import grants
from ..db.database import Database
from ..db.tables import clocks, embedders, memories, segments
from ..db.vector_index import index_of
from .memories import COLUMNS, entry_from
from .vectors import VECTORS_PER_TRANSACTION, VectorTable, table_of

T = TypeVar("T")

_CREATE = """CREATE TABLE IF NOT EXISTS {table} (
    namespace TEXT NOT NULL, id TEXT NOT NULL, digest TEXT NOT NULL,
    embedding {column_type} NOT NULL, PRIMARY KEY (namespace, id, digest))"""


@dataclass(frozen=True)
class Signature:
    """What tells one embedder from another."""

    name: str
    dimensions: int

    def __str__(self) -> str:
        return f"{self.name} ({self.dimensions} dimensions)" if self.dimensions else self.name


KEYWORDS_ONLY = Signature("embeddings=False", 0)


@dataclass(frozen=True)
class Generation:
    number: int
    signature: Signature
    active: bool


class VectorCatalog:
    """Finds the store's vector table, creating it for the first embedder that writes."""

    def __init__(self, database: Database, embedder: Embedder | None, *, setup: bool) -> None:
        self._database = database
        self._embedder = embedder
        self.setup = setup  # Whether it may create a table.
        self._known: Generation | None = None

    def generations(self, connection: Connection) -> list[Generation]:
        rows = connection.execute(select(embedders).order_by(embedders.c.generation))
        return [Generation(row.generation, Signature(row.name, row.dimensions), row.active) for row in rows]

    def active(self, connection: Connection | None = None) -> Generation | None:
        """The generation in use, or None if nothing was ever remembered."""
        if known := self._known:
            return known
        found = self.generations(connection) if connection else self._database.read(self.generations)
        active = next((generation for generation in found if generation.active), None)
        # Only a generation with a table is kept, since the table's loss is what tells of its end.
        if active and active.signature != KEYWORDS_ONLY:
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
        if generation.signature == KEYWORDS_ONLY:
            return None
        table = table_of(generation.number, self._database.backend.embedded)
        return VectorTable(table, generation.signature.dimensions)

    def keeping_up(self, work: Callable[[], T]) -> T:
        """Run `work`, and once more if another process has meanwhile moved the store to a new table."""
        try:
            return work()
        except SchemaError:
            self._known = None
            return work()

    def for_reading(self, dimensions: int) -> VectorTable | None:
        """The table in use, provided that it was written by this embedder, at this size."""
        ours = self._signature(dimensions)
        if (known := self._known) and known.signature != ours:
            self._known = None
        if (active := self.active()) is None:
            return None
        if active.signature != ours:
            raise EmbedderError(
                f"This store was written with {active.signature}, but was opened with {ours}. Pass the "
                "store's embedder as embeddings=, or move the store to the new one with "
                "`memoryforge db reembed`. Nothing was changed."
            )
        return self.table(active)

    def for_writing(self, dimensions: int) -> VectorTable | None:
        """As `for_reading`, but a new store becomes this embedder's. With no embedder, pass 0."""
        if self.active() is None:
            first = self.prepare(1, self._signature(dimensions))
            self._database.transact(lambda connection: self.activate(connection, first))
        return self.for_reading(dimensions)

    def prepare(self, number: int, signature: Signature) -> Generation:
        """Claim a generation and create its table. Of two embedders that race, both get the winner's."""
        database = self._database
        if signature.dimensions:
            self._check_prerequisites()
        claim = database.backend.insert(embedders).values(
            generation=number, name=signature.name, dimensions=signature.dimensions, active=False
        )
        database.transact(lambda connection: connection.execute(claim.on_conflict_do_nothing()))
        claimed = next(found for found in database.read(self.generations) if found.number == number)
        if table := self.table(claimed):
            name, embedded = table.table.name, database.backend.embedded
            column_type = "BLOB" if embedded else f"VECTOR({table.dimensions})"
            database.alter(_CREATE.format(table=name, column_type=column_type))
            for statement in () if embedded else database.read(index_of).statements(name, table.dimensions):
                database.alter(statement)
            grants.extend(database, [name])
        return claimed

    def activate(self, connection: Connection, generation: Generation) -> None:
        connection.execute(embedders.update().values(active=embedders.c.generation == generation.number))
        self._known = None

    def discard(self, generation: Generation) -> None:
        if table := self.table(generation):
            self._database.alter(f"DROP TABLE IF EXISTS {table.table.name}")
        record = embedders.delete().where(embedders.c.generation == generation.number)
        self._database.transact(lambda connection: connection.execute(record))

    def _signature(self, dimensions: int) -> Signature:
        return Signature(self._embedder.name, dimensions) if self._embedder else KEYWORDS_ONLY

    def _check_prerequisites(self) -> None:
        if not self.setup:
            raise SchemaError(
                "This store has no vector table yet. Run `memoryforge db upgrade`, or open it once with "
                "setup=True and remember something."
            )
        if self._database.backend.embedded:
            return
        prerequisites = self._database.read(index_of).prerequisites
        try:
            for statement in prerequisites:
                self._database.alter(statement)
        except StorageError as error:
            raise SchemaError(
                f"{error} PostgreSQL needs pgvector: install it, and have an administrator run "
                "CREATE EXTENSION vector in this database."
            ) from None


_ORDER = (memories.c.namespace, memories.c.id, memories.c.line, memories.c.died)


class Unembedded(NamedTuple):
    place: tuple[Any, ...]  # Its primary key.
    digest: str
    text: str


def size(database: Database, table: VectorTable) -> int:
    query = select(func.count()).select_from(memories).where(_lacks_vector(table))
    return database.read(lambda connection: connection.execute(query).scalar_one())


def page(database: Database, table: VectorTable, after: Unembedded | None) -> list[Unembedded]:
    query = select(*COLUMNS, memories.c.namespace, memories.c.line, memories.c.died, memories.c.digest)
    query = query.where(_lacks_vector(table)).order_by(*_ORDER).limit(VECTORS_PER_TRANSACTION)
    if after is not None:
        query = query.where(tuple_(*_ORDER) > tuple_(*map(literal, after.place)))
    return [
        Unembedded((row.namespace, row.id, row.line, row.died), row.digest, entry_from(row).searched_text)
        for row in database.read(lambda connection: connection.execute(query).all())
    ]


def fill(database: Database, table: VectorTable, rows: Sequence[Unembedded], vectors: Vectors) -> None:
    values = [
        dict(zip(("namespace", "id"), row.place, strict=False), digest=row.digest, embedding=vector)
        for row, vector in zip(rows, vectors, strict=True)
    ]
    insert = database.backend.insert(table.table).on_conflict_do_nothing()
    key = tuple_(table.table.c.namespace, table.table.c.id).in_([row.place[:2] for row in rows])
    gone = table.table.delete().where(key, ~table.is_joined())  # Forgotten while it was being embedded.

    def store(connection: Connection) -> None:
        connection.execute(insert, values)
        connection.execute(gone)

    database.transact(store)


def restart_mirrors(database: Database) -> None:
    """Vectors filled in here are in no log, so the processes that mirror a SQLite store must reload.

    A server may have millions of clocks. Its mirrors meet the change at their next read of vectors.
    """
    if database.backend.embedded:
        advance = update(clocks).values(tick=clocks.c.tick + 1, horizon=clocks.c.tick + 1)
        database.transact(lambda connection: connection.execute(advance))
        database.transact(lambda connection: connection.execute(segments.delete()))


def _lacks_vector(table: VectorTable) -> ColumnElement[bool]:
    return and_(memories.c.deleted == false(), memories.c.kind.not_in(UNEMBEDDED_KINDS), ~table.is_joined())
