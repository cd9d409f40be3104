"""`MemoryForge`: opens a store, scopes it to a namespace, and hands out its parts."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, Self

from . import writing
from .embeddings import embedder_for
from .errors import InvalidInputError
from .experience.api import Experience
from .records import LESSON_KIND, USER_KINDS, Match, Memory
from .search import recall
from .storage import memories
from .storage.branch import MAIN, Branch
from .storage.database import Location
from .storage.memories import Entry
from .storage.store import Store
from .threads import in_thread
from .validation import MAX_NAMESPACE_BYTES, checked_count, checked_id, checked_text


class MemoryForge:
    """An agent's memory in one namespace of a database. Safe to share between threads.

    Args:
        url: A CockroachDB, PostgreSQL or SQLite URL, a file path, or an SQLAlchemy engine.
            By default `$MEMORYFORGE_URL`, else `./memoryforge.db`.
        namespace: Whose memory this is. Nothing crosses from one namespace to another.
        branch: The branch to read and write.
        embeddings: A LangChain or LlamaIndex embedder. By default all-MiniLM-L6-v2, loaded at first use.
        setup: Create or upgrade the tables. If false, only verify them.
    """

    def __init__(
        self,
        url: Location = None,
        *,
        namespace: str = "default",
        branch: str = MAIN,
        embeddings: Any = None,
        setup: bool = True,
    ) -> None:
        namespace, branch = _checked_namespace(namespace), checked_text(branch, "branch")
        self._store = Store(url, embedder_for(embeddings), setup=setup)
        self._branch = Branch(self._store.database, namespace, branch)
        self._owns_store = True

    @property
    def namespace(self) -> str:
        return self._branch.namespace

    @property
    def experience(self) -> Experience:
        """What tools did before, and what to do about it."""
        return Experience(self._store, self._branch)

    def scope(self, namespace: str) -> Self:
        """Another namespace's memory, sharing this one's connections and embedder."""
        view = copy.copy(self)
        view._branch = Branch(self._store.database, _checked_namespace(namespace), self._branch.name)
        view._owns_store = False
        return view

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        kind: str = "semantic",
        metadata: Mapping[str, Any] | None = None,
    ) -> str:
        """Store a memory and return its id. Writing an id again replaces that memory."""
        entry = writing.new_entry(text, id=id, kind=kind, metadata=metadata)
        writing.remember(self._store, self._branch, [entry])
        return entry.memory.id

    def remember_many(self, items: Iterable[Mapping[str, Any]]) -> list[str]:
        """Store all of the items or none. Each is a mapping of `remember`'s arguments."""
        entries = [_entry_from(number, item) for number, item in enumerate(items)]
        writing.remember(self._store, self._branch, entries)
        return [entry.memory.id for entry in entries]

    def get(self, id: str) -> Memory | None:
        entry = self._branch.read(lambda reader: memories.fetch(reader, [checked_id(id)])).get(id)
        return entry.memory if entry else None

    def recall(self, query: str, *, k: int = 5, kind: str | None = None) -> list[Match]:
        """The `k` memories nearest in meaning to the query, best first."""
        query, k = checked_text(query, "query"), checked_count(k, "k")
        return recall.by_vector(self._store, self._branch, query, k, _kinds(kind))

    def count(self, *, kind: str | None = None) -> int:
        return self._branch.read(lambda reader: memories.count(reader, _kinds(kind)))

    def forget(self, ids: str | Iterable[str] | None = None) -> int:
        """Delete one memory or many, and return how many there were."""
        if ids is None:
            raise InvalidInputError("Give forget() the ids to delete. clear() deletes everything.")
        checked = [checked_id(id) for id in ([ids] if isinstance(ids, str) else ids)]
        return writing.forget(self._store, self._branch, checked) if checked else 0

    def clear(self) -> int:
        """Delete everything in this namespace, on this branch, lessons and outcomes included."""
        return writing.forget(self._store, self._branch, None)

    def close(self) -> None:
        """Release the connections. Closing a view from `scope` leaves the store open."""
        if self._owns_store:
            self._store.database.close()

    aremember = in_thread(remember)
    aremember_many = in_thread(remember_many)
    aget = in_thread(get)
    arecall = in_thread(recall)
    acount = in_thread(count)
    aforget = in_thread(forget)
    aclear = in_thread(clear)
    aclose = in_thread(close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        where = self._store.database.description
        return f"MemoryForge({where!r}, namespace={self.namespace!r}, branch={self._branch.name!r})"


def _checked_namespace(namespace: Any) -> str:
    return checked_text(namespace, "namespace", max_bytes=MAX_NAMESPACE_BYTES)


def _kinds(kind: str | None) -> tuple[str, ...]:
    if kind is None:
        return USER_KINDS
    if kind not in (known := (*USER_KINDS, LESSON_KIND)):
        raise InvalidInputError(f"The kind must be one of {', '.join(known)}, not {kind!r}.")
    return (kind,)


def _entry_from(number: int, item: Mapping[str, Any]) -> Entry:
    try:
        return writing.new_entry(**item)
    except (InvalidInputError, TypeError) as error:
        reason = str(error).replace("new_entry()", "remember()")
        raise InvalidInputError(f"Item {number}: {reason} Nothing was stored.") from None
