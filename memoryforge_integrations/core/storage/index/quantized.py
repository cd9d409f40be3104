"""Small stand-ins for vectors, which tell the few that may be nearest to a query from the rest.

A *sketch* is a vector rounded to a byte a dimension, with the *step* that it was rounded to. In a
large selection their signs are compared first.
"""

import math
from typing import NamedTuple

import numkong
import numpy as np

from ...embeddings import Vectors
from .sign_filter import Codes, Signs
from .slots import Mask, Slots, Subset, fitting

_ERROR_DEVIATIONS = 5
_GATHER_BELOW = 0.4  # Copying out a larger share of the rows costs more than scanning them all.
_SIGNS_FROM_ROWS = 4000
_SIGNS_FROM_DIMENSIONS = 256
_WITNESSES = 10
_ROWS_PER_WITNESS = 20
_ROWS_PER_LISTED = 200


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
        self._filled = np.zeros(0, dtype=np.bool_)
        self._signs: Signs | None = None
        self._searches = 0

    def reserve(self, size: int) -> None:
        if size > len(self._steps):
            self._codes, self._steps = fitting(self._codes, size), fitting(self._steps, size)
            self._filled = fitting(self._filled, size)

    def put(self, slots: Slots, sketches: Sketched) -> None:
        self.reserve(int(slots.max()) + 1)
        self._codes[slots], self._steps[slots] = sketches
        self._filled[slots] = sketches.steps > 0
        if self._signs:
            self._signs.update(self._codes, slots)

    def filled(self, size: int) -> Mask:
        self.reserve(size)
        return self._filled[:size]

    def contenders(self, query: Vectors, among: Subset, count: int) -> tuple[Slots, Vectors]:
        """The slots that rounding leaves a chance to be among the nearest `count`, with their estimates."""
        step = float(np.abs(query).max()) / 127
        code = np.rint(query / step).astype(np.int8)
        listed = self._by_signs(query, code, among, count)
        slots, estimates = listed or self._estimated(code, among.mask.nonzero()[0])
        if len(slots) <= count:
            return slots, estimates
        best = estimates.argpartition(-count)[-count:]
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

    def _by_signs(
        self, query: Vectors, code: Codes, among: Subset, count: int
    ) -> tuple[Slots, Vectors] | None:
        """A shortlist of those whose signs agree most. None where signs mislead, or do not pay."""
        size, witnesses = among.size, max(count, _WITNESSES)
        length = max(witnesses * _ROWS_PER_WITNESS, size // _ROWS_PER_LISTED)
        least = max(_SIGNS_FROM_ROWS, length * 4, len(among.mask) // 20)
        if len(code) < _SIGNS_FROM_DIMENSIONS or size < least or not _is_balanced(query, code):
            return None
        self._searches += 1
        # Gathering the signs costs several scans, and a command may search only once.
        if self._searches == 1:
            return None
        signs = self._signs = self._signs or Signs(self._codes)
        tally = signs.tally(query, among)
        bar = tally.reached_by(length)
        while len(listed := tally.at_least(bar)) < size * _GATHER_BELOW:
            slots, estimates = self._estimated(code, listed)
            # The best so far show how many signs agree for a near vector. That number varies by chance,
            # and the root of how many are compared is about 2.5 standard deviations.
            shown = sorted(tally.of(self._codes[slots[estimates.argpartition(-witnesses)[-witnesses:]]]))
            needed = max(shown[witnesses // 4] - math.isqrt(signs.compared), 0)
            if needed >= bar:
                return slots, estimates
            bar = needed
        return None


def _is_balanced(query: Vectors, code: Codes) -> bool:
    """False for a sparse vector, and for one that a few dimensions dominate."""
    squares = query * query
    kurtosis = float(squares @ squares) * len(query)  # 3 for a normal distribution.
    return 0.3 < int(np.count_nonzero(code > 0)) / len(code) < 0.7 and kurtosis < 6


def _products(codes: Codes, code: Codes) -> Vectors:
    return np.asarray(numkong.dot(codes, code), dtype=np.float32).reshape(-1)
