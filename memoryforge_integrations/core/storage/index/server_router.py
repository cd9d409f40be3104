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
from .base import Found, Index, Probe
from .feed import OutrunError
from .mirror import StillLoadingError
from .server_mirror import ServerMirror, weight_of
from .sql import ServerIndex

T = TypeVar("T")

MEGABYTES_VARIABLE = "MEMORYFORGE_MIRROR_MB"
_DEFAULT_MEGABYTES = 128
_MOST_MEGABYTES = 1_000_000
_FIRST_WAIT = 40  # Questions to the index, of which a hybrid search asks four.
_LONGEST_WAIT = 10_000


class Allowance:
    """The memory that a store's mirrors of a server may take in all. A mirror's share ends with it."""

    def __init__(self) -> None:
        self.bytes = round(_megabytes() * 1_000_000)
        self._shares: weakref.WeakKeyDictionary[ServerMirror, int] = weakref.WeakKeyDictionary()
        self._lock = os_fork.lock()

    def grants(self, mirror: ServerMirror, weight: int) -> bool:
        with self._lock:
            if weight > self._shares.get(mirror, -1):
                self._shares.pop(mirror, None)
                if weight + sum(self._shares.values()) > self.bytes:
                    return False
                self._shares[mirror] = weight
            return True


class WarmingIndex:
    def __init__(
        self, branch: Branch, table_in_use: Callable[[Connection], VectorTable | None], allowance: Allowance
    ) -> None:
        self._branch, self._table_in_use, self._allowance = branch, table_in_use, allowance
        self._server = ServerIndex()
        self._mirror: ServerMirror | None = None
        self._wait = self._waiting = _FIRST_WAIT

    def nearest(self, reader: Reader, probe: Probe, selection: Selection, count: int) -> list[Found]:
        return self._answer(reader, lambda index: index.nearest(reader, probe, selection, count))

    def measured(self, reader: Reader, probe: Probe | None, ids: Sequence[str]) -> list[Found]:
        return self._answer(reader, lambda index: index.measured(reader, probe, ids))

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        return self._answer(reader, lambda index: index.frequencies(reader, terms))

    def covering(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        return self._answer(reader, lambda index: index.covering(reader, weights, selection, count))

    def _answer(self, reader: Reader, ask: Callable[[Index], T]) -> T:
        if mirror := self._mirror or self._start_mirror(reader):
            try:
                answer = ask(mirror)
            except StillLoadingError:
                pass
            except OutrunError:
                self._drop_mirror()
            except DBAPIError:  # Such as the loss of its table of vectors, which a retry would meet again.
                self._drop_mirror()
                raise
            else:
                self._wait = max(self._wait - 1, _FIRST_WAIT)
                return answer
            finally:
                if not self._allowance.grants(mirror, mirror.weight):
                    self._drop_mirror()
        return ask(self._server)

    def _start_mirror(self, reader: Reader) -> ServerMirror | None:
        if not self._is_due():
            return None
        mirror = ServerMirror(self._branch, self._table_in_use)
        weight = weight_of(reader, self._table_in_use(reader.connection), self._allowance.bytes)
        self._mirror = granted = mirror if self._allowance.grants(mirror, weight) else None
        return granted

    def _drop_mirror(self) -> None:
        self._mirror, self._waiting = None, self._wait

    def _is_due(self) -> bool:
        """Each try doubles the wait, and each answer from a mirror shortens it, so vain tries are rare."""
        self._waiting -= 1
        if self._waiting >= 0 or not self._allowance.bytes:
            return False
        self._wait = self._waiting = min(2 * self._wait, _LONGEST_WAIT)
        return True


def _megabytes() -> float:
    given = os.environ.get(MEGABYTES_VARIABLE) or _DEFAULT_MEGABYTES
    with suppress(ValueError):
        if 0 <= (megabytes := float(given)) <= _MOST_MEGABYTES:
            return megabytes
    raise InvalidInputError(f"{MEGABYTES_VARIABLE} must be from 0 to {_MOST_MEGABYTES:,}, not {given!r}.")
