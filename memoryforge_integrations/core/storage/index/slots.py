"""Arrays that are indexed by a memory's slot in a mirror."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]
Slots: TypeAlias = NDArray[np.intp]

ROWS_PER_WORD = 64


class Subset:
    """Some of the slots, in the forms that a search needs. Each is worked out once."""

    def __init__(self, mask: Mask) -> None:
        self.mask, self.size = mask, int(np.count_nonzero(mask))

    @functools.cached_property
    def words(self) -> NDArray[np.uint64]:
        """A bit for each slot."""
        octets = np.zeros(-(-len(self.mask) // ROWS_PER_WORD) * 8, dtype=np.uint8)
        octets[: -(-len(self.mask) // 8)] = np.packbits(self.mask)
        return octets.view(np.uint64)


def grown_to(values: NDArray[Any], size: int) -> NDArray[Any]:
    """`values`, with zeros added if it has fewer than `size` rows. It grows to whole words of bits."""
    if len(values) >= size:
        return values
    words = size * 5 // 4 // ROWS_PER_WORD + 1
    larger = np.zeros((words * ROWS_PER_WORD, *values.shape[1:]), dtype=values.dtype)
    larger[: len(values)] = values
    return larger
