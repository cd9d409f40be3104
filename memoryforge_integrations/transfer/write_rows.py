"""Writing imported rows, with their vectors, to a branch that may be in use."""

from collections.abc import Iterable, Sequence

from ..core.embeddings import Vectors
from ..core.records import LESSON_KIND, UNEMBEDDED_KINDS, Edge
from ..core.storage.admin.dump_rows import DumpRow
from ..core.storage.index import warm_start
from ..core.storage.rows import events, links, memories, parts
from ..core.storage.rows.branch import MAIN, Branch, Reader, Writer
from ..core.storage.rows.embedders import EmbedderId
from ..core.storage.rows.events import Event
from ..core.storage.rows.memories import Entry
from ..core.storage.rows.vectors import VectorKey, VectorTable
from ..core.storage.store import Store

# A lesson gets its vector when it is first searched for.
_NOT_EMBEDDED_HERE = (LESSON_KIND, *UNEMBEDDED_KINDS)


class VectorSupply:
    """Gives arriving memories their vectors: their own if the embedder is the same, else new ones."""

    def __init__(self, store: Store, theirs: EmbedderId | None) -> None:
        self._store, self._theirs = store, theirs
        self._dimensions: int | None = None
        self.table: VectorTable | None = None  # Known once a memory has been staged.
        self.embedded = 0

    def stage(self, branch: Branch, rows: Sequence[DumpRow]) -> None:
        """Store the vectors ahead of their rows. No search finds them, and a second run reuses them."""
        if not any(isinstance(row.value, Entry) for row in rows):
            return
        if self._dimensions is None:
            embedder = self._store.embedder
            self._dimensions = (embedder.known_dimensions or len(embedder.query("size"))) if embedder else 0
        if (table := self._store.vectors.for_writing(self._dimensions)) is None:
            return
        self.table = table
        reader, stored = branch.read(lambda reader: (reader, table.stored_keys(reader, _ids(rows))))
        if vectors := self._vectors(rows, stored):
            branch.database.transact(
                lambda connection: table.put(Writer(connection, reader.head, reader.backend), vectors)
            )

    def settle(self, writer: Writer, rows: Sequence[DumpRow], replaced: Sequence[str]) -> None:
        """In the transaction that wrote these staged rows, see that each has its vector and no older one."""
        if self.table and rows and rows[0].row_type == "memory":
            # Until now no row had them, so `expire()` may have deleted some.
            self.table.put(writer, self._vectors(rows, self.table.stored_keys(writer, _ids(rows))))
            self.table.drop_unused(writer, replaced)

    def _vectors(self, rows: Sequence[DumpRow], stored: set[VectorKey]) -> dict[VectorKey, Vectors]:
        if (embedder := self._store.embedder) is None:
            return {}
        given = ((row.value, row.vector) for row in rows if isinstance(row.value, Entry))
        entries = [(entry, own) for entry, own in given if entry.vector_key not in stored]
        usable = self._theirs == EmbedderId(embedder.name, self._dimensions or 0)
        vectors = {entry.vector_key: own for entry, own in entries if usable and own is not None}
        if lacking := {
            entry.vector_key: entry.embedded_text
            for entry, _ in entries
            if entry.vector_key not in vectors and entry.memory.kind not in _NOT_EMBEDDED_HERE
        }:
            vectors.update(zip(lacking, embedder.documents(list(lacking.values())), strict=True))
            self.embedded += len(lacking)
        return vectors


def require_writable(store: Store, namespaces: Iterable[str], name: str) -> None:
    """Fails before anything is stored, and not at the first namespace that lacks the branch."""
    for namespace in sorted(namespaces) if name != MAIN else ():
        Branch(store.database, namespace, name).require_writable()


def present(reader: Reader, rows: Sequence[DumpRow]) -> dict[str, Entry | Edge | Event]:
    """What the branch has under the ids of these rows, which are of one type."""
    ids, row_type = [row.id for row in rows], rows[0].row_type
    if row_type == "memory":
        return dict(memories.fetch(reader, ids))
    return dict(links.fetch(reader, ids) if row_type == "link" else events.fetch(reader, ids))


def put(branch: Branch, supply: VectorSupply, rows: Sequence[DumpRow], *, overwrite: bool) -> int:
    """Write rows of one type in a transaction of their own, and return how many were written."""

    def write(writer: Writer) -> int:
        taken = () if overwrite else present(writer, rows)
        written = put_staged(writer, supply, [row for row in rows if row.id not in taken])
        after_writing(branch, writer, supply, written if rows[0].row_type == "memory" else 0)
        return written

    supply.stage(branch, rows)
    return branch.write(None, write) if rows else 0


def put_staged(writer: Writer, supply: VectorSupply, rows: Sequence[DumpRow]) -> int:
    """Write rows of one type and return how many were written. A link needs both of its ends."""
    values = [row.value for row in rows]
    entries = [value for value in values if isinstance(value, Entry)]
    held = memories.stored_rows(writer, [entry.memory.id for entry in entries])
    links.delete_touching(writer, [id for id, old in held.items() if old.expired])
    changed = [
        id for id, digest in (e.vector_key for e in entries) if id in held and held[id].digest != digest
    ]
    memories.delete(writer, list(memories.stored_rows(writer, parts.ids_of(writer, changed))))
    memories.put(writer, entries)
    supply.settle(writer, rows, list(held))
    edges = [value for value in values if isinstance(value, Edge)]
    ends = memories.stored_rows(writer, [id for edge in edges for id in (edge.source, edge.target)])
    edges = [edge for edge in edges if edge.source in ends and edge.target in ends]
    links.put(writer, edges)
    events.put(writer, happened := [value for value in values if isinstance(value, Event)])
    return len(entries) + len(edges) + len(happened)


def after_writing(branch: Branch, writer: Writer, supply: VectorSupply, memory_count: int) -> None:
    """Once in a transaction, after the last of its rows: a segment covers all that has its ticks."""
    if supply.table and memory_count:
        warm_start.after_write(branch, writer, supply.table, memory_count)


def _ids(rows: Sequence[DumpRow]) -> list[str]:
    return [row.id for row in rows]
