"""Arrays that are indexed by a memory's slot in a mirror."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]
Slots: TypeAlias = NDArray[np.intp]

ROWS_PER_WORD = 64


def fitting(values: NDArray[Any], size: int) -> NDArray[Any]:
    """`values`, with zeros added if it has fewer than `size` rows. It grows to whole words of bits."""
    if len(values) >= size:
        return values
    words = size * 5 // 4 // ROWS_PER_WORD + 1
    grown = np.zeros((words * ROWS_PER_WORD, *values.shape[1:]), dtype=values.dtype)
    grown[: len(values)] = values
    return grown
