"""The ledger of which record in an outside service holds each memory, and the lock on a sync run."""

import functools
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, and_, bindparam, delete, select
from sqlalchemy.exc import DBAPIError

from ...errors import StorageError
from ...util import clock
from ..db.bulk_insert import upsert_into
from ..db.database import Database
from ..db.tables import ledger, ledger_batches, ledger_scopes, locks
from ..rows.branch import chunks

PartKey = tuple[str, int]  # A memory's id, and which of its parts.


class LedgerLine(NamedTuple):
    """The outside record that holds one part of one memory."""

    id: str
    part: int
    kind: str
    record_id: str
    hash: str
    created_at: datetime  # The record's.

    @property
    def key(self) -> PartKey:
        return self.id, self.part


class PendingBatch(NamedTuple):
    """Records that are about to be created. If a run finds it stored, their creation was never confirmed."""

    token: str
    texts: list[str]
    sent_at: datetime


def scopes(database: Database) -> list[tuple[str, str]]:
    """Each target and namespace that has a ledger."""
    query = select(ledger_scopes.c.target, ledger_scopes.c.namespace)
    return sorted(database.read(lambda connection: connection.execute(query).tuples().all()))


@dataclass(frozen=True)
class Ledger:
    database: Database
    target: str
    namespace: str

    def lines(self) -> dict[PartKey, LedgerLine]:
        return {line.key: line for line in map(LedgerLine._make, self._rows(ledger, LedgerLine._fields))}

    def batches(self) -> list[PendingBatch]:
        return [PendingBatch(*row) for row in self._rows(ledger_batches, PendingBatch._fields)]

    def is_new(self) -> bool:
        return not self._rows(ledger_scopes, ["target"])

    def doubted_at(self) -> datetime | None:
        """The last moment at which records may have been created that the ledger knows nothing of."""
        return next((row.doubted_at for row in self._rows(ledger_scopes, ["doubted_at"])), None)

    def set_doubt(self, at: datetime | None) -> None:
        self.database.transact(lambda connection: self._put(connection, ledger_scopes, [{"doubted_at": at}]))

    def add_pending(self, batch: PendingBatch) -> None:
        self.database.transact(lambda connection: self._put(connection, ledger_batches, [batch._asdict()]))

    def note(self, lines: Sequence[LedgerLine], *, answers: PendingBatch | None = None) -> None:
        def write(some: Sequence[LedgerLine], connection: Connection) -> None:
            self._put(connection, ledger, [line._asdict() for line in some])
            if answers:
                answered = self._here(ledger_batches), ledger_batches.c.token == answers.token
                connection.execute(delete(ledger_batches).where(*answered))

        for some in [lines] if answers else chunks(lines):
            self.database.transact(functools.partial(write, some))

    def remove(self, keys: Iterable[PartKey]) -> None:
        line = self._here(ledger), ledger.c.id == bindparam("its_id"), ledger.c.part == bindparam("its_part")
        if rows := [{"its_id": id, "its_part": part} for id, part in keys]:
            self.database.transact(lambda connection: connection.execute(delete(ledger).where(*line), rows))

    def _rows(self, table: Table, names: Sequence[str]) -> Sequence[Any]:
        query = select(*(table.c[name] for name in names)).where(self._here(table))
        return self.database.read(lambda connection: connection.execute(query).all())

    def _put(self, connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            here = {"target": self.target, "namespace": self.namespace}
            connection.execute(upsert_into(table), [here | row for row in rows])

    def _here(self, table: Table) -> Any:
        return and_(table.c.target == self.target, table.c.namespace == self.namespace)


_LOCK_NOT_AVAILABLE = "55P03"


@contextmanager
def run_lock(database: Database, name: str) -> Iterator[Callable[[], object]]:
    """Hold the named lock, or raise if another process has it.

    Yields a function to call now and then, which keeps the connection alive and raises if the lock is lost.
    """
    taken = StorageError(f"Another {name} run is using {database.description}. Wait for it to end.")
    with (_in_row if database.backend.has_row_locks else _in_file)(database, name, taken) as confirm:
        yield confirm


@contextmanager
def _in_row(database: Database, name: str, taken: Exception) -> Iterator[Callable[[], object]]:
    # The lock is a write that is never committed. On CockroachDB that outlasts a change of leaseholder.
    with database.holding(database.backend.begin_no_wait) as connection:
        try:
            connection.execute(upsert_into(locks), {"name": name, "taken_at": clock.now()})
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                raise taken from None
            raise
        yield lambda: connection.scalar(select(locks.c.name).where(locks.c.name == name))


@contextmanager
def _in_file(database: Database, name: str, taken: Exception) -> Iterator[Callable[[], object]]:
    # SQLite locks whole files, so the lock is held on an empty one beside the database.
    path = database.description
    with closing(sqlite3.connect(path if path == ":memory:" else f"{path}-{name.lower()}", 0)) as connection:
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise taken from None
        yield lambda: None
