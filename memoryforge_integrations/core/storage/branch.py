"""Versioned rows: what one branch of one namespace sees, and how it writes.

A branch writes to a *line* of history. A row lives from the *epoch* in which it was born to the
one in which it died; epochs advance only when a snapshot or fork needs the past kept. The branch's
clock is split over a few *shards*. A write locks and advances the shards of its ids and stamps its
rows with their *ticks*, so the rows are their own log of changes.
"""

import functools
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Table, and_, bindparam, false, or_, select, update

from ..errors import InvalidInputError
from .database import Database
from .tables import clocks

T = TypeVar("T")

MAIN = "main"
SHARDS = 8
_FIRST_LINE = 0
_ALIVE = 2**62
_IDS_PER_STATEMENT = 1000

_READ_CLOCK = select(clocks.c.shard, clocks.c.line, clocks.c.epoch, clocks.c.tick, clocks.c.horizon).where(
    clocks.c.namespace == bindparam("namespace"), clocks.c.branch == bindparam("branch")
)


def chunks(items: Sequence[T], size: int = _IDS_PER_STATEMENT) -> Iterator[Sequence[T]]:
    """Pieces small enough for any database's limit on parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


def shard_of(id: str) -> int:
    return zlib.crc32(id.encode()) % SHARDS


@dataclass(frozen=True)
class Head:
    """Where a branch stood when its clock was read."""

    namespace: str
    line: int
    epoch: int
    ticks: Mapping[int, int]
    horizons: Mapping[int, int]  # The log is complete only after these ticks.

    def sees(self, table: Table) -> ColumnElement[bool]:
        """The rows that the branch holds."""
        return and_(self.latest(table), table.c.deleted == false())

    def continues(self, earlier: "Head | None") -> bool:
        """Whether the log tells all that happened since `earlier`. If not, a cache must start again."""
        if earlier is None or earlier.line != self.line:
            return False
        return all(
            self.horizons.get(shard, 0) <= earlier.ticks.get(shard, 0) <= self.ticks.get(shard, 0)
            for shard in range(SHARDS)
        )

    def changed_since(self, earlier: "Head", table: Table) -> ColumnElement[bool]:
        """The rows written since `earlier`, deletions included."""
        # Each arm names the whole index prefix, so that every planner reads only the new rows.
        return or_(
            false(),
            *(
                and_(self.latest(table), table.c.shard == shard, table.c.tick > earlier.ticks.get(shard, 0))
                for shard, tick in self.ticks.items()
                if tick != earlier.ticks.get(shard)
            ),
        )

    def latest(self, table: Table) -> ColumnElement[bool]:
        """The line's newest version of each row, even if that is a deletion."""
        return and_(table.c.namespace == self.namespace, table.c.line == self.line, table.c.died == _ALIVE)


@dataclass(frozen=True)
class Reader:
    connection: Connection
    head: Head


@dataclass(frozen=True)
class Writer(Reader):
    """A transaction that holds the shards in `head.ticks`, and so may write the ids that belong to them."""

    insert: Callable[[Table], Any]

    def put(self, table: Table, rows: Sequence[Mapping[str, Any]], *, deleted: bool = False) -> None:
        """Write rows with distinct ids. A version born in this epoch is overwritten; an older one is kept."""
        if not rows:
            return
        head = self.head
        if head.epoch:
            for ids in chunks([row["id"] for row in rows]):
                self.connection.execute(
                    update(table)
                    .where(head.latest(table), table.c.id.in_(ids), table.c.born < head.epoch)
                    .values(died=head.epoch)
                )
        stamp = dict.fromkeys(table.c.keys()) | {
            "namespace": head.namespace,
            "line": head.line,
            "born": head.epoch,
            "died": _ALIVE,
            "deleted": deleted,
        }
        shards = [shard_of(row["id"]) for row in rows]
        self.connection.execute(
            _upsert(self.insert, table),
            [
                {**stamp, **row, "shard": shard, "tick": head.ticks[shard]}
                for row, shard in zip(rows, shards, strict=True)
            ],
        )

    def delete(self, table: Table, ids: Iterable[str]) -> None:
        """Replace rows with blank markers, which tell caches and child branches that they are gone."""
        self.put(table, [{"id": id} for id in ids], deleted=True)


@dataclass(frozen=True)
class Branch:
    """One branch of one namespace: the door to its rows."""

    database: Database
    namespace: str
    name: str = MAIN

    def read(self, work: Callable[[Reader], T]) -> T:
        return self.database.read(lambda connection: work(self.reader(connection)))

    def reader(self, connection: Connection) -> Reader:
        rows = connection.execute(_READ_CLOCK, {"namespace": self.namespace, "branch": self.name}).all()
        return Reader(connection, self._head(rows))

    def write(self, ids: Iterable[str] | None, work: Callable[[Writer], T]) -> T:
        """Run `work` as one transaction in which nobody else can write `ids`; None locks every id."""
        shards = range(SHARDS) if ids is None else sorted({shard_of(id) for id in ids})
        insert = self.database.backend.insert

        def with_locks(connection: Connection) -> T:
            # One statement takes the locks in shard order, so writers cannot deadlock.
            fresh = {"namespace": self.namespace, "branch": self.name, "line": _FIRST_LINE, "epoch": 0}
            rows = connection.execute(
                _advance(insert), [fresh | {"shard": shard, "tick": 1, "horizon": 0} for shard in shards]
            ).all()
            return work(Writer(connection, self._head(rows), insert))

        return self.database.transact(with_locks)

    def _head(self, rows: Sequence[Any]) -> Head:
        line, epoch = (rows[0].line, rows[0].epoch) if rows else (_FIRST_LINE, 0)
        if line == _FIRST_LINE and self.name != MAIN:
            raise InvalidInputError(f"The namespace {self.namespace!r} has no branch {self.name!r}.")
        ticks = {row.shard: row.tick for row in rows}
        return Head(self.namespace, line, epoch, ticks, {row.shard: row.horizon for row in rows})


@functools.cache
def _upsert(insert: Callable[[Table], Any], table: Table) -> Any:
    statement = insert(table)
    return statement.on_conflict_do_update(
        index_elements=table.primary_key.columns,
        set_={column.name: statement.excluded[column.name] for column in table.c if not column.primary_key},
    )


@functools.cache
def _advance(insert: Callable[[Table], Any]) -> Any:
    return (
        insert(clocks)
        .on_conflict_do_update(index_elements=clocks.primary_key.columns, set_={"tick": clocks.c.tick + 1})
        .returning(*_READ_CLOCK.selected_columns)
    )
