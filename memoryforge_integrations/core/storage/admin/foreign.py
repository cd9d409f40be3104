"""Reading the tables of other memory systems, without changing them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import column, select, table

from ...errors import InvalidInputError, SchemaError
from ..db.database import Database

_SQLITE_MAGIC = b"SQLite format 3\x00"
_PAGE = 500
_AGENT_MEMORIES = table(
    "agent_memories",
    *map(column, ("id", "agent_id", "memory_type", "task_context", "summary", "confidence")),
    *map(column, ("decision", "outcome", "reasoning", "created_at", "last_accessed_at")),
)


def is_sqlite(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC
    except OSError:
        return False


class SqliteFile:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.row_factory = sqlite3.Row
        connection.execute("BEGIN")
        self.tables = {row["name"] for row in connection.execute("SELECT name FROM sqlite_master")}

    def rows(self, name: str) -> Iterator[dict[str, Any]]:
        """With whichever columns this version of the table has; none if it has no such table."""
        if name in self.tables:
            yield from map(dict, self._connection.execute(f'SELECT * FROM "{name}"'))


@contextmanager
def sqlite_file(path: Path) -> Iterator[SqliteFile]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            yield SqliteFile(connection)
    except sqlite3.Error as error:
        raise InvalidInputError(f"{path} cannot be read: {error}.") from None


def agent_memories(url: str) -> Iterator[dict[str, Any]]:
    key = _AGENT_MEMORIES.c.id
    query = select(_AGENT_MEMORIES).order_by(key).limit(_PAGE)
    with closing(Database(url)) as database:

        def page(*after: Any) -> list[dict[str, Any]]:
            try:
                rows = database.read(lambda connection: connection.execute(query.where(*after)).all())
            except SchemaError:
                raise InvalidInputError(
                    f"{database.description} has no table agent_memories. To move a MemoryForge "
                    "database, use `memoryforge copy`."
                ) from None
            return [row._asdict() for row in rows]

        rows = page()
        while rows:
            yield from rows
            rows = page(key > rows[-1]["id"])
