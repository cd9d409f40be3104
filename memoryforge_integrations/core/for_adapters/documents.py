"""Documents are the user's own memories, written and read as a vector store needs them."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ..embeddings import DEFAULT_MODEL, Vectors, unit_vectors
from ..errors import EmbedderError, InvalidInputError
from ..facts.turns import Speaker
from ..filters import Filter, Selection, keys_of
from ..forge import MemoryForge, handle_of, selection_of
from ..memories import remember, write
from ..memories.confidence import UNRATED
from ..memories.drafts import DraftBatch
from ..records import USER_KINDS, Memory
from ..search.finder import Finder
from ..storage.rows import memories
from ..storage.rows.branch import Reader
from ..storage.rows.memories import GIVEN_VECTOR, Entry, MemoryColumns, digest_of
from ..terms import stored_terms
from ..util import clock
from ..util.digests import digest
from ..validation import checked_id, checked_list, checked_metadata, checked_text

_KIND = "semantic"
_SAME_MODEL = 0.6  # A cosine well below 1, as the model's exports cut long texts at different lengths.

StoredDocument: TypeAlias = Entry  # What `get` and a search return. Adapters import nothing from storage.


class NewDocument(NamedTuple):
    text: str
    id: str | None = None
    metadata: Mapping[str, Any] | None = None
    vector: Sequence[float] | None = None
    details: dict[str, Any] | None = None  # What a framework needs to rebuild its own object.


class _CheckedDocuments(NamedTuple):
    ids: list[str]
    texts: list[str]
    metadatas: list[dict[str, Any]]
    details: list[dict[str, Any] | None]
    vectors: dict[int, Sequence[float]]  # By position, of the documents that have one.


def finder(
    forge: MemoryForge,
    filter: Filter | None = None,
    *,
    kind: str | None = None,
    among: Sequence[str] | None = None,
) -> Finder:
    """A search over the documents that pass the filter. `kind` is as in `MemoryForge.recall`."""
    return Finder(
        handle_of(forge), Selection(selection_of(kind).kinds, filter), among, _privacy(forge, filter)
    )


def _privacy(forge: MemoryForge, filter: Filter | None) -> Callable[[Memory], bool] | None:
    """Somebody's turns are no documents for everyone, unless the program asks for a session's."""
    top_level = (key if isinstance(key, str) else key[0] for key in keys_of(filter))
    return None if "session_id" in top_level else Speaker(forge.is_scoped).may_see


def add(forge: MemoryForge, documents: Iterable[NewDocument]) -> list[str]:
    """Store all of the documents or none, and return their ids."""
    ids, texts, metadatas, details, given = _checked(documents)
    handle, count = handle_of(forge), len(ids)
    vectors: list[Vectors | None] = [None] * count
    units = unit_vectors(handle.store.embedder, list(given.values())) if given else ()
    for position, unit in zip(given, units, strict=True):
        vectors[position] = unit
        details[position] = {**(details[position] or {}), GIVEN_VECTOR: zlib.crc32(unit.data)}
    rows = MemoryColumns(
        id=ids,
        kind=[_KIND] * count,
        content=texts,
        metadata=metadatas,
        details=details,
        terms=list(map(stored_terms, texts)),
        digest=list(map(digest_of, texts, details)),
        confidence=[UNRATED] * count,
        created_at=clock.instants(count),
        expires_at=[None] * count,
        pinned=[None] * count,
        valid_until=[None] * count,
        fact_id=[None] * count,
        first_created_at=[None] * count,
    )
    # Whoever chose an embedder has cut the documents for it, and would pay for their parts a second time.
    in_parts = handle.store.embedder is not None and handle.store.embedder.name == DEFAULT_MODEL
    remember.remember(handle, DraftBatch(rows, texts, vectors, [True] * count, in_parts=in_parts))
    return ids


def refuse_other_model(forge: MemoryForge, text: str, vector: Sequence[float]) -> None:
    """Other popular models have the default one's dimensions, and their vectors would mix unnoticed."""
    embedder = handle_of(forge).store.embedder
    if embedder is None or embedder.name != DEFAULT_MODEL:
        return
    if unit_vectors(embedder, [vector])[0] @ embedder.documents([text])[0] < _SAME_MODEL:
        raise EmbedderError(
            f"These vectors are not those of {DEFAULT_MODEL}, which the store embeds with. "
            "Open it with the model that made them: MemoryForge(embeddings=model). Nothing was stored."
        )


def get(forge: MemoryForge, ids: Iterable[str] | None, filter: Filter | None = None) -> list[StoredDocument]:
    """Those that pass the filter, in the order of `ids`; with no ids, the oldest first."""
    wanted, asked = Selection(USER_KINDS, filter), _checked_ids(ids)

    def read(reader: Reader) -> list[StoredDocument]:
        if asked is None:
            entries = memories.fetch(reader, memories.matching(reader, wanted)).values()
            return sorted(entries, key=lambda entry: (entry.memory.created_at, entry.memory.id))
        found = memories.fetch(reader, asked)
        return [found[id] for id in asked if id in found and wanted.admits(found[id].memory)]

    return handle_of(forge).branch.read(read)


def delete(forge: MemoryForge, ids: Iterable[str] | None, filter: Filter | None = None) -> int:
    """Delete the documents that are among `ids` and pass the filter. Either may be None, for any.

    Lessons, chat messages and store items are not documents, and are never deleted here.
    """
    asked, wanted = _checked_ids(ids), Selection(USER_KINDS, filter, with_history=True)
    return 0 if asked == [] else write.forget(handle_of(forge), asked, wanted)


def _checked(documents: Iterable[NewDocument]) -> _CheckedDocuments:
    columns = _CheckedDocuments([], [], [], [], {})
    for position, (text, id, metadata, vector, details) in enumerate(documents):
        try:
            # Loaders give blank pages, and an image has no text, so a document may be empty.
            columns.texts.append(text if text == "" else checked_text(text, "text"))
            columns.metadatas.append(metadata := checked_metadata(metadata))
            columns.ids.append(digest(text, _KIND, metadata) if id is None else checked_id(id))
            columns.details.append(checked_metadata(details, "document") if details else None)
        except InvalidInputError as error:
            raise InvalidInputError(f"Document {position}: {error} Nothing was stored.") from None
        if vector is not None:
            columns.vectors[position] = vector
    return columns


def _checked_ids(ids: Iterable[str] | None) -> list[str] | None:
    return None if ids is None else list(dict.fromkeys(map(checked_id, checked_list(ids, "ids"))))
