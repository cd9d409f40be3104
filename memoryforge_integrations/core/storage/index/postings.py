"""Posting lists: for each term, the numbers of the texts that hold it.

Making a Python object of every term would take most of the time, so a term is known by a 48-bit hash, its
key, which numpy works out from its bytes.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rows.branch import chunks

_POSITION_BITS = (
    16  # What a key leaves of 64 bits, for its text's position among those that are indexed together.
)
_TEXTS_HASHED_AT_ONCE = 1024  # So that the intermediate arrays stay in the processor's cache.
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], dtype=np.uint64)


class PostingLists:
    """Texts are terms joined by spaces, and are numbered from 1.

    They are indexed in bulk, when a search needs them or over `most_pending` characters are waiting.
    """

    def __init__(self, most_pending: int) -> None:
        self._most_pending = most_pending
        self._lists: defaultdict[int, bytearray] = defaultdict(bytearray)  # Of int32.
        self._indexed = 0
        self._pending: list[str] = []
        self._pending_characters = 0

    @property
    def vocabulary(self) -> int:
        return len(self._lists)

    def add(self, texts: Sequence[str]) -> NDArray[np.intp]:
        """Returns their numbers."""
        first = self._indexed + len(self._pending) + 1
        self._pending += texts
        self._pending_characters += sum(map(len, texts))
        if self._pending_characters > self._most_pending:
            self._index_pending()
        return np.arange(first, first + len(texts))

    def holding(self, term: str) -> NDArray[np.intp]:
        if self._pending:
            self._index_pending()
        return np.frombuffer(self._lists.get(_key(term), b""), dtype=np.int32).astype(np.intp)

    def _index_pending(self) -> None:
        for texts in chunks(self._pending, 2**_POSITION_BITS):
            self._index(texts)
        self._pending, self._pending_characters = [], 0

    def _index(self, texts: Sequence[str]) -> None:
        keys, positions = _sorted_pairs(texts)
        numbers, starts = positions + np.int32(self._indexed + 1), _starts_a_run(keys).nonzero()[0]
        stretches = pairwise([*starts.tolist(), len(keys)])
        for key, (start, end) in zip(keys[starts].tolist(), stretches, strict=True):
            self._lists[key] += numbers[start:end].tobytes()
        self._indexed += len(texts)


def _sorted_pairs(texts: Sequence[str]) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """Each distinct pair of a key and the position of a text that holds it."""
    pairs = np.concatenate([_keys(" ".join(some)) for some in chunks(texts, _TEXTS_HASHED_AT_ONCE)])
    pairs <<= _POSITION_BITS
    pairs |= np.arange(len(texts), dtype=np.uint32).repeat([text.count(" ") + 1 for text in texts])
    pairs.sort()
    pairs = pairs[_starts_a_run(pairs)]
    positions = pairs.astype(np.int32) & 2**_POSITION_BITS - 1
    pairs >>= _POSITION_BITS  # In place: the process would keep the memory that a copy took.
    return pairs, positions


def _starts_a_run(values: NDArray[np.uint64]) -> NDArray[np.bool_]:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _key(term: str) -> int:
    encoded, state = term.encode(), 0
    for start in range(0, len(encoded), 8):
        state = _mixed(state ^ int.from_bytes(encoded[start : start + 8], "little"))
    return state >> _POSITION_BITS


def _keys(terms: str) -> NDArray[np.uint64]:
    """The `_key` of each."""
    octets = np.frombuffer(f" {terms} ".encode() + bytes(8), dtype=np.uint8)
    eight_from = np.ndarray(len(octets) - 7, dtype="<u8", buffer=octets, strides=(1,))
    spaces = (octets == ord(" ")).nonzero()[0]
    starts, lengths = spaces[:-1] + 1, np.diff(spaces) - 1
    states = np.zeros(len(starts), dtype=np.uint64)
    unfinished = np.arange(len(starts))
    while len(unfinished):
        read = eight_from[starts] & _FIRST_BYTES.take(lengths, mode="clip")
        states[unfinished] = _mixed(states[unfinished] ^ read)
        longer = lengths > 8
        unfinished, starts, lengths = unfinished[longer], starts[longer] + 8, lengths[longer] - 8
    states >>= _POSITION_BITS
    return states


def _mixed(state: Any) -> Any:
    """Spreads each of 64 bits over all of them, in an integer or an array."""
    for _ in range(2):
        state = (state ^ state >> 32) * 0x9E3779B97F4A7C15 & 2**64 - 1
    return state
