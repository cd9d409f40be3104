"""CockroachDB and PostgreSQL. They share everything but what is in `vector_index`."""

import os
from pathlib import Path
from typing import Any

import certifi
import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.dialects.postgresql import insert

from .backend import Backend, timeout
from .timeouts import ImpatientConnection, SlowAnswerError, unhurried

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


def is_cockroachdb(connection: Connection) -> bool:
    """Ask the server: the dialect's name proves nothing, as CockroachDB's dialect also runs on PostgreSQL."""
    return _announces_cockroachdb(connection.connection.driver_connection)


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


def _announces_cockroachdb(driver_connection: Any) -> bool:
    return driver_connection.info.parameter_status("crdb_version") is not None


def _create_engine(url: URL) -> Engine:
    engine = _engine_for(with_defaults(url))
    if url.get_backend_name() == "cockroachdb":
        return engine
    # Cloud URLs say postgresql://, and SQLAlchemy's PostgreSQL dialect fails on CockroachDB's banner.
    _, settings = engine.dialect.create_connect_args(engine.url)
    with psycopg.connect(**settings) as probe:
        if _announces_cockroachdb(probe):
            return _engine_for(engine.url.set(drivername="cockroachdb+psycopg"))
    return engine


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
    def connect(_dialect: Any, _record: Any, arguments: Any, settings: Any) -> ImpatientConnection:
        connection = ImpatientConnection.connect(*arguments, **settings)
        connection.seconds = seconds
        return connection

    return engine


def _state(error: BaseException) -> str:
    return getattr(error, "sqlstate", None) or ""


def _is_transient(error: BaseException) -> bool:
    if state := _state(error):
        return state in _TRANSIENT_STATES or state.startswith("08")
    return isinstance(error, psycopg.OperationalError) and not any(word in str(error) for word in _REFUSALS)


def _is_unreachable(error: BaseException) -> bool:
    if _state(error) or isinstance(error, SlowAnswerError):
        return False
    return _is_transient(error) and not any(words in str(error) for words in _NOT_YET)


def _remedy(error: BaseException) -> str:
    if _state(error) == "42501":
        return "`memoryforge db grants ROLE` prints what a role needs; only the owner can change the schema."
    if _state(error) == "53100" or "could not extend file" in str(error):
        return "The server's disk may be full, or a quota reached. What was stored before is intact."
    return ""


def _is_setup_race(error: BaseException) -> bool:
    return _state(error) in _SETUP_RACE_STATES or "tuple concurrently updated" in str(error)


SERVER = Backend(
    embedded=False,
    begin="BEGIN",
    column_types={"instant": "TIMESTAMPTZ", "bytes": "BYTEA"},
    create_engine=_create_engine,
    insert=insert,
    is_transient=_is_transient,
    is_setup_race=_is_setup_race,
    is_missing_table=lambda error: _state(error) == "42P01",
    remedy=_remedy,
    is_unreachable=_is_unreachable,
    is_ambiguous=lambda error: not _state(error).startswith(_ABORTED_STATES),
    unhurried=unhurried,
)
