"""A sorted collection that keeps only its newest items, in whatever order they arrive."""

import bisect
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")
Order = tuple[int, str]


class Window(Generic[T]):
    """Iterates oldest first."""

    def __init__(self, size: int, items: Iterable[tuple[Order, T]] = ()) -> None:
        """There must be no more than `size` items."""
        self.size = size
        self._items = dict(items)
        self._orders = sorted(self._items)

    def ids(self) -> Iterator[str]:
        return (id for _, id in self._orders)

    def add(self, order: Order, item: T) -> T | None:
        """Put the item in its place, and return the one that this pushes out."""
        bisect.insort(self._orders, order)
        self._items[order] = item
        return self._items.pop(self._orders.pop(0)) if len(self._orders) > self.size else None

    def remove(self, order: Order) -> T | None:
        if order not in self._items:
            return None
        del self._orders[bisect.bisect_left(self._orders, order)]
        return self._items.pop(order)

    def since(self, order: Order) -> list[T]:
        return [self._items[later] for later in self._orders[bisect.bisect_left(self._orders, order) :]]

    def count_since(self, order: Order) -> int:
        return len(self._orders) - bisect.bisect_left(self._orders, order)

    @property
    def oldest(self) -> Order:
        return self._orders[0]

    def __len__(self) -> int:
        return len(self._orders)

    def __iter__(self) -> Iterator[T]:
        return map(self._items.__getitem__, self._orders)

    def __reversed__(self) -> Iterator[T]:
        return map(self._items.__getitem__, reversed(self._orders))
