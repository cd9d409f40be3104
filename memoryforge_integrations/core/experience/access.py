"""Using the database for an agent, which may wait only so long. The work then goes on without it."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from ..errors import StorageError
from ..storage.rows.branch import Branch, Reader
from ..util import os_fork
from ..util.workers import Workers

T = TypeVar("T")

DEFAULT_MAX_WAIT = 0.8

_workers, _other_work = Workers("waits", 64), Workers("recalls", 256)


class TooSlowError(StorageError):
    """The agent has stopped waiting."""


class Overdue:
    """Jobs that were given up on and still run. Until they end, nobody waits for another of their kind."""

    def __init__(self) -> None:
        self._jobs: set[Future[Any]] = set()
        os_fork.watch(self)

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def result_of(self, job: Callable[[], T], seconds: float) -> Future[T] | None:
        """The finished job, or None if it takes longer than that."""
        if self._jobs or seconds <= 0:
            return None
        if wait([future := _workers.submit(job)], seconds).done:
            return future
        self._jobs.add(future)
        future.add_done_callback(self._jobs.discard)
        return None

    def after_fork_in_child(self) -> None:
        self._jobs.clear()


class Access:
    """A branch, and how long one step may wait for it in all. With None it waits as any other call does.

    Only waiting counts. The guard's own work does not, so a busy processor lets no call through unchecked.
    """

    def __init__(self, branch: Branch, max_wait: float | None, reads: Overdue, writes: Overdue) -> None:
        self.branch, self.max_wait, self._reads, self._writes = branch, max_wait, reads, writes
        self.seconds_left = max_wait

    def begin_step(self) -> None:
        self.seconds_left = self.max_wait

    def waiting(self, max_wait: float | None) -> "Access":
        return Access(self.branch, max_wait, self._reads, self._writes)

    def read(self, work: Callable[[Reader], T]) -> T:
        return self.reading(lambda: self.branch.read(work))

    def reading(self, job: Callable[[], T]) -> T:
        return job() if self.branch.database.reads_never_wait else self._within_the_step(job, self._reads)

    def writing(self, job: Callable[[], T]) -> T:
        return self._within_the_step(job, self._writes)

    def unless_stalled(self, job: Callable[[], T]) -> T:
        """For reading that may be slow for another reason, such as an embedder's: see `wait_for`."""
        if self.max_wait is None or self.branch.database.reads_never_wait:
            return job()
        return self.wait_for(_other_work.submit(job), writes=False)

    def wait_for(self, job: Future[T], *, writes: bool) -> T:
        """Wait as long as the database itself answers in time."""
        half = self.max_wait and self.max_wait / 2
        if half and writes and self._reads:
            raise self.too_slow()
        while not wait([job], half).done:
            self.seconds_left = half
            if writes:
                self.writing(lambda: self.branch.maintain(None, lambda _: None))
            else:
                self.read(lambda _: None)
        return job.result()

    def waited_since(self, started: float) -> None:
        if self.seconds_left is not None:
            self.seconds_left -= time.monotonic() - started

    def too_slow(self) -> TooSlowError:
        return TooSlowError(
            f"The database {self.branch.database.description} is locked, slow or gone, and a step waits "
            f"for it at most {self.max_wait:g} seconds. Writes go on behind it."
        )

    def _within_the_step(self, job: Callable[[], T], overdue: Overdue) -> T:
        if self.seconds_left is None:
            return job()
        started = time.monotonic()
        finished = overdue.result_of(job, self.seconds_left)
        self.waited_since(started)
        if finished is None:
            raise self.too_slow()
        return finished.result()
