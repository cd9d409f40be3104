"""Searching on SQLite, in a copy of a branch that this process keeps.

Each memory has a *slot*, its place in the arrays of the *facets*. A facet is loaded when a search
first needs it, and every search first applies what the database's log says has changed.
"""

import heapq
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..caches import Recent
from ..embeddings import Vectors
from ..filters import AllOf, AnyOf, Filter, Not, Selection
from .branch import Branch, Reader, chunks
from .facets import Facet, KindsAndExpiries, Mask, Matrix, MetadataColumn, Postings
from .tables import memories
from .vectors import VectorTable

F = TypeVar("F", bound=Facet)

_METADATA_KEYS = 32
_TOLERATED_WASTE = 1000
_LENGTH_BITS = 32


class Mirror:
    def __init__(self, branch: Branch) -> None:
        self._branch = branch
        self._lock = threading.Lock()
        self._reset()

    def nearest(
        self, reader: Reader, table: VectorTable, query: Vectors, selection: Selection, count: int
    ) -> dict[str, float]:
        with self._following(reader) as reader:
            matrix = self._matrix_of(reader, table)
            selected = self._selected(reader, selection, np.ones(len(self._ids), dtype=np.bool_))
            self._ask_again(reader, matrix, np.flatnonzero(selected & ~matrix.filled(len(selected))).tolist())
            slots = np.flatnonzero(selected & matrix.filled(len(selected)))
            return self._best(slots, matrix.cosines(query, slots), count)

    def cosines(
        self, reader: Reader, table: VectorTable, query: Vectors, ids: Sequence[str]
    ) -> dict[str, float]:
        with self._following(reader) as reader:
            matrix = self._matrix_of(reader, table)
            filled = matrix.filled(len(self._ids))
            slots = {id: slot for id in ids if (slot := self._slots.get(id)) is not None and filled[slot]}
            cosines = matrix.cosines(query, np.array(list(slots.values()), dtype=np.intp))
        return dict(zip(slots, cosines.tolist(), strict=True))

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        with self._following(reader) as reader:
            postings = self._current(reader, self._postings)
            readable = self._rows.readable(len(self._ids))
            counts = [int(np.count_nonzero(readable[postings.slots_with(term)])) for term in terms]
        return int(np.count_nonzero(readable)), counts

    def covering(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        with self._following(reader) as reader:
            postings = self._current(reader, self._postings)
            covered = np.zeros(len(self._ids), dtype=np.int64)
            for term, weight in weights.items():
                covered[postings.slots_with(term)] += weight
            slots = np.flatnonzero(self._selected(reader, selection, covered > 0))
            return list(self._best(slots, (covered[slots] << _LENGTH_BITS) - postings.lengths[slots], count))

    def _reset(self) -> None:
        self._ids: list[str] = []
        self._slots: dict[str, int] = {}
        self._rows = KindsAndExpiries()
        self._postings = Postings()
        self._matrix: Matrix | None = None
        self._columns: Recent[MetadataColumn] = Recent(_METADATA_KEYS)

    @contextmanager
    def _following(self, reader: Reader) -> Iterator[Reader]:
        with self._lock:
            if (known := self._rows.head) and not reader.head.continues(known):
                # Most likely another thread read the clock later and got here first.
                reader = self._branch.reader(reader.connection)
            waste = max(self._rows.deletions, self._postings.superseded)
            if not reader.head.continues(known) or waste > len(self._ids) // 2 + _TOLERATED_WASTE:
                self._reset()
            self._current(reader, self._rows)
            yield reader

    def _current(self, reader: Reader, facet: F) -> F:
        head, known = reader.head, facet.head
        if head == known:
            return facet
        if known and head.continues(known):
            wanted = head.changed_since(known, memories)
        else:
            facet.clear()
            wanted = head.sees(memories)
        for id, *values in reader.connection.execute(facet.query().where(wanted)):
            if (slot := self._slots.setdefault(id, len(self._ids))) == len(self._ids):
                self._ids.append(id)
            facet.put(slot, values)
        facet.head = head
        return facet

    def _matrix_of(self, reader: Reader, table: VectorTable) -> Matrix:
        if self._matrix is None or self._matrix.table != table:
            self._matrix = Matrix(table)
        return self._current(reader, self._matrix)

    def _ask_again(self, reader: Reader, matrix: Matrix, slots: Sequence[int]) -> None:
        """A lesson gets its vector after it is written, on whichever branch searches first, and in no log."""
        for ids in chunks([self._ids[slot] for slot in slots]):
            query = matrix.query().where(reader.head.sees(memories), memories.c.id.in_(ids))
            for id, *values in reader.connection.execute(query):
                matrix.put(self._slots[id], values)

    def _selected(self, reader: Reader, selection: Selection, among: Mask) -> Mask:
        selected = among & self._rows.readable(len(among), selection.kinds)
        if selection.filter is not None:
            selected &= self._passing(reader, selection.filter, len(among))
        return selected

    def _passing(self, reader: Reader, filter: Filter, size: int) -> Mask:
        if isinstance(filter, AllOf | AnyOf):
            join = np.logical_and if isinstance(filter, AllOf) else np.logical_or
            joined: Mask = join.reduce([self._passing(reader, part, size) for part in filter.parts])
            return joined
        if isinstance(filter, Not):
            return ~self._passing(reader, filter.part, size)
        column = self._columns.obtain(filter.key, lambda: MetadataColumn(filter.key))
        return self._current(reader, column).passing(filter, size)

    def _best(self, slots: NDArray[np.intp], values: NDArray[Any], count: int) -> dict[str, float]:
        if len(slots) > count:
            kept = values >= np.partition(values, -count)[-count]
            slots, values = slots[kept], values[kept]
        pairs = zip((-values).tolist(), map(self._ids.__getitem__, slots.tolist()), strict=True)
        return {id: -negated for negated, id in heapq.nsmallest(count, pairs)}
