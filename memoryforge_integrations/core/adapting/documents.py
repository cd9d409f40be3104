"""Documents are the user's own memories, written and read as a vector store needs them."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from .. import clock, writing
from ..confidence import UNRATED
from ..digests import digest
from ..drafts import Draft
from ..errors import InvalidInputError
from ..filters import Filter, Selection
from ..forge import MemoryForge
from ..records import USER_KINDS, Memory
from ..storage import memories
from ..storage.branch import Reader
from ..storage.memories import GIVEN_VECTOR, Entry
from ..validation import checked_id, checked_list, checked_metadata, checked_text
from .embedders import unit_vectors

_KIND = "semantic"


class NewDocument(NamedTuple):
    text: str
    id: str | None = None
    metadata: Mapping[str, Any] | None = None
    vector: Sequence[float] | None = None
    details: dict[str, Any] | None = None  # What a framework needs to rebuild its own object.


def selection(filter: Filter | None = None) -> Selection:
    return Selection(USER_KINDS, filter)


def add(forge: MemoryForge, documents: Sequence[NewDocument]) -> list[str]:
    """Store all of the documents or none, and return their ids."""
    given = [document.vector for document in documents if document.vector is not None]
    units = iter(unit_vectors(forge._store, given) if given else ())
    drafts, now = [], clock.now()
    for number, document in enumerate(documents):
        try:
            entry = _entry(document, now + timedelta(microseconds=number))
        except InvalidInputError as error:
            raise InvalidInputError(f"Document {number}: {error} Nothing was stored.") from None
        vector = None if document.vector is None else next(units)
        if vector is not None:
            entry = replace(entry, details={**(entry.details or {}), GIVEN_VECTOR: zlib.crc32(vector.data)})
        drafts.append(Draft(entry, (), vector))
    writing.remember(forge._store, forge._branch, drafts)
    return [draft.entry.memory.id for draft in drafts]


def get(forge: MemoryForge, ids: Iterable[str] | None, filter: Filter | None = None) -> list[Entry]:
    """Those that pass the filter, in the order of `ids`; with no ids, the oldest first."""
    wanted, asked = selection(filter), _checked_ids(ids)

    def read(reader: Reader) -> list[Entry]:
        if asked is None:
            entries = memories.fetch(reader, memories.matching(reader, wanted)).values()
            return sorted(entries, key=lambda entry: (entry.memory.created_at, entry.memory.id))
        found = memories.fetch(reader, asked)
        return [found[id] for id in asked if id in found and wanted.admits(found[id].memory)]

    return forge._branch.read(read)


def delete(forge: MemoryForge, ids: Iterable[str] | None, filter: Filter | None = None) -> int:
    """Delete those among `ids` that pass the filter; None leaves either open. Never a lesson or a message."""
    asked = _checked_ids(ids)
    return 0 if asked == [] else writing.forget(forge._store, forge._branch, asked, selection(filter))


def _entry(document: NewDocument, now: datetime) -> Entry:
    # Loaders give blank pages, and an image has no text, so a document may be empty.
    text = document.text if document.text == "" else checked_text(document.text, "text")
    metadata = checked_metadata(document.metadata)
    id = digest(text, _KIND, metadata) if document.id is None else checked_id(document.id)
    details = checked_metadata(document.details, "document") if document.details else None
    return Entry(Memory(id, text, _KIND, metadata, UNRATED, now, None), details)


def _checked_ids(ids: Iterable[str] | None) -> list[str] | None:
    return None if ids is None else list(dict.fromkeys(map(checked_id, checked_list(ids, "ids"))))
