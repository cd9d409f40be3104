"""How like a task each of many earlier texts is. What can be worked out before the task is known is kept."""

import logging
import math
import time
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ...embeddings import Embedder, Vectors
from ...errors import EmbedderError, for_log
from ...storage.rows import task_vectors
from ...util import os_fork
from ...util.digests import digest
from ...util.lru import LRU
from ..access import Access, Overdue
from ..risk.traits import WORD

logger = logging.getLogger("memoryforge")

T = TypeVar("T")
Rows = NDArray[np.intp]
Floats = NDArray[np.float64]
SaveVectors = Callable[[str, Mapping[str, Vectors]], None]

_CACHED_TASKS = 1024
_SLOW_FAILURE_SECONDS = 0.25
_REST_SECONDS = 60
_SHORTEST_WAIT = 1e-6


@dataclass(frozen=True)
class Selection:
    """Some of the texts, and the weight that each word has among them: rare words weigh more."""

    rows: Rows
    weights: Floats
    masses: Floats  # By row.


class Texts:
    """Each text has a row, with its words and, once it is known, its vector. Rows are only ever added."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._lock = os_fork.lock()
        self._rows: dict[str, int] = {}
        self._words: dict[str, int] = {}
        self._rows_by_word: list[array[int]] = []
        self._embedder = ""
        self._vectors: Vectors = np.zeros((0, 0), np.float32)
        self._has_vector = np.zeros(0, bool)

    @property
    def bytes(self) -> int:
        return 300 * len(self.texts) + 250 * len(self._words) + self._vectors.nbytes

    def rows_of(self, texts: Iterable[str]) -> Rows:
        with self._lock:
            return np.array([self._row_of(text) for text in texts], np.intp)

    def select(self, rows: Rows) -> Selection:
        with self._lock:
            size, lengths = len(self.texts), list(map(len, self._rows_by_word))
            in_rows = np.frombuffer(b"".join(self._rows_by_word), np.intc)
        is_selected = np.zeros(size, bool)
        is_selected[rows] = True
        words = np.repeat(np.arange(len(lengths)), lengths)
        frequency = np.bincount(words[is_selected[in_rows]], minlength=len(lengths))
        weights = np.log(1 + (np.count_nonzero(is_selected) + 1) / (frequency + 1)) ** 2
        masses = np.bincount(in_rows, weights[words], size).astype(float)
        return Selection(np.flatnonzero(is_selected), weights, masses)

    def by_words(self, task: str, among: Selection) -> Floats:
        """By row, the cosine of the two texts' word sets."""
        own, size = 0.0, len(among.masses)
        with self._lock:
            shared = np.zeros(len(self.texts))
            for word in sorted(_words_of(task)):
                if (number := self._words.get(word, len(among.weights))) < len(among.weights):
                    shared[np.array(self._rows_by_word[number])] += among.weights[number]
                    own += among.weights[number]
                else:
                    own += math.log(len(among.rows) + 2) ** 2
        lengths = np.sqrt(own * among.masses)
        return shared[:size] / np.where(lengths > 0, lengths, 1)

    def without_vectors(self, rows: Rows, embedder: str, dimensions: int) -> list[str]:
        with self._lock:
            if embedder != self._embedder:
                self._embedder, self._has_vector = embedder, np.zeros(0, bool)
                self._vectors = np.zeros((0, dimensions), np.float32)
            if (more := len(self.texts) - len(self._vectors)) > 0:
                more += len(self._vectors) // 4
                self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
                self._has_vector = np.pad(self._has_vector, (0, more))
            return [self.texts[row] for row in rows[~self._has_vector[rows]].tolist()]

    def set_vectors(self, embedder: str, vectors: Mapping[str, Vectors]) -> None:
        with self._lock:
            for text, vector in vectors.items() if embedder == self._embedder else ():
                self._vectors[self._rows[text]], self._has_vector[self._rows[text]] = vector, True

    def cosines(self, embedder: str, query: Vectors, size: int) -> Vectors | None:
        with self._lock:
            vectors = self._vectors[:size] if embedder == self._embedder else None
        return None if vectors is None or len(vectors) < size else vectors @ query

    def _row_of(self, text: str) -> int:
        if (row := self._rows.get(text)) is None:
            row = len(self.texts)
            self.texts.append(text)
            for word in sorted(_words_of(text)):
                if word not in self._words:
                    self._rows_by_word.append(array("i"))
                    self._words[word] = len(self._rows_by_word) - 1
                self._rows_by_word[self._words[word]].append(row)
            self._rows[text] = row
        return row


class TaskEmbedder:
    """Embeds for advice, which can do without. An embedder that is slow or down gets one warning."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._asked: LRU[Vectors] = LRU(_CACHED_TASKS)
        self._overdue = Overdue()
        self._has_warned = False
        self._rests_until = 0.0  # Set after a slow failure. Nobody waits for it again until it has worked.

    def cosines(
        self, access: Access, save: SaveVectors, texts: Texts, among: Selection, task: str
    ) -> Vectors | None:
        """By row. None if the embedder is not to be had."""

        def embed_task() -> Vectors:
            # A task is compared with tasks, so it is embedded as they are, not as a query.
            return self._asked.obtain(task, lambda: self._embedder.documents([task])[0])

        if (query := self._asked.get(task)) is None and (query := self._attempt(access, embed_task)) is None:
            return None
        name = f"{self._embedder.name}/{len(query)}"
        if missing := {digest(text): text for text in texts.without_vectors(among.rows, name, len(query))}:
            stored = access.read(lambda reader: task_vectors.fetch(reader, name, list(missing)))
            texts.set_vectors(name, {missing.pop(key): vector for key, vector in stored.items()})

        def embed_texts() -> bool:
            new = self._vectors_of(list(missing.values()))
            texts.set_vectors(name, new)
            save(name, {key: new[text] for key, text in missing.items()})
            return True

        if missing and not self._attempt(access, embed_texts):
            return None
        return texts.cosines(name, query, len(among.masses))

    def _vectors_of(self, texts: Sequence[str]) -> dict[str, Vectors]:
        known = {text: vector for text in texts if (vector := self._asked.get(text)) is not None}
        if unseen := [text for text in texts if text not in known]:
            known |= zip(unseen, self._embedder.documents(unseen), strict=True)
        return known

    def _attempt(self, access: Access, embed: Callable[[], T]) -> T | None:
        def job() -> T | None:
            started = time.monotonic()
            try:
                result = embed()
            except EmbedderError as error:
                if (now := time.monotonic()) - started > _SLOW_FAILURE_SECONDS:
                    self._rests_until = now + _REST_SECONDS
                if not self._has_warned:
                    self._has_warned = True
                    logger.warning("Choosing lessons by shared words alone. %s", for_log(error))
                return None
            self._has_warned, self._rests_until = False, 0
            return result

        if self._rests_until:
            if time.monotonic() > self._rests_until:
                self._overdue.result_of(job, _SHORTEST_WAIT)
            return None
        if access.max_wait is None or self._embedder.never_waits():
            return job()
        if finished := self._overdue.result_of(job, access.max_wait):
            return finished.result()
        logger.info("Choosing lessons by shared words alone, until the embedder answers.")
        return None


def _words_of(text: str) -> set[str]:
    return set(WORD.findall(text.casefold()))
