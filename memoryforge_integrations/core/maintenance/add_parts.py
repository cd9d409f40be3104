"""Giving parts to the long memories that have none: those imported, or stored with no embedder."""

import functools
from collections.abc import Sequence

from ..memories import write
from ..storage.rows import memories, parts
from ..storage.rows.branch import Writer, chunks
from ..storage.store import Handle

_MEMORIES_PER_TRANSACTION = 20


def add_parts(handle: Handle) -> None:
    store, branch = handle
    if store.embedder is None:
        return
    for ids in chunks(branch.read(parts.maybe_long), _MEMORIES_PER_TRANSACTION):
        if missing := branch.read(functools.partial(parts.missing, ids=ids)):
            embedded = store.embedder.documents([part.searched_text for part in missing])
            vectors = dict(zip((part.vector_key for part in missing), embedded, strict=True))
            write.with_vectors(handle, None, vectors, functools.partial(_put, ids, set(vectors)))


def _put(ids: Sequence[str], embedded: set[tuple[str, str]], writer: Writer, _: bool) -> write.Written:
    # A memory may have changed while its parts were being embedded.
    memories.put(writer, [part for part in parts.missing(writer, ids) if part.vector_key in embedded])
    return write.Written(len(embedded), [id for id, _ in embedded])
