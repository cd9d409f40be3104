"""Arrays that are indexed by a memory's slot in a mirror."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]
Slots: TypeAlias = NDArray[np.intp]


def fitting(values: NDArray[Any], size: int) -> NDArray[Any]:
    """`values`, with zeros added if it has fewer than `size` rows. It grows to a multiple of 8."""
    if len(values) >= size:
        return values
    grown = np.zeros((size * 5 // 32 * 8 + 64, *values.shape[1:]), dtype=values.dtype)
    grown[: len(values)] = values
    return grown
