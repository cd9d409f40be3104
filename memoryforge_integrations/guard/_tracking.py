"""Getting hold of the runs that an adapter starts, to give feedback on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..core.util import os_fork
from ._run import Run

_trackers: ContextVar[tuple[list[Run], ...]] = ContextVar("memoryforge_trackers", default=())
_lock = os_fork.lock()


@contextmanager
def track_runs() -> Iterator[list[Run]]:
    """Within `with track_runs() as runs:`, collect the runs of the agents that this thread or task calls.

    The first is that of the agent that was called, and any others are its subagents'. A memory and a
    callback share no state, so each starts a run of its own.
    """
    runs: list[Run] = []
    token = _trackers.set((*_trackers.get(), runs))
    try:
        yield runs
    finally:
        _trackers.reset(token)


def tracked(run: Run) -> Run:
    for runs in _trackers.get():
        with _lock:  # Adapters open a run anew for each step, and tools run side by side.
            if all(each.id != run.id for each in runs):
                runs.append(run)
    return run
