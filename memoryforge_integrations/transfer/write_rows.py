"""Writing imported rows, with their vectors, to a branch that may be in use."""

from collections.abc import Iterable, Sequence

from ..core.embeddings import Vectors
from ..core.memories.write import Written, put_vectors
from ..core.records import LESSON_KIND, UNEMBEDDED_KINDS, Edge
from ..core.storage.admin.dump_rows import DumpRow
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
        self.embedded = 0

    def for_rows(
        self, branch: Branch, rows: Sequence[DumpRow]
    ) -> tuple[VectorTable | None, dict[VectorKey, Vectors]]:
        embedder = self._store.embedder
        entries = [(row.value, row.vector) for row in rows if isinstance(row.value, Entry)]
        if not entries:
            return None, {}
        if self._dimensions is None:
            self._dimensions = (embedder.known_dimensions or len(embedder.query("size"))) if embedder else 0
        table = self._store.vectors.for_writing(self._dimensions)
        if table is None or embedder is None:
            return None, {}
        usable = self._theirs == EmbedderId(embedder.name, self._dimensions)
        vectors = {entry.vector_key: own for entry, own in entries if usable and own is not None}
        lacking = {
            entry.vector_key: entry.searched_text
            for entry, _ in entries
            if entry.vector_key not in vectors and entry.memory.kind not in _NOT_EMBEDDED_HERE
        }
        stored = branch.read(lambda reader: table.stored_keys(reader, [id for id, _ in lacking]))
        if wanted := [key for key in lacking if key not in stored]:
            vectors.update(zip(wanted, embedder.documents([lacking[key] for key in wanted]), strict=True))
            self.embedded += len(wanted)
        return table, vectors


def require_writable(store: Store, namespaces: Iterable[str], name: str) -> None:
    """Fails before anything is stored, and not at the first namespace that lacks the branch."""
    for namespace in sorted(namespaces) if name != MAIN else ():
        branch = Branch(store.database, namespace, name)
        branch.require_writable(branch.read(lambda reader: reader.head))


def present(reader: Reader, rows: Sequence[DumpRow]) -> dict[str, Entry | Edge | Event]:
    """What the branch has under the ids of these rows, which are of one type."""
    ids, row_type = [row.id for row in rows], rows[0].row_type
    if row_type == "memory":
        return dict(memories.fetch(reader, ids))
    return dict(links.fetch(reader, ids) if row_type == "link" else events.fetch(reader, ids))


def put(branch: Branch, supply: VectorSupply, rows: Sequence[DumpRow], *, overwrite: bool) -> int:
    """Write rows of one type and return how many were written. A link needs both of its ends."""
    if not rows:
        return 0
    table, vectors = supply.for_rows(branch, rows)

    def write(writer: Writer) -> int:
        taken = () if overwrite else present(writer, rows)
        values = [row.value for row in rows if row.id not in taken]
        entries = [value for value in values if isinstance(value, Entry)]
        held = memories.stored_rows(writer, [entry.memory.id for entry in entries])
        links.delete_touching(writer, [id for id, old in held.items() if old.expired])
        changed = [
            id for id, digest in (e.vector_key for e in entries) if id in held and held[id].digest != digest
        ]
        memories.delete(writer, list(memories.stored_rows(writer, parts.ids_of(writer, changed))))
        memories.put(writer, entries)
        if table:
            put_vectors(branch, writer, table, vectors, Written(len(entries), list(held)))
        edges = [value for value in values if isinstance(value, Edge)]
        ends = memories.stored_rows(writer, [id for edge in edges for id in (edge.source, edge.target)])
        edges = [edge for edge in edges if edge.source in ends and edge.target in ends]
        links.put(writer, edges)
        events.put(writer, happened := [value for value in values if isinstance(value, Event)])
        return len(entries) + len(edges) + len(happened)

    return branch.write(None, write)
