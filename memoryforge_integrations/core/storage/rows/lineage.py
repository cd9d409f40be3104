"""A namespace's named branches and snapshots, and the forks and merges that join their lines."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Text, and_, bindparam, delete, exists, or_, select, update

from ...util import clock
from ..db.backend import Backend
from ..db.tables import VERSIONED, clocks, names, origins
from . import stamps
from .branch import MAIN, SHARDS, Branch, Head, Reader, Writer, chunks, packed, unpacked
from .visibility import Layers, Point, after_first_epoch

T = TypeVar("T")

_NEW_CLOCK = clocks.insert().returning(clocks.c.shard)  # With RETURNING, its rows go as one statement.


class Name(NamedTuple):
    name: str
    frozen: bool
    parent: str
    token: str  # Tells a retried transaction that its first attempt did commit.
    created_at: datetime


class Origin(NamedTuple):
    """From `at` on, a line includes `source`: by a fork if `at` is its first epoch, else by a merge."""

    at: Point
    source: Point

    @property
    def is_fork(self) -> bool:
        return self.at.epoch == self.at.line


def namespaces(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(clocks.c.namespace).distinct()))


def listed(reader: Reader) -> list[Name]:
    """Every name but `main`, the oldest first."""
    return _names(reader)


def named(reader: Reader, name: str) -> Name | None:
    return next(iter(_names(reader, names.c.name == name)), None)


def children(reader: Reader, name: str) -> list[str]:
    return [child.name for child in _names(reader, names.c.parent == name) if not child.frozen]


def tips(reader: Reader) -> list[Point]:
    """Where each branch and snapshot stands."""
    query = select(clocks.c.line, clocks.c.epoch, clocks.c.ancestors, clocks.c.frozen).where(
        reader.in_namespace(clocks), clocks.c.shard == 0
    )
    return [
        unpacked(ancestors.rpartition(" ")[2])[0] if frozen else Point(line, epoch)
        for line, epoch, ancestors, frozen in reader.connection.execute(query)
    ] or [Point(0, 0)]


def origins_of(reader: Reader) -> list[Origin]:
    query = select(origins.c.line, origins.c.epoch, origins.c.source_line, origins.c.source_epoch)
    rows = reader.connection.execute(query.where(reader.in_namespace(origins)))
    return [Origin(Point(*row[:2]), Point(*row[2:])) for row in rows]


def drop_origins(writer: Writer, dropped: Iterable[Origin]) -> None:
    for epochs in chunks([origin.at.epoch for origin in dropped]):
        writer.connection.execute(
            delete(origins).where(writer.in_namespace(origins), origins.c.epoch.in_(epochs))
        )


@dataclass(frozen=True)
class Editor(Reader):
    """A transaction that holds the whole namespace, to change its names and lines. `head` is main's."""

    branch: Branch
    number: int  # Greater than every line and epoch so far.

    def open(self, name: str) -> Reader:
        return replace(self.branch, name=name).reader(self.connection)

    def seal(self, name: str) -> Layers:
        """Layers that show what a name holds now and that no later write will change. It may end an epoch."""
        head = self.head if name == MAIN else self.open(name).head
        # Leaving out an unused line keeps a loop of snapshots and rollbacks from growing ever deeper.
        if head.frozen or (head.ancestors and head.epoch == head.line and not self._has_rows(head.line)):
            return head.ancestors
        return self.end_epoch(name, head)

    def end_epoch(self, name: str, head: Head) -> Layers:
        key = {"its_namespace": head.namespace, "its_branch": name, "stamp": stamps.new()}
        self.connection.execute(_next_epoch(self.backend), key | {"epoch": self.number})
        return (*head.ancestors, Point(head.line, head.epoch))

    def claim(self, name: str, token: str, *, frozen: bool) -> bool:
        """Take a name for a child of the editor's branch. False if it is taken."""
        record = Name(name, frozen, self.branch.name, token, clock.now())._asdict()
        record |= {"namespace": self.head.namespace, "number": self.number}
        return bool(self.connection.execute(_claim(self.backend), record).all())

    def create(self, name: str, layers: Layers, *, frozen: bool) -> None:
        """Give a claimed name these layers."""
        # A rollback makes a snapshot and a line with one number, and each needs a line of its own.
        line = -self.number if frozen else self.number
        row = {"namespace": self.head.namespace, "branch": name, "line": line, "epoch": self.number}
        row |= {
            "ancestors": packed(layers),
            "frozen": frozen,
            "tick": 0,
            "horizon": 0,
            "stamps": stamps.new(),
        }
        self.connection.execute(_NEW_CLOCK, [row | {"shard": shard} for shard in range(SHARDS)]).all()
        if not frozen:
            self.include(self.number, layers[-1])

    def restart(self, layers: Layers) -> None:
        """Move the editor's branch to a new line on top of these layers."""
        own = update(clocks).where(self._clock_of(self.branch.name))
        self.connection.execute(own.values(line=self.number, epoch=self.number, ancestors=packed(layers)))
        self.include(self.number, layers[-1])

    def include(self, line: int, source: Point) -> None:
        at = {"namespace": self.head.namespace, "line": line, "epoch": self.number}
        self.connection.execute(
            origins.insert(), at | {"source_line": source.line, "source_epoch": source.epoch}
        )

    def remove(self, name: str) -> None:
        self.connection.execute(delete(clocks).where(self._clock_of(name)))
        self.connection.execute(delete(names).where(self.in_namespace(names), names.c.name == name))

    def writer(self) -> Writer:
        """Writes to the editor's branch, whose epoch must have been ended: that advanced its clock."""
        return Writer(self.connection, self.open(self.branch.name).head, self.backend)

    def _has_rows(self, line: int) -> bool:
        namespace = self.head.namespace
        written = (
            select(table.c.id).where(
                table.c.namespace == namespace, table.c.line == line, after_first_epoch(table)
            )
            for table in VERSIONED
        )
        return bool(self.connection.scalar(select(or_(*map(exists, written)))))

    def _clock_of(self, name: str) -> ColumnElement[bool]:
        return and_(self.in_namespace(clocks), clocks.c.branch == name)


def edit(branch: Branch, work: Callable[[Editor], T]) -> T:
    def with_number(main: Writer) -> T:
        # The clock of main is never deleted and never goes back, so it also numbers lines and epochs.
        return work(Editor(main.connection, main.head, main.backend, branch, main.head.ticks[0]))

    return Branch(branch.database, branch.namespace, MAIN).write(None, with_number)


@functools.cache
def _next_epoch(backend: Backend) -> Any:
    its_clock = clocks.c.namespace == bindparam("its_namespace"), clocks.c.branch == bindparam("its_branch")
    return update(clocks).where(*its_clock).values(stamps.next_tick(backend, bindparam("stamp", type_=Text)))


@functools.cache
def _claim(backend: Backend) -> Any:
    return backend.insert(names).on_conflict_do_nothing().returning(names.c.name)


def _names(reader: Reader, *conditions: ColumnElement[bool]) -> list[Name]:
    query = select(*(names.c[field] for field in Name._fields)).order_by(names.c.number)
    rows = reader.connection.execute(query.where(reader.in_namespace(names), *conditions))
    return [Name(*row) for row in rows]
