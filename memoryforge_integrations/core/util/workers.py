"""Threads of the package's own, so that waiting for a database never takes one of the application's.

`ThreadPoolExecutor` would not do: it has no delays, fails after a fork, and holds up the program's exit
for as long as a job hangs.
"""

import heapq
import itertools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from . import os_fork

T = TypeVar("T")

_IDLE_SECONDS = 60


class Workers:
    """Up to `most` threads, which start when they are needed and end when they are idle."""

    def __init__(self, name: str, most: int) -> None:
        self._name, self._most, self._numbers = f"memoryforge-{name}", most, itertools.count()
        self.after_fork_in_child()
        os_fork.watch(self)

    def submit(self, job: Callable[[], T], *, delay: float = 0) -> Future[T]:
        """The job sees the caller's context variables."""
        future: Future[Any] = Future()
        with self._changed:
            work: Callable[[], Any] = partial(copy_context().run, job)
            heapq.heappush(self._jobs, (time.monotonic() + delay, next(self._numbers), work, future))
            self._wake_one()
        return future

    def after_fork_in_child(self) -> None:
        self._changed = threading.Condition()
        self._jobs: list[tuple[float, int, Callable[[], Any], Future[Any]]] = []
        self._threads = self._idle = 0

    def _wake_one(self) -> None:
        if self._idle:
            self._changed.notify()
        elif self._threads < self._most:
            try:
                threading.Thread(target=self._serve, name=self._name, daemon=True).start()
            except RuntimeError:  # None can start while Python exits. The job waits for a busy one.
                if not self._threads:
                    raise
            else:
                self._threads, self._idle = self._threads + 1, 1

    def _serve(self) -> None:
        while self._run_one():
            pass

    def _run_one(self) -> bool:
        with self._changed:
            while not self._jobs or (early := self._jobs[0][0] - time.monotonic()) > 0:
                if not self._changed.wait(early if self._jobs else _IDLE_SECONDS) and not self._jobs:
                    self._threads, self._idle = self._threads - 1, self._idle - 1
                    return False
            _, _, job, future = heapq.heappop(self._jobs)
            self._idle -= 1
            if self._jobs:
                self._wake_one()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:  # noqa: BLE001  It is raised in the thread that waits.
                future.set_exception(error)
        with self._changed:
            self._idle += 1
        return True
