"""Searching for whole entries: by a given vector, among given ids, and for variety."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from ..embeddings import Vectors
from ..errors import EmbedderError, InvalidInputError
from ..filters import Selection
from ..forge import MemoryForge
from ..records import Mode
from ..search import link_boost, pipeline
from ..storage.index.base import Probe, measured
from ..storage.rows import id_ranges
from ..storage.rows.branch import Reader
from ..storage.rows.memories import Entry
from ..validation import (
    checked_choice,
    checked_hops,
    checked_id,
    checked_k,
    checked_limit,
    checked_score,
    checked_text,
)
from .embedders import unit_vectors


class Hit(NamedTuple):
    entry: Entry
    score: float  # A cosine, from -1 to 1, where the search was by vector alone.


@dataclass(frozen=True)
class Finder:
    """Searches a selection or, with `among`, those of its memories that have these ids.

    The vector to search by comes from `embed` or `checked`.
    """

    forge: MemoryForge
    selection: Selection
    among: Sequence[str] | None = None

    def embed(self, text: str) -> Vectors:
        if (embedder := self.forge._store.embedder) is None:
            raise EmbedderError('With embeddings=False there are no vectors to search. Use mode="text".')
        return embedder.query(text)

    def checked(self, vector: Sequence[float]) -> Vectors:
        unit: Vectors = unit_vectors(self.forge._store, [vector])[0]
        return unit

    def nearest(self, vector: Vectors, k: int) -> list[Hit]:
        """By cosine alone, as a vector store is expected to: confidence and links play no part."""
        k = checked_k(k)
        return self._probing(vector, lambda reader, probe: self._nearest(reader, probe, k)) if k else []

    def varied(self, vector: Vectors, k: int, fetch_k: int, relevance: float) -> list[Hit]:
        """Maximal marginal relevance: `k` of the nearest `fetch_k`, each unlike those before it."""
        k, fetch_k = checked_k(k), checked_limit(fetch_k, "fetch_k")
        if not 0 <= relevance <= 1:
            raise InvalidInputError(f"The weight of relevance in MMR must be from 0 to 1, not {relevance!r}.")

        def choose(reader: Reader, probe: Probe) -> list[Hit]:
            hits = self._nearest(reader, probe, max(k, fetch_k))
            vectors = id_ranges.vectors_of(reader, probe.table, [hit.entry.memory.id for hit in hits])
            hits = [hit for hit in hits if hit.entry.memory.id in vectors]
            rows = np.array([vectors[hit.entry.memory.id] for hit in hits])
            return [hits[place] for place in _most_varied([hit.score for hit in hits], rows, k, relevance)]

        return self._probing(vector, choose) if k else []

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
        """As `recall` ranks. A hybrid search that is given the query's `vector` does not embed it again."""
        k, hops, mode = (
            checked_k(k),
            checked_hops(hops),
            checked_choice(mode, get_args(Mode), "mode"),
        )
        floor = 0.0 if min_score is None else checked_score(min_score)
        if not k or text == "":
            return []
        text, store, branch = checked_text(text, "query"), self.forge._store, self.forge._branch

        def best(search: pipeline.Search) -> list[Hit]:
            scored = search.best(k, link_boost.lifts(search, hops))
            return [Hit(search.entries[each.memory.id], score) for each, score in scored if score >= floor]

        def search(reader: Reader, probe: Probe | None) -> list[Hit]:
            words = None if mode == "vector" else text
            found = pipeline.Search(reader, store.index(branch), self.selection, words, probe)
            if self.among is None:
                found.shortlist(k)
            else:
                found.consider(map(checked_id, self.among))
            # With no shortlist, a memory that has none of the words is a candidate too.
            return [hit for hit in best(found) if probe or hit.score > 0]

        if self.among is None and (vector is None or mode == "text"):
            return pipeline.run(store, branch, text, mode, self.selection, k, best)
        if mode == "text":
            return store.vectors.keeping_up(lambda: branch.read(lambda reader: search(reader, None)))
        return self._probing(self.embed(text) if vector is None else self.checked(vector), search)

    def _probing(self, vector: Vectors, work: Callable[[Reader, Probe], list[Hit]]) -> list[Hit]:
        store = self.forge._store

        def attempt() -> list[Hit]:
            table = store.vectors.for_reading(len(vector))
            return self.forge._branch.read(lambda reader: work(reader, Probe(table, vector))) if table else []

        return store.vectors.keeping_up(attempt)

    def _nearest(self, reader: Reader, probe: Probe, k: int) -> list[Hit]:
        if self.among is None:
            found = self.forge._store.index(self.forge._branch).nearest(reader, probe, self.selection, k)
        else:
            found = measured(reader, probe, list(dict.fromkeys(map(checked_id, self.among))))
        return [
            Hit(entry, min(max(cosine, -1.0), 1.0))
            for entry, _, cosine in found
            if cosine is not None and self.selection.admits(entry.memory)
        ][:k]


def _most_varied(cosines: Sequence[float], vectors: Vectors, k: int, relevance: float) -> list[int]:
    """The places to take from candidates that are sorted nearest first."""
    chosen = [0] if cosines else []
    gains, overlap = relevance * np.array(cosines), np.full(len(cosines), -np.inf)
    while len(chosen) < min(k, len(cosines)):
        overlap = np.maximum(overlap, vectors @ vectors[chosen[-1]])
        gains[chosen[-1]] = -np.inf
        chosen.append(int(np.argmax(gains - (1 - relevance) * overlap)))
    return chosen
