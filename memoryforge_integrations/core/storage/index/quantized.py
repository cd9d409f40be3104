"""Quantised vectors, which narrow a search to the few whose exact vectors are worth reading.

A vector is rounded to one byte a dimension (its codes), and keeps the step that it was rounded to. In a
large selection, `sign_filter.py` first narrows the search further.
"""

import math
from typing import NamedTuple

import numkong
import numpy as np

from ...embeddings import Vectors
from .sign_filter import Codes, SignFilter
from .slots import Mask, Slots, Subset, grown_to

_ERROR_DEVIATIONS = 5
_GATHER_BELOW = 0.4  # Copying out a larger share of the rows costs more than scanning them all.
_SIGNS_FROM_ROWS = 4000
_SIGNS_FROM_DIMENSIONS = 256
_LEAST_SAMPLE = 10
_ROWS_PER_SAMPLED = 20
_ROWS_PER_LISTED = 200


class QuantizedVectors(NamedTuple):
    codes: Codes
    steps: Vectors  # 0 where there is no vector.


def quantize(vectors: Vectors) -> QuantizedVectors:
    steps = np.abs(vectors).max(axis=1) / np.float32(127)
    return QuantizedVectors(np.rint(vectors / np.maximum(steps, 1e-30)[:, None]).astype(np.int8), steps)


class QuantizedMatrix:
    """The quantised vector of every slot."""

    def __init__(self, dimensions: int) -> None:
        self._codes = np.zeros((0, dimensions), dtype=np.int8)
        self._steps = np.zeros(0, dtype=np.float32)
        self._filled = np.zeros(0, dtype=np.bool_)
        self._sign_filter: SignFilter | None = None
        self._searches = 0

    def reserve(self, size: int) -> None:
        if size > len(self._steps):
            self._codes, self._steps = grown_to(self._codes, size), grown_to(self._steps, size)
            self._filled = grown_to(self._filled, size)

    def put(self, slots: Slots, quantized: QuantizedVectors) -> None:
        self.reserve(int(slots.max()) + 1)
        self._codes[slots], self._steps[slots] = quantized
        self._filled[slots] = quantized.steps > 0
        if self._sign_filter:
            self._sign_filter.update(self._codes, slots)

    def filled(self, size: int) -> Mask:
        self.reserve(size)
        return self._filled[:size]

    def possibly_nearest(self, query: Vectors, among: Subset, count: int) -> tuple[Slots, Vectors]:
        """The slots that may be among the nearest `count`, given the rounding error, with their estimates."""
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
        """A shortlist of the vectors whose signs agree most with the query's.

        None where signs would mislead or would save no time.
        """
        size, sample = among.size, max(count, _LEAST_SAMPLE)
        length = max(sample * _ROWS_PER_SAMPLED, size // _ROWS_PER_LISTED)
        least = max(_SIGNS_FROM_ROWS, length * 4, len(among.mask) // 20)
        if len(code) < _SIGNS_FROM_DIMENSIONS or size < least or not _is_balanced(query, code):
            return None
        self._searches += 1
        # Gathering the signs costs several scans, and a command may search only once.
        if self._searches == 1:
            return None
        signs = self._sign_filter = self._sign_filter or SignFilter(self._codes)
        agreement = signs.compare(query, among)
        threshold = agreement.reached_by(length)
        while len(listed := agreement.at_least(threshold)) < size * _GATHER_BELOW:
            slots, estimates = self._estimated(code, listed)
            # The best so far show how many signs agree for a near vector. That number varies by chance,
            # and the root of how many are compared is about 2.5 standard deviations.
            shown = sorted(agreement.of(self._codes[slots[estimates.argpartition(-sample)[-sample:]]]))
            needed = max(shown[sample // 4] - math.isqrt(signs.compared), 0)
            if needed >= threshold:
                return slots, estimates
            threshold = needed
        return None


def _is_balanced(query: Vectors, code: Codes) -> bool:
    """False for a sparse vector, and for one that a few dimensions dominate."""
    squares = query * query
    kurtosis = float(squares @ squares) * len(query)  # 3 for a normal distribution.
    return 0.3 < int(np.count_nonzero(code > 0)) / len(code) < 0.7 and kurtosis < 6


def _products(codes: Codes, code: Codes) -> Vectors:
    return np.asarray(numkong.dot(codes, code), dtype=np.float32).reshape(-1)
