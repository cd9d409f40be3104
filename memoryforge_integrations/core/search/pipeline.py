"""The steps of one search: embedding the query, gathering candidates from the index, and scoring them."""

import functools
import logging
from collections.abc import Iterable

from ..embeddings import Vectors
from ..errors import EmbedderError, StorageError
from ..filters import Selection
from ..records import LESSON_KIND
from ..storage.index.base import FetchedRow, Index, QueryVector
from ..storage.rows import memories
from ..storage.rows.branch import Branch, Reader, Writer, chunks
from ..storage.rows.embedders import KEYWORDS_ONLY
from ..storage.rows.memories import Entry
from ..storage.rows.vectors import VECTORS_PER_TRANSACTION, VectorKey, VectorTable
from ..storage.store import Handle, Store
from ..terms import query_terms
from . import scoring, text_features
from .scoring import Candidate

logger = logging.getLogger("memoryforge")


_HYBRID_SHORTLIST = 25  # Of each list.
_TEXT_SHORTLIST = 50
_VECTOR_SHORTLIST = 20  # With no keywords to fuse, only confidence reorders.
_WEIGHT_STEPS = 10_000  # Whole weights add up alike on every database.
_COMMON_SHARE = 0.15
_COMMON_HOLDERS = 20
_MAX_NAMES = 16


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
        if self._query_vector:
            self._score(self._index.nearest(self.reader, self._query_vector, self._selection, count))
        weights = {term: round(share * _WEIGHT_STEPS) + 1 for term, share in self._shares.items()}
        if weights:
            self.consider(self._index.best_by_keywords(self.reader, weights, self._selection, count))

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
        return sorted(scored, key=lambda pair: (-pair[1], -pair[0].cosine, pair[0].memory.id))[:count]

    def _score(self, found: Iterable[FetchedRow]) -> None:
        for entry, terms, cosine in found:
            self._seen.add((memory := entry.memory).id)
            if self._selection.admits(memory):
                self.entries[memory.id] = entry
                self.candidates[memory.id] = (
                    scoring.scored_by_vector(memory, cosine or 0.0)
                    if self._by_vector
                    else scoring.scored_by_text(memory, terms, cosine or 0.0, self._shares, self._form)
                )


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
