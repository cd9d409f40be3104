"""The rows of a long memory's parts. An embedder reads only so much, so each part has its own vector."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import func, select

from ...filters import Selection, canonical
from ...records import PART_KIND, USER_KINDS
from ...util import clock
from ...util.digests import digest
from ...util.sentences import pieces_of
from ..db.tables import memories as table
from . import memories
from .branch import Reader, chunks
from .memories import GIVEN_VECTOR, Entry

# In bytes, which follow tokens more closely than characters do. Small models read 512 tokens.
_LONG_BYTES = 1500
_PART_BYTES = 800
_BYTES_PER_CHARACTER = 4
_COPIED_METADATA = 2000  # Characters.


def is_long(text: str) -> bool:
    return len(text) * _BYTES_PER_CHARACTER > _LONG_BYTES and len(text.encode()) > _LONG_BYTES


def texts_of(text: str) -> list[str]:
    return [part for piece in pieces_of(text, _PART_BYTES) if (part := piece.strip())]


def to_embed(id: str, text: str) -> dict[tuple[str, str], str]:
    """The parts' texts, by the keys of their vectors."""
    return {(_id_of(id, number), digest(part)): part for number, part in enumerate(texts_of(text))}


def of(entry: Entry) -> list[Entry]:
    """The parts to store with a memory. It has none if it is short, or its writer gave its vector."""
    memory, (id, text_digest) = entry.memory, entry.vector_key
    if not is_long(entry.searched_text) or GIVEN_VECTOR in (entry.details or {}):
        return []
    texts = texts_of(entry.searched_text)
    shared = replace(memory, kind=PART_KIND, metadata=_short_values(memory.metadata), steps=[])
    shared = replace(shared, pinned=False, valid_until=None, fact_id=None)
    return [
        Entry(
            replace(shared, id=_id_of(id, number), text=text),
            {"of": id, "digest": text_digest, "count": len(texts)},
        )
        for number, text in enumerate(texts)
    ]


def whole_of(part: Entry) -> tuple[str, str]:
    """The id of the memory that a part was cut from, and the digest that its text had then."""
    details = part.details or {}
    return str(details.get("of")), str(details.get("digest"))


def ids_of(reader: Reader, ids: Iterable[str]) -> list[str]:
    """The ids of the parts that any version of these memories has, on any branch."""
    query = select(table.c.details).where(reader.in_namespace(table), ~table.c.deleted)
    counts = {
        (details["of"], details["count"])
        for batch in chunks([_id_of(id, 0) for id in ids])
        for details in reader.connection.scalars(query.where(table.c.id.in_(batch)))
    }
    return sorted({_id_of(id, number) for id, count in counts for number in range(count)})


def maybe_long(reader: Reader) -> list[str]:
    """The ids of the memories that have enough characters to be long."""
    selected = memories.selected(Selection(USER_KINDS), reader.head.sees(table))
    size = func.length(table.c.content) + func.length(func.coalesce(table.c.details, ""))
    query = select(table.c.id).where(selected, size > _LONG_BYTES // _BYTES_PER_CHARACTER)
    return list(reader.connection.scalars(query, {"now": clock.now()}))


def missing(reader: Reader, ids: Sequence[str]) -> list[Entry]:
    """The parts of those of these memories that were stored without them."""
    first = memories.fetch(reader, [_id_of(id, 0) for id in ids])
    have = set(map(whole_of, first.values()))
    entries = memories.fetch(reader, ids).values()
    return [part for entry in entries if entry.vector_key not in have for part in of(entry)]


def _id_of(id: str, number: int) -> str:
    return f"{PART_KIND}-{digest(id)}-{number}"


def _short_values(metadata: dict[str, Any]) -> dict[str, Any]:
    """What every part repeats of the metadata, so that an index can apply a filter to it."""
    sizes = {key: len(key) + len(canonical(value)) for key, value in metadata.items()}
    room, kept = _COPIED_METADATA, {}
    for key in sorted(sizes, key=sizes.__getitem__):
        if (room := room - sizes[key]) >= 0:
            kept[key] = metadata[key]
    return kept
