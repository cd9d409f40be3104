"""The tables as queries see them. `migrations` creates them, and a test keeps the two alike."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import orjson
from sqlalchemy import (
    BigInteger,
    BindParameter,
    Boolean,
    Column,
    ColumnElement,
    DateTime,
    Dialect,
    Double,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    cast,
)
from sqlalchemy.types import TypeEngine, UserDefinedType

from ...embeddings import Vectors
from ...filters import canonical

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def microseconds(instant: datetime) -> int:
    return (instant - _EPOCH) // _MICROSECOND


def instant_of(count: int) -> datetime:
    return _EPOCH + count * _MICROSECOND


class Instant(TypeDecorator[datetime]):
    """A moment in UTC: TIMESTAMPTZ on a server, microseconds since 1970 on SQLite."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return BigInteger() if dialect.name == "sqlite" else DateTime(timezone=True)

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | int | None:
        return microseconds(value) if value is not None and dialect.name == "sqlite" else value

    def process_result_value(self, value: datetime | int | None, dialect: Dialect) -> datetime | None:
        if isinstance(value, int):
            return instant_of(value)
        return value and value.astimezone(UTC)


class JsonText(TypeDecorator[Any]):
    """JSON kept as text, because JSONB would reorder keys and rewrite numbers."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else _compact(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


class _Jsonb(UserDefinedType[str]):
    """JSONB, sent as text and cast."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "JSONB"

    def bind_expression(self, bindvalue: BindParameter[str]) -> ColumnElement[str]:
        return cast(bindvalue, self)


class ComparableJson(TypeDecorator[Any]):
    """JSON for a server to filter on. SQLite stores nothing here, since its filters run in the process."""

    impl = _Jsonb
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else _Jsonb()

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None or dialect.name == "sqlite" else canonical(value)


class PackedVector(UserDefinedType[Vectors]):
    """Little-endian float32 in a BLOB."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], bytes]:
        return lambda vector: np.asarray(vector, dtype="<f4").tobytes()

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Vectors | None]:
        return lambda packed: None if packed is None else np.frombuffer(packed, dtype="<f4")


class ServerVector(UserDefinedType[Vectors]):
    """The VECTOR type, sent as text and cast: the one form known to work on both servers."""

    cache_ok = True

    def __init__(self, name: str = "VECTOR") -> None:
        self.name = name  # With its schema, if pgvector is off the search path.

    def get_col_spec(self, **_: Any) -> str:
        return self.name

    def bind_expression(self, bindvalue: BindParameter[Vectors]) -> ColumnElement[Vectors]:
        return cast(bindvalue, self)

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str]:
        return lambda vector: orjson.dumps(
            np.ascontiguousarray(vector), option=orjson.OPT_SERIALIZE_NUMPY
        ).decode()

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Vectors | None]:
        return lambda text: None if text is None else np.array(orjson.loads(text), dtype=np.float32)


schema = MetaData()

BOOKKEEPING = ("namespace", "id", "line", "died", "born", "deleted", "shadowed", "shard", "tick")


def _versioned(name: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        schema,
        Column("namespace", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("line", BigInteger, primary_key=True),
        Column("died", BigInteger, primary_key=True),
        Column("born", BigInteger),
        Column("deleted", Boolean),
        Column("shadowed", Boolean),  # A line that inherits this version has written one of its own.
        Column("shard", BigInteger),
        Column("tick", BigInteger),
        *columns,
    )


migrations = Table(
    "memoryforge_migrations",
    schema,
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("applied_at", Instant),
)

embedders = Table(
    "memoryforge_embedders",
    schema,
    Column("generation", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text),
    Column("dimensions", BigInteger),
    Column("active", Boolean),
)

clocks = Table(
    "memoryforge_clocks",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("branch", Text, primary_key=True),
    Column("shard", BigInteger, primary_key=True),
    Column("line", BigInteger),
    Column("epoch", BigInteger),
    Column("ancestors", Text),
    Column("frozen", Boolean),
    Column("tick", BigInteger),
    Column("horizon", BigInteger),
    Column("stamps", Text),
)

origins = Table(
    "memoryforge_origins",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("epoch", BigInteger, primary_key=True),
    Column("line", BigInteger),
    Column("source_line", BigInteger),
    Column("source_epoch", BigInteger),
)

names = Table(
    "memoryforge_names",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("number", BigInteger),
    Column("frozen", Boolean),
    Column("parent", Text),
    Column("token", Text),
    Column("created_at", Instant),
)

memories = _versioned(
    "memoryforge_memories",
    Column("kind", Text),
    Column("content", Text),
    Column("metadata", JsonText),
    Column("filterable", ComparableJson),
    Column("details", JsonText),
    Column("digest", Text),
    Column("terms", Text),
    Column("confidence", Double),
    Column("created_at", Instant),
    Column("expires_at", Instant),
    Column("pinned", Boolean),  # True or NULL.
    Column("valid_until", Instant),
    Column("fact_id", Text),
    Column("first_created_at", Instant),
)

links = _versioned(
    "memoryforge_links",
    Column("source", Text),
    Column("target", Text),
    Column("relation", Text),
)

events = _versioned(
    "memoryforge_events",
    Column("status", Text),
    Column("tool", Text),
    Column("run", Text),
    Column("lesson_id", Text),
    Column("position", BigInteger),
    Column("details", JsonText),
    Column("risk", Double),
    Column("created_at", Instant),
)

VERSIONED = (memories, links, events)

segments = Table(
    "memoryforge_segments",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("reach", BigInteger, primary_key=True),  # How many rows it and those before it hold.
    Column("source", Text),
    Column("ticks", Text),
    Column("ids", Text),
    Column("kinds", Text),
    Column("expiries", LargeBinary),
    Column("steps", LargeBinary),
    Column("codes", LargeBinary),
)

task_vectors = Table(
    "memoryforge_task_vectors",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("embedder", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("embedding", LargeBinary),
)

replicas = Table(
    "memoryforge_replicas",
    schema,
    Column("namespace", Text, primary_key=True),
    Column("source", Text),
    Column("source_clock", BigInteger),
    Column("mark", BigInteger),  # The tick that the latest transfer stamped its rows with.
    Column("ticks", BigInteger),  # The sum of the namespace's clocks. Anyone else's write changes it.
    Column("complete", Boolean),
)

locks = Table(
    "memoryforge_locks", schema, Column("name", Text, primary_key=True), Column("taken_at", Instant)
)

commits = Table(
    "memoryforge_commits",
    schema,
    Column("writer", Text, primary_key=True),
    Column("token", Text),
    Column("used_at", Instant),
)


def _of_ledger(name: str, *columns: Column[Any]) -> Table:
    key = Column("target", Text, primary_key=True), Column("namespace", Text, primary_key=True)
    return Table(name, schema, *key, *columns)


ledger = _of_ledger(
    "memoryforge_ledger",
    Column("id", Text, primary_key=True),
    Column("part", BigInteger, primary_key=True),
    Column("kind", Text),
    Column("record_id", Text),
    Column("hash", Text),
    Column("created_at", Instant),
)

ledger_batches = _of_ledger(
    "memoryforge_ledger_batches",
    Column("token", Text, primary_key=True),
    Column("texts", JsonText),
    Column("sent_at", Instant),
)

ledger_scopes = _of_ledger("memoryforge_ledger_scopes", Column("doubted_at", Instant))
