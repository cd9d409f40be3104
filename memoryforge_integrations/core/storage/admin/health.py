"""What `doctor` asks a database about itself."""

from sqlalchemy import Connection, text

from ...embeddings import Vectors
from ..db.backend import ServerInfo
from ..db.database import Database
from ..db.grants import PRIVILEGES
from ..db.tables import migrations, schema
from ..rows.vectors import VectorTable


def describe(database: Database) -> ServerInfo:
    return database.read(database.backend.describe)


def missing_privileges(connection: Connection, vectors: VectorTable | None) -> tuple[str, list[str]]:
    """The role's name, and what it lacks on a server, as in "INSERT on memoryforge_links"."""
    names = [*schema.tables, *([vectors.table.name] if vectors else [])]
    has = text("SELECT has_table_privilege(CAST(:name AS TEXT), CAST(:privilege AS TEXT))")
    lacking = [
        f"{privilege} on {name}"
        for name in names
        for privilege in (PRIVILEGES[:1] if name == migrations.name else PRIVILEGES)
        if not connection.scalar(has, {"name": name, "privilege": privilege})
    ]
    return str(connection.scalar(text("SELECT current_user"))), lacking


def write_isolation(database: Database) -> str:
    """The isolation level that a server really gives a write."""
    return str(database.transact(lambda connection: connection.scalar(text("SHOW transaction_isolation"))))


def search_plan(connection: Connection, vectors: VectorTable, namespace: str, query: Vectors) -> str:
    """How CockroachDB would find the nearest vectors, in the form that its index can serve."""
    table = vectors.table
    explain = text(
        f"EXPLAIN SELECT {table.name}.id FROM {table.name} WHERE {table.name}.namespace = :namespace "
        f"ORDER BY {table.name}.embedding <=> CAST(:query AS VECTOR) LIMIT 10"
    )
    values = {"namespace": namespace, "query": f"[{','.join(map(str, query.tolist()))}]"}
    return "\n".join(connection.scalars(explain, values))
