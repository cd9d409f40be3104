"""A key-value store with folders, filters, search by meaning, and lifetimes that reading can extend.

An *item* is one row. Each of its indexed texts is a further row, a *passage*, which has a vector and
a copy of the item's metadata, so that an index can apply a filter. An item scores as its best passage.
"""

import json
import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, TypeAlias

from ..errors import ReadOnlyError, StorageError, for_log
from ..filters import Filter, Selection, all_of, one_of
from ..forge import MemoryForge, handle_of
from ..maintenance import expire
from ..memories import write
from ..memories.confidence import UNRATED
from ..records import ITEM_KIND, PASSAGE_KIND, Memory, item_and_passage_ids
from ..search.finder import Finder, Hit
from ..storage.rows import id_ranges, memories
from ..storage.rows.branch import Writer
from ..storage.rows.id_ranges import IdRange
from ..storage.rows.memories import Entry
from ..telemetry import memory_span
from ..util import clock
from ..util.digests import digits
from ..validation import checked_expiry, checked_id, checked_limit, checked_metadata

logger = logging.getLogger("memoryforge")

Folder: TypeAlias = tuple[str, ...]

VALUE = "value"  # Where an item's value lies in its metadata, and so where a filter's paths begin.

_SCANNED_PASSAGES = 1000  # In a folder this small, a server measures every vector rather than search for it.


class Put(NamedTuple):
    folder: Folder
    key: str
    value: Mapping[str, Any] | None  # None deletes.
    texts: Sequence[str] = ()
    ttl: float | None = None  # Seconds.


@dataclass(frozen=True, slots=True)
class Item:
    folder: Folder
    key: str
    value: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    ttl: float | None
    score: float | None = None


class KeyValueStore:
    def __init__(self, forge: MemoryForge, sweep_seconds: float | None = None) -> None:
        self._handle = handle_of(forge)
        self._store, self._branch = self._handle
        self._sweep_seconds, self._swept = sweep_seconds, time.monotonic()

    def get(self, keys: Sequence[tuple[Folder, str]]) -> list[Item | None]:
        ids = [_item_id(folder, key) for folder, key in keys]
        found = self._branch.read(lambda reader: memories.fetch(reader, ids)) if ids else {}
        return [_item(found[id]) if id in found else None for id in ids]

    def search(
        self, prefix: Folder, filter: Filter | None, query: str, limit: int, offset: int
    ) -> list[Item]:
        """The items under a prefix: by the query if they are indexed, and the rest newest first."""
        limit, offset = checked_limit(limit, "limit"), checked_limit(offset, "offset")
        # The ids only hash the labels, so the labels themselves are tested too.
        labels = (one_of(("labels", str(depth)), [label]) for depth, label in enumerate(prefix))
        filter, end = all_of([*labels, filter]), offset + limit

        def newest(limit: int, offset: int) -> list[Entry]:
            id_range = _id_range(ITEM_KIND, prefix)
            return self._branch.read(
                lambda reader: id_ranges.newest_in(reader, id_range, filter, limit, offset)
            )

        checked_metadata({"namespace": prefix}, "namespace")
        if not query or not limit:
            return list(map(_item, newest(limit, offset)))
        ranked = self._ranked(prefix, filter, query, end)
        if len(ranked) < end:
            ranked |= {each.memory.id: _item(each) for each in newest(end, 0) if each.memory.id not in ranked}
        return list(ranked.values())[offset:end]

    def folders(self, prefix: Folder) -> list[Folder]:
        """Those under the prefix that hold an item."""
        found = self._branch.read(
            lambda reader: id_ranges.distinct_texts(reader, _id_range(ITEM_KIND, prefix))
        )
        return [folder for text in found if (folder := tuple(json.loads(text)))[: len(prefix)] == prefix]

    @memory_span("upsert_memory")
    def put(self, puts: Sequence[Put]) -> None:
        """Apply all of the changes or none. Of two to one key, the later wins."""
        changes = {
            _item_id(put.folder, put.key): _entries(put, now)
            for put, now in zip(puts, clock.instants(len(puts)), strict=True)
        }
        if not changes:
            return
        passages = [entry for entries in changes.values() for entry in entries[1:]]
        vectors = {}
        if (embedder := self._store.embedder) and passages:
            embedded = embedder.documents([entry.searched_text for entry in passages])
            vectors = dict(zip((entry.vector_key for entry in passages), embedded, strict=True))
        written = {entry.memory.id for entries in changes.values() for entry in entries}

        def put_rows(writer: Writer, all_locked: bool) -> write.Written:
            old = memories.stored_rows(writer, list(changes))
            replaced = [each for id, row in old.items() for each in item_and_passage_ids(id, row.details)]
            if stale := [id for id in replaced if id not in written]:
                if not all_locked:
                    raise write.NeedsEveryShardError
                write.remove(self._store, writer, stale)
            items = [_replacing(old.get(id), entries[0]) for id, entries in changes.items() if entries]
            memories.put(writer, items + passages)
            return write.Written(len(written), replaced)

        locked = written if all(changes.values()) else None
        write.with_vectors(self._handle, locked, vectors if passages else None, put_rows)
        self._sweep_if_due()

    def refresh(self, items: Iterable[Item]) -> None:
        """Start the lifetimes of these items again. One that has expired meanwhile stays gone."""
        ids = list({_item_id(item.folder, item.key) for item in items if item.ttl})

        def extend(writer: Writer) -> None:
            now = clock.now()
            ends = {
                member: checked_expiry(ttl, now)
                for id, entry in memories.fetch(writer, ids).items()
                if (ttl := (entry.details or {}).get("ttl"))
                for member in item_and_passage_ids(id, entry.details)
            }
            rows = memories.fetch(writer, list(ends)).items()
            memories.put(
                writer, [replace(e, memory=replace(e.memory, expires_at=ends[id])) for id, e in rows]
            )

        try:
            if ids:
                self._branch.write(None, extend)
        except ReadOnlyError:
            pass  # A snapshot can still be read.
        except StorageError as error:
            logger.warning("The items were read, but their lifetimes were not extended. %s", for_log(error))

    def _ranked(self, prefix: Folder, filter: Filter | None, query: str, count: int) -> dict[str, Item]:
        id_range, among = _id_range(PASSAGE_KIND, prefix), None
        most = _SCANNED_PASSAGES + 1 if self._store.database.backend.has_search_indexes else 1
        if not (ids := self._branch.read(lambda reader: id_ranges.ids_in(reader, id_range, most))):
            return {}
        if len(ids) < most:
            among = ids
        finder = Finder(self._handle, Selection((PASSAGE_KIND,), filter), among)
        vector = finder.embed(query) if self._store.embedder else None

        def items_of(hits: list[Hit]) -> dict[str, Item]:
            scores: dict[str, float] = {}
            for entry, score in hits:
                metadata = entry.memory.metadata
                scores.setdefault(_item_id(_folder(metadata), metadata["key"]), max(score, 0.0))
            found = self._branch.read(lambda reader: memories.fetch(reader, list(scores)))
            return {id: _item(found[id], score) for id, score in scores.items() if id in found}

        k = count
        while True:
            hits = finder.ranked(query, k, "text") if vector is None else finder.nearest(vector, k)
            if len(items := items_of(hits)) >= count or len(hits) < k:
                return items
            k *= 4

    def _sweep_if_due(self) -> None:
        if self._sweep_seconds and time.monotonic() - self._swept >= self._sweep_seconds:
            self._swept = time.monotonic()
            try:
                expire.expire(self._handle)
            except StorageError as error:
                logger.warning("The items were stored, but expired ones were not swept. %s", for_log(error))


def _path(folder: Folder) -> str:
    return "".join("1" + digits(10, label) for label in folder)


def _id_range(kind: str, prefix: Folder) -> IdRange:
    return IdRange(kind, f"{kind}-{_path(prefix)}0", f"{kind}-{_path(prefix)}2")


def _item_id(folder: Folder, key: str) -> str:
    return f"{ITEM_KIND}-{_path(folder)}0{digits(38, folder, key)}"


def _entries(put: Put, now: datetime) -> list[Entry]:
    """The item and then its passages; nothing for a deletion."""
    if put.value is None:
        return []
    # An object, as a filter's path does not lead into a list.
    labels = {str(depth): label for depth, label in enumerate(put.folder)}
    metadata = checked_metadata({"labels": labels, "key": put.key}, "namespace or key")
    metadata[VALUE] = checked_metadata(put.value, "value")
    texts = [text for text in dict.fromkeys(put.texts) if text.strip()]
    expires_at = None if put.ttl is None else checked_expiry(put.ttl, now)
    details = {"created_at": now.isoformat(), "ttl": put.ttl, "passages": len(texts)}
    id, *passage_ids = map(checked_id, item_and_passage_ids(_item_id(put.folder, put.key), details))
    # The row's own `created_at` is the time of this write, which is what a listing sorts by.
    item = Memory(
        id, json.dumps(put.folder, ensure_ascii=False), ITEM_KIND, metadata, UNRATED, now, expires_at
    )
    return [
        Entry(item, details),
        *(
            Entry(replace(item, id=id, text=text, kind=PASSAGE_KIND))
            for id, text in zip(passage_ids, texts, strict=True)
        ),
    ]


def _replacing(old: memories.StoredRow | None, entry: Entry) -> Entry:
    """The entry to store in place of the old row. It keeps the time at which the item was first created."""
    if old is None or old.expired or not old.details:
        return entry
    return replace(entry, details=(entry.details or {}) | {"created_at": old.details["created_at"]})


def _folder(metadata: Mapping[str, Any]) -> Folder:
    labels = metadata["labels"]
    return tuple(labels[str(depth)] for depth in range(len(labels)))


def _item(entry: Entry, score: float | None = None) -> Item:
    memory, details = entry.memory, entry.details or {}
    metadata, created_at = memory.metadata, datetime.fromisoformat(details["created_at"])
    return Item(
        _folder(metadata),
        metadata["key"],
        metadata[VALUE],
        created_at,
        memory.created_at,
        details["ttl"],
        score,
    )
