"""Remembering, linking and forgetting, each as one transaction, and the one way to write vectors."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..embeddings import Vectors
from ..errors import (
    EmbedderError,
    InvalidInputError,
    MemoryForgeError,
    SchemaError,
    batch_item_of,
    with_batch_item,
)
from ..filters import Selection
from ..records import LESSON_KIND, PASSAGE_KIND, Edge
from ..storage.index import warm_start
from ..storage.rows import events, links, memories, old_versions
from ..storage.rows.branch import Branch, Writer
from ..storage.rows.memories import MemoryColumns, StoredRow
from ..storage.rows.vectors import VectorKey, VectorTable
from ..storage.store import Handle, Store
from .drafts import DraftBatch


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


def remember(handle: Handle, batch: DraftBatch) -> None:
    """Store all of the batch or none. Of two with one id, the later wins."""
    count = len(batch.rows.id)
    positions = dict(zip(batch.rows.id, range(count), strict=True))
    edges = batch.edges

    def put_rows(writer: Writer, all_locked: bool) -> Written:
        replaced = memories.stored_rows(writer, list(positions))
        if expired := [id for id, old in replaced.items() if old.expired]:
            if not all_locked:
                raise NeedsEveryShardError
            links.delete_touching(writer, expired)
        memories.put_rows(writer, rows := _replacing(replaced, batch, positions))
        _require(writer, {edge.target: edge.source for edge in edges if edge.target not in positions})
        links.put(writer, edges)
        return Written(len(positions), list(replaced), rows)

    try:
        if count:
            vectors = _vectors_of(handle.store, batch, positions.values())
            with_vectors(handle, [*positions, *_ids_of(edges)], vectors, put_rows)
    except MemoryForgeError as error:
        if count > 1 and isinstance(id := batch_item_of(error), str) and id in positions:
            error.args = (f"Item {positions[id]}: {error}",)
        raise


def relate(branch: Branch, edge: Edge) -> None:
    def link(writer: Writer) -> None:
        _require(writer, dict.fromkeys([edge.source, edge.target], edge.source))
        links.put(writer, [edge])

    branch.write(_ids_of([edge]), link)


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
            chosen = [*chosen, *old_versions.passages_of(writer, chosen)]
        if purge or chosen is None:
            warm_start.drop(writer)
        forgotten = remove(store, writer, chosen)
        if purge:
            _purge(store, writer, chosen or [], selection, ids)
        return forgotten

    forgotten = store.vectors.retry_after_reembed(lambda: branch.write(None, delete))
    if purge:
        store.database.scrub()
    return forgotten


def remove(store: Store, writer: Writer, ids: Sequence[str] | None) -> int:
    """Delete memories with their links, their vectors and a lesson's failures; count those not expired."""
    found = memories.stored_rows(writer, ids)
    memories.delete(writer, list(found))
    links.delete_touching(writer, list(found))
    events.delete(writer, [id for id, old in found.items() if old.kind == LESSON_KIND])
    if table := store.vectors.current(writer.connection):
        table.drop_unused(writer, list(found))
    return sum(not old.expired and old.kind != PASSAGE_KIND for old in found.values())


def _purge(
    store: Store, writer: Writer, ids: Sequence[str], selection: Selection | None, among: Sequence[str] | None
) -> None:
    """Erase these memories everywhere, and whatever else of the selection any branch or snapshot keeps."""
    old_versions.erase(writer, ids)
    replaced = old_versions.replace_with_tombstones(writer, selection, among) if selection else []
    for table in store.vectors.tables(writer.connection):
        table.drop_unused(writer, [*ids, *replaced])


def _vectors_of(store: Store, batch: DraftBatch, positions: Collection[int]) -> dict[VectorKey, Vectors]:
    ids, digests, given = batch.rows.id, batch.rows.digest, batch.vectors
    vectors = {(ids[at], digests[at]): vector for at in positions if (vector := given[at]) is not None}
    if store.embedder and (rest := [at for at in positions if given[at] is None]):
        try:
            embedded = store.embedder.documents([batch.searched_texts[at] for at in rest])
        except EmbedderError as error:
            if isinstance(number := batch_item_of(error), int):
                with_batch_item(ids[rest[number]], error)
            raise
        vectors.update(zip(((ids[at], digests[at]) for at in rest), embedded, strict=True))
    if len(sizes := set(map(len, vectors.values()))) > 1:
        raise InvalidInputError(
            f"The vectors have {min(sizes)} and {max(sizes)} dimensions. Nothing was stored."
        )
    return vectors


def _ids_of(edges: Iterable[Edge]) -> list[str]:
    return [id for edge in edges for id in (edge.source, edge.target, links.id_of(edge))]


def _require(writer: Writer, ids: Mapping[str, str]) -> None:
    """Raise unless every key is the id of a memory. Its value is the id of the memory that links to it."""
    found = {id for id, old in memories.stored_rows(writer, list(ids)).items() if not old.expired}
    if unknown := min(ids.keys() - found, default=None):
        raise with_batch_item(
            ids[unknown], InvalidInputError(f"There is no memory {unknown!r} to link. Nothing was stored.")
        )


def _replacing(
    replaced: Mapping[str, StoredRow], batch: DraftBatch, positions: Mapping[str, int]
) -> MemoryColumns:
    """The rows to store in place of the replaced ones. A memory whose text is the same keeps its ratings."""
    rows = batch.rows.at(positions.values())
    for at, id in enumerate(rows.id):
        if (old := replaced.get(id)) is None or old.expired:
            continue
        if old.kind != rows.kind[at]:
            message = (
                f"The id {id!r} belongs to a {old.kind} memory. Choose another id, or forget that one first."
            )
            raise with_batch_item(id, InvalidInputError(message))
        if old.digest == rows.digest[at]:
            # The steps are part of what is said, and may now stand in the text.
            learned = {key: value for key, value in (old.details or {}).items() if key != "steps"}
            rows.details[at] = (learned | (rows.details[at] or {})) or None
            rows.confidence[at] = old.confidence
            if not batch.replaces[positions[id]]:
                end = rows.expires_at[at]
                rows.expires_at[at] = end and old.expires_at and max(end, old.expires_at)
    return rows
