"""`MemoryForge`: opens a store, scopes it to a namespace, and hands out its parts."""

import copy
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime, timedelta
from types import EllipsisType
from typing import Any, Self
from uuid import UUID

from . import filters
from .chat_models import checked_model
from .display.tables import Rows
from .embeddings import embedder_for
from .errors import InvalidInputError
from .experience import erasing
from .experience.api import Experience
from .experience.learning import provenance, prune
from .experience.learning.merge import ExperienceMerger
from .experience.model.caller import user_key
from .experience.shared import before_closing, clear_caches, flush_all
from .facts import background, extract, forgetting
from .facts.messages import turns_of_messages
from .facts.turns import Speaker
from .filters import Selection
from .maintenance import erase
from .maintenance.expire import expire
from .memories import confidence, history, write
from .memories.drafts import batch_of, checked_edge, draft, drafts_of
from .memories.remember import remember
from .records import (
    LESSON_KIND,
    USER_KINDS,
    Edge,
    Explanation,
    Match,
    Memory,
    SearchMode,
    Statement,
    namespace_of,
)
from .search.finder import Finder
from .search.why import RELEVANCE_FLOOR, explain
from .storage.db.database import Location
from .storage.rows import lineage, links, memories
from .storage.rows.branch import MAIN, Branch
from .storage.store import Handle, Store
from .util import clock
from .util.async_twins import in_thread
from .validation import (
    checked_choice,
    checked_cursor,
    checked_hops,
    checked_id,
    checked_instant,
    checked_limit,
    checked_list,
    checked_namespace,
    checked_relation,
    checked_score,
    checked_text,
)
from .versions.api import Versions, checked_name


class MemoryForge:
    """An agent's memory in one namespace of a database. Safe to share between threads.

    Args:
        url: A CockroachDB, PostgreSQL or SQLite URL, a file path, or an SQLAlchemy engine.
            By default `$MEMORYFORGE_URL`, else `./memoryforge.db`.
        namespace: Whose memory this is. Nothing crosses from one namespace to another.
        branch: The branch to read and write, or a snapshot to read.
        embeddings: A LangChain or LlamaIndex embedder. By default all-MiniLM-L6-v2, loaded at first use.
            False makes a store that is searched by keywords alone, and loads no model.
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
        namespace, branch = checked_namespace(namespace), checked_name(branch)
        self._store = Store(url, embedder_for(embeddings), setup=setup)
        self._branch = Branch(self._store.database, namespace, branch)
        self._owns_store = True
        self._is_scoped = namespace != "default"

    @property
    def namespace(self) -> str:
        return self._branch.namespace

    @property
    def is_scoped(self) -> bool:
        """Whether its namespace was chosen: by `scope`, or by opening it with another than the default."""
        return self._is_scoped

    @property
    def experience(self) -> Experience:
        """What tools did before, and what to do about it."""
        return Experience(Handle(self._store, self._branch))

    @property
    def versions(self) -> Versions[Self]:
        """Snapshots and branches: try something, compare, and keep it or roll it back."""
        return Versions(self._branch, self._view, ExperienceMerger(), self._store_queued)

    def scope(self, namespace: str) -> Self:
        """Another namespace's memory, sharing this one's connections and embedder."""
        view = self._view(replace(self._branch, namespace=checked_namespace(namespace)))
        view._is_scoped = True  # noqa: SLF001  It is a copy of this forge.
        return view

    def namespaces(self) -> list[str]:
        """Every namespace of the database that was ever written to, sorted."""
        return self._store.database.read(lineage.namespaces)

    def trace_sql(self) -> AbstractContextManager[list[Statement]]:
        """Within `with forge.trace_sql() as statements:`, collect the SQL of this thread or task."""
        return self._store.database.tracer.trace()

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        kind: str = "semantic",
        metadata: Mapping[str, Any] | None = None,
        ttl: float | timedelta | None = None,
        links: Iterable[tuple[str, str]] = (),
        steps: Iterable[str] = (),
        created_at: datetime | None = None,
        replaces: str | None = None,
        pinned: bool = False,
    ) -> str:
        """Store a memory and return its id.

        Args:
            text: A fact, an event, or a procedure's name.
            id: Writing an id again replaces that memory. With none, a fact or a procedure is stored
                once however often it is said, and every event is kept.
            kind: `semantic`, `episodic` or `procedural`.
            metadata: Any JSON object, for filters.
            ttl: How long from now the memory lasts, in seconds or as a timedelta.
            links: Pairs of another memory's id and this one's relation to it.
            steps: A procedure's steps. They are searched with its name.
            created_at: When it happened, with a time zone. By default now.
            replaces: The id of a fact that this one ends. It is kept as history.
            pinned: Have long-term memory show it in every turn.
        """
        new = draft(
            clock.now(),
            text,
            id=id,
            kind=kind,
            metadata=metadata,
            ttl=ttl,
            links=links,
            steps=steps,
            created_at=created_at,
            replaces=replaces,
            pinned=pinned,
        )
        remember(handle_of(self), batch_of([new]))
        return new.entry.memory.id

    def remember_many(self, items: Iterable[Mapping[str, Any]]) -> list[str]:
        """Store all of the items or none. Each is a mapping of `remember`'s arguments."""
        batch = batch_of(drafts_of(items))
        remember(handle_of(self), batch)
        return batch.rows.id

    def learn_facts(self, messages: Any, model: Any) -> list[str]:
        """Have a chat model draw facts from a conversation, and return the ids written.

        The turns are stored too. One that the model fails on is read again at the next call.

        Args:
            messages: One person's conversation: either framework's messages, dictionaries, or a text.
            model: A LangChain chat model or a LlamaIndex LLM. It is called once for each new turn.
        """
        model, turns = checked_model(model), turns_of_messages(messages)
        # What has a session is not shown to the namespace's other users.
        speaker = Speaker(owns_the_namespace=True, session_id="(learn_facts)")
        return extract.learn_now(handle_of(self), speaker, model, turns)

    def get(self, id: str) -> Memory | None:
        entry = self._branch.read(lambda reader: memories.fetch(reader, [checked_id(id)])).get(id)
        return entry.memory if entry else None

    def history(self, id: str, *, same_id: bool = False) -> list[Memory]:
        """The versions of a fact, the oldest first, given the id of any of them.

        With `same_id`, only those that were written under this id, which are what `forget(id)` deletes.
        """
        read = history.written_under if same_id else history.versions_of
        versions = self._branch.read(lambda reader: read(reader, checked_id(id)))
        return Rows(entry.memory for entry in versions)

    def recall(
        self,
        query: str,
        *,
        k: int = 5,
        mode: SearchMode = "hybrid",
        kind: str | None = None,
        filter: Mapping[str, Any] | None = None,
        min_score: float | None = None,
        hops: int = 0,
        since: datetime | None = None,
        until: datetime | None = None,
        as_of: datetime | None = None,
    ) -> list[Match]:
        """The memories that best answer the query, best first.

        Args:
            query: Any text. No character in it is syntax.
            k: How many to return at most.
            mode: Search by meaning (`vector`), by keywords (`text`), or both (`hybrid`).
            kind: One kind, or `failure` for lessons. By default facts, events and procedures.
            filter: A condition on metadata, such as `{"team": "red", "size": {"$gte": 3}}`.
            min_score: Leave out what scores less. A score means the same for every query.
            hops: Let good matches boost the memories up to this many links away.
            since: Only memories whose `created_at` is this or later.
            until: Only memories whose `created_at` is before this.
            as_of: Search what held at that time, instead of what holds now.
        """
        query = checked_text(query, "query")
        finder = Finder(handle_of(self), selection_of(kind, filter, since=since, until=until, as_of=as_of))
        return Rows(finder.matches(query, k, mode, hops, min_score))

    def why(self, query: str, *, hops: int = 2, min_score: float = RELEVANCE_FLOOR) -> Explanation:
        """The best matches that score at least `min_score`, and all within `hops` links of them."""
        query, hops, min_score = checked_text(query, "query"), checked_hops(hops), checked_score(min_score)
        explanation = explain(handle_of(self), query, hops, min_score)
        return self._branch.read(lambda reader: provenance.with_outcomes(reader, explanation, hops))

    def recent(
        self,
        *,
        kind: str | None = None,
        since: datetime | None = None,
        limit: int = 20,
        filter: Mapping[str, Any] | None = None,
        before: tuple[datetime, str] | None = None,
    ) -> list[Memory]:
        """The newest memories by `created_at`, newest first.

        For the next page, pass the last one's `(created_at, id)` as `before`.
        """
        selection, limit = selection_of(kind, filter), checked_limit(limit, "limit")
        before = None if before is None else checked_cursor(before)
        since = None if since is None else checked_instant(since, "since")
        return Rows(
            self._branch.read(lambda reader: memories.newest(reader, selection, since, before, limit))
        )

    def count(self, *, kind: str | None = None, filter: Mapping[str, Any] | None = None) -> int:
        selection = selection_of(kind, filter)
        return self._branch.read(lambda reader: memories.count(reader, selection))

    def relate(self, source_id: str, target_id: str, relation: str) -> None:
        """Link two memories, as in `relate(decision, ticket, "caused_by")`. A repeat changes nothing."""
        write.relate(self._branch, checked_edge(source_id, target_id, relation))

    def unrelate(self, source_id: str, target_id: str, relation: str | None = None) -> int:
        """Remove the link of this relation from source to target, or all of them. Return how many."""
        ends = checked_id(source_id), checked_id(target_id)
        relation = None if relation is None else checked_relation(relation)
        return self._branch.write(None, lambda writer: links.delete_between(writer, *ends, relation))

    def links(self, id: str, *, limit: int = 100) -> list[Edge]:
        """A memory's links, at most `limit` in each direction."""
        id, limit = checked_id(id), checked_limit(limit, "limit")
        return self._branch.read(lambda reader: links.around(reader, [id], limit))

    def pin(self, id: str, *, pinned: bool = True) -> None:
        """Have long-term memory show a memory in every turn, or no longer. Nothing else of it changes."""
        self._branch.write([checked_id(id)], lambda writer: write.pin(writer, id, bool(pinned)))

    def reinforce(self, id: str, success: bool) -> float:
        """Report that acting on a memory worked or failed, and return its new confidence."""
        if success not in (True, False):
            raise InvalidInputError(f"success must be True or False, not {success!r}.")
        return confidence.reinforce(self._branch, checked_id(id), success)

    def forget(
        self,
        ids: str | Iterable[str] | None = None,
        *,
        filter: Mapping[str, Any] | None = None,
        purge: bool = False,
    ) -> int:
        """Delete memories and their links, and return how many there were.

        Args:
            ids: One id or many.
            filter: A condition on metadata. With `ids` as well, a memory must meet both.
            purge: Erase them from every branch and snapshot too, for good. A filter then also erases
                the versions that match it there.
        """
        selection = None if filter is None else replace(selection_of(None, filter), with_history=True)
        if selection.filter is None if selection else ids is None:
            raise InvalidInputError(
                "Give forget() ids, or a filter that is not empty. clear() deletes everything."
            )
        if ids is not None:
            ids = [checked_id(id) for id in checked_list([ids] if isinstance(ids, str) else ids, "ids")]
        if ids == []:
            return 0
        self._store_queued()
        return forgetting.forget(handle_of(self), self._is_scoped, ids, selection, purge)

    def clear(self) -> int:
        """Delete everything in this namespace, on this branch, lessons and outcomes included."""
        self._store_queued()
        return write.forget(handle_of(self), None, None)

    def erase(self, *, user: str | int | UUID | EllipsisType = ...) -> int:
        """Remove one user's traces or, with no argument, the whole namespace: on every branch, and for good.

        Returns how many memories and events that erased. Rules that hold nothing of the user stay.

        Args:
            user: As it was given to `user=`. None is an error, so that a missing value erases nothing.
        """
        handle = handle_of(self)
        name = None if user is ... else _checked_user(user)
        background.wait(self._store.database)
        flush_all(self._store.database)  # Or what agents have queued would be stored afterwards.
        if name is None:
            erased = erase.erase_namespace(handle)
            clear_caches(self._store.database, self.namespace, keep_secrets=False)
            return erased
        erased = erase.erase_user(handle, name, user_key(name), erasing.erase_events)
        clear_caches(self._store.database, self.namespace, keep_secrets=True)
        clear_caches(self._store.database, namespace_of(name, self.namespace), keep_secrets=False)
        return erased

    def expire(self) -> int:
        """Reclaim this namespace's space, and return how many expired memories that deleted."""
        prune.prune(self._branch)
        return expire(handle_of(self))

    def close(self) -> None:
        """Release the connections. Closing a view from `scope` or `versions` leaves the store open."""
        if self._owns_store:
            background.wait(self._store.database)
            before_closing(self._store.database)
            self._store.database.close()

    anamespaces = in_thread(namespaces)
    aremember = in_thread(remember)
    aremember_many = in_thread(remember_many)
    alearn_facts = in_thread(learn_facts)
    aget = in_thread(get)
    ahistory = in_thread(history)
    arecall = in_thread(recall)
    awhy = in_thread(why)
    arecent = in_thread(recent)
    acount = in_thread(count)
    arelate = in_thread(relate)
    aunrelate = in_thread(unrelate)
    alinks = in_thread(links)
    apin = in_thread(pin)
    areinforce = in_thread(reinforce)
    aforget = in_thread(forget)
    aclear = in_thread(clear)
    aerase = in_thread(erase)
    aexpire = in_thread(expire)
    aclose = in_thread(close)

    def _store_queued(self) -> None:
        """What agents have left to be written must not arrive after a deletion, a snapshot or a rollback."""
        background.wait_for_turns(self._store.database, self.namespace)
        flush_all(self._store.database, self.namespace)

    def _view(self, branch: Branch, store: Store | None = None) -> Self:
        view: Self = copy.copy(self)
        view._store, view._branch, view._owns_store = store or self._store, branch, False
        return view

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


def handle_of(forge: MemoryForge) -> Handle:
    """The one way for the rest of the package to reach a forge's store. It is not public API."""
    return Handle(forge._store, forge._branch)  # noqa: SLF001  This is the declared way in.


def view_on(forge: MemoryForge, handle: Handle) -> MemoryForge:
    """The reverse of `handle_of`: a view of the forge that works on this handle and closes nothing."""
    return forge._view(handle.branch, handle.store)  # noqa: SLF001  This is the declared way back.


def _checked_user(user: Any) -> str:
    if user is None:
        raise InvalidInputError(
            "user is None, so nothing was erased. For the whole namespace, call erase() with no argument."
        )
    return checked_text(str(user) if type(user) in (int, UUID) else user, "user")


def selection_of(kind: str | None, filter: Any = None, **times: Any) -> Selection:
    kinds = USER_KINDS if kind is None else (checked_choice(kind, (*USER_KINDS, LESSON_KIND), "kind"),)
    given = {name: checked_instant(time, name) for name, time in times.items() if time is not None}
    return Selection(kinds, filters.parse(filter), given.get("since"), given.get("until"), given.get("as_of"))
