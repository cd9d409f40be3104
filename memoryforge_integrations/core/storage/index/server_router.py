"""Searching on a server: in SQL at first, and in a mirror once a process keeps coming back to a branch.

The mirror loads a page with each search, so no search waits for all of it. Until it is whole, and
for a branch that is too large or changes too fast, the server's own indexes answer.
"""

import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from ...errors import InvalidInputError
from ...filters import Selection
from ...util import os_fork
from ..rows.branch import Branch, Reader
from ..rows.vectors import VectorTable
from .base import FetchedRow, Index, QueryVector
from .feed import TooManyChangesError
from .mirror import StillLoadingError
from .server_mirror import ServerMirror, estimated_bytes
from .sql import SqlIndex

T = TypeVar("T")

MEGABYTES_VARIABLE = "MEMORYFORGE_MIRROR_MB"
_DEFAULT_MEGABYTES = 128
_MOST_MEGABYTES = 1_000_000
_FIRST_WAIT = 40  # Questions to the index, of which a hybrid search asks four.
_LONGEST_WAIT = 10_000


class MirrorBudget:
    """The bytes that all of a store's mirrors of a server may take. A share is freed with its mirror."""

    def __init__(self) -> None:
        self.bytes = round(_megabytes() * 1_000_000)
        self._shares: weakref.WeakKeyDictionary[ServerMirror, int] = weakref.WeakKeyDictionary()
        self._lock = os_fork.lock()

    def reserve(self, mirror: ServerMirror, size_in_bytes: int) -> bool:
        with self._lock:
            if size_in_bytes > self._shares.get(mirror, -1):
                self._shares.pop(mirror, None)
                if size_in_bytes + sum(self._shares.values()) > self.bytes:
                    return False
                self._shares[mirror] = size_in_bytes
            return True


class ServerRouter:
    """Sends each question to the mirror if that can answer it, and otherwise to the server."""

    def __init__(
        self, branch: Branch, table_in_use: Callable[[Connection], VectorTable | None], budget: MirrorBudget
    ) -> None:
        self._branch, self._table_in_use, self._budget = branch, table_in_use, budget
        self._server = SqlIndex()
        self._mirror: ServerMirror | None = None
        self._wait = self._waiting = _FIRST_WAIT

    def nearest(
        self, reader: Reader, query: QueryVector, selection: Selection, count: int
    ) -> list[FetchedRow]:
        return self._answer(reader, lambda index: index.nearest(reader, query, selection, count))

    def fetch(self, reader: Reader, query: QueryVector | None, ids: Sequence[str]) -> list[FetchedRow]:
        return self._answer(reader, lambda index: index.fetch(reader, query, ids))

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        return self._answer(reader, lambda index: index.frequencies(reader, terms))

    def best_by_keywords(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        return self._answer(reader, lambda index: index.best_by_keywords(reader, weights, selection, count))

    def _answer(self, reader: Reader, ask: Callable[[Index], T]) -> T:
        if mirror := self._mirror or self._start_mirror(reader):
            try:
                answer = ask(mirror)
            except StillLoadingError:
                pass
            except TooManyChangesError:
                self._drop_mirror()
            except DBAPIError:  # Such as the loss of its table of vectors, which a retry would meet again.
                self._drop_mirror()
                raise
            else:
                self._wait = max(self._wait - 1, _FIRST_WAIT)
                return answer
            finally:
                if not self._budget.reserve(mirror, mirror.size_in_bytes):
                    self._drop_mirror()
        return ask(self._server)

    def _start_mirror(self, reader: Reader) -> ServerMirror | None:
        if not self._is_due():
            return None
        mirror = ServerMirror(self._branch, self._table_in_use)
        size_in_bytes = estimated_bytes(reader, self._table_in_use(reader.connection), self._budget.bytes)
        self._mirror = granted = mirror if self._budget.reserve(mirror, size_in_bytes) else None
        return granted

    def _drop_mirror(self) -> None:
        self._mirror, self._waiting = None, self._wait

    def _is_due(self) -> bool:
        """Whether to try a mirror now. Each try doubles the wait, and each answer from one shortens it."""
        self._waiting -= 1
        if self._waiting >= 0 or not self._budget.bytes:
            return False
        self._wait = self._waiting = min(2 * self._wait, _LONGEST_WAIT)
        return True


def _megabytes() -> float:
    given = os.environ.get(MEGABYTES_VARIABLE) or _DEFAULT_MEGABYTES
    with suppress(ValueError):
        if 0 <= (megabytes := float(given)) <= _MOST_MEGABYTES:
            return megabytes
    raise InvalidInputError(f"{MEGABYTES_VARIABLE} must be from 0 to {_MOST_MEGABYTES:,}, not {given!r}.")
