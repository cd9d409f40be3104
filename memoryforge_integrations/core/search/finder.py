"""The one entry to search. `recall`, `why` and every adapter go through a `Finder`."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar, get_args

import numpy as np

from ..embeddings import Vectors, unit_vectors
from ..errors import EmbedderError, InvalidInputError
from ..filters import Selection
from ..records import LESSON_KIND, Match, Memory, SearchMode
from ..storage.index.base import QueryVector, fetch
from ..storage.rows import id_ranges
from ..storage.rows.branch import Reader
from ..storage.rows.memories import Entry
from ..storage.store import Handle
from ..telemetry import memory_span
from ..validation import (
    checked_choice,
    checked_hops,
    checked_id,
    checked_k,
    checked_limit,
    checked_score,
    checked_text,
)
from . import link_boost, long_texts, pipeline

logger = logging.getLogger("memoryforge")
T = TypeVar("T")


class Hit(NamedTuple):
    entry: Entry
    score: float  # A cosine, from -1 to 1, where the search was by vector alone.


@dataclass(frozen=True)
class Finder:
    """Searches the memories of a selection or, with `among`, only those of them that have these ids.

    A method that takes a vector expects one that came from `embed` or `checked`.

    Attributes:
        may_see: A test that no index can apply. If it leaves too few, the search asks for more.
    """

    handle: Handle
    selection: Selection
    among: Sequence[str] | None = None
    may_see: Callable[[Memory], bool] | None = None

    def embed(self, text: str) -> Vectors:
        if (embedder := self.handle.store.embedder) is None:
            raise EmbedderError('With embeddings=False there are no vectors to search. Use mode="text".')
        return embedder.query(text)

    def checked(self, vector: Sequence[float]) -> Vectors:
        unit: Vectors = unit_vectors(self.handle.store.embedder, [vector])[0]
        return unit

    @memory_span("search_memory")
    def nearest(self, vector: Vectors, k: int) -> list[Hit]:
        """The `k` nearest by cosine alone, as a vector store must rank: confidence and links play no part."""
        k = checked_k(k)
        return (
            self._with_query_vector(vector, lambda reader, query: self._nearest(reader, query, k))
            if k
            else []
        )

    def like(self, memory: Memory, k: int) -> list[Hit]:
        """The `k` nearest to a stored memory, which costs no embedding. With no vectors, by its keywords."""
        store, branch = self.handle

        def read(reader: Reader) -> list[Hit] | None:
            table = store.vectors.current(reader.connection) if store.embedder else None
            vectors = id_ranges.vectors_of(reader, table, [memory.id]) if table else {}
            if table is None or memory.id not in vectors:
                return None
            return self._nearest(reader, QueryVector(table, vectors[memory.id]), k)

        found = store.vectors.retry_after_reembed(lambda: branch.read(read))
        return self.ranked(memory.text, k, "text") if found is None else found

    @memory_span("search_memory")
    def diverse(self, vector: Vectors, k: int, fetch_k: int, relevance: float) -> list[Hit]:
        """Maximal marginal relevance: `k` of the nearest `fetch_k`, each unlike those before it."""
        k, fetch_k = checked_k(k), checked_limit(fetch_k, "fetch_k")
        if not 0 <= relevance <= 1:
            raise InvalidInputError(f"The weight of relevance in MMR must be from 0 to 1, not {relevance!r}.")

        def choose(reader: Reader, query: QueryVector) -> list[Hit]:
            hits = self._nearest(reader, query, max(k, fetch_k))
            vectors = id_ranges.vectors_of(reader, query.table, [hit.entry.memory.id for hit in hits])
            hits = [hit for hit in hits if hit.entry.memory.id in vectors]
            rows = np.array([vectors[hit.entry.memory.id] for hit in hits])
            return [
                hits[position] for position in _most_diverse([hit.score for hit in hits], rows, k, relevance)
            ]

        return self._with_query_vector(vector, choose) if k else []

    def ranked(
        self,
        text: str,
        k: int,
        mode: str,
        *,
        hops: int = 0,
        min_score: float | None = None,
        vector: Sequence[float] | None = None,
    ) -> list[Hit]:
        """The `k` best by the full score, as in `recall`. A given `vector` spares embedding the text."""

        def hit(search: pipeline.Search, id: str, score: float) -> Hit:
            return Hit(search.entries[id], score)

        return self._best(text, k, mode, hops, min_score, vector, hit)

    def matches(self, text: str, k: int, mode: str, hops: int, min_score: float | None) -> list[Match]:
        """As `ranked`, with the part that matched of each long memory."""

        def match(search: pipeline.Search, id: str, score: float) -> Match:
            return Match(search.entries[id].memory, score, search.excerpt(id))

        return self._best(text, k, mode, hops, min_score, None, match)

    @memory_span("search_memory")
    def _best(
        self,
        text: str,
        k: int,
        mode: str,
        hops: int,
        min_score: float | None,
        vector: Sequence[float] | None,
        result: Callable[[pipeline.Search, str, float], T],
    ) -> list[T]:
        k, hops, mode = (checked_k(k), checked_hops(hops), checked_choice(mode, get_args(SearchMode), "mode"))
        floor = 0.0 if min_score is None else checked_score(min_score)
        if not k or text == "":
            return []
        text, unit = checked_text(text, "query"), None
        if mode != "text" and vector is not None:
            unit = self.checked(vector)
        elif mode != "text" and self.among is not None:
            unit = self.embed(text)

        def best(count: int, search: pipeline.Search) -> list[tuple[Memory, T]]:
            if unit is not None and not search.has_cosines:
                return []  # The store has no vectors yet.
            scored = search.best(count, link_boost.boosts(search, hops))
            if self.among is not None and not search.has_cosines:
                # With no shortlist, a memory that has none of the words is a candidate too.
                scored = [(each, score) for each, score in scored if score > 0]
            return [(c.memory, result(search, c.memory.id, score)) for c, score in scored if score >= floor]

        return self._visible(k, lambda count: self.search(text, mode, count, partial(best, count), unit))

    def _visible(self, k: int, find: Callable[[int], list[tuple[Memory, T]]]) -> list[T]:
        count = k
        while True:
            found = find(count)
            kept = [each for memory, each in found if self.may_see is None or self.may_see(memory)]
            if len(kept) >= k or len(found) < count:
                return kept[:k]
            count *= 4

    def search(
        self,
        text: str,
        mode: str,
        k: int,
        work: Callable[[pipeline.Search], T],
        vector: Vectors | None = None,
    ) -> T:
        """Gather and score the candidates for `k` results, and hand them to `work`.

        The arguments must have been checked. Unless `vector` is given, the text is embedded here.
        """
        store, branch = self.handle
        wants_lessons, words = LESSON_KIND in self.selection.kinds, None if mode == "vector" else text

        def attempt() -> T:
            query, failure = None, None
            if vector is not None:
                query = pipeline.with_table(store, vector)
            elif mode != "text":
                try:
                    if wants_lessons:
                        pipeline.embed_new_lessons(self.handle)
                    query = pipeline.embed_query(self.handle, text, mode)
                except EmbedderError as error:
                    # Lessons are wanted most when things go wrong, and the embedder may be one of them.
                    if not (wants_lessons and mode == "hybrid"):
                        raise
                    failure = error

            def gather(reader: Reader) -> T:
                search = pipeline.Search(reader, store.index(branch), self.selection, words, query)
                if self.among is None:
                    search.shortlist(k)
                else:
                    search.consider(map(checked_id, self.among))
                if failure and not search.candidates:
                    raise failure
                if failure:
                    logger.warning("Searching by keywords alone: the embedder cannot be used.")
                return work(search)

            return branch.read(gather)

        return store.vectors.retry_after_reembed(attempt)

    def _with_query_vector(
        self, vector: Vectors, work: Callable[[Reader, QueryVector], list[Hit]]
    ) -> list[Hit]:
        store, branch = self.handle

        def attempt() -> list[Hit]:
            query = pipeline.with_table(store, vector)
            return branch.read(lambda reader: work(reader, query)) if query else []

        return store.vectors.retry_after_reembed(attempt)

    def _nearest(self, reader: Reader, query: QueryVector, k: int) -> list[Hit]:
        return self._visible(k, partial(self._nearest_of_all, reader, query))

    def _nearest_of_all(self, reader: Reader, query: QueryVector, k: int) -> list[tuple[Memory, Hit]]:
        if self.among is None:
            index = self.handle.store.index(self.handle.branch)
            found = long_texts.nearest(index, reader, query, self.selection, k).rows
        else:
            found = fetch(reader, query, list(dict.fromkeys(map(checked_id, self.among))))
        return [
            (entry.memory, Hit(entry, min(max(cosine, -1.0), 1.0)))
            for entry, _, cosine in found
            if cosine is not None and self.selection.admits(entry.memory)
        ][:k]


def _most_diverse(cosines: Sequence[float], vectors: Vectors, k: int, relevance: float) -> list[int]:
    """The positions to take from candidates that are sorted nearest first."""
    chosen = [0] if cosines else []
    gains, overlap = relevance * np.array(cosines), np.full(len(cosines), -np.inf)
    while len(chosen) < min(k, len(cosines)):
        overlap = np.maximum(overlap, vectors @ vectors[chosen[-1]])
        gains[chosen[-1]] = -np.inf
        chosen.append(int(np.argmax(gains - (1 - relevance) * overlap)))
    return chosen
