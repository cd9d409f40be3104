"""Surviving `os.fork()`, which copies locks and connections but not the threads that were using them."""

import logging  # noqa: F401  Its fork hook takes a lock that our threads need, so it must run after ours.
import os
import threading
import weakref
from collections.abc import Callable
from typing import Protocol

_WAIT_SECONDS = 30


class ForkAware(Protocol):
    def after_fork_in_child(self) -> None: ...


class _ForkBarrier:
    """A fork waits for the work inside `with barrier:`, and no such work starts during a fork."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._depths: dict[int, int] = {}  # By thread.
        self._forks = 0

    def __enter__(self) -> None:
        thread = threading.get_ident()
        with self._changed:
            while self._forks and thread not in self._depths:
                self._changed.wait()
            self._depths[thread] = self._depths.get(thread, 0) + 1

    def __exit__(self, *_: object) -> None:
        thread = threading.get_ident()
        with self._changed:
            if (depth := self._depths.pop(thread, 0)) > 1:
                self._depths[thread] = depth - 1
            elif self._forks:
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: self._depths.keys() <= {threading.get_ident()}, _WAIT_SECONDS)

    def open(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()


postponed = _ForkBarrier()

# References, since a WeakSet cannot be walked while another thread adds to it.
_resources: set[weakref.ref[ForkAware]] = set()
_before_hooks: set[weakref.WeakMethod[Callable[[], None]]] = set()


def watch(resource: ForkAware) -> None:
    _resources.add(weakref.ref(resource, _resources.discard))


def call_before(method: Callable[[], None]) -> None:
    """Call a bound method before each fork, for as long as its object lives."""
    _before_hooks.add(weakref.WeakMethod(method, _before_hooks.discard))


class _Lock:
    def __init__(self) -> None:
        self._inner = threading.Lock()
        watch(self)

    def acquire(self, timeout: float) -> bool:
        return self._inner.acquire(timeout=timeout)

    def release(self) -> None:
        self._inner.release()

    def __enter__(self) -> None:
        self._inner.acquire()

    def __exit__(self, *_: object) -> None:
        self._inner.release()

    def after_fork_in_child(self) -> None:
        # Replaced, since a lock caught between two threads is taken and yet cannot be released.
        self._inner = threading.Lock()


def lock() -> _Lock:
    """A lock that a child finds open, whichever of its parent's threads held it."""
    return _Lock()


def _before() -> None:
    postponed.close()
    for reference in _before_hooks.copy():
        if hook := reference():
            hook()


def _in_child() -> None:
    postponed.reset()
    for reference in _resources.copy():
        if resource := reference():
            resource.after_fork_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=postponed.open, after_in_child=_in_child)
