"""Everything in which SQLite and the servers differ. `sqlite.py` and `server.py` each fill it in.

Other modules call a hook or ask for a capability, and never ask which database it is. Only
`column_types.py` does.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import URL, ColumnElement, Connection, Engine, Select, Table

from ...errors import InvalidInputError
from .migrations import Migration
from .vector_index import VectorIndex

TIMEOUT_VARIABLE = "MEMORYFORGE_TIMEOUT"
_DEFAULT_TIMEOUT_SECONDS = 30
_MAX_TIMEOUT_SECONDS = 86_400


@dataclass(frozen=True)
class ServerInfo:
    """What a database says about itself and the connection to it."""

    product: str
    version: tuple[int, ...]
    host: str = ""  # Empty for a file or a local socket.
    encrypted: bool = False
    sslmode: str = ""


class Backend(ABC):
    # Capabilities.
    is_in_process: bool  # It opens files itself, so it has one writer and no answer can be lost on a network.
    has_roles: bool
    has_row_locks: bool
    has_search_indexes: bool  # It can rank by distance and by keywords. Otherwise a mirror has to.
    filters_in_sql: bool  # Otherwise a metadata filter is applied in Python.
    keeps_segments: bool  # It stores the warm start of a mirror.
    stages_vectors: bool  # A large batch of vectors must go in ahead of its rows, in small transactions.

    # The schema.
    column_types: Mapping[str, str]  # For the placeholders of a CREATE TABLE.

    @abstractmethod
    def statements_of(self, migration: Migration) -> tuple[str, ...]: ...

    def vector_index(self, connection: Connection) -> VectorIndex | None:
        return None

    def long_timeout(self, connection: Connection) -> AbstractContextManager[None]:
        """Within the block, a statement may take as long as a schema change does."""
        return nullcontext()

    # Connections and transactions.
    begin_snapshot: str  # Begins a transaction that reads the whole database as of one moment.
    begin_no_wait: tuple[str, ...] = ()  # Begins a write that fails where it would wait for a row.
    scrub_statement: str | None = None  # Removes the copies of deleted rows that the database keeps.

    @abstractmethod
    def create_engine(self, url: URL) -> Engine: ...

    @abstractmethod
    def describe(self, connection: Connection) -> ServerInfo: ...

    @abstractmethod
    def begin_write(self, timeout_seconds: float) -> list[str]:
        """The statements that begin a transaction which will write."""

    def begin_as_of_now(self, connection: Connection) -> str | None:
        """If the database can read the past: what begins any later transaction at the present moment."""
        return None

    # Statements.
    @abstractmethod
    def insert(self, table: Table) -> Any:
        """An INSERT that takes an ON CONFLICT clause."""

    @abstractmethod
    def insert_columns(
        self, connection: Connection, table: Table, columns: Mapping[str, list[Any]], *, replace: bool
    ) -> int:
        """Insert rows from the columns that `bulk_insert.bound` made, and return how many were written."""

    @abstractmethod
    def fetch(self, connection: Connection, query: Select[Any], **values: object) -> Sequence[Any]:
        """The rows of a constant query on plain columns, by the quickest way."""

    @abstractmethod
    def in_ids(self, column: ColumnElement[str]) -> ColumnElement[bool]:
        """Tests a column against the parameter `ids`, whose value comes from `ids_parameter`."""

    @abstractmethod
    def ids_parameter(self, ids: Sequence[str]) -> object: ...

    # Errors.
    @abstractmethod
    def is_transient(self, error: BaseException) -> bool: ...

    @abstractmethod
    def is_missing_table(self, error: BaseException) -> bool: ...

    @abstractmethod
    def remedy(self, error: BaseException) -> str:
        """What the user can do about the error, or an empty string."""

    def is_setup_race(self, error: BaseException) -> bool:
        """Whether another process made the same schema change at the same time."""
        return False

    def is_unreachable(self, error: BaseException) -> bool:
        return False

    def is_ambiguous(self, error: BaseException) -> bool:
        """Whether a COMMIT that failed with this error may have taken effect all the same."""
        return False


def timeout() -> float:
    """How many seconds to wait for an answer or a lock."""
    given = os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT_SECONDS
    with suppress(ValueError):
        if 0 < (seconds := float(given)) <= _MAX_TIMEOUT_SECONDS:
            return seconds
    raise InvalidInputError(
        f"{TIMEOUT_VARIABLE} must be seconds, above 0 and at most {_MAX_TIMEOUT_SECONDS}, not {given!r}."
    )
