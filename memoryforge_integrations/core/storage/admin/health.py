"""What `doctor` asks a database about itself."""

import re
import sqlite3
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, text

from ...embeddings import Vectors
from ..db.grants import PRIVILEGES
from ..db.tables import migrations, schema
from ..rows.vectors import VectorTable


@dataclass(frozen=True)
class Server:
    product: str
    version: tuple[int, ...]
    host: str = ""  # Empty for a file or a local socket.
    encrypted: bool = False
    sslmode: str = ""


def describe(connection: Connection) -> Server:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("SELECT count(*) FROM sqlite_master")
        return Server("SQLite", sqlite3.sqlite_version_info)
    driver: Any = connection.connection.driver_connection
    info = driver.info
    banner = info.parameter_status("crdb_version")
    number = re.search(r"\d+(\.\d+)*", banner or info.parameter_status("server_version") or "")
    return Server(
        "CockroachDB" if banner else "PostgreSQL",
        tuple(map(int, number[0].split("."))) if number else (),
        "" if info.host.startswith(("/", "@")) else info.hostaddr or info.host,
        bool(driver.pgconn.ssl_in_use),
        info.get_parameters().get("sslmode", "prefer"),
    )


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


def search_plan(connection: Connection, vectors: VectorTable, namespace: str, query: Vectors) -> str:
    """How a server would find the nearest vectors, in the form that its index can serve."""
    table = vectors.table
    explain = text(
        f"EXPLAIN SELECT {table.name}.id FROM {table.name} WHERE {table.name}.namespace = :namespace "
        f"ORDER BY {table.name}.embedding <=> CAST(:query AS VECTOR) LIMIT 10"
    )
    values = {"namespace": namespace, "query": f"[{','.join(map(str, query.tolist()))}]"}
    return "\n".join(connection.scalars(explain, values))


def erase(connection: Connection, vectors: VectorTable | None, namespace: str) -> None:
    """Remove every trace of a namespace whose name is never used again: with its clock, caches would err."""
    for table in [*schema.tables.values(), *([vectors.table] if vectors else [])]:
        if "namespace" in table.c:
            connection.execute(table.delete().where(table.c.namespace == namespace))
