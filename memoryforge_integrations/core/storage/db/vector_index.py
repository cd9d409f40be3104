"""Each server's vector type and index. CockroachDB's side has not run on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, Row, Select, bindparam, cast, text

from . import commit_once
from .column_types import ServerVector

_USUAL_BEAM = 32  # CockroachDB's default.
_WIDEST_BEAM = 256
_CANDIDATES_PER_PARTITION = 4  # Few, since a partition holds 16 to 128 vectors, of which most are not near.

_MAX_EF_SEARCH = 1000
_MAX_VECTOR_DIMENSIONS = 2000  # In an HNSW index, as is the next.
_MAX_HALFVEC_DIMENSIONS = 4000
# The planner does not count the cost of reading and rounding long vectors, and would sort them all. It prices
# the sorts that remain so highly that it would compile the query.
_PREFER_THE_INDEX = ("enable_sort = off", "jit = off")

PGVECTOR_QUERY = """SELECT
    nspname, CASE WHEN nspname = ANY(current_schemas(true)) THEN '' ELSE quote_ident(nspname) || '.' END,
    EXISTS (SELECT 1 FROM pg_type WHERE typnamespace = extnamespace AND typname = 'halfvec')
    FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace WHERE extname = 'vector'"""
# A condition with no column in it, which the server therefore evaluates before it reads a row.
PGVECTOR_WIDENING = "(SELECT set_config('hnsw.ef_search', :width, true)) IS NOT NULL"


@dataclass(frozen=True)
class VectorIndex(ABC):
    home: str = ""  # The schema of the extension that has the type, if one does.
    prefix: str = ""  # Goes before the extension's names, if that schema is off the search path.

    @property
    def prerequisites(self) -> tuple[str, ...]:
        return ()

    @property
    def type_name(self) -> str:
        return f"{self.prefix}VECTOR"

    def distance(self, column: ColumnElement[Any]) -> ColumnElement[float]:
        """The cosine distance from the parameter `query`."""
        return self._distance(column, self.type_name)

    def sort_key(self, column: ColumnElement[Any], dimensions: int) -> ColumnElement[float]:
        """The distance in the form that the index serves."""
        return self.distance(column)

    def with_width(self, query: Select[Any]) -> Select[Any]:
        """The query in the form that `search` takes."""
        return query

    def is_ready(self, connection: Connection, table: str) -> bool:
        return True

    @abstractmethod
    def creation(self, table: str, dimensions: int) -> str | None:
        """What creates the index. None if the vectors are too long for one, so that they are scanned."""

    @abstractmethod
    def search(
        self, connection: Connection, query: Select[Any], given: Mapping[str, Any], width: int
    ) -> Sequence[Row[Any]]:
        """Run the query, with the index considering about `width` candidates."""

    def _distance(self, vector: ColumnElement[Any], type_name: str) -> ColumnElement[float]:
        operator = f"OPERATOR({self.prefix}<=>)" if self.prefix else "<=>"
        return vector.op(operator, return_type=Double)(bindparam("query", type_=ServerVector(type_name)))


@dataclass(frozen=True)
class CockroachIndex(VectorIndex):
    def creation(self, table: str, dimensions: int) -> str:
        columns = "namespace, embedding vector_cosine_ops"
        return f"CREATE VECTOR INDEX IF NOT EXISTS {index_name(table)} ON {table} ({columns})"

    def search(
        self, connection: Connection, query: Select[Any], given: Mapping[str, Any], width: int
    ) -> Sequence[Row[Any]]:
        beam = min(width // _CANDIDATES_PER_PARTITION, _WIDEST_BEAM)
        settings = [f"vector_search_beam_size = {beam:d}"] if beam > _USUAL_BEAM else []
        return _rows(connection, query, given, settings)


@dataclass(frozen=True)
class PgvectorIndex(VectorIndex):
    """Long vectors are indexed at half precision. They are stored whole, so distances stay exact."""

    has_halfvec: bool = False  # Since pgvector 0.7.

    @property
    def prerequisites(self) -> tuple[str, ...]:
        return ("CREATE EXTENSION IF NOT EXISTS vector",)

    def creation(self, table: str, dimensions: int) -> str | None:
        if half := self._half_type(dimensions):
            column = f"(CAST(embedding AS {half})) {self.prefix}halfvec_cosine_ops"
        elif dimensions <= _MAX_VECTOR_DIMENSIONS:
            column = f"embedding {self.prefix}vector_cosine_ops"
        else:
            return None
        return f"CREATE INDEX IF NOT EXISTS {index_name(table)} ON {table} USING hnsw ({column})"

    def is_ready(self, connection: Connection, table: str) -> bool:
        """A store of long vectors may have no index yet, and rounding them all is slower than a scan."""
        return has_index(connection, table)

    def sort_key(self, column: ColumnElement[Any], dimensions: int) -> ColumnElement[float]:
        half = self._half_type(dimensions)
        return self._distance(cast(column, ServerVector(half)), half) if half else self.distance(column)

    def with_width(self, query: Select[Any]) -> Select[Any]:
        return query.where(text(PGVECTOR_WIDENING))

    def search(
        self, connection: Connection, query: Select[Any], given: Mapping[str, Any], width: int
    ) -> Sequence[Row[Any]]:
        settings = _PREFER_THE_INDEX if self._half_type(len(given["query"])) else []
        return _rows(connection, query, {**given, "width": str(min(width, _MAX_EF_SEARCH))}, settings)

    def _half_type(self, dimensions: int) -> str | None:
        fits = self.has_halfvec and _MAX_VECTOR_DIMENSIONS < dimensions <= _MAX_HALFVEC_DIMENSIONS
        return f"{self.prefix}halfvec({dimensions:d})" if fits else None


def index_name(table: str) -> str:
    return f"{table}_near"


def has_index(connection: Connection, table: str) -> bool:
    query = text("SELECT 1 FROM pg_indexes WHERE schemaname = current_schema() AND indexname = :name")
    return connection.scalar(query, {"name": index_name(table)}) is not None


def pgvector_of(connection: Connection) -> PgvectorIndex:
    return PgvectorIndex(*connection.exec_driver_sql(PGVECTOR_QUERY).first() or ())


def _rows(
    connection: Connection, query: Select[Any], given: Mapping[str, Any], settings: Sequence[str]
) -> Sequence[Row[Any]]:
    if not settings:
        return connection.execute(query, given).all()
    try:
        # SET cannot take a parameter, and without LOCAL it would leak through the pool.
        commit_once.send(connection, ["BEGIN READ ONLY", *(f"SET LOCAL {each}" for each in settings)])
        return connection.execute(query, given).all()
    finally:
        connection.rollback()
