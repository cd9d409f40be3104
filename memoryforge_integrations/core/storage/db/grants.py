"""What a role needs in order to use a store on a server without being able to change its schema."""

from collections import defaultdict

from sqlalchemy import Connection, text

from ...errors import InvalidInputError
from .database import Database
from .tables import memories, migrations

PRIVILEGES = ("SELECT", "INSERT", "UPDATE", "DELETE")

_OURS = "table_schema = current_schema() AND substr(table_name, 1, 12) = 'memoryforge_'"
_TABLES = text(f"SELECT table_name FROM information_schema.tables WHERE {_OURS} ORDER BY table_name")
_GRANTED = text(
    f"SELECT grantee, table_name, privilege_type FROM information_schema.table_privileges WHERE {_OURS}"
)


def statements(database: Database, role: str) -> list[str]:
    """The GRANTs that let `role` open the store with `setup=False`, and read and write it."""
    if database.backend.embedded:
        raise InvalidInputError("SQLite has no roles. Give the user the right to write the file's folder.")
    if not role or not role.isprintable():
        raise InvalidInputError(f"{role!r} is not the name of a role.")

    def compose(connection: Connection) -> list[str]:
        schema, to = _quoted(connection.scalar(text("SELECT current_schema()"))), _quoted(role)
        written = [name for name in connection.scalars(_TABLES) if name != migrations.name]
        tables = ",\n".join(f"    {schema}.{_quoted(name)}" for name in written)
        return [
            f"GRANT USAGE ON SCHEMA {schema} TO {to}",
            f"GRANT SELECT ON TABLE {schema}.{_quoted(migrations.name)} TO {to}",
            f"GRANT {', '.join(PRIVILEGES)} ON TABLE\n{tables}\nTO {to}",
        ]

    return database.read(compose)


def extend(database: Database, tables: list[str]) -> None:
    """Give new tables the grants of the memories, or an upgrade would lock the application's role out."""
    if database.backend.embedded:
        return
    held: dict[tuple[str, str], set[str]] = defaultdict(set)
    for role, table, privilege in database.read(lambda connection: connection.execute(_GRANTED).all()):
        held[role, table].add(privilege)
    for role in sorted({role for role, table in held if table == memories.name}):
        privileges = ", ".join(each for each in PRIVILEGES if each in held[role, memories.name])
        if privileges and (lacking := [_quoted(table) for table in tables if (role, table) not in held]):
            to = role if role == "PUBLIC" else _quoted(role).replace("%", "%%")
            database.alter(f"GRANT {privileges} ON TABLE {', '.join(lacking)} TO {to}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
