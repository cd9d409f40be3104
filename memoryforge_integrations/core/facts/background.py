"""Drawing facts in other threads, so that no reply waits for the model."""

import logging
import threading
import weakref
from collections import Counter
from typing import Any

from ..errors import MemoryForgeError, for_log
from ..storage.db.database import Database
from ..storage.store import Handle
from ..util import os_fork
from . import extract, rows
from .turns import Speaker

logger = logging.getLogger("memoryforge")

_TURNS_PER_CALL = 4
_CALLS_AT_ONCE = 8


class _Learners:
    """A thread for each person who has turns waiting, so that their turns are read in order."""

    def __init__(self) -> None:
        self.after_fork_in_child()
        os_fork.watch(self)

    def before_fork(self) -> None:
        pass

    def after_fork_in_child(self) -> None:
        self._changed = threading.Condition()
        self._calls_due: Counter[tuple[object, ...]] = Counter()
        self._slots = threading.Semaphore(_CALLS_AT_ONCE)

    def add(self, handle: Handle, speaker: Speaker, model: Any) -> None:
        key = handle.branch.namespace, handle.branch.name, speaker.person
        with self._changed:
            if not self._calls_due[key]:
                # No daemon, so that a script's last turn is read before it exits.
                threading.Thread(target=self._work, args=(key, handle, speaker, model)).start()
            self._calls_due[key] += 1

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._calls_due)

    def _work(self, key: tuple[object, ...], handle: Handle, speaker: Speaker, model: Any) -> None:
        is_due = True
        while is_due:
            try:
                with self._slots:
                    if marks := rows.pending(handle, speaker)[:_TURNS_PER_CALL]:
                        extract.learn(handle, speaker, model, marks)
            except Exception as error:  # noqa: BLE001  Nobody else would see it, and `wait` would never end.
                told = for_log(error) if isinstance(error, MemoryForgeError) else type(error).__name__
                logger.warning("No facts were drawn from this turn. It is read again with the next. %s", told)
            with self._changed:
                self._calls_due -= Counter([key])
                is_due = key in self._calls_due
                self._changed.notify_all()


_learners: weakref.WeakKeyDictionary[Database, _Learners] = weakref.WeakKeyDictionary()


def learn_soon(handle: Handle, speaker: Speaker, model: Any) -> None:
    """Make one model call for the speaker's oldest turns that are waiting."""
    _learners.setdefault(handle.store.database, _Learners()).add(handle, speaker, model)


def wait(database: Database) -> None:
    if learners := _learners.get(database):
        learners.wait()
