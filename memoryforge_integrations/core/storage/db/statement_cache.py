"""Statements that are built once and given their values later, since building costs more than running."""

import functools
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from sqlalchemy import Connection, Select
from sqlalchemy.dialects import sqlite

from ...filters import Selection

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_KEPT_FILTER = 2000
_DIALECT = sqlite.dialect(paramstyle="named")


def built_once(build: Callable[Concatenate[Selection, P], T]) -> Callable[Concatenate[Selection, P], T]:
    """Cache the statement that is built for a selection, unless its filter is long and so seldom repeated."""
    kept: Callable[..., T] = functools.lru_cache(maxsize=256)(build)

    @functools.wraps(build)
    def obtain(selection: Selection, /, *rest: P.args, **named: P.kwargs) -> T:
        is_short = len(repr(selection.filter)) <= _LONGEST_KEPT_FILTER
        return kept(selection, *rest, **named) if is_short else build(selection, *rest, **named)

    return obtain


class CompiledSelect:
    """A SELECT compiled once for SQLite and run on the driver, since SQLAlchemy would cost more than it."""

    def __init__(self, query: Select[Any]) -> None:
        compiled = query.compile(dialect=_DIALECT)
        self._sql, self._constants = str(compiled), dict(compiled.params)

    def rows(self, connection: Connection, **values: object) -> list[Sequence[Any]]:
        return list(self.cursor(connection, **values).fetchall())

    def cursor(self, connection: Connection, **values: object) -> Any:
        """To be read to its end, or closed. Values go in and come out as SQLite stores them."""
        values = self._constants | values
        if _has_listener(connection):
            return connection.exec_driver_sql(self._sql, values)
        return _driver(connection).execute(self._sql, values)


def _has_listener(connection: Connection) -> bool:
    """Whether a trace, or the engine's owner, is listening."""
    return bool(connection.dispatch.before_cursor_execute)


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast("sqlite3.Connection", connection.connection.dbapi_connection)
