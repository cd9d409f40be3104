"""The only SQL in which CockroachDB and PostgreSQL differ. CockroachDB's side has not run on a cluster."""

from dataclasses import dataclass

from sqlalchemy import Connection


@dataclass(frozen=True)
class VectorIndex:
    prerequisites: tuple[str, ...]
    create: str
    search_width: str
    max_width: int
    max_dimensions: int | None

    def statements(self, table: str, dimensions: int) -> list[str]:
        """What creates the index; nothing if the vectors are too long for one, so that they are scanned."""
        fits = self.max_dimensions is None or dimensions <= self.max_dimensions
        return [self.create.format(table=table)] if fits else []

    def widen(self, width: int) -> str:
        # SET cannot take a parameter, and without LOCAL it would leak through the pool.
        return f"SET LOCAL {self.search_width} = {min(int(width), self.max_width)}"


COCKROACHDB = VectorIndex(
    prerequisites=(),
    create=(
        "CREATE VECTOR INDEX IF NOT EXISTS {table}_near ON {table} (namespace, embedding vector_cosine_ops)"
    ),
    search_width="vector_search_beam_size",
    max_width=256,
    max_dimensions=None,
)

POSTGRESQL = VectorIndex(
    prerequisites=("CREATE EXTENSION IF NOT EXISTS vector",),
    create="CREATE INDEX IF NOT EXISTS {table}_near ON {table} USING hnsw (embedding vector_cosine_ops)",
    search_width="hnsw.ef_search",
    max_width=1000,
    max_dimensions=2000,
)


def index_of(connection: Connection) -> VectorIndex:
    """The kind of vector index that this server has."""
    from .server import is_cockroachdb  # A SQLite user never pays for loading psycopg.

    return COCKROACHDB if is_cockroachdb(connection) else POSTGRESQL
