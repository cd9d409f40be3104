"""The parts of a mirror. Each keeps one aspect of every memory in arrays, by the memory's slot."""

from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, select

from .. import clock
from ..embeddings import Vectors
from ..filters import MISSING, Condition, Key, OneOf, canonical, value_at
from .branch import Head
from .tables import memories, microseconds
from .vectors import VectorTable

Mask: TypeAlias = NDArray[np.bool_]

_NEVER = np.iinfo(np.int64).max
_GATHER_BELOW = 0.2  # Copying out a larger share of the matrix costs more than multiplying all of it.


def _fitting(values: NDArray[Any], size: int) -> NDArray[Any]:
    """`values`, with zeros added if it has fewer than `size` rows."""
    if len(values) >= size:
        return values
    grown = np.zeros((size * 5 // 4 + 64, *values.shape[1:]), dtype=values.dtype)
    grown[: len(values)] = values
    return grown


class Facet(ABC):
    head: Head | None

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.head = None

    @abstractmethod
    def query(self) -> Select[Any]:
        """Selects each memory's id, then the values that `put` takes. A deleted memory's are all None."""

    @abstractmethod
    def put(self, slot: int, values: Sequence[Any]) -> None: ...


class KindsAndExpiries(Facet):
    def clear(self) -> None:
        super().clear()
        self.deletions = 0
        self._codes: dict[str, int] = {}
        self._kinds = np.zeros(0, dtype=np.int16)
        self._expiries = np.zeros(0, dtype=np.int64)

    def query(self) -> Select[Any]:
        return select(memories.c.id, memories.c.kind, memories.c.expires_at)

    def put(self, slot: int, values: Sequence[Any]) -> None:
        kind, expires_at = values
        self._make_room(slot + 1)
        if kind is None:
            self.deletions += 1
            self._expiries[slot] = 0
        else:
            self._kinds[slot] = self._codes.setdefault(kind, len(self._codes))
            self._expiries[slot] = microseconds(expires_at) if expires_at else _NEVER

    def readable(self, size: int, kinds: Collection[str] | None = None) -> Mask:
        self._make_room(size)
        readable = self._expiries[:size] > microseconds(clock.now())
        for kind, code in self._codes.items():
            if kinds is not None and kind not in kinds:
                readable &= self._kinds[:size] != code
        return readable

    def _make_room(self, size: int) -> None:
        self._kinds, self._expiries = _fitting(self._kinds, size), _fitting(self._expiries, size)


class Matrix(Facet):
    def __init__(self, table: VectorTable) -> None:
        self.table = table
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self._vectors = np.zeros((0, self.table.dimensions), dtype=np.float32)
        self._filled = np.zeros(0, dtype=np.bool_)

    def query(self) -> Select[Any]:
        vectors = self.table.table
        return select(memories.c.id, vectors.c.embedding).outerjoin(vectors, self.table.of_memories())

    def put(self, slot: int, values: Sequence[Any]) -> None:
        (vector,) = values
        self._filled = _fitting(self._filled, slot + 1)
        self._filled[slot] = vector is not None
        if vector is not None:
            self._vectors = _fitting(self._vectors, slot + 1)
            self._vectors[slot] = vector

    def filled(self, size: int) -> Mask:
        return _fitting(self._filled, size)[:size]

    def cosines(self, query: Vectors, slots: NDArray[np.intp]) -> Vectors:
        """The cosines of these filled slots."""
        if len(slots) <= len(self._vectors) * _GATHER_BELOW:
            return self._vectors[slots] @ query
        return (self._vectors[: slots.max() + 1] @ query)[slots]


class Postings(Facet):
    """An inverted index. Its lists only grow: they name *entries*, and a new text is a new entry."""

    def clear(self) -> None:
        super().clear()
        self.superseded = 0
        self.lengths = np.zeros(0, dtype=np.int64)
        self._lists: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._entries = 0
        self._entry_of_slot = np.zeros(0, dtype=np.int32)  # Entries count from 1.
        self._slot_of_entry = np.zeros(0, dtype=np.intp)  # -1 once superseded.

    def query(self) -> Select[Any]:
        return select(memories.c.id, memories.c.terms)

    def put(self, slot: int, values: Sequence[Any]) -> None:
        terms = values[0] or ""
        self._entries = entry = self._entries + 1
        self._entry_of_slot = _fitting(self._entry_of_slot, slot + 1)
        self._slot_of_entry = _fitting(self._slot_of_entry, entry + 1)
        self.lengths = _fitting(self.lengths, slot + 1)
        if earlier := self._entry_of_slot[slot]:
            self._slot_of_entry[earlier] = -1
            self.superseded += 1
        self._entry_of_slot[slot], self._slot_of_entry[entry], self.lengths[slot] = entry, slot, len(terms)
        for term in set(terms.split()):
            self._lists[term].append(entry)

    def slots_with(self, term: str) -> NDArray[np.intp]:
        slots = self._slot_of_entry[np.array(self._lists.get(term, ()), dtype=np.intp)]
        return slots[slots >= 0] if self.superseded else slots


class MetadataColumn(Facet):
    """The values of one key, each distinct one kept once, so that a condition is tested once for each."""

    def __init__(self, key: Key) -> None:
        self._key = key
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self._values: list[Any] = []
        self._codes: dict[str, int] = {}  # A value's place in `_values`, counting from 1.
        self._column = np.zeros(0, dtype=np.int32)  # 0 where the key is missing.

    def query(self) -> Select[Any]:
        return select(memories.c.id, memories.c.metadata)

    def put(self, slot: int, values: Sequence[Any]) -> None:
        value, code = value_at(values[0] or {}, self._key), 0
        if value is not MISSING:
            code = self._codes.setdefault(canonical(value), len(self._values) + 1)
            if code > len(self._values):
                self._values.append(value)
        self._column = _fitting(self._column, slot + 1)
        self._column[slot] = code

    def passing(self, condition: Condition, size: int) -> Mask:
        accepted = np.zeros(len(self._values) + 1, dtype=np.bool_)
        if isinstance(condition, OneOf):
            accepted[[self._codes[value] for value in condition.values if value in self._codes]] = True
        else:
            accepted[1:] = [condition.accepts(value) for value in self._values]
        passing: Mask = accepted[_fitting(self._column, size)[:size]]
        return passing
