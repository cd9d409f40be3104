"""The only SQL in which CockroachDB and PostgreSQL differ. CockroachDB's side has not run on a cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, text


@dataclass(frozen=True)
class VectorIndex:
    prerequisites: tuple[str, ...]
    create: str
    search_width: str
    max_width: int
    max_dimensions: int | None
    width_in_query: bool  # The width can be set by the search itself, which saves three round trips.

    def statements(self, table: str, dimensions: int) -> list[str]:
        """What creates the index; nothing if the vectors are too long for one, so that they are scanned."""
        fits = self.max_dimensions is None or dimensions <= self.max_dimensions
        return [self.create.format(table=table)] if fits else []

    def widen(self, width: int) -> str:
        # SET cannot take a parameter, and without LOCAL it would leak through the pool.
        return f"SET LOCAL {self.search_width} = {min(int(width), self.max_width)}"

    @property
    def widening(self) -> str:
        """A condition with no column in it, which the server therefore evaluates before it reads a row."""
        return f"(SELECT set_config('{self.search_width}', :width, true)) IS NOT NULL"

    def with_width(self, query: Select[Any]) -> Select[Any]:
        """The query in the form that `search` takes."""
        return query.where(text(self.widening)) if self.width_in_query else query

    def search(
        self, connection: Connection, query: Select[Any], given: Mapping[str, Any], width: int
    ) -> Sequence[Row[Any]]:
        if self.width_in_query:
            return connection.execute(query, {**given, "width": str(min(width, self.max_width))}).all()
        connection.exec_driver_sql("BEGIN")
        try:
            connection.exec_driver_sql(self.widen(width))
            return connection.execute(query, given).all()
        finally:
            connection.rollback()


COCKROACHDB = VectorIndex(
    prerequisites=(),
    create=(
        "CREATE VECTOR INDEX IF NOT EXISTS {table}_near ON {table} (namespace, embedding vector_cosine_ops)"
    ),
    search_width="vector_search_beam_size",
    max_width=256,
    max_dimensions=None,
    width_in_query=False,
)

POSTGRESQL = VectorIndex(
    prerequisites=("CREATE EXTENSION IF NOT EXISTS vector",),
    create="CREATE INDEX IF NOT EXISTS {table}_near ON {table} USING hnsw (embedding vector_cosine_ops)",
    search_width="hnsw.ef_search",
    max_width=1000,
    max_dimensions=2000,
    width_in_query=True,
)


def index_of(connection: Connection) -> VectorIndex:
    """The kind of vector index that this server has."""
    return COCKROACHDB if is_cockroachdb(connection.connection.driver_connection) else POSTGRESQL


def is_cockroachdb(driver_connection: Any) -> bool:
    """Ask the server: the dialect's name proves nothing, as CockroachDB's dialect also runs on PostgreSQL."""
    return driver_connection.info.parameter_status("crdb_version") is not None
