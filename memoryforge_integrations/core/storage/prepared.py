"""A SELECT for SQLite that is compiled once, for the few that every search runs.

SQLAlchemy's handling of parameters and rows costs more than SQLite takes to answer these.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import Connection, Select
from sqlalchemy.dialects import sqlite

_DIALECT = sqlite.dialect(paramstyle="named")


class Prepared:
    def __init__(self, query: Select[Any]) -> None:
        compiled = query.compile(dialect=_DIALECT)
        self._sql, self._constants = str(compiled), dict(compiled.params)

    def rows(self, connection: Connection, **values: object) -> list[Sequence[Any]]:
        with closing(self.cursor(connection, **values)) as cursor:
            return list(cursor.fetchall())

    def cursor(self, connection: Connection, **values: object) -> Any:
        """To be closed by the caller. Values go in and come out as SQLite stores them."""
        values = self._constants | values
        if connection.dispatch.before_cursor_execute:  # A trace, or the engine's owner, is listening.
            return connection.exec_driver_sql(self._sql, values)
        cursor = connection.connection.cursor()
        cursor.execute(self._sql, values)
        return cursor
