"""SQLite, the embedded default. It needs no loadable extension."""

import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, QueuePool, create_engine, event
from sqlalchemy.dialects.sqlite import insert

from ...errors import StorageError
from .backend import TIMEOUT_VARIABLE, Backend, timeout
from .migrations import MIGRATIONS
from .tables import migrations

PRAGMAS = (
    "PRAGMA synchronous = FULL",
    # In KiB. With random ids, every batch and search reads from all over the indexes.
    "PRAGMA cache_size = -32000",
    # In pages. Batches rewrite the same pages of the indexes, and a checkpoint copies each only once.
    "PRAGMA wal_autocheckpoint = 16000",
    "PRAGMA secure_delete = ON",  # Or purged text would stay in the file's free pages.
)


def _create_engine(url: URL) -> Engine:
    in_memory = url.database == ":memory:"
    if not in_memory and not url.query and not (folder := Path(url.database or "").parent).is_dir():
        raise StorageError(f"The folder {folder} does not exist. Create it, or choose another path.")
    if not in_memory and (file := Path(url.database or "")).is_file() and file.stat().st_size == 1:
        raise StorageError(f"{file} is not a database.")  # SQLite would take it for an empty one.
    engine = create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        connect_args={"timeout": timeout(), "check_same_thread": False},
        poolclass=QueuePool,
        pool_use_lifo=True,  # The connection that was used last has the warmest cache.
        # Each connection to :memory: is a database of its own, so all threads share one.
        pool_size=1 if in_memory else 8,
        max_overflow=0 if in_memory else -1,
    )
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _record: Any) -> None:
    if _may_be_changed(connection):
        connection.execute("PRAGMA journal_mode = WAL")
    for pragma in PRAGMAS:
        connection.execute(pragma)


def _may_be_changed(connection: sqlite3.Connection) -> bool:
    """False for a newer release's file, which opening then refuses. Another program's is refused here."""
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not tables:
        return True
    if migrations.name not in tables:
        (_, _, path), *_ = connection.execute("PRAGMA database_list").fetchall()
        connection.close()
        raise StorageError(
            f"{path} is another program's database, and was left as it is. Choose a new file or, "
            "to share this one, pass an SQLAlchemy engine."
        )
    ((version,),) = connection.execute(f"SELECT max(version) FROM {migrations.name}").fetchall()
    return bool((version or 0) <= len(MIGRATIONS))


def _is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


def _remedy(error: BaseException) -> str:
    if _is_busy(error):
        return f"Another process has been writing all this time. Raise {TIMEOUT_VARIABLE} to wait longer."
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return "The disk may be full, or a quota reached. What was stored before is intact."
    return ""


SQLITE = Backend(
    embedded=True,
    # A deferred transaction that later writes fails at once if another writer came first.
    begin="BEGIN IMMEDIATE",
    column_types={"instant": "BIGINT", "bytes": "BLOB"},
    create_engine=_create_engine,
    insert=insert,
    is_transient=_is_busy,
    is_setup_race=lambda error: False,
    is_missing_table=lambda error: "no such table" in str(error),
    remedy=_remedy,
)
