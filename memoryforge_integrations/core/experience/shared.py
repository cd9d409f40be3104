"""What every view of an opened database shares: each branch's cache and queue, within a limit in bytes."""

import atexit
import functools
import logging
import os
import sys
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary, WeakValueDictionary, ref

from ..errors import InvalidInputError, StorageError
from ..storage.db.database import Database
from ..storage.rows.branch import Branch
from ..storage.store import Store
from ..util import os_fork
from ..util.lru import LRU
from .access import Access, Overdue
from .cache import ExperienceCache
from .checking.advice import Adviser
from .checking.holds import Assessment
from .checking.schemas import SchemaChecks
from .checking.task_embedder import TaskEmbedder
from .learning.outbox import Backlog, Outbox

logger = logging.getLogger("memoryforge")

MEGABYTES_VARIABLE = "MEMORYFORGE_GUARD_MB"

_DEFAULT_MEGABYTES = 256
_SHARE_FOR_BRANCHES = 0.7  # The rest is for the allocator's slack, and for the caches of a fixed size.
_BRANCH_BYTES = 12_000
_USES_PER_SIZE_CHECK = 16
_RUNS_WITH_SECRETS = 4096
_REMEMBERED_CHECKS = 2048
_CLOSING_SECONDS = 5


@dataclass(eq=False)
class BranchState:
    cache: ExperienceCache
    outbox: Outbox
    adviser: Adviser = field(default_factory=Adviser)
    schemas: SchemaChecks = field(default_factory=SchemaChecks)
    uses: int = 0

    def forget_lessons(self) -> None:
        self.adviser, self.schemas = Adviser(), SchemaChecks()


class Shared:
    def __init__(self) -> None:
        self._slow_reads, self._slow_writes = Overdue(), Overdue()
        self.embedders: WeakKeyDictionary[Store, TaskEmbedder] = WeakKeyDictionary()
        self.secrets: LRU[dict[str, None]] = LRU(_RUNS_WITH_SECRETS)  # By namespace and run.
        self.checks: LRU[Assessment] = LRU(_REMEMBERED_CHECKS)  # Those whose calls have not ended yet.
        self._backlog, self._lock = Backlog(), os_fork.lock()
        self._limit, self._total = _megabytes() * 1e6 * _SHARE_FOR_BRANCHES, 0
        self._sizes: OrderedDict[BranchState, int] = OrderedDict()  # The least recently used first.
        # One that was dropped lives on while its queue or a caller needs it, and must stay the only one.
        self._states: WeakValueDictionary[tuple[str, str], BranchState] = WeakValueDictionary()

    def state_of(self, branch: Branch) -> BranchState:
        with self._lock:
            if (state := self._states.get(key := (branch.namespace, branch.name))) is None:
                cache = ExperienceCache()
                state = self._states[key] = BranchState(cache, Outbox(cache, self._backlog))
                cache.on_restart.append(partial(_after_a_restart, ref(self), key))
            return state

    def note_use(self, state: BranchState) -> None:
        """Measure a branch's caches if they may have grown much, and drop others to make room."""
        state.uses += 1
        is_due = state.cache.has_grown or state.uses % _USES_PER_SIZE_CHECK == 0 or state not in self._sizes
        size = _BRANCH_BYTES + state.cache.size() + state.adviser.bytes if is_due else None
        if size and size > self._limit:
            state.cache.shrink()
        dropped = []
        with self._lock:
            before = self._sizes.pop(state, 0)
            self._sizes[state] = size or before
            self._total += (size or before) - before
            for other in list(self._sizes)[:-1] if self._total > self._limit else ():
                if self._total > self._limit and not other.outbox:
                    self._total -= self._sizes.pop(other)
                    dropped.append(other)
        for other in dropped:
            other.cache.clear()
            other.forget_lessons()

    def states(self) -> dict[tuple[str, str], BranchState]:
        """By namespace and branch."""
        with self._lock:
            return dict(self._states)

    def access(self, branch: Branch, max_wait: float | None) -> Access:
        return Access(branch, max_wait, self._slow_reads, self._slow_writes)


_shared: WeakKeyDictionary[Database, Shared] = WeakKeyDictionary()


def shared_by(database: Database) -> Shared:
    _flush_at_exit_of(os.getpid())
    return _shared.get(database) or _shared.setdefault(database, Shared())


def flush_all(database: Database, namespace: str | None = None) -> None:
    shared = shared_by(database)
    for (name, _), state in shared.states().items():
        if namespace in (None, name):
            state.outbox.flush(shared.access(Branch(database, ""), None))


def before_closing(database: Database) -> None:
    """Give the queues a last few seconds."""
    if database.is_closed or not (shared := _shared.get(database)):
        return
    outboxes = [state.outbox for state in shared.states().values()]
    access = shared.access(Branch(database, ""), _CLOSING_SECONDS)
    for outbox in outboxes:
        with suppress(StorageError):
            outbox.flush(access, even_after_error=True)
    if lost := sum(map(len, outboxes)):
        logger.warning("%d outcomes were not stored, since %s did not answer.", lost, database.description)


def clear_caches(database: Database, namespace: str, *, keep_secrets: bool) -> None:
    """`keep_secrets` is for the sake of other users' runs, which go on redacting what they have met."""
    shared = shared_by(database)
    for (name, _), state in shared.states().items():
        if name == namespace:
            state.cache.restart()
    shared.checks.clear()
    shared.embedders.clear()
    for key, _ in () if keep_secrets else shared.secrets.items():
        if isinstance(key, tuple) and key[0] == namespace:
            shared.secrets.pop(key)


def _after_a_restart(its_shared: "ref[Shared]", key: tuple[str, str]) -> None:
    if shared := its_shared():
        shared.checks.clear()
        shared.embedders.clear()
        if state := shared.states().get(key):
            state.forget_lessons()


@atexit.register
def _before_exit() -> None:
    for database in list(_shared):
        before_closing(database)


@functools.cache
def _flush_at_exit_of(_process: int) -> None:
    """A `multiprocessing` child runs no `atexit` handlers, only the finalizers that it has made itself."""
    if (util := sys.modules.get("multiprocessing.util")) and util.process.parent_process():
        util.Finalize(None, _before_exit, exitpriority=0)


def _megabytes() -> float:
    given = os.environ.get(MEGABYTES_VARIABLE) or _DEFAULT_MEGABYTES
    with suppress(ValueError):
        if 0 < (megabytes := float(given)) < float("inf"):
            return megabytes
    raise InvalidInputError(f"{MEGABYTES_VARIABLE} must be a number of megabytes above 0, not {given!r}.")
