"""The backend for SQLite, the default. It needs no loadable extension."""

import functools
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import orjson
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    QueuePool,
    Select,
    Table,
    bindparam,
    create_engine,
    event,
    func,
    select,
)
from sqlalchemy.dialects.sqlite import insert

from ...errors import StorageError
from . import bulk_insert
from .backend import TIMEOUT_VARIABLE, Backend, ServerInfo, timeout
from .migrations import MIGRATIONS, Migration
from .statement_cache import CompiledSelect
from .tables import migrations

PRAGMAS = (
    "PRAGMA synchronous = FULL",
    # In KiB. With random ids, every batch and search reads from all over the indexes.
    "PRAGMA cache_size = -32000",
    # In pages. Batches rewrite the same pages of the indexes, and a checkpoint copies each only once.
    "PRAGMA wal_autocheckpoint = 16000",
    "PRAGMA secure_delete = ON",  # Or purged text would stay in the file's free pages.
)


class SqliteBackend(Backend):
    is_in_process = True
    has_roles = False
    has_row_locks = False
    has_search_indexes = False
    filters_in_sql = False
    keeps_segments = True
    stages_vectors = False

    column_types = MappingProxyType({"instant": "BIGINT", "bytes": "BLOB"})
    begin_snapshot = "BEGIN"
    # The write-ahead log holds pages as they were before a purge.
    scrub_statement = "PRAGMA wal_checkpoint(TRUNCATE)"

    def statements_of(self, migration: Migration) -> tuple[str, ...]:
        return tuple(each.replace("COLUMN IF NOT EXISTS", "COLUMN") for each in migration.everywhere)

    def create_engine(self, url: URL) -> Engine:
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

    def describe(self, connection: Connection) -> ServerInfo:
        connection.exec_driver_sql("SELECT count(*) FROM sqlite_master")
        return ServerInfo("SQLite", sqlite3.sqlite_version_info)

    def begin_write(self, timeout_seconds: float) -> list[str]:
        # A deferred transaction that later writes fails at once if another writer came first.
        return ["BEGIN IMMEDIATE"]

    def insert(self, table: Table) -> Any:
        return insert(table)

    def insert_columns(
        self, connection: Connection, table: Table, columns: Mapping[str, list[Any]], *, replace: bool
    ) -> int:
        return bulk_insert.on_sqlite(connection, table, columns, replace=replace)

    def fetch(self, connection: Connection, query: Select[Any], **values: object) -> Sequence[Any]:
        return _compiled(query).rows(connection, **values)

    def in_ids(self, column: ColumnElement[str]) -> ColumnElement[bool]:
        # With the ids as one JSON array, one statement serves any number of them.
        return column.in_(select(func.json_each(bindparam("ids")).table_valued("value")))

    def ids_parameter(self, ids: Sequence[str]) -> str:
        return orjson.dumps(ids).decode()

    def is_transient(self, error: BaseException) -> bool:
        return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))

    def is_missing_table(self, error: BaseException) -> bool:
        return any(words in str(error) for words in ("no such table", "no such column", "no column named"))

    def remedy(self, error: BaseException) -> str:
        if self.is_transient(error):
            return f"Another process has been writing all this time. Raise {TIMEOUT_VARIABLE} to wait longer."
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return "The disk may be full, or a quota reached. What was stored before is intact."
        return ""


SQLITE = SqliteBackend()
_compiled = functools.lru_cache(maxsize=16)(CompiledSelect)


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
