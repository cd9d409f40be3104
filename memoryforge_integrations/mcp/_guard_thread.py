"""A `Guard` on a thread of its own, so that no database can stop a server or keep its client waiting."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar, Unpack

from ..core.errors import MemoryForgeError
from ..core.forge import MemoryForge
from ..core.util.workers import Workers
from ..guard import Guard, GuardOptions

logger = logging.getLogger("memoryforge")

T = TypeVar("T")

_WAIT_SECONDS = 5.0
_REOPEN_SECONDS = 30.0


class GuardThread:
    """Does its jobs in order, so a check sees every outcome that was handed over before it."""

    def __init__(self, open_forge: Callable[[], MemoryForge], **options: Unpack[GuardOptions]) -> None:
        self._open_forge, self._options = open_forge, options
        self._forge: MemoryForge | None = None
        self._guard: Guard | None = None
        self._reopen_at: float | None = None  # Set while the database cannot be opened.
        self._overdue: Future[Any] | None = None
        self._worker = Workers("mcp", 1)
        self._submit(self._opened)

    def ask(self, work: Callable[[Guard], T]) -> T | None:
        """What `work` returns, or None if the database is down or slow."""
        if self._reopen_at is not None or (self._overdue and not self._overdue.done()):
            return None
        is_overdue = False
        # An overdue check would store the receipt of a hold, though its call has run.
        answer = self.tell(lambda guard: None if is_overdue else work(guard))
        if wait([answer], _WAIT_SECONDS).done:
            return answer.result()
        self._overdue, is_overdue = answer, True
        logger.warning("The database is slow to answer. Calls pass unchecked until it does.")
        return None

    def tell(self, work: Callable[[Guard], T]) -> Future[T | None]:
        return self._submit(lambda: work(guard) if (guard := self._opened()) else None)

    def close(self) -> bool:
        """Finish the jobs and close the store. False if the database did not answer in time."""
        return bool(
            wait([self._submit(lambda: self._forge.close() if self._forge else None)], _WAIT_SECONDS).done
        )

    def _submit(self, job: Callable[[], T]) -> Future[T | None]:
        def or_warn() -> T | None:
            try:
                return job()
            except MemoryForgeError as error:
                logger.warning("The server goes on without its failure memory. %s", error)
            except Exception:
                logger.exception("The server goes on without its failure memory.")
            return None

        return self._worker.submit(or_warn)

    def _opened(self) -> Guard | None:
        if self._guard is None and time.monotonic() >= (self._reopen_at or 0):
            try:
                self._forge = self._forge or self._open_forge()
                self._guard = Guard(self._forge, **self._options)
            finally:
                self._reopen_at = None if self._guard else time.monotonic() + _REOPEN_SECONDS
        return self._guard
