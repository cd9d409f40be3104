"""`expire()`: giving back the space of what no read can see, in transactions of bounded size."""

import functools
from collections.abc import Callable

from . import writing
from .storage import history, memories
from .storage.branch import Branch, Writer
from .storage.store import Store
from .storage.tables import VERSIONED

_ROWS_PER_TRANSACTION = 1000


def expire(store: Store, branch: Branch) -> int:
    """Return how many expired memories were deleted."""

    def repeat(step: Callable[[Writer, int], int]) -> int:
        def once() -> int:
            return branch.write(None, lambda writer: step(writer, _ROWS_PER_TRANSACTION))

        total = 0
        while (done := store.vectors.keeping_up(once)) >= _ROWS_PER_TRANSACTION:
            total += done
        return total + done

    def drop_expired(writer: Writer, limit: int) -> int:
        ids = memories.expired(writer, limit)
        writing.remove(store, writer, ids)
        return len(ids)

    def drop_vectors(writer: Writer, limit: int) -> int:
        if (table := store.vectors.current(writer.connection)) is None:
            return 0
        ids = table.unused(writer, limit)
        table.drop_unused(writer, ids)
        return len(ids)

    # Markers go first, so that this call's own stay until the next: by then, live caches have read them.
    for table in VERSIONED:
        repeat(functools.partial(history.drop_markers, branch, table))
    expired = repeat(drop_expired)
    repeat(drop_vectors)
    return expired
