"""A lock that lasts as long as its holder's connection, so that a killed process leaves none."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from sqlalchemy import select, update
from sqlalchemy.exc import DBAPIError

from ...errors import StorageError
from ...util import clock
from ..db.database import Database
from ..db.tables import locks

_LOCK_NOT_AVAILABLE = "55P03"


@contextmanager
def run_lock(database: Database, name: str) -> Iterator[Callable[[], object]]:
    """Yields a function to call now and then. It keeps the lock's connection alive, or raises."""
    taken = StorageError(f"Another {name} run is using {database.description}. Wait for it to end.")
    with (_in_file if database.backend.embedded else _in_row)(database, name, taken) as confirm:
        yield confirm


@contextmanager
def _in_row(database: Database, name: str, taken: Exception) -> Iterator[Callable[[], object]]:
    row = select(locks.c.name).where(locks.c.name == name)
    create = database.backend.insert(locks).values(name=name, taken_at=clock.now())
    if database.read(lambda connection: connection.scalar(row)) is None:
        database.transact(lambda connection: connection.execute(create.on_conflict_do_nothing()))
    with database.holding("BEGIN") as connection:
        try:
            connection.execute(row.with_for_update(nowait=True))
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                raise taken from None
            raise
        # On CockroachDB only a write makes the lock outlast a change of leaseholder.
        connection.execute(update(locks).where(locks.c.name == name).values(taken_at=clock.now()))
        yield lambda: connection.scalar(row)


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
