"""`expire()`: deleting expired memories, unreachable versions and unused vectors, in small transactions."""

from collections.abc import Callable

from ..memories import write
from ..records import UNCOUNTED_KINDS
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
    passages: set[str] = set()  # They belong to an item or a long memory, which counts once.

    def repeat(step: Callable[[Writer, int], int], run: Callable[..., int] = branch.write) -> int:
        def once() -> int:
            return run(None, lambda writer: step(writer, _ROWS_PER_TRANSACTION))

        total = 0
        while (done := store.vectors.retry_after_reembed(once)) >= _ROWS_PER_TRANSACTION:
            total += done
        return total + done

    def drop_expired(writer: Writer, limit: int) -> int:
        ids = memories.expired(writer, limit)
        passages.update(
            id for id, old in memories.stored_rows(writer, ids).items() if old.kind in UNCOUNTED_KINDS
        )
        write.remove(store, writer, ids)
        return len(ids)

    def drop_expired_everywhere(writer: Writer, limit: int) -> int:
        """A memory expires in snapshots too, so its old versions can go once all of them have expired."""
        ids = old_versions.expired_everywhere(writer, limit)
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

    branch.require_writable()
    # History goes first, so that this call's tombstones stay until the next, when caches will have read them.
    garbage.collect(branch, _ROWS_PER_TRANSACTION)
    expired = repeat(drop_expired) if branch.read(lambda reader: memories.expired(reader, 1)) else 0
    repeat(drop_expired_everywhere, branch.maintain)
    repeat(drop_vectors, branch.maintain)
    store.vectors.retry_after_reembed(lambda: warm_start.renew(branch, store.vectors.current))
    # This is how a namespace is erased. It waits for other readers, so it is not done every time.
    if branch.read(old_versions.is_empty):
        store.database.scrub()
    return expired - len(passages)
