"""How like a task each of many earlier texts is. What can be worked out before the task is known is kept."""

import math
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...embeddings import Vectors
from ...util import os_fork
from ..risk.traits import WORD

RowNumbers = NDArray[np.intp]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class TextSubset:
    """Some of the texts, and the weight that each word has among them: rare words weigh more."""

    rows: RowNumbers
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

    def rows_of(self, texts: Iterable[str]) -> RowNumbers:
        with self._lock:
            return np.array([self._row_of(text) for text in texts], np.intp)

    def select(self, rows: RowNumbers) -> TextSubset:
        with self._lock:
            size, lengths = len(self.texts), list(map(len, self._rows_by_word))
            in_rows = np.frombuffer(b"".join(self._rows_by_word), np.intc)
        is_selected = np.zeros(size, bool)
        is_selected[rows] = True
        words = np.repeat(np.arange(len(lengths)), lengths)
        frequency = np.bincount(words[is_selected[in_rows]], minlength=len(lengths))
        weights = np.log(1 + (np.count_nonzero(is_selected) + 1) / (frequency + 1)) ** 2
        masses = np.bincount(in_rows, weights[words], size).astype(float)
        return TextSubset(np.flatnonzero(is_selected), weights, masses)

    def by_words(self, task: str, among: TextSubset) -> Floats:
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

    def without_vectors(self, rows: RowNumbers, embedder: str, dimensions: int) -> list[str]:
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


def _words_of(text: str) -> set[str]:
    return set(WORD.findall(text.casefold()))
