"""Running the migrations, and granting a role the use of the tables that they create."""

import re
from collections import defaultdict

from sqlalchemy import Connection, func, select, text

from ...errors import InvalidInputError, SchemaError, StorageError
from ...util import clock
from . import migrations, tables
from .database import Database

PRIVILEGES = ("SELECT", "INSERT", "UPDATE", "DELETE")

_OURS = "table_schema = current_schema() AND substr(table_name, 1, 12) = 'memoryforge_'"
_TABLES = text(f"SELECT table_name FROM information_schema.tables WHERE {_OURS} ORDER BY table_name")
_GRANTED = text(
    f"SELECT grantee, table_name, privilege_type FROM information_schema.table_privileges WHERE {_OURS}"
)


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
    extend_grants(database, re.findall(r"CREATE TABLE IF NOT EXISTS (\w+)", " ".join(statements)))
    done = (
        backend.insert(tables.migrations)
        .values(version=version, applied_at=clock.now())
        .on_conflict_do_nothing()
    )
    database.transact(lambda connection: connection.execute(done))


def grant_statements(database: Database, role: str) -> list[str]:
    """The GRANTs that let `role` open the store with `setup=False`, and read and write it."""
    if not database.backend.has_roles:
        raise InvalidInputError("SQLite has no roles. Give the user the right to write the file's folder.")
    if not role or not role.isprintable():
        raise InvalidInputError(f"{role!r} is not the name of a role.")

    def compose(connection: Connection) -> list[str]:
        schema, to = _quoted(connection.scalar(text("SELECT current_schema()"))), _quoted(role)
        written = [name for name in connection.scalars(_TABLES) if name != tables.migrations.name]
        listed = ",\n".join(f"    {schema}.{_quoted(name)}" for name in written)
        return [
            f"GRANT USAGE ON SCHEMA {schema} TO {to}",
            f"GRANT SELECT ON TABLE {schema}.{_quoted(tables.migrations.name)} TO {to}",
            f"GRANT {', '.join(PRIVILEGES)} ON TABLE\n{listed}\nTO {to}",
        ]

    return database.read(compose)


def extend_grants(database: Database, new_tables: list[str]) -> None:
    """Give new tables the grants of the memories, or an upgrade would lock the application's role out."""
    if not database.backend.has_roles:
        return
    granted: dict[tuple[str, str], set[str]] = defaultdict(set)
    for role, table, privilege in database.read(lambda connection: connection.execute(_GRANTED).all()):
        granted[role, table].add(privilege)
    for role in sorted({role for role, table in granted if table == tables.memories.name}):
        privileges = ", ".join(each for each in PRIVILEGES if each in granted[role, tables.memories.name])
        if privileges and (
            lacking := [_quoted(table) for table in new_tables if (role, table) not in granted]
        ):
            to = role if role == "PUBLIC" else _quoted(role).replace("%", "%%")
            database.alter(f"GRANT {privileges} ON TABLE {', '.join(lacking)} TO {to}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
