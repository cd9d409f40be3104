"""Finding out whether a transaction committed, when the server's answer was lost.

Each transaction writes a random token to its writer's row of the `commits` table, and a writer runs one
transaction at a time. A retry locks that row, which waits until the earlier attempt has ended. If the row
then holds that attempt's token, it committed.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import Connection

from .tables import commits

T = TypeVar("T")

# Literals, so that the statement can travel with BEGIN and costs no round trip.
_MARK = (
    f"INSERT INTO {commits.name} (writer, token, used_at) VALUES ('{{writer}}', '{{token}}', now()) "
    "ON CONFLICT (writer) DO UPDATE SET used_at = excluded.used_at"
)
_WRITERS_PER_SWEEP = 16
SWEEP = f"DELETE FROM {commits.name} WHERE used_at < now() - INTERVAL '1 day'"


def send(connection: Connection, statements: Sequence[str]) -> None:
    """In one round trip, unless a caller's engine prepares statements, which takes them one at a time."""
    prepares = getattr(connection.connection.driver_connection, "prepare_threshold", None) is not None
    for statement in statements if prepares else ["; ".join(statements)]:
        connection.exec_driver_sql(statement)


def new_writer() -> str:
    return secrets.token_hex(16)


def sweeps(writer: str) -> bool:
    """Whether this new writer is one of the few that delete the rows of writers which are gone."""
    return int(writer, 16) % _WRITERS_PER_SWEEP == 0


@dataclass(frozen=True)
class _UncertainCommit(Generic[T]):
    token: str
    result: T


class CommitOnce(Generic[T]):
    """The attempts at one transaction, of which at most one commits."""

    def __init__(self, writer: str, begin: Sequence[str], work: Callable[[Connection], T]) -> None:
        self._writer, self._begin, self._work = writer, begin, work
        self.uncertain: _UncertainCommit[T] | None = None

    def attempt(
        self,
        connection: Connection,
        commit: Callable[[Connection], None],
        is_ambiguous: Callable[[Exception], bool],
    ) -> T:
        token = secrets.token_hex(8)
        mark = _MARK.format(writer=self._writer, token=token)
        if self.uncertain is None:
            send(connection, [*self._begin, f"{mark}, token = excluded.token"])
        else:
            send(connection, self._begin)
            if connection.exec_driver_sql(f"{mark} RETURNING token").scalar() == self.uncertain.token:
                return self.uncertain.result
            self.uncertain = None
            connection.exec_driver_sql(f"{mark}, token = excluded.token")
        result = self._work(connection)
        try:
            commit(connection)
        except Exception as error:
            if is_ambiguous(error):
                self.uncertain = _UncertainCommit(token, result)
            raise
        return result
