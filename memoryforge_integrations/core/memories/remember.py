"""Storing a batch of memories in one transaction, with the facts that they end and the parts of long ones."""

import itertools
from collections.abc import Collection, Mapping, Sequence

from ..embeddings import Vectors
from ..errors import EmbedderError, InvalidInputError, MemoryForgeError, batch_item_of, with_batch_item
from ..records import REPLACES, Edge
from ..storage.rows import id_ranges, links, memories, parts
from ..storage.rows.branch import Writer
from ..storage.rows.memories import MemoryColumns, StoredRow
from ..storage.rows.vectors import VectorKey
from ..storage.store import Handle, Store
from ..telemetry import memory_span
from . import history, write
from .drafts import DraftBatch
from .write import NeedsEveryShardError, Written


@memory_span("upsert_memory")
def remember(handle: Handle, batch: DraftBatch) -> None:
    """Store all of the batch or none. Of two with one id, the later wins."""
    positions = {id: at for at, id in enumerate(batch.rows.id)}
    try:
        if positions:
            _Write(handle.store, batch, positions).run(handle)
    except MemoryForgeError as error:
        if len(batch.rows.id) > 1 and isinstance(id := batch_item_of(error), str) and id in positions:
            error.args = (f"Item {positions[id]}: {error}",)
        raise


class _Write:
    def __init__(self, store: Store, batch: DraftBatch, positions: Mapping[str, int]) -> None:
        self._store, self._batch, self._positions = store, batch, positions
        texts = batch.searched_texts
        self._long = [
            id
            for id, at in (positions.items() if store.embedder and batch.in_parts else ())
            if parts.is_long(texts[at]) and batch.vectors[at] is None
        ]
        self._vectors = self._embedded(range(len(texts)) if batch.replaces else positions.values())

    def run(self, handle: Handle) -> None:
        locked = [id for id, _ in self._vectors] + [*self._positions, *write.ids_in(self._batch.edges)]
        write.with_vectors(handle, None if self._batch.replaces else locked, self._vectors, self._put)

    def _embedded(self, positions: Collection[int]) -> dict[VectorKey, Vectors]:
        batch, embedder = self._batch, self._store.embedder
        ids, digests, given = batch.rows.id, batch.rows.digest, batch.vectors
        vectors = {(ids[at], digests[at]): vector for at in positions if (vector := given[at]) is not None}
        texts = {
            (ids[at], digests[at]): memories.embedded_part(batch.searched_texts[at], batch.rows.details[at])
            for at in positions
            if given[at] is None
        }
        for id in self._long:
            texts |= parts.to_embed(id, batch.searched_texts[self._positions[id]])
        if embedder and texts:
            try:
                vectors.update(zip(texts, embedder.documents(list(texts.values())), strict=True))
            except EmbedderError as error:
                if isinstance(number := batch_item_of(error), int):
                    with_batch_item(list(texts)[number][0], error)
                raise
        if len(sizes := set(map(len, vectors.values()))) > 1:
            raise InvalidInputError(
                f"The vectors have {min(sizes)} and {max(sizes)} dimensions. Nothing was stored."
            )
        return vectors

    def _put(self, writer: Writer, all_locked: bool) -> Written:
        batch, positions, replaced = self._batch, self._positions, list[str]()
        # One that replaces another is written by itself, as it may name one that comes before it.
        count = len(batch.rows.id)
        bounds = sorted({0, count, *batch.replaces, *(at + 1 for at in batch.replaces)})
        for start, stop in itertools.pairwise(bounds):
            group = (
                positions if stop - start == count else {batch.rows.id[at]: at for at in range(start, stop)}
            )
            rows, old_ids = self._put_group(writer, group, batch.replaces.get(start), all_locked)
            replaced += old_ids
        replaced += self._put_parts(writer, replaced, all_locked)
        write.require(
            writer, {edge.target: edge.source for edge in batch.edges if edge.target not in positions}
        )
        links.put(writer, batch.edges)
        is_all = len(rows.id) == len(self._vectors) and not batch.replaces
        return Written(max(len(positions), len(self._vectors)), replaced, rows if is_all else None)

    def _put_group(
        self, writer: Writer, positions: Mapping[str, int], replaces: str | None, all_locked: bool
    ) -> tuple[MemoryColumns, list[str]]:
        """Returns the rows as they were written, and the ids of those that were there before."""
        rows, last = self._batch.rows.at(positions.values()), None
        if replaces:
            last = history.end_for(writer, (rows.id[0], rows.digest[0]), replaces, rows.created_at[0]).memory
            rows.fact_id[0] = last.fact_id
        stored = memories.stored_rows(writer, rows.id)
        expired = [id for id, old in stored.items() if old.expired]
        ended = [id for id, old in stored.items() if old.valid_until and not old.expired]
        if (expired or ended) and not all_locked:
            raise NeedsEveryShardError
        links.delete_touching(writer, expired)
        moved = self._set_aside(writer, ended) if ended else {}
        for at, id in enumerate(rows.id if stored else ()):
            if (old := stored.get(id)) and not old.expired:
                _take_over(rows, at, old, self._batch.has_own_id[positions[id]])
        memories.put_rows(writer, rows)
        if last and last.valid_until:
            links.put(writer, [Edge(rows.id[0], moved.get(last.id, last.id), REPLACES)])
        return rows, list(stored)

    def _set_aside(self, writer: Writer, ids: Sequence[str]) -> dict[str, str]:
        """Move ended versions, with their vectors, out of the way. Returns their new ids."""
        table = self._store.vectors.current(writer.connection)
        stored, moved = id_ranges.vectors_of(writer, table, ids) if table else {}, {}
        for id, entry in memories.fetch(writer, ids).items():
            moved[id], _ = key = history.set_aside(writer, entry).vector_key
            if (vector := stored.get(id, self._vectors.get(entry.vector_key))) is not None:
                self._vectors[key] = vector
        return moved

    def _put_parts(self, writer: Writer, replaced: Sequence[str], all_locked: bool) -> list[str]:
        """Returns the ids of the parts that the replaced memories had."""
        new = [part for entry in memories.fetch(writer, self._long).values() for part in parts.of(entry)]
        earlier = memories.stored_rows(writer, parts.ids_of(writer, replaced))
        if stale := sorted(earlier.keys() - {part.memory.id for part in new}):
            if not all_locked:
                raise NeedsEveryShardError
            write.remove(self._store, writer, stale)
        memories.put(writer, new)
        return list(earlier)


def _take_over(rows: MemoryColumns, at: int, old: StoredRow, has_own_id: bool) -> None:
    """Give a row what it keeps of the one that it overwrites, such as the ratings of the same text."""
    if old.kind != rows.kind[at]:
        id = rows.id[at]
        message = (
            f"The id {id!r} belongs to a {old.kind} memory. Choose another id, or forget that one first."
        )
        raise with_batch_item(id, InvalidInputError(message))
    if old.valid_until:
        return
    rows.fact_id[at] = old.fact_id
    if old.digest == rows.digest[at]:
        # The steps are part of what is said, and may now stand in the text.
        learned = {key: value for key, value in (old.details or {}).items() if key != "steps"}
        rows.details[at] = (learned | (rows.details[at] or {})) or None
        rows.confidence[at] = old.confidence
        if old.valid_from < rows.created_at[at]:
            rows.first_created_at[at] = old.valid_from
        if not has_own_id:
            end = rows.expires_at[at]
            rows.expires_at[at] = end and old.expires_at and max(end, old.expires_at)
            rows.pinned[at] = rows.pinned[at] or old.pinned
