"""Small stand-ins for vectors, which tell the few that may be nearest to a query from the rest.

A *sketch* is a vector rounded to a byte a dimension, with the *step* that it was rounded to. In a
large selection its signs, a bit a dimension, are compared first.
"""

import math
from typing import NamedTuple, TypeAlias

import numkong
import numpy as np
from numpy.typing import NDArray

from ..embeddings import Vectors
from .arrays import Mask, Slots, fitting

Codes: TypeAlias = NDArray[np.int8]

_ERROR_DEVIATIONS = 5
_GATHER_BELOW = 0.4  # Copying out a larger share of the rows costs more than scanning them all.
_SIGNS_FROM_ROWS = 4000
_SIGNS_FROM_DIMENSIONS = 256
_OUTSIDE = 2**16 - 1  # The differences of a slot that is not in the selection.
_WITNESSES = 10
_ROWS_PER_WITNESS = 20
_SIGNS_AT_ONCE = 16_384  # So that the intermediate arrays stay in the processor's cache.


class Sketched(NamedTuple):
    codes: Codes
    steps: Vectors  # 0 where there is no vector.


def sketched(vectors: Vectors) -> Sketched:
    steps = np.abs(vectors).max(axis=1) / np.float32(127)
    return Sketched(np.rint(vectors / np.maximum(steps, 1e-30)[:, None]).astype(np.int8), steps)


class Sketches:
    def __init__(self, dimensions: int) -> None:
        self._codes = np.zeros((0, dimensions), dtype=np.int8)
        self._steps = np.zeros(0, dtype=np.float32)
        self._signs = _signs_of(self._codes)

    def reserve(self, size: int) -> None:
        if size > len(self._steps):
            self._codes, self._steps = fitting(self._codes, size), fitting(self._steps, size)
            self._signs = np.ascontiguousarray(fitting(self._signs.T, size).T)

    def put(self, slots: Slots, sketches: Sketched) -> None:
        self.reserve(int(slots.max()) + 1)
        self._codes[slots], self._steps[slots] = sketches
        self._signs[:, slots] = _signs_of(sketches.codes)

    def filled(self, size: int) -> Mask:
        self.reserve(size)
        return self._steps[:size] > 0

    def contenders(self, query: Vectors, among: Mask, count: int) -> tuple[Slots, Vectors]:
        """The slots that rounding leaves a chance to be among the nearest `count`, with their estimates."""
        (code,), (step,) = sketched(query[None])
        slots, estimates = self._by_signs(code, among, count) or self._estimated(code, among.nonzero()[0])
        if len(slots) <= count:
            return slots, estimates
        best = np.argpartition(estimates, -count)[-count:]
        # Rounding errors are uniform within a step, and both vectors have length 1.
        deviation = math.hypot(self._steps[slots[best]].max(), step) / math.sqrt(12)
        kept = estimates >= estimates[best[0]] - _ERROR_DEVIATIONS * deviation / step
        return slots[kept], estimates[kept]

    def _estimated(self, code: Codes, slots: Slots) -> tuple[Slots, Vectors]:
        """Estimates are cosines divided by the query's step."""
        if not len(slots):
            return slots, self._steps[:0]
        if len(slots) < (end := slots[-1] + 1) * _GATHER_BELOW:
            products = _products(self._codes.take(slots, axis=0), code)
        else:
            products = _products(self._codes[:end], code)[slots]
        return slots, products * self._steps[slots]

    def _by_signs(self, code: Codes, among: Mask, count: int) -> tuple[Slots, Vectors] | None:
        """A shortlist of those whose signs differ least. None where signs mislead, or do not pay."""
        size, witnesses = int(np.count_nonzero(among)), max(count, _WITNESSES)
        length = witnesses * _ROWS_PER_WITNESS
        balanced = 0.3 < np.count_nonzero(code > 0) / len(code) < 0.7  # Sparse vectors are not.
        if len(code) < _SIGNS_FROM_DIMENSIONS or size < max(_SIGNS_FROM_ROWS, length * 4) or not balanced:
            return None
        differences = self._differences(code, among, size)
        limit = int(np.partition(differences, length)[length])
        while len(listed := (differences <= limit).nonzero()[0]) < size * _GATHER_BELOW:
            slots, estimates = self._estimated(code, listed)
            # The best so far show how many signs differ for a near vector. That number varies by chance,
            # and the root of the dimensions is about 2.5 standard deviations.
            shown = sorted(differences[slots[np.argpartition(estimates, -witnesses)[-witnesses:]]].tolist())
            needed = min(shown[witnesses * 3 // 4] + math.isqrt(len(code)), _OUTSIDE - 1)
            if needed <= limit:
                return slots, estimates
            limit = needed
        return None

    def _differences(self, code: Codes, among: Mask, size: int) -> NDArray[np.uint16]:
        """How many signs differ from the query's."""
        signs, query = self._signs[:, : len(among)], _signs_of(code[None])
        if size == len(among):
            return _hamming(signs, query)
        if size > len(among) * _GATHER_BELOW:
            return np.where(among, _hamming(signs, query), np.uint16(_OUTSIDE))
        differences, slots = np.full(len(among), _OUTSIDE, dtype=np.uint16), among.nonzero()[0]
        differences[slots] = _hamming(self._signs.take(slots, axis=1), query)
        return differences


def _signs_of(codes: Codes) -> NDArray[np.uint64]:
    """A row for each 64 dimensions, so that numpy runs along all the vectors at once."""
    rows, dimensions = codes.shape
    packed = np.zeros((rows, -(-dimensions // 64) * 8), dtype=np.uint8)
    packed[:, : -(-dimensions // 8)] = np.packbits(codes > 0, axis=1)
    return packed.view(np.uint64).T


def _hamming(signs: NDArray[np.uint64], query: NDArray[np.uint64]) -> NDArray[np.uint16]:
    total = np.empty(signs.shape[1], dtype=np.uint16)
    for start in range(0, len(total), _SIGNS_AT_ONCE):
        part = slice(start, start + _SIGNS_AT_ONCE)
        np.add.reduce(np.bitwise_count(signs[:, part] ^ query), dtype=np.uint16, out=total[part])
    return total


def _products(codes: Codes, code: Codes) -> Vectors:
    return np.asarray(numkong.dot(codes, code), dtype=np.float32).reshape(-1)
