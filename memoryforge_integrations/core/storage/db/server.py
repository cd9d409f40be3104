"""The backend for CockroachDB and PostgreSQL, which differ only in their vectors and in reading the past."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, timedelta
from pathlib import Path
from types import MappingProxyType
from typing import Any

import certifi
import psycopg
from sqlalchemy import URL, ColumnElement, Connection, Engine, Select, Table, bindparam, create_engine, event
from sqlalchemy.dialects.postgresql import insert

from . import bulk_insert
from .backend import Backend, ServerInfo, timeout
from .migrations import Migration
from .timeouts import SlowAnswerError, TimeoutConnection, with_long_timeout
from .vector_index import CockroachIndex, VectorIndex, pgvector_of

_CONNECTION_DEFAULTS = {
    "connect_timeout": "10",
    "gssencmode": "disable",
    "keepalives_idle": "30",
    "application_name": "memoryforge",
}
# Serialization failure, ambiguous commit, deadlock, shutdown, start-up, too many clients, node trouble.
_TRANSIENT_STATES = {"40001", "40003", "40P01", "57P01", "57P02", "57P03", "53300", "58C00", "58C01"}
# What a COMMIT fails with when it has surely not landed: a conflict, a constraint, a lack of resources.
_ABORTED_STATES = ("40001", "40P01", "23", "25", "53")
# CockroachDB reports a node that it cannot reach under a general code.
_GENERAL_STATES = {"XXUUU", "XX000"}
_FAILOVERS = (
    *("failed to connect", "initial connection heartbeat failed", "sending to all replicas failed"),
    *("result is ambiguous", "restart transaction", "connection refused", "connection reset by peer"),
    *("broken pipe", "i/o timeout", "no route to host", "server is shutting down"),
)
_OVERSIZED = "bigger than maximum allowed message size"  # Its code is that of a connection's failure.
# IF NOT EXISTS is not atomic: the loser of a race gets one of these. The last three are CockroachDB's, for a
# column or an index that is still being added.
_SETUP_RACE_STATES = {"23505", "42P07", "42710", "42701", "42703", "55000"}
# A refused login has no SQLSTATE in psycopg, and retrying it can lock the account.
_REFUSALS = (
    *("authentication failed", "does not exist", "certificate", "no password", "pg_hba", "invalid"),
    *("no such database", "no such user", "permission denied", "not permitted"),
)
# Nor has a refusal that will pass.
_NOT_YET = (
    *("too many", "remaining connection slots", "max_client_conn"),
    *("starting up", "not yet accepting", "not accepting clients"),
)

# Writers take their own locks and need no more than this. Under SERIALIZABLE, CockroachDB's default, every
# read of a row would wait for the transaction that has written it. What decides that is the writer's level,
# so reads need no transaction or setting. Where it is switched off, CockroachDB uses SERIALIZABLE.
BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"
_CLOCK_OFFSET = timedelta(milliseconds=500)  # By default, the most that CockroachDB lets its nodes differ.

# A writer that froze or lost its network loses its locks while those behind it are on their second wait.
_ABANDONED_AFTER_TIMEOUTS = 1.5


class ServerBackend(Backend):
    is_in_process = False
    has_roles = True
    has_row_locks = True
    has_search_indexes = True
    filters_in_sql = True
    keeps_segments = False
    stages_vectors = True

    column_types = MappingProxyType({"instant": "TIMESTAMPTZ", "bytes": "BYTEA"})
    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"
    begin_no_wait = (BEGIN_WRITE, "SET LOCAL lock_timeout = '200ms'")

    def statements_of(self, migration: Migration) -> tuple[str, ...]:
        return migration.everywhere + migration.on_servers

    def vector_index(self, connection: Connection) -> VectorIndex:
        return CockroachIndex() if is_cockroachdb(_driver(connection)) else pgvector_of(connection)

    def long_timeout(self, connection: Connection) -> AbstractContextManager[None]:
        return with_long_timeout(connection)

    def create_engine(self, url: URL) -> Engine:
        engine = _engine_for(with_defaults(url))
        if url.get_backend_name() == "cockroachdb":
            return engine
        # Cloud URLs say postgresql://, and SQLAlchemy's PostgreSQL dialect fails on CockroachDB's banner.
        _, settings = engine.dialect.create_connect_args(engine.url)
        with psycopg.connect(**settings) as first:
            if is_cockroachdb(first):
                return _engine_for(engine.url.set(drivername="cockroachdb+psycopg"))
        return engine

    def describe(self, connection: Connection) -> ServerInfo:
        driver = _driver(connection)
        info = driver.info
        banner = info.parameter_status("crdb_version")
        number = re.search(r"\d+(\.\d+)*", banner or info.parameter_status("server_version") or "")
        return ServerInfo(
            "CockroachDB" if banner else "PostgreSQL",
            tuple(map(int, number[0].split("."))) if number else (),
            "" if info.host.startswith(("/", "@")) else info.hostaddr or info.host,
            bool(driver.pgconn.ssl_in_use),
            info.get_parameters().get("sslmode", "prefer"),
        )

    def begin_write(self, timeout_seconds: float) -> list[str]:
        milliseconds = round(timeout_seconds * _ABANDONED_AFTER_TIMEOUTS * 1000)
        return [BEGIN_WRITE, f"SET LOCAL idle_in_transaction_session_timeout = '{milliseconds}ms'"]

    def begin_as_of_now(self, connection: Connection) -> str | None:
        if not is_cockroachdb(_driver(connection)):
            return None
        # Late enough for a write that a node with a fast clock has just committed. It is then waited for,
        # until it has passed on the slowest clock too.
        moment = connection.exec_driver_sql("SELECT now()").scalar_one().astimezone(UTC) + _CLOCK_OFFSET
        time.sleep(2 * _CLOCK_OFFSET.total_seconds())
        return f"BEGIN AS OF SYSTEM TIME '{moment:%Y-%m-%d %H:%M:%S.%f}+00'"

    def insert(self, table: Table) -> Any:
        return insert(table)

    def insert_columns(
        self, connection: Connection, table: Table, columns: Mapping[str, list[Any]], *, replace: bool
    ) -> int:
        return bulk_insert.on_server(connection, table, columns, replace=replace)

    def fetch(self, connection: Connection, query: Select[Any], **values: object) -> Sequence[Any]:
        return connection.execute(query, values).all()

    def in_ids(self, column: ColumnElement[str]) -> ColumnElement[bool]:
        return column.in_(bindparam("ids", expanding=True))

    def ids_parameter(self, ids: Sequence[str]) -> Sequence[str]:
        return ids

    def is_transient(self, error: BaseException) -> bool:
        if _state(error) in _GENERAL_STATES:
            return any(words in str(error).lower() for words in _FAILOVERS)
        if state := _state(error):
            return state in _TRANSIENT_STATES or (state.startswith("08") and _OVERSIZED not in str(error))
        return isinstance(error, psycopg.OperationalError) and not any(
            word in str(error) for word in _REFUSALS
        )

    def is_unreachable(self, error: BaseException) -> bool:
        if _state(error) or isinstance(error, SlowAnswerError):
            return False
        return self.is_transient(error) and not any(words in str(error) for words in _NOT_YET)

    def remedy(self, error: BaseException) -> str:
        if _state(error) == "42501":
            return (
                "`memoryforge db grants ROLE` prints what a role needs; only the owner can change the schema."
            )
        if _state(error) == "53100" or "could not extend file" in str(error):
            return "The server's disk may be full, or a quota reached. What was stored before is intact."
        if _OVERSIZED in str(error):
            return "If it is a filter that is so large, split it."
        if "GC threshold" in str(error):
            return "The read outlasted gc.ttlseconds. Raise that, or take one --namespace at a time."
        return ""

    def is_setup_race(self, error: BaseException) -> bool:
        return _state(error) in _SETUP_RACE_STATES or "tuple concurrently updated" in str(error)

    def is_missing_table(self, error: BaseException) -> bool:
        return _state(error) in ("42P01", "42703")  # Or a column, as in a backup of an earlier format.

    def is_ambiguous(self, error: BaseException) -> bool:
        return not _state(error).startswith(_ABORTED_STATES)


SERVER = ServerBackend()


def with_defaults(url: URL) -> URL:
    """The URL with the connection settings that it leaves open filled in."""
    defaults = dict(_CONNECTION_DEFAULTS)
    if (
        url.query.get("sslmode", os.environ.get("PGSSLMODE")) == "verify-full"
        and not _has_own_root_certificate()
    ):
        defaults["sslrootcert"] = certifi.where()
    return url.update_query_dict({key: value for key, value in defaults.items() if key not in url.query})


def _has_own_root_certificate() -> bool:
    folder = Path(os.environ["APPDATA"], "postgresql") if os.name == "nt" else Path("~/.postgresql")
    # os.path, unlike pathlib, does not raise for a user with no home or an unreadable one.
    default_file = os.path.expanduser(folder / "root.crt")  # noqa: PTH111
    return "PGSSLROOTCERT" in os.environ or os.path.exists(default_file)  # noqa: PTH110


def _engine_for(url: URL) -> Engine:
    seconds = timeout()
    engine = create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        # Prepared statements break behind a pooler in transaction mode.
        connect_args={"prepare_threshold": None},
        # No pre-ping: the retry loop replaces a dropped connection, and saves a round trip on the rest.
        pool_recycle=300,
        pool_size=20,  # With no overflow, whose connections would be opened anew for each statement.
        max_overflow=0,
        pool_timeout=seconds,
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: Any, settings: Any) -> TimeoutConnection:
        connection = TimeoutConnection.connect(*arguments, **settings)
        connection.seconds = seconds
        return connection

    return engine


def is_cockroachdb(driver_connection: Any) -> bool:
    """Ask the server: the dialect's name proves nothing, as CockroachDB's dialect also runs on PostgreSQL."""
    return driver_connection.info.parameter_status("crdb_version") is not None


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _state(error: BaseException) -> str:
    return getattr(error, "sqlstate", None) or ""
