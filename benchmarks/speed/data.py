"""Texts with precomputed vectors, and the exact answers to hold searches against."""

import itertools
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

DIMENSIONS = 384
K = 10
BATCH = 1000
GROUPS = 10  # The filter keeps one.
FILTER = {"group": 3}

_question_seeds = itertools.count(2**20)

_CLUSTERS = 256
_VOCABULARY = 20_000
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]


class Lookup(Embeddings):
    """An embedder that costs nothing. It returns lists, as LangChain's do."""

    def __init__(self) -> None:
        self.vectors: dict[str, list[float]] = {}

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.vectors[text] for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return self.vectors[text]


@dataclass(frozen=True)
class Rows:
    ids: list[str]
    texts: list[str]
    vectors: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, part: slice) -> "Rows":
        return Rows(self.ids[part], self.texts[part], self.vectors[part])

    def batches(self, size: int = BATCH) -> Iterator["Rows"]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def taught_to(self, lookup: Lookup) -> list[str]:
        """The texts, which from now on are all that the embedder knows."""
        lookup.vectors = dict(zip(self.texts, self.vectors.tolist(), strict=True))
        return self.texts

    def add_to(self, store: Any, **metadata: str) -> None:
        groups = [{"group": number % GROUPS, **metadata} for number in range(len(self))]
        store.add_texts(self.texts, groups, ids=self.ids)


def synthetic(count: int, seed: int, words: int = 30) -> Rows:
    """Random ids, texts of about 200 characters with Zipf's law, and unit vectors in 256 clusters."""
    fixed, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    centres = fixed.standard_normal((_CLUSTERS, DIMENSIONS), dtype=np.float32)
    vocabulary = np.array(list(map("".join, fixed.choice(_SYLLABLES, (_VOCABULARY, 3)).tolist())), object)
    odds = 1 / (np.arange(_VOCABULARY) + 10)
    texts = map(" ".join, random.choice(vocabulary, (count, words), p=odds / odds.sum()).tolist())
    vectors = random.standard_normal((count, DIMENSIONS), dtype=np.float32)
    vectors += centres[random.integers(_CLUSTERS, size=count)]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Rows([str(uuid.UUID(bytes=random.bytes(16))) for _ in range(count)], list(texts), vectors)


def questions(count: int) -> Rows:
    """New ones at each call, so that no cache holds their answers."""
    return synthetic(count, seed=next(_question_seeds), words=6)


def recall(search: Callable[[str], Sequence[Document]], queries: Rows, rows: Rows) -> float:
    """The share of the exact top 10 that the search finds. A tie with the tenth counts."""
    positions, found = {id: position for position, id in enumerate(rows.ids)}, 0
    for text, cosines in zip(queries.texts, queries.vectors @ rows.vectors.T, strict=True):
        tenth = np.sort(cosines)[-K:][0]
        found += sum(cosines[positions[str(document.id)]] >= tenth - 1e-6 for document in search(text))
    return found / (min(K, len(rows)) * len(queries))
