"""A SELECT for SQLite that is compiled once, for the few that every search runs.

SQLAlchemy's handling of parameters and rows costs more than SQLite takes to answer these.
"""

from typing import Any

from sqlalchemy import Connection, Select
from sqlalchemy.dialects import sqlite

_DIALECT = sqlite.dialect(paramstyle="named")


class Prepared:
    def __init__(self, query: Select[Any]) -> None:
        compiled = query.compile(dialect=_DIALECT)
        self._sql, self._constants = str(compiled), dict(compiled.params)

    def rows(self, connection: Connection, **values: object) -> list[tuple[Any, ...]]:
        """Values go in and come out as SQLite stores them."""
        with connection.exec_driver_sql(self._sql, self._constants | values) as result:
            assert result.cursor
            return list(result.cursor.fetchall())
