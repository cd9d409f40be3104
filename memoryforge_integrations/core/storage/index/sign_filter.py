"""A prefilter that compares only the signs of vectors, and only in the query's largest dimensions.

A bit plane holds one bit for every vector, such as one dimension's sign. The query's largest sixth of
dimensions tell nearly as much as all of them do, since the signs of its small ones are mostly chance.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .slots import Mask, Slots, Subset

Codes: TypeAlias = NDArray[np.int8]
Planes: TypeAlias = NDArray[np.uint64]

_BIT_VALUES = (1 << np.arange(7, -1, -1)).astype(np.uint8)
_ROWS_AT_ONCE = 2048
_WORDS_AT_ONCE = 2048  # Of each plane, so that the intermediate arrays stay in the processor's cache.


class SignFilter:
    def __init__(self, codes: Codes) -> None:
        """The number of `codes` is a multiple of 64."""
        rows, dimensions = codes.shape
        self._octets = np.empty((dimensions, rows // 8), dtype=np.uint8)
        for start in range(0, rows, _ROWS_AT_ONCE):
            end = start + _ROWS_AT_ONCE
            self._octets[:, start // 8 : end // 8] = _packed(codes[start:end])
        self.compared = 63 if dimensions < 768 else 127 if dimensions < 1536 else 255

    def update(self, codes: Codes, slots: Slots) -> None:
        """Take up these slots of all the `codes`."""
        if added := len(codes) // 8 - self._octets.shape[1]:
            self._octets = np.pad(self._octets, ((0, 0), (0, added)))
        octets = np.unique(slots // 8) if len(slots) > 1 else slots // 8
        changed = codes.reshape(len(codes) // 8, -1)[octets]
        self._octets[:, octets] = _packed(changed.reshape(-1, codes.shape[1]))

    def compare(self, query: NDArray[np.float32], among: Subset) -> "SignAgreement":
        largest = np.abs(query).argpartition(-self.compared)[-self.compared :]
        largest = largest[query[largest].argsort()]  # The negative ones first.
        own, planes = query[largest] > 0, self._octets.view(np.uint64)
        negative, words = len(own) - np.count_nonzero(own), len(among.words)
        parts = []
        for start in range(0, words, _WORDS_AT_ONCE):
            agreeing = planes[largest, start : min(start + _WORDS_AT_ONCE, words)]
            np.invert(agreeing[:negative], out=agreeing[:negative])
            parts.append(_column_sums(agreeing))
        digits = parts[0] if len(parts) == 1 else list(np.hstack(parts))
        return SignAgreement(largest, own, digits, among.words)


class SignAgreement:
    """For each vector, how many compared signs agree with the query's: a plane for each binary digit."""

    def __init__(self, dimensions: Slots, own: Mask, digits: list[Planes], among: Planes) -> None:
        self._dimensions, self._own, self._digits, self._among = dimensions, own, digits, among

    def reached_by(self, count: int) -> int:
        """The greatest agreement that `count` of the selected vectors reach."""
        tied, agreement = self._among, 0
        for digit in reversed(self._digits):
            ahead = tied & digit
            if is_set := (found := int(np.bitwise_count(ahead).sum())) >= count:
                tied = ahead
            else:
                tied, count = tied ^ ahead, count - found
            agreement = 2 * agreement + is_set
        return agreement

    def at_least(self, agreement: int) -> Slots:
        reaching = self._among
        for position, digit in enumerate(self._digits):
            reaching = reaching & digit if agreement >> position & 1 else reaching | digit
        return np.unpackbits((reaching & self._among).view(np.uint8)).view(np.bool_).nonzero()[0]

    def of(self, codes: Codes) -> list[int]:
        agreements: list[int] = ((codes.take(self._dimensions, axis=1) > 0) == self._own).sum(axis=1).tolist()
        return agreements


def _packed(codes: Codes) -> NDArray[np.uint8]:
    positive = (codes > 0).view(np.uint8).reshape(-1, 8, codes.shape[1])
    octets: NDArray[np.uint8] = np.einsum("obd,b->od", positive, _BIT_VALUES).T  # Quicker than packbits.
    return octets


def _column_sums(planes: Planes) -> list[Planes]:
    """How many of 2**n - 1 planes have each bit set, the lowest digit first: a tree of binary adders."""
    used = (len(planes) + 1) // 2
    digits = [planes[:used]]  # Of several partial sums.
    while pairs := len(digits[0]) // 2:
        carry, used = planes[used : used + pairs], used + pairs
        for position, digit in enumerate(digits):
            one, other = digit[:pairs], digit[pairs:]
            # A full adder that needs no array of its own.
            other ^= one
            one ^= carry
            carry ^= other
            one |= other
            one ^= carry
            digits[position], carry = carry, one
        digits.append(carry)
    return [digit[0] for digit in digits]
