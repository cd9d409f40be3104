"""The queue of one branch's unwritten events. All that has gathered is written in one transaction.

A caller that waits as long as it takes writes the batch itself, for the others too. What an agent leaves
here is written by another thread, and tried again until the database takes it.
"""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile

from ...errors import MemoryForgeError, ReadOnlyError, StorageError
from ...util import os_fork
from ...util.workers import Workers
from ..access import Access
from ..cache import ExperienceCache
from ..model.change import Change, NewEvent
from ..model.events import CallEvent, Status
from . import prune, record

logger = logging.getLogger("memoryforge")

MOST_WAITING = 10_000  # In all of a database's queues together.

_BATCH = 200
_GATHERING_SECONDS = 0.25
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 5

_writers = Workers("writes", 16)


@dataclass(eq=False)
class QueuedWrite:
    """A change, or else a job that writes by itself."""

    access: Access
    change: Change | None = None  # None until it has been worked out.
    job: Callable[[], object] | None = None
    is_kept_on_failure: bool = True
    is_a_retry: bool = False
    is_done: bool = False
    stored: NewEvent | None = None
    error: Exception | None = None


class Backlog:
    """The entries of all of a database's queues, which share one limit."""

    def __init__(self) -> None:
        self.entries: set[QueuedWrite] = set()
        self.has_overflowed = False


class Outbox:
    def __init__(self, cache: ExperienceCache, backlog: Backlog) -> None:
        self._cache, self._backlog = cache, backlog
        self._queue: deque[QueuedWrite] = deque()
        self._last_error: StorageError | None  # Until a write works, no agent waits for one.
        self.after_fork_in_child()
        os_fork.watch(self)

    def __len__(self) -> int:
        return len(self._queue)

    def write(self, access: Access, changes: list[Change]) -> list[NewEvent]:
        """Store these before returning, or raise. Returns their events as they are stored."""
        if access.branch.read_only:  # Or its batch would be written through another view.
            access.read(lambda reader: access.branch.require_writable(reader.head))
        entries = [QueuedWrite(access, change, is_kept_on_failure=False) for change in changes]
        try:
            with self._changed:
                self._queue += entries
                self._callers.add(entries[-1])
                self._changed.notify_all()
            self._write_through(entries[-1])
        finally:
            with self._changed:
                self._remove([entry for entry in entries if not entry.is_done])
                self._callers.discard(entries[-1])
        if error := next((entry.error for entry in entries if entry.error), None):
            raise error
        stored = [entry.stored for entry in entries if entry.stored]
        if prune.is_due_after(stored):
            prune.catch_up(access.branch)
        return stored

    def add(self, access: Access, prepare: Callable[[], Change]) -> QueuedWrite:
        """Queue a change. It is worked out, and shown to this process, before the cache is next used."""
        entry, cache = QueuedWrite(access.waiting(None)), self._cache

        def work_out() -> None:
            if entry.is_done or entry.change:
                return
            change = prepare()
            event = change.event
            # Other events say nothing of the next call, and may well have been stored before.
            matters = (isinstance(event, CallEvent) or event.status is Status.HELD) and not cache.is_frozen
            if matters and event.id not in cache.run_log(event.run).ids():
                cache.show_early(change)
            entry.change = change

        self._admit(entry, work_out)
        return entry

    def add_job(self, access: Access, job: Callable[[], object]) -> None:
        """Queue work that must be safe to repeat."""
        self._admit(QueuedWrite(access.waiting(None), job=job), None)

    def flush(self, access: Access, *, even_after_error: bool = False) -> None:
        """Return when all that is queued now is stored. If that fails or takes too long, it stays queued."""
        with self._changed:
            if not self._queue:
                return
            last = self._queue[-1]
            self._last_error = None if even_after_error else self._last_error
            if access.seconds_left is not None:
                self._wait_for(last, access)
                return
        self._write_through(last)

    def after_fork_in_child(self) -> None:
        self._changed = threading.Condition()
        self._backlog.entries.difference_update(self._queue)
        self._queue.clear()  # The parent stores them.
        self._is_writing = self._is_scheduled = self._is_draining = False
        self._callers: set[QueuedWrite] = set()  # The last entry of each thread that is in `write`.
        self._expected_callers, self._expected_until = 0, 0.0
        self._last_error = None
        self._pause = _FIRST_PAUSE_SECONDS

    def _admit(self, entry: QueuedWrite, work_out: Callable[[], None] | None) -> None:
        with self._changed:
            if entry.access.branch.read_only:
                entry.is_done = True
            elif len(self._backlog.entries) >= MOST_WAITING:
                entry.is_done = True
                if not self._backlog.has_overflowed:
                    logger.warning("%d outcomes wait for the database. Later ones are dropped.", MOST_WAITING)
                self._backlog.has_overflowed = True
            else:
                self._backlog.entries.add(entry)
                self._queue.append(entry)
                if work_out:
                    self._cache.deferred.append(_catching(work_out, entry))
                self._schedule(_GATHERING_SECONDS)

    def _wait_for(self, entry: QueuedWrite, access: Access) -> None:
        if not self._last_error:
            started = time.monotonic()
            if not self._is_draining:
                _writers.submit(self._drain)
            self._changed.wait_for(lambda: entry.is_done or self._last_error, access.seconds_left)
            access.waited_since(started)
        if not entry.is_done:
            self._last_error = self._last_error or access.too_slow()
            raise type(self._last_error)(*self._last_error.args)

    def _schedule(self, delay: float) -> None:
        def when_due() -> None:
            with self._changed:
                self._is_scheduled = False
            self._drain()

        if not (self._is_scheduled or self._is_draining):
            self._is_scheduled = True
            _writers.submit(when_due, delay=delay)

    def _drain(self) -> None:
        with self._changed:
            if self._is_draining:
                return
            self._is_draining = True
        while True:
            with self._changed:
                if not (waiting := list(islice(self._queue, _BATCH))):
                    self._is_draining = False
                    return
            try:
                self._write_through(waiting[-1])
            except StorageError as error:
                self._try_later(error, is_final=waiting[0].access.branch.database.is_closed)
                return

    def _try_later(self, error: StorageError, *, is_final: bool) -> None:
        logger.debug("Outcomes wait for the database. %s", error)
        with self._changed:
            self._is_draining = False
            if is_final:
                self._remove([entry for entry in self._queue if entry.is_kept_on_failure])
            else:
                self._schedule(self._pause)
                self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)

    def _write_through(self, entry: QueuedWrite) -> None:
        """Write batches, or wait while another thread does, until this entry is done."""
        while True:
            is_mine = False
            try:
                with self._changed:
                    self._changed.wait_for(lambda: entry.is_done or not self._is_writing)
                    if entry.is_done:
                        return
                    self._is_writing = is_mine = True
                    # Or busy threads fall into two groups, and each waits for the other's batch too.
                    self._changed.wait_for(self._are_callers_queued, self._expected_until - time.monotonic())
                    if entry.is_done:
                        return
                    changes = takewhile(lambda each: not each.job, islice(self._queue, _BATCH))
                    batch = list(changes) or [self._queue[0]]
                self._write_batch(batch)
            finally:
                if is_mine:
                    with self._changed:
                        self._is_writing = False
                        self._changed.notify_all()

    def _are_callers_queued(self) -> bool:
        return sum(not each.is_done for each in self._callers) >= self._expected_callers

    def _write_batch(self, batch: list[QueuedWrite]) -> None:
        started = time.monotonic()
        try:
            self._store(batch)
        except StorageError as error:
            with self._changed:
                self._last_error = error if any(each.is_kept_on_failure for each in self._queue) else None
                for entry in (given_up := [each for each in batch if not each.is_kept_on_failure]):
                    entry.error = error
                self._remove(given_up)
            raise
        except Exception as error:  # noqa: BLE001  One bad entry must not hold up the rest.
            if len(batch) > 1:
                for entry in batch:
                    self._write_batch([entry])
                return
            (entry,) = batch
            entry.error = error
            self._cache.settle([entry.change] if entry.change else [], None)
            # An agent on a snapshot is advised and guarded, and learns nothing.
            if entry.is_kept_on_failure and not isinstance(error, ReadOnlyError):
                is_ours = isinstance(error, MemoryForgeError)
                logger.warning("An outcome was not stored. %s", error if is_ours else type(error).__name__)
        with self._changed:
            self._last_error, self._pause, self._backlog.has_overflowed = None, _FIRST_PAUSE_SECONDS, False
            self._expected_callers, now = sum(not each.is_done for each in self._callers), time.monotonic()
            self._expected_until = now + min(now - started, _GATHERING_SECONDS)
            self._remove(batch)

    def _store(self, batch: list[QueuedWrite]) -> None:
        first = batch[0]
        if first.job:
            first.job()
            return
        if not all(entry.change for entry in batch):
            self._cache.read(first.access, lambda: None)
        if error := next((entry.error for entry in batch if entry.error), None):
            raise error
        is_a_retry = any(entry.is_a_retry for entry in batch)
        for entry in batch:
            entry.is_a_retry = True
        changes = [entry.change for entry in batch if entry.change]
        stored = record.store(first.access.branch, self._cache, changes, is_a_retry=is_a_retry)
        for entry, event in zip(batch, stored, strict=True):
            entry.stored = event
        if prune.is_due_after(entry.stored for entry in batch if entry.is_kept_on_failure):
            if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:  # It freezes a thread, with the locks that it holds.
                prune.catch_up(first.access.branch)
            else:
                _writers.submit(partial(prune.catch_up, first.access.branch))

    def _remove(self, entries: list[QueuedWrite]) -> None:
        for entry in entries:
            if not entry.is_done:
                entry.is_done = True
                self._queue.remove(entry)
                self._backlog.entries.discard(entry)


def _catching(work_out: Callable[[], None], entry: QueuedWrite) -> Callable[[], None]:
    """The fault is the entry's, and not that of whoever next uses the cache."""

    def safely() -> None:
        try:
            work_out()
        except Exception as error:  # noqa: BLE001
            entry.error = error

    return safely
