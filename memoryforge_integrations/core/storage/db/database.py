"""A pool of connections, and the one retry loop that every statement goes through."""

import logging
import os
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Protocol, TypeAlias, TypeVar

from sqlalchemy import Connection, Engine, QueuePool
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from ...errors import InvalidInputError, SchemaError, StorageError
from ...util import os_fork
from . import commit_once, sqlite_file, urls
from .backend import TIMEOUT_VARIABLE, Backend, timeout
from .tracing import Tracer

logger = logging.getLogger("memoryforge")

T = TypeVar("T")
Location: TypeAlias = str | os.PathLike[str] | Engine | None

ATTEMPTS = 30
_FIRST_DELAY_SECONDS = 0.02
_LONGEST_DELAY_SECONDS = 1
_RETRY_SECONDS = 15  # Long enough for a server to restart. Slow failures must not add up beyond it.
_BRIEF_RETRY_SECONDS = 0.1  # For a server that has never answered, or is known to be down.
_SILENT_SECONDS = 1  # A refusal comes sooner than this.
_BACKOFF_SECONDS = 5
_DRIVER_MODULES = ("psycopg", "sqlite3")


class Read(Protocol):
    """Runs work that only reads, as `Database.read` does."""

    def __call__(self, work: Callable[[Connection], T], /) -> T: ...


class Database:
    """Runs work against the database. The work may run more than once, so it must be safe to repeat."""

    def __init__(self, location: Location) -> None:
        self._url = location.url if isinstance(location, Engine) else urls.resolve(location)
        self.description = urls.describe(self._url)
        self.backend = _backend_for(self._url.get_backend_name())
        self._owns_engine = not isinstance(location, Engine)
        self._timeout = timeout()
        self._begin = self.backend.begin_write(self._timeout)
        self._refusal: str | None = None
        self._answering = False
        self._fail_fast: tuple[float, str] = (0, "")  # Until when calls fail at once, and why.
        self._write_lock = os_fork.lock()
        self._idle_writers: list[str] = []
        self._engine: Engine
        if isinstance(location, Engine):
            if location.driver not in ("psycopg", "pysqlite") or location.dialect.is_async:
                raise InvalidInputError("The engine must be synchronous and use psycopg 3 or sqlite3.")
            self._engine = location.execution_options(isolation_level="AUTOCOMMIT")
        else:
            self._engine = self._retrying(lambda: self.backend.create_engine(self._url))
        self.tracer = Tracer(self._engine)
        in_memory = ":memory:" in self.description or self._url.query.get("mode") == "memory"
        self._is_a_file = self.backend.is_in_process and not in_memory
        self._open_at_fork = False
        # The pool would cost a search on SQLite a tenth of its time, so a read hands its connection on.
        self._keeps_one = self._owns_engine and self._is_a_file
        self._kept: list[Connection] = []
        self._file = sqlite_file.WatchedPath() if self._is_a_file else None
        os_fork.call_before(self._before_fork)
        os_fork.watch(self)

    @property
    def is_closed(self) -> bool:
        return self._refusal is not None

    @property
    def reads_never_wait(self) -> bool:
        """SQLite with our own settings lets a reader in whatever else goes on."""
        return self.backend.is_in_process and self._owns_engine

    def read(self, work: Callable[[Connection], T]) -> T:
        """Run statements that each stand alone, with no round trips for a transaction."""

        def attempt() -> T:
            connection = self._connect()
            try:
                result = work(connection)
            except BaseException:
                connection.close()
                raise
            if self._keeps_one and not self._kept and not self._refusal:
                self._kept.append(connection)
            else:
                connection.close()
            return result

        return self._retrying(attempt)

    def transact(self, work: Callable[[Connection], T]) -> T:
        """Run statements as one transaction. If the answer to COMMIT is lost, it may commit twice."""

        def attempt() -> T:
            with self._transaction() as connection:
                commit_once.send(connection, self._begin)
                result = work(connection)
                self.tracer.commit(connection)
                return result

        return self._retrying(attempt)

    def transact_once(self, work: Callable[[Connection], T]) -> T:
        """As `transact`, but only one run of `work` commits, and the result is that run's."""
        if self.backend.is_in_process:
            return self.transact(work)
        writer, is_new = self._idle_writer()
        once = commit_once.CommitOnce(writer, self._begin, work)

        def attempt() -> T:
            with self._transaction() as connection:
                return once.attempt(connection, self.tracer.commit, self._is_ambiguous)

        try:
            result = self._retrying(attempt)
        except StorageError as error:
            # The writer is not used again: a lost connection may still hold its row.
            if once.uncertain:
                raise StorageError(
                    f"{str(error).rstrip('.')}. The write may have been stored: look before repeating it."
                ) from None
            raise
        self._idle_writers.append(writer)
        if is_new and commit_once.sweeps(writer):
            self._sweep()
        return result

    @contextmanager
    def snapshot(self) -> Iterator[Read]:
        """Yields a `read` that sees the whole database as it is now, whatever is written meanwhile."""
        begin = self.read(self.backend.begin_as_of_now)
        if begin is None:
            with self.holding([self.backend.begin_snapshot]) as connection:
                yield lambda work: work(connection)
            return

        # Each read has a transaction of its own, so it can be retried, and no connection has to last.
        def read(work: Callable[[Connection], T]) -> T:
            def attempt() -> T:
                with self._transaction() as connection:
                    connection.exec_driver_sql(begin)
                    return work(connection)

            return self._retrying(attempt)

        yield read

    @contextmanager
    def holding(self, begin: Sequence[str]) -> Iterator[Connection]:
        """Hold one long transaction that is never committed or retried, for a consistent read or a lock."""

        def attempt() -> Connection:
            with ExitStack() as on_failure:
                connection = on_failure.enter_context(self._connect())
                commit_once.send(connection, begin)
                on_failure.pop_all()
                return connection

        try:
            with self._retrying(attempt) as connection:
                yield connection
        except DBAPIError as error:
            raise self._translated(_cause(error)) from None

    def alter(self, statement: str) -> None:
        """Run one repeatable DDL statement alone: CockroachDB commits any open transaction before DDL."""

        def attempt() -> None:
            with self._connect() as connection, self.backend.long_timeout(connection):
                connection.exec_driver_sql(statement)

        self._retrying(attempt, also=self.backend.is_setup_race)

    def scrub(self) -> None:
        """After a purge, remove the copies of deleted rows that the database keeps, if it can."""
        if statement := self.backend.scrub_statement:
            self.read(lambda connection: connection.exec_driver_sql(statement).all())

    def rewrite(self) -> None:
        """After an erasure, leave no byte of what was deleted in SQLite's files."""
        if self._is_a_file:
            with self._write_lock:
                self.read(sqlite_file.rewrite)

    def file_number(self) -> int | None:
        """Tells SQLite's file from another that takes its place."""
        return self._file.inode() if self._file else None

    def close(self) -> None:
        self._refusal = "This MemoryForge is closed. Open a new one."
        if self._owns_engine:
            with os_fork.postponed:
                self._return_kept()
                self._engine.dispose()

    def _before_fork(self) -> None:
        # With a connection open, SQLite in the child would count on file locks that only the parent has.
        # The parent's close would then delete the write-ahead log under the child.
        if self._is_a_file:
            self._return_kept()
            pool = self._engine.pool
            self._open_at_fork = isinstance(pool, QueuePool) and pool.checkedout() > 0
            if not self._open_at_fork:
                self._engine.dispose()

    def after_fork_in_child(self) -> None:
        self._idle_writers = []
        if self._open_at_fork:
            self._refusal = (
                f"{self.description} was in use when this process was forked, so SQLite cannot use it "
                "safely here. Fork at another time, or spawn the process."
            )
        elif not self.backend.is_in_process:
            self._engine.dispose(close=False)  # The pooled connections are still the parent's.

    def _is_ambiguous(self, error: Exception) -> bool:
        return self.backend.is_ambiguous(_cause(error))

    def _connect(self) -> Connection:
        if self._refusal:
            raise StorageError(self._refusal)
        connection = self._idle_connection()
        try:
            while self._file and self._file.was_replaced_under(connection):
                sqlite_file.empty_old_log(connection)
                connection.invalidate()
                connection.close()
                self._return_kept()
                self._engine.dispose()
                connection = self._idle_connection()
        except BaseException:
            connection.close()
            raise
        return connection

    def _idle_connection(self) -> Connection:
        with suppress(IndexError):
            return self._kept.pop()
        return self._engine.connect()

    def _return_kept(self) -> None:
        with suppress(IndexError):
            while True:
                self._kept.pop().close()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._connect() as connection, ExitStack() as held:
            if self.backend.is_in_process:
                # SQLite's waiting writers poll and can starve; threads queue here instead.
                if not self._write_lock.acquire(timeout=self._timeout * 2):
                    raise StorageError(
                        f"Other threads kept {self.description} busy for {self._timeout * 2:g} seconds. "
                        f"Nothing was stored. Raise {TIMEOUT_VARIABLE} to wait longer."
                    )
                held.callback(self._write_lock.release)
            try:
                yield connection
            finally:
                try:
                    connection.rollback()
                except DBAPIError:  # It must hide neither the result nor the first error.
                    connection.invalidate()

    def _idle_writer(self) -> tuple[str, bool]:
        """A writer with no transaction under way, and whether it is new."""
        with suppress(IndexError):
            return self._idle_writers.pop(), False
        return commit_once.new_writer(), True

    def _sweep(self) -> None:
        """It reads every tenant's rows, so it neither waits nor fails. A later writer will try again."""
        with suppress(SQLAlchemyError, StorageError), os_fork.postponed, self._transaction() as connection:
            commit_once.send(connection, [*self.backend.begin_no_wait, commit_once.SWEEP])
            self.tracer.commit(connection)

    def _retrying(
        self, attempt: Callable[[], T], also: Callable[[BaseException], bool] = lambda _: False
    ) -> T:
        started = time.monotonic()
        if started < self._fail_fast[0]:
            raise StorageError(self._fail_fast[1])
        for number in range(1, ATTEMPTS + 1):
            attempted = time.monotonic()
            try:
                with os_fork.postponed:
                    result = attempt()
            except Exception as error:
                if not _is_from_database(error):
                    raise
                cause, dropped = _cause(error), getattr(error, "connection_invalidated", False)
            else:
                self._answering = True
                return result
            retryable = dropped or self.backend.is_transient(cause) or also(cause)
            if not retryable or not self._may_retry(cause, number, time.monotonic() - started):
                break
            logger.debug("Retrying after %s (attempt %d).", type(cause).__name__, number)
            delay = min(_FIRST_DELAY_SECONDS * 2 ** (number - 1), _LONGEST_DELAY_SECONDS)
            time.sleep(delay * random.uniform(0.5, 1.5))
        failure = self._translated(cause)
        if self.backend.is_unreachable(cause):
            self._answering = False
            if (now := time.monotonic()) - attempted > _SILENT_SECONDS:
                # Or each of the threads that queue for a cache would sit out a timeout of its own.
                self._fail_fast = (now + _BACKOFF_SECONDS, str(failure))
        # Raised outside the handler, so that no traceback carries the driver's unscrubbed message.
        raise failure

    def _may_retry(self, cause: BaseException, attempts: int, seconds: float) -> bool:
        if not self._answering and self.backend.is_unreachable(cause):
            return seconds < _BRIEF_RETRY_SECONDS and attempts < ATTEMPTS
        # However long the first attempt took, its connection may have been the only thing at fault.
        return attempts == 1 or (seconds < _RETRY_SECONDS and attempts < ATTEMPTS)

    def _translated(self, cause: BaseException) -> StorageError:
        if self.backend.is_missing_table(cause):
            return SchemaError(
                f"MemoryForge's tables are missing from {self.description}. Open it once with setup=True, "
                "or run `memoryforge db upgrade`."
            )
        reason = urls.without_secrets(str(cause).strip().partition("\n")[0], self._url)
        if remedy := self.backend.remedy(cause):
            reason = f"{reason.rstrip('.')}. {remedy}"
        return StorageError(f"The database {self.description} failed: {reason}")


def _cause(error: Exception) -> BaseException:
    return error.orig if isinstance(error, DBAPIError) and error.orig else error


def _is_from_database(error: Exception) -> bool:
    return isinstance(error, SQLAlchemyError) or type(error).__module__.startswith(_DRIVER_MODULES)


def _backend_for(name: str) -> Backend:
    # Imported here, so that a SQLite user never pays for loading psycopg.
    if name == "sqlite":
        from .sqlite import SQLITE

        return SQLITE
    from .server import SERVER

    return SERVER
