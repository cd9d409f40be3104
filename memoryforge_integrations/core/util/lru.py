"""A thread-safe cache of bounded size that survives `os.fork()`."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from . import os_fork

T = TypeVar("T")


class LRU(Generic[T]):
    """Keeps the values of the most recently used keys."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._values: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = os_fork.lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def obtain(self, key: Hashable, create: Callable[[], T]) -> T:
        """The key's value. `create` runs outside the lock, and the first result to arrive is kept."""
        if (known := self.get(key)) is not None:
            return known
        created = create()
        with self._lock:
            value = self._values.setdefault(key, created)
            if len(self._values) > self._capacity:
                self._values.popitem(last=False)
            return value

    def put(self, key: Hashable, value: T) -> None:
        """Give the key this value in place of any other."""
        self.pop(key)
        self.obtain(key, lambda: value)

    def values(self) -> list[T]:
        with self._lock:
            return list(self._values.values())

    def items(self) -> list[tuple[Any, T]]:
        with self._lock:
            return list(self._values.items())

    def clear(self) -> None:
        with self._lock:
            self._values.clear()

    def pop(self, key: Hashable) -> T | None:
        with self._lock:
            return self._values.pop(key, None)
