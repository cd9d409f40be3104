"""The signs of many vectors, kept so that a query reads only the dimensions that matter most to it.

A *plane* holds one dimension's sign for every vector, a bit each. The query's largest third of
dimensions tell as much as all of them do, since the signs of its small ones are mostly chance.
"""

import numpy as np
from numpy.typing import NDArray

from .arrays import Slots

_PLACES = (1 << np.arange(7, -1, -1)).astype(np.uint8)
_MOST_COMPARED = 255
_ROWS_AT_ONCE = 2048
_BYTES_AT_ONCE = 16_384  # Of each plane, so that the intermediate arrays stay small.


class Signs:
    def __init__(self, codes: NDArray[np.int8]) -> None:
        """The number of `codes` is a multiple of 8."""
        rows, dimensions = codes.shape
        self._planes = np.empty((dimensions, rows // 8), dtype=np.uint8)
        for start in range(0, rows, _ROWS_AT_ONCE):
            end = start + _ROWS_AT_ONCE
            self._planes[:, start // 8 : end // 8] = _planes_of(codes[start:end])
        self.compared = min(2 ** (max(dimensions // 3, 2).bit_length() - 1) - 1, _MOST_COMPARED)

    def update(self, codes: NDArray[np.int8], slots: Slots) -> None:
        """Take up these slots of all the `codes`."""
        if added := len(codes) // 8 - self._planes.shape[1]:
            self._planes = np.pad(self._planes, ((0, 0), (0, added)))
        octets = np.unique(slots // 8) if len(slots) > 1 else slots // 8
        self._planes[:, octets] = _planes_of(
            codes.reshape(len(codes) // 8, -1)[octets].reshape(-1, codes.shape[1])
        )

    def differences(self, query: NDArray[np.float32], size: int) -> NDArray[np.uint8]:
        """For each of the first `size` vectors, how many of the compared signs are not the query's."""
        largest = np.argsort(np.abs(query))[-self.compared :]
        own = (query[largest] > 0).astype(np.uint8)[:, None] * np.uint8(255)
        counts, end = [], -(-size // 8)
        for start in range(0, end, _BYTES_AT_ONCE):
            planes = self._planes[largest, start : min(start + _BYTES_AT_ONCE, end)]
            counts.append(_column_sums(np.bitwise_xor(planes, own, out=planes)))
        return np.concatenate(counts)[:size]


def _planes_of(codes: NDArray[np.int8]) -> NDArray[np.uint8]:
    positive = (codes > 0).view(np.uint8).reshape(-1, 8, codes.shape[1])
    planes: NDArray[np.uint8] = np.einsum("obd,b->od", positive, _PLACES).T  # Quicker than packbits.
    return planes


def _column_sums(planes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """How many of 2**n - 1 planes have each bit set: a tree of binary adders, run on whole planes."""
    used = (len(planes) + 1) // 2
    digits = [planes[:used]]  # Of several partial sums, the least significant first.
    while pairs := len(digits[0]) // 2:
        carry, used = planes[used : used + pairs], used + pairs
        for place, digit in enumerate(digits):
            one, other = digit[:pairs], digit[pairs:]
            # A full adder that needs no array of its own.
            other ^= one
            one ^= carry
            carry ^= other
            one |= other
            one ^= carry
            digits[place], carry = carry, one
        digits.append(carry)
    total = np.unpackbits(digits.pop())
    while digits:
        total += total
        total += np.unpackbits(digits.pop())
    return total
