"""The steps of one search: embedding the query, gathering candidates from the index, and scoring them."""

import functools
import logging
from collections.abc import Iterable
from dataclasses import replace

from ..embeddings import Vectors
from ..errors import EmbedderError, StorageError
from ..filters import Selection
from ..records import LESSON_KIND, Memory
from ..storage.index.base import FetchedRow, Index, QueryVector
from ..storage.rows import memories, parts
from ..storage.rows.branch import Branch, Reader, Writer, chunks
from ..storage.rows.embedders import KEYWORDS_ONLY
from ..storage.rows.memories import Entry
from ..storage.rows.vectors import VECTORS_PER_TRANSACTION, VectorKey, VectorTable
from ..storage.store import Handle, Store
from ..terms import query_terms, stored_terms
from ..util import clock
from . import long_texts, scoring, text_features, time_phrases
from .scoring import Candidate

logger = logging.getLogger("memoryforge")


_HYBRID_SHORTLIST = 25  # Of each list.
_TEXT_SHORTLIST = 50
_VECTOR_SHORTLIST = 20  # With no keywords to fuse, only confidence reorders.
_WEIGHT_STEPS = 10_000  # Whole weights add up alike on every database.
_COMMON_SHARE = 0.15
_COMMON_HOLDERS = 20
_MAX_NAMES = 16
_MOST_TIES = 2000
_EVENT = "episodic"


class Search:
    """The candidates that one query has gathered so far, each with its score."""

    def __init__(
        self, reader: Reader, index: Index, selection: Selection, text: str | None, query: QueryVector | None
    ) -> None:
        """With no `text` the search is by vector alone, and with no `query` by keywords alone."""
        self.reader = reader
        self.has_cosines = query is not None
        self.candidates: dict[str, Candidate] = {}
        self.entries: dict[str, Entry] = {}  # The candidates, with their details.
        self._index, self._selection, self._query_vector = index, selection, query
        self._by_vector = text is None
        self._form = text_features.form_of(text or "")
        self._seen: set[str] = set()
        self._shares: dict[str, float] = {}
        self._part_cosines: dict[str, float] = {}
        self._period = time_phrases.asked_about(text, clock.now()) if text else None
        if terms := query_terms(text or ""):
            self._shares = scoring.term_shares(terms, *index.frequencies(reader, terms))

    def shortlist(self, k: int) -> None:
        """Consider the best by vector and the best by keywords. Neither list depends on the other."""
        least = (
            _VECTOR_SHORTLIST
            if self._by_vector
            else _HYBRID_SHORTLIST
            if self._query_vector
            else _TEXT_SHORTLIST
        )
        count = max(2 * k, least)
        if self._period and not self._gather_events(self._period, count):
            self._period = None
        self._gather(self._selection, count)
        self._gather_newer_ties(k, count)

    def excerpt(self, id: str) -> str | None:
        """The part of a long candidate that answers best."""
        entry = self.entries[id]
        if not parts.is_long(entry.searched_text):
            return None
        # A part that the search did not meet is further away than all that it met.
        unmet = min(each.cosine for each in self.candidates.values()) if self._part_cosines else 0.0
        unmet = min([unmet, *self._part_cosines.values()])

        def relevance(text: str) -> float:
            part, cosine = replace(entry.memory, text=text), self._part_cosines.get(text, unmet)
            return scoring.scored_by_text(
                part, stored_terms(text), cosine, self._shares, self._form
            ).relevance

        return max(parts.texts_of(entry.searched_text), key=relevance, default=None)

    def consider(self, ids: Iterable[str]) -> None:
        """Add to the candidates those of these memories that are in the selection."""
        new = [id for id in dict.fromkeys(ids) if id not in self._seen]
        self._seen.update(new)
        if new:
            self._score(self._index.fetch(self.reader, self._query_vector, new))

    def best(self, count: int, boosts: dict[str, float] | None = None) -> list[tuple[Candidate, float]]:
        """The best candidates with their scores."""
        boosts = boosts or {}
        scored = [(each, each.score(boosts.get(id, 0.0))) for id, each in self.candidates.items()]
        return sorted(scored, key=_rank)[:count]

    def _gather(self, selection: Selection, count: int) -> None:
        if self._query_vector:
            found = long_texts.nearest(self._index, self.reader, self._query_vector, selection, count)
            self._part_cosines |= found.parts
            self._score(found.rows)
        if weights := {term: round(share * _WEIGHT_STEPS) + 1 for term, share in self._shares.items()}:
            self.consider(self._index.best_by_keywords(self.reader, weights, selection, count))

    def _gather_newer_ties(self, k: int, count: int) -> None:
        """An index cuts a run of equal matches by id, as with a daily "Backup done". The newest must win."""
        selection = self._selection
        while count <= _MOST_TIES and self.candidates:
            best = max(each.relevance for each in self.candidates.values())
            tied = (each.memory for each in self.candidates.values() if each.relevance == best)
            times = sorted(each.created_at for each in tied if selection.admits(each))
            if len(times) < count:
                return
            selection, count = replace(selection, since=times[-k]), 4 * count
            self._gather(selection, count)

    def _gather_events(self, period: time_phrases.Period, count: int) -> bool:
        """Consider the events of the period that the query asks about. False if there are none."""
        selection = self._selection
        if _EVENT not in selection.kinds or selection.since or selection.until:
            return False
        events = replace(selection, kinds=(_EVENT,), since=period.since, until=period.until)
        self._gather(events, count)
        if not self._query_vector:  # They need not share a word with the query.
            self.consider(memories.matching(self.reader, events)[:count])
        return bool(self.candidates)

    def _score(self, found: Iterable[FetchedRow]) -> None:
        for entry, terms, cosine in found:
            self._seen.add((memory := entry.memory).id)
            if self._selection.admits(memory):
                self.entries[memory.id] = entry
                candidate = (
                    scoring.scored_by_vector(memory, cosine or 0.0)
                    if self._by_vector
                    else scoring.scored_by_text(memory, terms, cosine or 0.0, self._shares, self._form)
                )
                if self._period and memory.kind == _EVENT:
                    candidate = scoring.for_period(candidate, _is_about(memory, self._period))
                self.candidates[memory.id] = candidate


def _rank(scored: tuple[Candidate, float]) -> tuple[float, float, float, str]:
    candidate, score = scored
    return -score, -candidate.cosine, -candidate.memory.created_at.timestamp(), candidate.memory.id


def _is_about(event: Memory, period: time_phrases.Period) -> bool:
    """Whether it happened then or, like "I went to Rome in March", speaks of then."""
    named = time_phrases.periods_in(event.text, event.created_at)
    return period.since <= event.created_at < period.until or any(map(period.overlaps, named))


def with_table(store: Store, vector: Vectors) -> QueryVector | None:
    """Pair a vector with the table to search. None if the store has no vectors yet."""
    table = store.vectors.for_reading(len(vector))
    return QueryVector(table, vector) if table else None


def embed_query(handle: Handle, text: str, mode: str) -> QueryVector | None:
    """The vector for a `vector` or `hybrid` search. None if the store has no vectors to compare it with."""
    store, branch = handle
    active = store.vectors.active() if store.embedder else None
    if store.embedder is None or (active and active.embedder_id == KEYWORDS_ONLY):
        if mode == "vector":
            raise EmbedderError(
                'With embeddings=False there are no vectors to search. Use mode="text", or open the store '
                "with an embedder; `memoryforge db reembed` gives vectors to a store that has none."
            )
        return None
    if active is None:
        return None
    return with_table(
        store, store.embedder.query(text if mode == "vector" else _topic_of(store, branch, text))
    )


def embed_new_lessons(handle: Handle) -> None:
    """Recording an outcome never waits for an embedder, so a lesson gets its vector at the first search."""
    store, branch = handle
    if store.embedder is None:
        return
    try:
        lessons = branch.read(functools.partial(_lessons_without_vectors, store))
        for batch in chunks(lessons, VECTORS_PER_TRANSACTION):
            embedded = store.embedder.documents([entry.searched_text for entry in batch])
            vectors = dict(zip((entry.vector_key for entry in batch), embedded, strict=True))
            if table := store.vectors.for_writing(embedded.shape[1]):
                branch.maintain(
                    [id for id, _ in vectors], functools.partial(_put_lesson_vectors, table, vectors)
                )
    except StorageError as error:
        logger.warning(
            "New lessons are found by keywords alone, as their vectors cannot be stored. %s", error
        )


def _topic_of(store: Store, branch: Branch, text: str) -> str:
    """The query without the names that are all over this namespace. The keywords still count them.

    A name dominates a vector: with it, "What does Ana grow?" is nearer to "Thanks, Ana!" than to tomatoes.
    """
    if not (names := text_features.names_in(text)):
        return text
    terms = list(names.values())[:_MAX_NAMES]
    size, holders = branch.read(lambda reader: store.index(branch).frequencies(reader, terms))
    least = max(_COMMON_HOLDERS, size * _COMMON_SHARE)
    common = {name for name, count in zip(names, holders, strict=False) if count >= least}
    topic = text_features.without_names(text, common) if common else text
    return topic if text_features.has_topic(topic) else text


def _lessons_without_vectors(store: Store, reader: Reader) -> list[Entry]:
    active = store.vectors.active(reader.connection)
    if active is None:
        return memories.of_kind(reader, LESSON_KIND)
    table = store.vectors.table(active)
    return table.missing(reader, LESSON_KIND) if table else []


def _put_lesson_vectors(table: VectorTable, vectors: dict[VectorKey, Vectors], writer: Writer) -> None:
    ids = [id for id, _ in vectors]
    unchanged = [entry for entry in memories.fetch(writer, ids).values() if entry.vector_key in vectors]
    table.put(writer, {entry.vector_key: vectors[entry.vector_key] for entry in unchanged})
    table.drop_unused(writer, ids)
