"""Small stand-ins for vectors, which tell the few that may be nearest to a query from the rest.

A *sketch* is a vector rounded to a byte a dimension, with the *step* that it was rounded to. In a
large selection their signs are compared first.
"""

import math
from typing import NamedTuple, TypeAlias

import numkong
import numpy as np
from numpy.typing import NDArray

from ..embeddings import Vectors
from .arrays import Mask, Slots, fitting
from .signs import Signs

Codes: TypeAlias = NDArray[np.int8]

_ERROR_DEVIATIONS = 5
_GATHER_BELOW = 0.4  # Copying out a larger share of the rows costs more than scanning them all.
_SIGNS_FROM_ROWS = 4000
_SIGNS_FROM_DIMENSIONS = 256
_OUTSIDE = np.uint16(1000)  # Added to the differences of a slot that is not in the selection.
_WITNESSES = 10
_ROWS_PER_WITNESS = 20
_ROWS_PER_LISTED = 150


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
        self._signs: Signs | None = None
        self._searches = 0

    def reserve(self, size: int) -> None:
        if size > len(self._steps):
            self._codes, self._steps = fitting(self._codes, size), fitting(self._steps, size)

    def put(self, slots: Slots, sketches: Sketched) -> None:
        self.reserve(int(slots.max()) + 1)
        self._codes[slots], self._steps[slots] = sketches
        if self._signs:
            self._signs.update(self._codes, slots)

    def filled(self, size: int) -> Mask:
        self.reserve(size)
        return self._steps[:size] > 0

    def contenders(self, query: Vectors, among: Mask, count: int) -> tuple[Slots, Vectors]:
        """The slots that rounding leaves a chance to be among the nearest `count`, with their estimates."""
        (code,), (step,) = sketched(query[None])
        slots, estimates = self._by_signs(query, code, among, count) or self._estimated(
            code, among.nonzero()[0]
        )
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

    def _by_signs(self, query: Vectors, code: Codes, among: Mask, count: int) -> tuple[Slots, Vectors] | None:
        """A shortlist of those whose signs differ least. None where signs mislead, or do not pay."""
        size, witnesses = int(np.count_nonzero(among)), max(count, _WITNESSES)
        length = max(witnesses * _ROWS_PER_WITNESS, size // _ROWS_PER_LISTED)
        least = max(_SIGNS_FROM_ROWS, length * 4, len(among) // 20)
        balanced = 0.3 < np.count_nonzero(code > 0) / len(code) < 0.7  # Sparse vectors are not.
        balanced &= float(np.sum(query**4)) * len(query) < 6  # 3 if no few dimensions dominate.
        if len(code) < _SIGNS_FROM_DIMENSIONS or size < least or not balanced:
            return None
        self._searches += 1
        if (
            self._searches == 1
        ):  # Gathering the signs costs several scans, and a command may search only once.
            return None
        signs = self._signs = self._signs or Signs(self._codes)
        differences = signs.differences(query, len(among)).astype(np.uint16)
        if size < len(among):
            differences += ~among * _OUTSIDE
        limit = int(np.partition(differences, length)[length])
        while len(listed := (differences <= limit).nonzero()[0]) < size * _GATHER_BELOW:
            slots, estimates = self._estimated(code, listed)
            # The best so far show how many signs differ for a near vector. That number varies by chance,
            # and the root of how many are compared is about 2.5 standard deviations.
            shown = sorted(differences[slots[np.argpartition(estimates, -witnesses)[-witnesses:]]].tolist())
            needed = shown[witnesses * 3 // 4] + math.isqrt(signs.compared)
            if needed <= limit:
                return slots, estimates
            limit = needed
        return None


def _products(codes: Codes, code: Codes) -> Vectors:
    return np.asarray(numkong.dot(codes, code), dtype=np.float32).reshape(-1)
