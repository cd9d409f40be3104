"""A pool of connections, and the one retry loop that every statement goes through."""

import logging
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeAlias, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from ..errors import InvalidInputError, SchemaError, StorageError
from . import urls
from .backend import Backend
from .tracing import Tracer

logger = logging.getLogger("memoryforge")

T = TypeVar("T")
Location: TypeAlias = str | os.PathLike[str] | Engine | None

ATTEMPTS = 7
_FIRST_DELAY_SECONDS = 0.02
_RETRY_SECONDS = 15  # No new attempt starts after this long: slow failures must not add up.
_DRIVER_MODULES = ("psycopg", "sqlite3")


class Database:
    """Runs work against the database. The work may run more than once, so it must be safe to repeat."""

    def __init__(self, location: Location) -> None:
        self._url = location.url if isinstance(location, Engine) else urls.resolve(location)
        self.description = urls.describe(self._url)
        self.backend = _backend_for(self._url.get_backend_name())
        self._owns_engine = not isinstance(location, Engine)
        self._closed = False
        self._process = os.getpid()
        self._writer = threading.Lock()
        self._engine: Engine
        if isinstance(location, Engine):
            if location.driver not in ("psycopg", "pysqlite") or location.dialect.is_async:
                raise InvalidInputError("The engine must be synchronous and use psycopg 3 or sqlite3.")
            self._engine = location.execution_options(isolation_level="AUTOCOMMIT")
        else:
            self._engine = self._retrying(lambda: self.backend.create_engine(self._url))
        self.tracer = Tracer(self._engine)

    def read(self, work: Callable[[Connection], T]) -> T:
        """Run statements that each stand alone, with no round trips for a transaction."""

        def attempt() -> T:
            with self._connect() as connection:
                return work(connection)

        return self._retrying(attempt)

    def transact(self, work: Callable[[Connection], T]) -> T:
        """Run statements as one transaction."""

        def attempt() -> T:
            # SQLite's waiting writers poll and can starve; threads queue here instead.
            with self._connect() as connection, self._writer if self.backend.embedded else nullcontext():
                connection.exec_driver_sql(self.backend.begin)
                try:
                    result = work(connection)
                    self.tracer.commit(connection)
                finally:
                    connection.rollback()
                return result

        return self._retrying(attempt)

    @contextmanager
    def holding(self, begin: str) -> Iterator[Connection]:
        """One long transaction that is never committed, and never retried: a steady view, or a lock."""
        try:
            with self._retrying(self._connect) as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DBAPIError as error:
            raise self._translated(error.orig or error) from None

    def alter(self, statement: str) -> None:
        """Run one repeatable DDL statement alone: CockroachDB commits any open transaction before DDL."""

        def attempt() -> None:
            with self._connect() as connection:
                connection.exec_driver_sql(statement)

        self._retrying(attempt, also=self.backend.is_setup_race)

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which holds pages as they were before a purge."""
        if self.backend.embedded:
            self.read(lambda connection: connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all())

    def close(self) -> None:
        self._closed = True
        if self._owns_engine:
            self._engine.dispose(close=self._process == os.getpid())

    def _connect(self) -> Connection:
        if self._closed:
            raise StorageError("This MemoryForge is closed. Open a new one.")
        if self._process != os.getpid():
            # After a fork, the pooled connections are still the parent's.
            self._process, self._writer = os.getpid(), threading.Lock()
            self._engine.dispose(close=False)
        return self._engine.connect()

    def _retrying(
        self, attempt: Callable[[], T], also: Callable[[BaseException], bool] = lambda _: False
    ) -> T:
        deadline = time.monotonic() + _RETRY_SECONDS
        for number in range(1, ATTEMPTS + 1):
            try:
                return attempt()
            except Exception as error:
                if not _is_from_database(error):
                    raise
                cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
            retryable = self.backend.is_transient(cause) or also(cause)
            if not retryable or number == ATTEMPTS or time.monotonic() > deadline:
                break
            logger.debug("Retrying after %s (attempt %d).", type(cause).__name__, number)
            time.sleep(_FIRST_DELAY_SECONDS * 2 ** (number - 1) * random.uniform(0.5, 1.5))
        # Raised outside the handler, so that no traceback carries the driver's unscrubbed message.
        raise self._translated(cause)

    def _translated(self, cause: BaseException) -> StorageError:
        if self.backend.is_missing_table(cause):
            return SchemaError(
                f"MemoryForge's tables are missing from {self.description}. Open it once with setup=True."
            )
        reason = urls.without_secrets(str(cause).strip().partition("\n")[0], self._url)
        return StorageError(f"The database {self.description} failed: {reason}")


def _is_from_database(error: Exception) -> bool:
    return isinstance(error, SQLAlchemyError) or type(error).__module__.startswith(_DRIVER_MODULES)


def _backend_for(name: str) -> Backend:
    # Imported here, so that a SQLite user never pays for loading psycopg.
    if name == "sqlite":
        from .sqlite import SQLITE

        return SQLITE
    from .server import SERVER

    return SERVER
