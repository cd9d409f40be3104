"""Who may use the tables on a server: the application's role, and not the callers of a web API."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, text

from ...errors import InvalidInputError
from . import tables
from .database import Database

PRIVILEGES = ("SELECT", "INSERT", "UPDATE", "DELETE")

_OURS = "table_schema = current_schema() AND substr(table_name, 1, 12) = 'memoryforge_'"
_TABLES = text(f"SELECT table_name FROM information_schema.tables WHERE {_OURS} ORDER BY table_name")
_GRANTED = text(
    f"SELECT grantee, table_name, privilege_type FROM information_schema.table_privileges WHERE {_OURS}"
)

# PostgREST, as in Supabase and Neon, runs a web request as a role that it only switches to. So a role is
# anonymous if it has one of their usual names, or else if default privileges hand it new tables although no
# login but the tables' owner inherits from it. PUBLIC, whose id is 0, includes such roles.
EXPOSED_QUERY = """SELECT DISTINCT coalesce(holder.rolname, 'PUBLIC'), relname
    FROM pg_class CROSS JOIN aclexplode(relacl) AS given
    LEFT JOIN pg_roles AS holder ON holder.oid = given.grantee
    WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    AND substr(relname, 1, 12) = 'memoryforge_' AND given.grantee <> relowner
    AND (holder.rolname IN ('anon', 'anonymous', 'authenticated', 'web_anon')
        OR given.grantee IN (
            SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl
            WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace))
        AND NOT EXISTS (
            SELECT 1 FROM pg_roles AS login
            WHERE login.rolcanlogin AND NOT login.rolsuper AND login.oid <> relowner
            AND pg_has_role(login.oid, holder.oid, 'USAGE')))"""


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
        index = database.backend.vector_index(connection)
        schemas = dict.fromkeys([schema, *([_quoted(index.home)] if index and index.home else [])])
        return [
            *(f"GRANT USAGE ON SCHEMA {each} TO {to}" for each in schemas),
            f"GRANT SELECT ON TABLE {schema}.{_quoted(tables.migrations.name)} TO {to}",
            f"GRANT {', '.join(PRIVILEGES)} ON TABLE\n{listed}\nTO {to}",
        ]

    return database.read(compose)


def settle(database: Database, new_tables: Collection[str]) -> None:
    """After a change of schema, shut anonymous roles out, and let the application's into the new tables."""
    if not database.backend.has_roles:
        return
    for statement in revocations(database).values():
        database.alter(statement.replace("%", "%%"))
    granted = database.read(_granted)
    for role in sorted({role for role, table in granted if table == tables.memories.name}):
        privileges = ", ".join(each for each in PRIVILEGES if each in granted[role, tables.memories.name])
        # Default privileges may have given it only some of them.
        lacking = [t for t in new_tables if not granted[role, t] >= granted[role, tables.memories.name]]
        if privileges and (lacking := [_quoted(t) for t in lacking if t != tables.migrations.name]):
            grant = f"GRANT {privileges} ON TABLE {', '.join(lacking)} TO {_grantee(role)}"
            database.alter(grant.replace("%", "%%"))


def revocations(database: Database) -> dict[str, str]:
    """For each anonymous role that may use our tables, the statement that ends that."""

    def find(connection: Connection) -> dict[str, str]:
        if database.backend.describe(connection).product != "PostgreSQL":
            return {}
        exposed = defaultdict(list)
        for role, table in sorted(connection.exec_driver_sql(EXPOSED_QUERY).tuples()):
            exposed[role].append(_quoted(table))
        granted = _granted(connection) if exposed else {}
        return {
            role: f"REVOKE ALL ON TABLE {', '.join(names)} FROM {_grantee(role)}"
            for role, names in exposed.items()
            # Only `db grants` lets a role write memories but not the list of migrations.
            if "INSERT" not in granted[role, tables.memories.name] - granted[role, tables.migrations.name]
        }

    return database.read(find)


def _granted(connection: Connection) -> dict[tuple[str, str], set[str]]:
    """Which of the four privileges each role has on each table."""
    granted: dict[tuple[str, str], set[str]] = defaultdict(set)
    for role, table, privilege in connection.execute(_GRANTED):
        # CockroachDB may list ALL as one privilege.
        granted[role, table] |= {each for each in PRIVILEGES if privilege in (each, "ALL")}
    return granted


def _grantee(role: str) -> str:
    return role if role == "PUBLIC" else _quoted(role)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
