"""Storing turns and drawing facts in other threads, so that no reply waits for the database or the model."""

import logging
import threading
import weakref
from collections import deque
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from contextvars import Context, copy_context
from functools import partial
from typing import Any, NamedTuple

from ..errors import MemoryForgeError, for_log
from ..storage.db.database import Database
from ..storage.store import Handle
from ..util import os_fork
from . import extract, rows
from .turns import Speaker

logger = logging.getLogger("memoryforge")

_TURNS_PER_CALL = 4
_CALLS_AT_ONCE = 8


class _Key(NamedTuple):
    work: str
    namespace: str
    branch: str
    person: object


class _Queues:
    """A thread for each key that has jobs waiting, so that one person's turns stay in order."""

    def __init__(self) -> None:
        self.after_fork_in_child()
        os_fork.watch(self)

    def after_fork_in_child(self) -> None:
        self._lock = threading.Lock()
        self._jobs: dict[_Key, deque[tuple[Callable[[], None], Future[None]]]] = {}
        self.model_calls = threading.Semaphore(_CALLS_AT_ONCE)

    def add(self, key: _Key, job: Callable[[], None]) -> Future[None]:
        with self._lock:
            if key not in self._jobs:
                # No daemon, so that a script's last turn is read before it exits.
                threading.Thread(target=self._work, args=(key,)).start()
            done = Future[None]()
            self._jobs.setdefault(key, deque()).append((partial(copy_context().run, job), done))
        return done

    def wait(self, work: str, namespace: str | None) -> None:
        """For the jobs that are there now. On a busy server, there are always later ones."""
        with self._lock:
            keys = (key for key in self._jobs if key.work == work and namespace in (None, key.namespace))
            waiting = [done for key in keys for _, done in self._jobs[key]]
        futures.wait(waiting)

    def _work(self, key: _Key) -> None:
        while True:
            with self._lock:
                if not self._jobs.get(key):
                    self._jobs.pop(key, None)
                    return
                job, done = self._jobs[key][0]
            try:
                done.set_result(job())
            except BaseException as error:  # noqa: BLE001  It is raised in the thread that waits.
                done.set_exception(error)
            with self._lock:
                self._jobs[key].popleft()


_queues: weakref.WeakKeyDictionary[Database, _Queues] = weakref.WeakKeyDictionary()


def store_soon(handle: Handle, speaker: Speaker, store: Callable[[], None]) -> Future[None]:
    key = _Key("store", handle.branch.namespace, handle.branch.name, speaker.person)
    return _queues.setdefault(handle.store.database, _Queues()).add(key, store)


def learn_soon(handle: Handle, speaker: Speaker, model: Any) -> None:
    """Make one model call for the speaker's oldest turns that are waiting."""

    def learn() -> None:
        try:
            with queues.model_calls:
                if marks := rows.pending(handle, speaker)[:_TURNS_PER_CALL]:
                    extract.learn(handle, speaker, model, marks)
        except Exception as error:  # noqa: BLE001  Nobody else would see it.
            told = for_log(error) if isinstance(error, MemoryForgeError) else type(error).__name__
            logger.warning("No facts were drawn from this turn. It is read again with the next. %s", told)

    queues = _queues.setdefault(handle.store.database, _Queues())
    # With no context, or the call would be streamed and traced as a part of the agent's run.
    key = _Key("learn", handle.branch.namespace, handle.branch.name, speaker.person)
    Context().run(queues.add, key, learn)


def wait_for_turns(database: Database, namespace: str | None = None) -> None:
    if queues := _queues.get(database):
        queues.wait("store", namespace)


def wait(database: Database) -> None:
    """For the turns that have been handed over so far, and for their facts."""
    wait_for_turns(database)
    if queues := _queues.get(database):
        queues.wait("learn", None)
