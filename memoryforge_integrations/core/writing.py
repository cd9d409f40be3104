"""Remembering and forgetting: from a caller's arguments to rows, in one transaction."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from . import clock
from .digests import digest
from .errors import InvalidInputError
from .records import LESSON_KIND, USER_KINDS, Memory
from .storage import events, memories
from .storage.branch import Branch, Writer
from .storage.memories import Entry
from .storage.store import Store
from .validation import checked_id, checked_metadata, checked_text

_UNRATED_CONFIDENCE = 0.5


def new_entry(
    text: str, *, id: str | None = None, kind: str = "semantic", metadata: Mapping[str, Any] | None = None
) -> Entry:
    checked_text(text, "text")
    if kind not in USER_KINDS:
        raise InvalidInputError(f"The kind must be one of {', '.join(USER_KINDS)}, not {kind!r}.")
    metadata = checked_metadata(metadata)
    if id is None:
        # The same fact gets the same id, so writers that race still store it once.
        id = uuid.uuid4().hex if kind == "episodic" else digest(text, kind, metadata)
    return Entry(Memory(checked_id(id), text, kind, metadata, _UNRATED_CONFIDENCE, clock.now(), None))


def remember(store: Store, branch: Branch, entries: Sequence[Entry]) -> None:
    """Store all of the entries or none. Of two with one id, the later wins."""
    by_id = {entry.memory.id: entry for entry in entries}
    if not by_id:
        return
    embedded = store.embedder.documents([entry.memory.text for entry in by_id.values()])
    vectors = {entry.vector_key: vector for entry, vector in zip(by_id.values(), embedded, strict=True)}
    table = store.vectors.for_writing(embedded.shape[1])
    table.stage(branch, vectors)

    def publish(writer: Writer) -> None:
        replaced = memories.kinds_of(writer, list(by_id))
        for id, kind in replaced.items():
            if kind != by_id[id].memory.kind:
                raise InvalidInputError(
                    f"The id {id!r} belongs to a {kind} memory. Choose another id, or forget that one first."
                )
        memories.put(writer, list(by_id.values()))
        table.put(writer, vectors)
        table.drop_unused(writer, list(replaced))

    branch.write(by_id, publish)


def forget(store: Store, branch: Branch, ids: Sequence[str] | None) -> int:
    """Delete these memories, or everything if None. A lesson takes its failures with it."""

    def delete(writer: Writer) -> int:
        kinds = memories.kinds_of(writer, ids)
        memories.delete(writer, list(kinds))
        events.delete(
            writer, None if ids is None else [id for id, kind in kinds.items() if kind == LESSON_KIND]
        )
        if table := store.vectors.current(writer.connection):
            table.drop_unused(writer, list(kinds))
        return len(kinds)

    return branch.write(None, delete)
