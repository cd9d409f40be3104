"""An inverted index: for each term, the numbers of the texts that hold it.

Making an object of every term would take most of the time, so a term is known by a *key* that numpy
works out from its bytes. That is a hash of 48 bits, like the one that stands for a long word in `terms`.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .branch import chunks

_PLACE_BITS = 16  # What a key leaves of 64 bits, for its text's place among those that are filed together.
_MOST_UNFILED_CHARACTERS = 4_000_000
_TEXTS_HASHED_AT_ONCE = 1024  # So that the intermediate arrays stay in the processor's cache.
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], dtype=np.uint64)


class TermLists:
    """Texts are terms joined by spaces, and are numbered from 1. They are filed when a search needs them."""

    def __init__(self) -> None:
        self._lists: defaultdict[int, bytearray] = defaultdict(bytearray)  # Of int32.
        self._filed = 0
        self._unfiled: list[str] = []
        self._unfiled_characters = 0

    @property
    def vocabulary(self) -> int:
        return len(self._lists)

    def add(self, texts: Sequence[str]) -> None:
        self._unfiled += texts
        self._unfiled_characters += sum(map(len, texts))
        if self._unfiled_characters > _MOST_UNFILED_CHARACTERS:
            self._file_all()

    def holding(self, term: str) -> NDArray[np.intp]:
        if self._unfiled:
            self._file_all()
        return np.frombuffer(self._lists.get(_key(term), b""), dtype=np.int32).astype(np.intp)

    def _file_all(self) -> None:
        for texts in chunks(self._unfiled, 2**_PLACE_BITS):
            self._file(texts)
        self._unfiled, self._unfiled_characters = [], 0

    def _file(self, texts: Sequence[str]) -> None:
        pairs = np.concatenate([_keys(" ".join(some)) for some in chunks(texts, _TEXTS_HASHED_AT_ONCE)])
        pairs <<= _PLACE_BITS
        pairs |= np.arange(len(texts), dtype=np.uint16).repeat([text.count(" ") + 1 for text in texts])
        pairs.sort()
        pairs = pairs[_starts_a_run(pairs)]
        numbers = (pairs.astype(np.uint16) + np.int32(self._filed + 1)).data
        pairs >>= _PLACE_BITS
        starts = _starts_a_run(pairs).nonzero()[0]
        stretches = pairwise([*starts.tolist(), len(pairs)])
        for key, (start, end) in zip(pairs[starts].tolist(), stretches, strict=True):
            self._lists[key] += numbers[start:end]
        self._filed += len(texts)


def _starts_a_run(values: NDArray[np.uint64]) -> NDArray[np.bool_]:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _key(term: str) -> int:
    encoded, state = term.encode(), 0
    for start in range(0, len(encoded), 8):
        state = _mixed(state ^ int.from_bytes(encoded[start : start + 8], "little"))
    return state >> _PLACE_BITS


def _keys(terms: str) -> NDArray[np.uint64]:
    """The `_key` of each."""
    octets = np.frombuffer(f" {terms} ".encode() + bytes(8), dtype=np.uint8)
    eight_from = np.ndarray(len(octets) - 7, dtype="<u8", buffer=octets, strides=(1,))
    spaces = (octets == ord(" ")).nonzero()[0]
    starts, ends = spaces[:-1] + 1, spaces[1:]
    states = np.zeros(len(starts), dtype=np.uint64)
    unfinished = np.arange(len(starts))
    while len(unfinished):
        read = eight_from[starts] & _FIRST_BYTES.take(ends - starts, mode="clip")
        states[unfinished] = _mixed(states[unfinished] ^ read)
        longer = ends - starts > 8
        unfinished, starts, ends = unfinished[longer], starts[longer] + 8, ends[longer]
    states >>= _PLACE_BITS
    return states


def _mixed(state: Any) -> Any:
    """Spreads each of 64 bits over all of them, in an integer or an array."""
    for _ in range(2):
        state = (state ^ state >> 32) * 0x9E3779B97F4A7C15 & 2**64 - 1
    return state
