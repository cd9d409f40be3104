"""Facts that change. An ended version stays as a row with `valid_until`, under the fact's `fact_id`.

A writer here must hold every shard.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from ..errors import InvalidInputError, with_batch_item
from ..records import DRAWN_FROM, REPLACES, USER_KINDS, Edge
from ..storage.db import tables
from ..storage.rows import links, memories
from ..storage.rows.branch import Reader, Writer
from ..storage.rows.memories import Entry
from ..storage.rows.vectors import VectorKey
from ..util.digests import digest


def versions_of(reader: Reader, id: str) -> list[Entry]:
    """The versions of the fact that this memory is one of, the oldest first."""
    entry = memories.fetch(reader, [id]).get(id)
    if entry is None:
        return []
    return memories.versions(reader, entry.memory.fact_id) if entry.memory.fact_id else [entry]


def written_under(reader: Reader, id: str) -> list[Entry]:
    """Those of `versions_of` that have this id, or had it before they were set aside."""
    ids = {id, *set_aside_from(reader, [id])}
    return [version for version in versions_of(reader, id) if version.memory.id in ids]


def end(writer: Writer, entry: Entry, at: datetime) -> Entry:
    """End a current memory, and return it as it then is."""
    memory = entry.memory
    # The ends give the order of the versions, so each must be later than those before.
    ends = filter(None, (each.memory.valid_until for each in versions_of(writer, memory.id)))
    valid_until = max(at, memory.valid_from, *(each + timedelta.resolution for each in ends))
    # Two branches that end one memory give it the same fact_id.
    fact_id = memory.fact_id or digest(memory.id, memory.valid_from.isoformat())
    memories.put(writer, [ended := _with(entry, valid_until=valid_until, fact_id=fact_id)])
    return ended


def end_for(writer: Writer, new: VectorKey, old_id: str, at: datetime) -> Entry:
    """End the fact that a new memory replaces, and return its last version.

    If `old_id` is history already, the version that holds now is ended, unless that is the new one itself.
    """
    versions, (new_id, _) = versions_of(writer, old_id), new
    if not versions or versions[-1].memory.kind not in USER_KINDS:
        error = InvalidInputError(f"There is no memory {old_id!r} to replace. Nothing was stored.")
        raise with_batch_item(new_id, error)
    last = versions[-1]
    if last.memory.valid_until is None and last.vector_key != new:
        last = end(writer, last, at)
    joined = versions_of(writer, new_id)
    if joined and joined[-1].memory.id == new_id and joined[-1].memory.valid_until is None:
        # The new memory was there already, perhaps with a history of its own.
        memories.put(writer, [_with(each, fact_id=last.memory.fact_id) for each in joined])
    return last


def set_aside(writer: Writer, ended: Entry) -> Entry:
    """Move an ended version to an id of its own, since its id is about to be written again."""
    id = ended.memory.id
    moved = _with(ended, id=_id_when_set_aside(id, ended))
    edges = links.fetch(writer, sorted(links.touching(writer, [id])))
    own = {link: edge for link, edge in edges.items() if edge.relation in (REPLACES, DRAWN_FROM)}
    writer.delete(tables.links, own)
    memories.put(writer, [moved])
    new = {id: moved.memory.id}
    links.put(
        writer,
        [Edge(new.get(e.source, e.source), new.get(e.target, e.target), e.relation) for e in own.values()],
    )
    return moved


def set_aside_from(reader: Reader, ids: Sequence[str]) -> list[str]:
    """The earlier versions that were written under these ids, by the ids that they have now."""
    return [
        version.memory.id
        for id, entry in memories.fetch(reader, ids).items()
        if entry.memory.fact_id
        for version in memories.versions(reader, entry.memory.fact_id)
        if version.memory.id == _id_when_set_aside(id, version)
    ]


def _id_when_set_aside(written_as: str, version: Entry) -> str:
    _, text_digest = version.vector_key
    return digest(written_as, text_digest, version.memory.valid_from.isoformat())


def _with(entry: Entry, **changes: Any) -> Entry:
    return replace(entry, memory=replace(entry.memory, **changes))
