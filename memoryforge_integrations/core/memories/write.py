"""Linking, pinning and forgetting, each as one transaction, and the one way to write vectors."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..embeddings import Vectors
from ..errors import (
    InvalidInputError,
    SchemaError,
    with_batch_item,
)
from ..filters import Selection
from ..records import LESSON_KIND, UNCOUNTED_KINDS, USER_KINDS, Edge
from ..storage.db.tables import memories as memory_rows
from ..storage.index import warm_start
from ..storage.rows import events, links, memories, old_versions, parts
from ..storage.rows.branch import Branch, Writer
from ..storage.rows.memories import MemoryColumns
from ..storage.rows.vectors import VectorKey, VectorTable
from ..storage.store import Handle, Store
from ..telemetry import memory_span
from . import history


class NeedsEveryShardError(Exception):
    """The write has to delete rows, so it must start again with every shard locked."""


class Written(NamedTuple):
    """What a transaction did to the rows of memories, which their vectors have to follow."""

    total: int
    replaced: Sequence[str]  # The ids whose earlier vectors may no longer be needed.
    rows: MemoryColumns | None = None  # If given, the warm start need not read them back.


def with_vectors(
    handle: Handle,
    ids: Collection[str] | None,
    vectors: Mapping[VectorKey, Vectors] | None,
    put_rows: Callable[[Writer, bool], Written],
) -> None:
    """Write memories and their vectors in one transaction.

    Args:
        ids: The ids to lock. None locks them all.
        vectors: None if no row is of a searched kind, so that the write does not choose the store's embedder.
        put_rows: Writes the rows. It is told whether all ids are locked, and raises `NeedsEveryShardError`
            if they are not and it has to delete something.
    """
    store, branch = handle

    def attempt(locked: Collection[str] | None) -> None:
        if vectors is None:
            branch.write(locked, lambda writer: put_rows(writer, locked is None))
            return
        if table := store.vectors.for_writing(len(next(iter(vectors.values()), ()))):
            table.stage(branch, vectors)

        def transaction(writer: Writer) -> None:
            written = put_rows(writer, locked is None)
            if table:
                put_vectors(branch, writer, table, vectors, written)
            elif store.vectors.current(writer.connection):
                raise SchemaError("The store was given vectors during this write. Nothing was stored.")

        branch.write(locked, transaction)

    try:
        store.vectors.retry_after_reembed(lambda: attempt(ids))
    except NeedsEveryShardError:
        store.vectors.retry_after_reembed(lambda: attempt(None))


def put_vectors(
    branch: Branch, writer: Writer, table: VectorTable, vectors: Mapping[VectorKey, Vectors], written: Written
) -> None:
    """In the transaction that wrote the rows, store their vectors and delete those that they replace."""
    are_all_new = table.put(writer, vectors) == written.total
    table.drop_unused(writer, written.replaced)
    written_rows = (
        warm_start.WrittenRows(writer.head, written.rows, vectors) if written.rows and are_all_new else None
    )
    warm_start.after_write(branch, writer, table, written.total, written_rows)


def relate(branch: Branch, edge: Edge) -> None:
    def link(writer: Writer) -> None:
        require(writer, dict.fromkeys([edge.source, edge.target], edge.source))
        links.put(writer, [edge])

    branch.write(ids_in([edge]), link)


def pin(writer: Writer, id: str, pinned: bool) -> None:
    entry = memories.fetch(writer, [id]).get(id)
    if entry is None or entry.memory.kind not in USER_KINDS or entry.memory.valid_until:
        raise InvalidInputError(f"There is no current memory {id!r} to pin.")
    memories.put(writer, [replace(entry, memory=replace(entry.memory, pinned=pinned))])


@memory_span("delete_memory")
def forget(
    handle: Handle, ids: Sequence[str] | None, selection: Selection | None, *, purge: bool = False
) -> int:
    """Delete the memories that are among `ids` and in the selection. Either may be None, for any."""
    store, branch = handle

    def delete(writer: Writer) -> int:
        chosen = ids
        if selection is not None and ids is None:
            chosen = memories.matching(writer, selection)
        elif selection is not None and ids is not None:
            chosen = [
                id for id, entry in memories.fetch(writer, ids).items() if selection.admits(entry.memory)
            ]
        if chosen is None:
            events.delete(writer, None)
        else:
            if ids is not None:
                chosen = list(dict.fromkeys([*chosen, *history.set_aside_from(writer, chosen)]))
            chosen = [*chosen, *old_versions.passages_of(writer, chosen), *parts.ids_of(writer, chosen)]
        if purge or chosen is None:
            warm_start.drop(writer)
        forgotten = remove(store, writer, chosen)
        if purge:
            _purge(store, writer, chosen or [], selection, ids)
        return forgotten

    forgotten = store.vectors.retry_after_reembed(lambda: branch.write(None, delete))
    if purge:
        store.leave_no_copy(branch.namespace)
    return forgotten


def remove(store: Store, writer: Writer, ids: Sequence[str] | None) -> int:
    """Delete memories with their links, their vectors and a lesson's failures; count those not expired."""
    found = memories.stored_rows(writer, ids)
    memories.delete(writer, list(found))
    links.delete_touching(writer, list(found))
    events.delete(writer, [id for id, old in found.items() if old.kind == LESSON_KIND])
    if table := store.vectors.current(writer.connection):
        table.drop_unused(writer, list(found))
    return sum(not old.expired and old.kind not in UNCOUNTED_KINDS for old in found.values())


def _purge(
    store: Store, writer: Writer, ids: Sequence[str], selection: Selection | None, among: Sequence[str] | None
) -> None:
    """Erase these memories everywhere, and whatever else of the selection any branch or snapshot keeps."""
    old_versions.erase(writer, ids)
    replaced = old_versions.replace_with_tombstones(writer, selection, among) if selection else []
    for table in store.vectors.tables(writer.connection):
        table.drop_unused(writer, [*ids, *replaced])
    old_versions.drop_ids(writer, memory_rows, [*ids, *replaced])
    old_versions.restart_caches(writer)


def ids_in(edges: Iterable[Edge]) -> list[str]:
    """The ids to lock for writing these links."""
    return [id for edge in edges for id in (edge.source, edge.target, links.id_of(edge))]


def require(writer: Writer, ids: Mapping[str, str]) -> None:
    """Raise unless every key is the id of a memory. Its value is the id of the memory that links to it."""
    found = {id for id, old in memories.stored_rows(writer, list(ids)).items() if not old.expired}
    if unknown := min(ids.keys() - found, default=None):
        raise with_batch_item(
            ids[unknown], InvalidInputError(f"There is no memory {unknown!r} to link. Nothing was stored.")
        )
