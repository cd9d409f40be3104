"""`expire()`: giving back the space of what no read can see, in transactions of bounded size."""

from collections.abc import Callable

from ..memories import write
from ..records import PASSAGE_KIND
from ..storage.db.tables import memories as memory_rows
from ..storage.index import warm_start
from ..storage.rows import memories, old_versions
from ..storage.rows.branch import Writer
from ..storage.store import Handle
from ..versions import garbage

_ROWS_PER_TRANSACTION = 1000


def expire(handle: Handle) -> int:
    """Return how many expired memories were deleted."""
    store, branch = handle
    passages: set[str] = set()  # They are parts of an item, which counts once.

    def repeat(step: Callable[[Writer, int], int], run: Callable[..., int] = branch.write) -> int:
        def once() -> int:
            return run(None, lambda writer: step(writer, _ROWS_PER_TRANSACTION))

        total = 0
        while (done := store.vectors.keeping_up(once)) >= _ROWS_PER_TRANSACTION:
            total += done
        return total + done

    def drop_expired(writer: Writer, limit: int) -> int:
        ids = memories.expired(writer, limit)
        passages.update(id for id, old in memories.held(writer, ids).items() if old.kind == PASSAGE_KIND)
        write.remove(store, writer, ids)
        return len(ids)

    def drop_lapsed(writer: Writer, limit: int) -> int:
        """Time passes for snapshots too, so they need not keep what has expired."""
        ids = old_versions.lapsed(writer, limit)
        versions = old_versions.versions_of(writer, memory_rows, ids)
        old_versions.drop(writer, memory_rows, [version for version in versions if not version.deleted])
        old_versions.drop_links(writer, ids)
        return len(ids)

    def drop_vectors(writer: Writer, limit: int) -> int:
        dropped = 0
        for table in store.vectors.tables(writer.connection):
            table.drop_unused(writer, ids := table.unused(writer, limit))
            dropped += len(ids)
        return dropped

    branch.read(lambda reader: branch.require_writable(reader.head))
    # History goes first, so that this call's markers stay until the next, when caches will have read them.
    garbage.collect(branch, _ROWS_PER_TRANSACTION)
    expired = repeat(drop_expired) if branch.read(lambda reader: memories.expired(reader, 1)) else 0
    repeat(drop_lapsed, branch.tend)
    repeat(drop_vectors, branch.tend)
    store.vectors.keeping_up(lambda: warm_start.renew(branch, store.vectors.current))
    # This is how a namespace is erased. It waits for other readers, so it is not done every time.
    if branch.read(old_versions.is_empty):
        store.database.scrub()
    return expired - len(passages)
