"""How times, JSON and vectors are stored, on SQLite and on a server."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import numpy as np
import orjson
from sqlalchemy import BigInteger, BindParameter, ColumnElement, DateTime, Dialect, Text, TypeDecorator, cast
from sqlalchemy.types import TypeEngine, UserDefinedType

from ...embeddings import Vectors
from ...filters import canonical
from ...util.clock import instant_of, microseconds

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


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
