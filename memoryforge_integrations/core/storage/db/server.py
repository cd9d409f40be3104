"""The backend for CockroachDB and PostgreSQL, which differ only in what `vector_index.py` holds."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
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
from .tables import ServerVector
from .timeouts import SlowAnswerError, TimeoutConnection, with_long_timeout
from .vector_index import VectorIndex, index_of, is_cockroachdb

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
# IF NOT EXISTS is not atomic on PostgreSQL: the loser of a race gets one of these.
_SETUP_RACE_STATES = {"23505", "42P07", "42710"}
# A refused login has no SQLSTATE in psycopg, and retrying it can lock the account.
_REFUSALS = (
    *("authentication failed", "does not exist", "certificate", "no password", "pg_hba", "invalid"),
    *("no such database", "no such user", "permission denied", "not permitted"),
)
# Nor has a refusal that will pass.
_NOT_YET = ("too many", "remaining connection slots", "max_client_conn", "starting up", "not yet accepting")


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

    column_types = MappingProxyType(
        {"instant": "TIMESTAMPTZ", "bytes": "BYTEA", "vector": "VECTOR({dimensions})"}
    )
    vector_type = ServerVector
    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"

    def statements_of(self, migration: Migration) -> tuple[str, ...]:
        return migration.everywhere + migration.on_servers

    def vector_index(self, connection: Connection) -> VectorIndex:
        return index_of(connection)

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
        driver: Any = connection.connection.driver_connection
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
        return ["BEGIN", f"SET LOCAL idle_in_transaction_session_timeout = '{milliseconds}ms'"]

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
        if state := _state(error):
            return state in _TRANSIENT_STATES or state.startswith("08")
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
        pool_size=5,
        max_overflow=15,
        pool_timeout=seconds,
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: Any, settings: Any) -> TimeoutConnection:
        connection = TimeoutConnection.connect(*arguments, **settings)
        connection.seconds = seconds
        return connection

    return engine


def _state(error: BaseException) -> str:
    return getattr(error, "sqlstate", None) or ""
