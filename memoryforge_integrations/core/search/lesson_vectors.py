"""Recording an outcome never waits for an embedder, so a lesson gets its vector when it is searched for."""

import functools

from ..embeddings import Vectors
from ..records import LESSON_KIND
from ..storage.rows import memories
from ..storage.rows.branch import Branch, Reader, Writer, chunks
from ..storage.rows.memories import Entry
from ..storage.rows.vectors import VECTORS_PER_TRANSACTION, Key, VectorTable
from ..storage.store import Store


def complete(store: Store, branch: Branch) -> None:
    """Embed the lessons that have no vector for their present text."""
    if store.embedder is None:
        return
    for batch in chunks(branch.read(functools.partial(_unembedded, store)), VECTORS_PER_TRANSACTION):
        embedded = store.embedder.documents([entry.searched_text for entry in batch])
        vectors = dict(zip((entry.vector_key for entry in batch), embedded, strict=True))
        if table := store.vectors.for_writing(embedded.shape[1]):
            branch.tend([id for id, _ in vectors], functools.partial(_attach, table, vectors))


def _unembedded(store: Store, reader: Reader) -> list[Entry]:
    active = store.vectors.active(reader.connection)
    if active is None:
        return memories.of_kind(reader, LESSON_KIND)
    table = store.vectors.table(active)
    return table.missing(reader, LESSON_KIND) if table else []


def _attach(table: VectorTable, vectors: dict[Key, Vectors], writer: Writer) -> None:
    ids = [id for id, _ in vectors]
    unchanged = [entry for entry in memories.fetch(writer, ids).values() if entry.vector_key in vectors]
    table.put(writer, {entry.vector_key: vectors[entry.vector_key] for entry in unchanged})
    table.drop_unused(writer, ids)
