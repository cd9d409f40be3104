"""Running the migrations."""

import re

from sqlalchemy import func, select

from ...errors import SchemaError, StorageError
from ...util import clock
from . import grants, migrations, tables
from .database import Database


def ensure_schema(database: Database, *, setup: bool) -> None:
    """Bring the schema up to date or, without `setup`, make sure that it is."""
    found, needed = _version(database), len(migrations.MIGRATIONS)
    if found > needed:
        raise SchemaError(
            f"{database.description} was written by a newer MemoryForge (format {found}; this release "
            f"reads up to {needed}). Upgrade memoryforge-integrations."
        )
    if found < needed and not setup:
        raise SchemaError(
            f"{database.description} is at format {found}, not {needed}. Open it once with setup=True, "
            "or run `memoryforge db upgrade`, as a role that may create tables."
        )
    for version in range(found + 1, needed + 1):
        _apply(database, version)


def _version(database: Database) -> int:
    try:
        return (
            database.read(lambda connection: connection.scalar(select(func.max(tables.migrations.c.version))))
            or 0
        )
    except SchemaError:
        return 0


def _apply(database: Database, version: int) -> None:
    migration, backend = migrations.MIGRATIONS[version - 1], database.backend
    statements = backend.statements_of(migration)
    for statement in statements:
        try:
            database.alter(statement.format_map(backend.column_types))
        except StorageError as error:
            if "duplicate column name" not in str(error):  # SQLite's ADD COLUMN has no IF NOT EXISTS.
                raise
    grants.settle(database, re.findall(r"CREATE TABLE IF NOT EXISTS (\w+)", " ".join(statements)))
    done = (
        backend.insert(tables.migrations)
        .values(version=version, applied_at=clock.now())
        .on_conflict_do_nothing()
    )
    database.transact(lambda connection: connection.execute(done))
