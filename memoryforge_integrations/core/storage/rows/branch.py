"""One branch of one namespace: its clock, and how it reads and writes versioned rows.

The clock is a change counter, split over a few rows called *shards* so that writers do not queue on one. A
write locks the shards of its ids, advances their counts (*ticks*) and stamps its rows with them, so the
rows are their own log of changes. The shards of `main` are also the namespace's locks: branches share rows
and vectors, so no two of them may write one id at once.
"""

import difflib
import functools
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    TextualSelect,
    and_,
    bindparam,
    false,
    or_,
    select,
    text,
    update,
)

from ...errors import InvalidInputError, ReadOnlyError
from ..db import bulk_insert
from ..db.backend import Backend
from ..db.database import Database
from ..db.tables import clocks, names
from . import stamps, visibility
from .visibility import ALIVE, OPEN, Layers, Point

T = TypeVar("T")

MAIN = "main"
SHARDS = 8
_IDS_PER_STATEMENT = 1000
_NAMES_SUGGESTED = 5

_COUNTERS = ("shard", "line", "epoch", "ancestors", "frozen", "tick", "horizon")
_CLOCK = [*(clocks.c[name] for name in _COUNTERS), stamps.LATEST.label("latest")]
_ITS_CLOCK = clocks.c.namespace == bindparam("namespace"), clocks.c.branch == bindparam("branch")
_READ_CLOCK = select(*_CLOCK).where(*_ITS_CLOCK)
_READ_STAMPS = select(clocks.c.shard, clocks.c.tick, clocks.c.stamps).where(*_ITS_CLOCK)


def chunks(items: Sequence[T], size: int = _IDS_PER_STATEMENT) -> Iterator[Sequence[T]]:
    """Pieces small enough for any database's limit on parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


def shard_of(id: str) -> int:
    return zlib.crc32(id.encode()) % SHARDS


def packed(layers: Layers) -> str:
    return " ".join(f"{line}:{epoch}" for line, epoch in layers)


@functools.lru_cache(maxsize=1024)
def unpacked(text: str) -> Layers:
    return tuple(Point(*map(int, point.split(":"))) for point in text.split())


@dataclass(frozen=True)
class Head:
    """Where a branch stood when its clock was read.

    A snapshot is a `frozen` branch whose own line stays empty. A rollback moves a branch to a new
    line and no line's number is used twice, so the line tells a cache whether this is what it knew.
    """

    namespace: str
    line: int
    epoch: int
    ticks: Mapping[int, int]
    horizons: Mapping[int, int]  # The log is complete only after these ticks.
    stamps: Mapping[int, str]  # Each shard's latest few.
    ancestors: Layers = ()
    frozen: bool = False

    @property
    def layers(self) -> Layers:
        return self.ancestors if self.frozen else (*self.ancestors, Point(self.line, OPEN))

    def sees(self, table: Table) -> ColumnElement[bool]:
        """The rows that the branch holds."""
        return visibility.visible_in(self.namespace, self.layers, table)

    def continues(self, earlier: "Head | None") -> bool:
        """Whether the log tells all that happened since `earlier`. If not, a cache must start again."""
        if earlier is None or earlier.line != self.line:
            return False
        return all(
            self.horizons.get(shard, 0) <= earlier.ticks.get(shard, 0) <= self.ticks.get(shard, 0)
            for shard in range(SHARDS)
        )

    def leads_to(self, shards: Iterable[Sequence[Any]]) -> bool:
        """Whether these shards, each with its tick and stamps, got there from here."""
        return all(
            (ticks := tick - self.ticks.get(shard, 0)) >= 0
            and stamps.lead_to(self.stamps.get(shard, ""), listed, ticks)
            for shard, tick, listed in shards
        )

    @property
    def shards(self) -> list[tuple[int, int, str]]:
        return [(shard, tick, self.stamps[shard]) for shard, tick in self.ticks.items()]

    def advanced_by(self, written: "Head") -> "Head | None":
        """This head after a write, given the writer's. None if another write came first to those shards."""
        is_next = all(self.ticks.get(shard, 0) == tick - 1 for shard, tick in written.ticks.items())
        if not is_next or (written.line, written.epoch) != (self.line, self.epoch):
            return None
        if not self.leads_to(written.shards):
            return None
        return replace(
            self,
            ticks={**self.ticks, **written.ticks},
            horizons={**self.horizons, **written.horizons},
            stamps={**self.stamps, **written.stamps},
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
        return and_(table.c.namespace == self.namespace, table.c.line == self.line, table.c.died == ALIVE)


@dataclass(frozen=True)
class Reader:
    """A connection, with the head of the branch that its queries are to see."""

    connection: Connection
    head: Head
    backend: Backend

    def in_namespace(self, table: Table) -> ColumnElement[bool]:
        """The namespace's rows, on any branch."""
        return table.c.namespace == self.head.namespace

    def at(self, layers: Layers) -> "Reader":
        """A reader of other layers of the namespace, on the same connection."""
        return Reader(self.connection, replace(self.head, ancestors=layers, frozen=True), self.backend)


@dataclass(frozen=True)
class Writer(Reader):
    """A transaction that holds the shards in `head.ticks`, and so may write the ids that belong to them."""

    def put(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Write rows with distinct ids and the same columns."""
        if rows:
            self.put_columns(table, {name: list(map(itemgetter(name), rows)) for name in rows[0]})

    def put_columns(self, table: Table, given: Mapping[str, Sequence[Any]], *, deleted: bool = False) -> None:
        """A version born in this epoch is overwritten; an older one is kept."""
        head, ids = self.head, given["id"]
        if not ids:
            return
        if head.epoch:
            self._supersede(table, ids)
        stamp = {"namespace": head.namespace, "line": head.line, "born": head.epoch, "died": ALIVE}
        stamp |= {"deleted": deleted, "shadowed": False}
        shards = list(map(shard_of, ids))
        columns = {**given, "shard": shards, "tick": list(map(head.ticks.__getitem__, shards))}
        bound = bulk_insert.bound(self.connection, table, stamp, columns)
        self.backend.insert_columns(self.connection, table, bound, replace=True)

    def delete(self, table: Table, ids: Iterable[str]) -> None:
        """Replace rows with blank tombstones, which tell caches and child branches that they are gone."""
        self.put_columns(table, {"id": list(ids)}, deleted=True)

    def _supersede(self, table: Table, ids: Sequence[str]) -> None:
        head, row = self.head, table.c
        for batch in chunks(ids):
            versions = update(table).where(row.namespace == head.namespace, row.id.in_(batch))
            if head.epoch > head.line:  # A line's first epoch has the line's number.
                kept = versions.where(row.line == head.line, row.died == ALIVE, row.born < head.epoch)
                self.connection.execute(kept.values(died=head.epoch))
            if head.ancestors:
                inherited = versions.where(
                    visibility.in_layers(head.ancestors, table), row.shadowed == false()
                )
                self.connection.execute(inherited.values(shadowed=True))


@dataclass(frozen=True)
class Branch:
    """One branch or snapshot of one namespace. All reads and writes of its rows start here."""

    database: Database
    namespace: str
    name: str = MAIN
    read_only: bool = False

    def read(self, work: Callable[[Reader], T]) -> T:
        return self.database.read(lambda connection: work(self.reader(connection)))

    def read_at(self, head: Head, work: Callable[[Reader], T]) -> T:
        """As `read`, for a caller that has just read the clock."""
        return self.database.read(lambda connection: work(Reader(connection, head, self.database.backend)))

    def reader(self, connection: Connection) -> Reader:
        backend = self.database.backend
        rows = backend.fetch(connection, _READ_CLOCK, namespace=self.namespace, branch=self.name)
        return Reader(connection, self._head(connection, rows), backend)

    def follows(self, earlier: Head | None, reader: Reader) -> bool:
        """Whether the log leads from `earlier` to the reader's head. After a restore it may only seem to."""
        if earlier is None or not reader.head.continues(earlier):
            return False
        return earlier.leads_to(reader.head.shards) or earlier.leads_to(
            reader.backend.fetch(reader.connection, _READ_STAMPS, namespace=self.namespace, branch=self.name)
        )

    def has_log_since(self, earlier: Head, reader: Reader) -> bool:
        """Whether the log is still whole since `earlier`. Ask after reading it, as `expire()` may trim it."""
        return self.reader(reader.connection).head.continues(earlier)

    def write(self, ids: Iterable[str] | None, work: Callable[[Writer], T]) -> T:
        """Run `work` as one transaction in which nobody else can write `ids`; None locks every id."""
        shards = _shards_of(ids)
        return self.database.transact_once(lambda connection: work(self._writer(connection, shards)))

    def maintain(self, ids: Iterable[str] | None, work: Callable[[Writer], T]) -> T:
        """Take the locks as `write` does, for housekeeping that changes nothing which a branch shows.

        The clock does not advance, and it is allowed on a snapshot.
        """
        shards = _shards_of(ids)

        def with_locks(connection: Connection) -> T:
            self._lock(connection, shards, step=0)
            return work(Writer(connection, self.reader(connection).head, self.database.backend))

        return self.database.transact_once(with_locks)

    def require_writable(self, head: Head | None = None) -> None:
        """Without a `head`, it reads the clock."""
        head = head or self.read(lambda reader: reader.head)
        if head.frozen:
            raise ReadOnlyError(
                f"{self.name!r} is a snapshot, which cannot be changed. Fork it to write from there."
            )
        if self.read_only:
            raise ReadOnlyError(f"This view of {self.name!r} is read-only. Use checkout() to write.")

    def _writer(self, connection: Connection, shards: Sequence[int]) -> Writer:
        rows = self._lock(connection, shards, step=int(self.name == MAIN))
        if self.name != MAIN:
            advance = update(clocks).where(
                clocks.c.namespace == self.namespace, clocks.c.branch == self.name, clocks.c.shard.in_(shards)
            )
            advance = advance.values(stamps.next_tick(self.database.backend))
            rows = connection.execute(advance.returning(*_CLOCK)).all()
        head = self._head(connection, rows)
        self.require_writable(head)
        return Writer(connection, head, self.database.backend)

    def _lock(self, connection: Connection, shards: Sequence[int], step: int) -> Sequence[Any]:
        # One statement takes the locks in shard order, so writers cannot deadlock.
        advance = _advance(tuple(shards), step, self.database.backend)
        return connection.execute(advance, {"namespace": self.namespace, "stamp": stamps.new()}).all()

    def _head(self, connection: Connection, rows: Sequence[Any]) -> Head:
        if not rows and self.name != MAIN:
            raise self._unknown(connection)
        if not rows:
            return Head(self.namespace, 0, 0, {}, {}, {})
        return _head_in(self.namespace, tuple(map(tuple, rows)))  # Tuples compare faster than rows.

    def _unknown(self, connection: Connection) -> InvalidInputError:
        newest_first = select(names.c.name).where(names.c.namespace == self.namespace)
        known = [MAIN, *connection.scalars(newest_first.order_by(names.c.number.desc()))]
        if near := difflib.get_close_matches(self.name, known, _NAMES_SUGGESTED):
            hint = f"Did you mean {' or '.join(map(repr, near))}?"
        else:
            rest = f" and {len(known) - _NAMES_SUGGESTED:,} more" if len(known) > _NAMES_SUGGESTED else ""
            hint = f"It has {', '.join(map(repr, known[:_NAMES_SUGGESTED]))}{rest}."
        return InvalidInputError(
            f"The namespace {self.namespace!r} has no branch or snapshot {self.name!r}. {hint}"
        )


@functools.lru_cache(maxsize=64)  # Most reads find the clock as the last one did.
def _head_in(namespace: str, rows: tuple[Sequence[Any], ...]) -> Head:
    shards, lines, epochs, ancestors, frozen, *counts = zip(*rows, strict=True)
    ticks, horizons, latest = (dict(zip(shards, each, strict=True)) for each in counts)
    layers = unpacked(ancestors[0])
    return Head(namespace, lines[0], epochs[0], ticks, horizons, latest, layers, bool(frozen[0]))


def _shards_of(ids: Iterable[str] | None) -> Sequence[int]:
    return list(range(SHARDS)) if ids is None else sorted(set(map(shard_of, ids))) or [0]


# As text, because SQLAlchemy would compile an ON CONFLICT clause again for every write.
@functools.cache
def _advance(shards: tuple[int, ...], step: int, backend: Backend) -> TextualSelect:
    fresh = ", ".join(f"(:namespace, '{MAIN}', {shard:d}, 0, 0, '', false, 1, 0, :stamp)" for shard in shards)
    columns, changes = ", ".join(_COUNTERS), f"tick = {clocks.name}.tick + {step:d}"
    if step:
        longer = f"excluded.stamps || {clocks.name}.stamps"
        changes += f", stamps = substr({longer}, 1, {stamps.kept_characters(backend)})"
    return text(
        f"INSERT INTO {clocks.name} (namespace, branch, {columns}, stamps) VALUES {fresh} "
        f"ON CONFLICT (namespace, branch, shard) DO UPDATE SET {changes} "
        f"RETURNING {columns}, {stamps.LATEST} AS latest"
    ).columns(*_CLOCK)
