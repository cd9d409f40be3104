"""Searching on SQLite, in a copy of a branch that this process keeps.

Each memory has a *slot*, its place in the arrays of the *facets*. A facet is loaded when a search
first needs it, and every search first applies what the database's log says has changed.
"""

import heapq
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from ..caches import Recent
from ..filters import AllOf, AnyOf, Filter, Not, Selection
from . import segments
from .arrays import Mask, Slots
from .branch import MAIN, Branch, Reader, chunks
from .facets import Facet, KindsAndExpiries, Matrix, MetadataColumn, Postings, pages
from .measuring import Found, Probe, measured
from .tables import memories
from .vectors import VectorTable

F = TypeVar("F", bound=Facet)

_METADATA_KEYS = 32
_TOLERATED_WASTE = 1000
_LENGTH_BITS = 32
_MOST_NEAR_TIES = 10_000  # Rows that rounding cannot tell from the best are read, to be scored exactly.


class Mirror:
    def __init__(self, branch: Branch, table_in_use: Callable[[Connection], VectorTable | None]) -> None:
        self._branch, self._table_in_use = branch, table_in_use
        self._lock = threading.Lock()
        self._reset()

    def nearest(self, reader: Reader, probe: Probe, selection: Selection, count: int) -> list[Found]:
        with self._following(reader) as reader:
            matrix, size = self._matrix_of(reader, probe.table), len(self._ids)
            selected = self._selected(reader, selection, size)
            if (lacking := selected & ~matrix.sketches.filled(size)).any():
                self._ask_again(reader, matrix, lacking.nonzero()[0].tolist())
                selected &= matrix.sketches.filled(size)
            ids = self._best(
                *matrix.sketches.contenders(probe.vector, selected, count), count + _MOST_NEAR_TIES
            )
        return [found for found in measured(reader, probe, ids, count) if found.cosine is not None]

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
            covered = np.zeros(len(self._ids), dtype=np.int32)
            for term, weight in weights.items():
                covered[postings.slots_with(term)] += weight
            slots = (self._selected(reader, selection, len(covered)) & (covered > 0)).nonzero()[0]
            ranks = (covered[slots].astype(np.int64) << _LENGTH_BITS) - postings.lengths[slots]
            return self._best(slots, ranks, count)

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
            if reader.head == self._rows.head and not self._is_wasteful():
                yield reader
                return
            if (known := self._rows.head) and not reader.head.continues(known):
                # Most likely another thread read the clock later and got here first.
                reader = self._branch.reader(reader.connection)
            if not reader.head.continues(known) or self._is_wasteful():
                self._reset()
                self._restore(reader)
            self._current(reader, self._rows)
            yield reader

    def _is_wasteful(self) -> bool:
        return max(self._rows.deletions, self._postings.superseded) > len(self._ids) // 2 + _TOLERATED_WASTE

    def _restore(self, reader: Reader) -> None:
        if self._branch.name != MAIN or (table := self._table_in_use(reader.connection)) is None:
            return
        matrix, head = Matrix(table), None
        for segment in segments.saved(reader, table):
            slots, head = self._slots_of(segment.ids), segment.head
            self._rows.put(slots, (segment.kinds, segment.expiries))
            matrix.sketches.reserve(segment.total)
            matrix.sketches.put(slots, segment.sketches)
        if not reader.head.continues(head):
            self._reset()
            return
        self._matrix, self._rows.head, matrix.head = matrix, head, head
        self._rows.deletions = 0  # Starting again would only bring these back.

    def _current(self, reader: Reader, facet: F) -> F:
        head, known = reader.head, facet.head
        if head == known:
            return facet
        if not head.continues(known):
            facet.clear()
        for ids, *columns in pages(reader, facet.query, facet.head):
            facet.put(self._slots_of(ids), columns)
        facet.head = head
        return facet

    def _slots_of(self, ids: Sequence[str]) -> Slots:
        known, size = self._slots, len(self._ids)
        slots = list(map(known.setdefault, ids, range(size, size + len(ids))))
        if len(known) == size + len(ids):
            self._ids += ids
            return np.arange(size, len(known))
        for place, id in enumerate(ids):
            if slots[place] >= size:  # A new id. Close the gaps that the known ones left.
                slots[place] = known[id] = len(self._ids)
                self._ids.append(id)
        return np.array(slots, dtype=np.intp)

    def _matrix_of(self, reader: Reader, table: VectorTable) -> Matrix:
        if self._matrix is None or self._matrix.table != table:
            self._matrix = Matrix(table)
        return self._current(reader, self._matrix)

    def _ask_again(self, reader: Reader, matrix: Matrix, slots: Sequence[int]) -> None:
        """A lesson gets its vector after it is written, on whichever branch searches first, and in no log."""
        for ids in chunks([self._ids[slot] for slot in slots]):
            query = matrix.query.where(reader.head.sees(memories), memories.c.id.in_(ids))
            if rows := reader.connection.execute(query).all():
                held, *columns = zip(*rows, strict=True)
                matrix.put(self._slots_of(held), columns)

    def _selected(self, reader: Reader, selection: Selection, size: int) -> Mask:
        selected = self._rows.readable(size, selection.kinds)
        if selection.filter is not None:
            selected &= self._passing(reader, selection.filter, size)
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

    def _best(self, slots: Slots, values: NDArray[Any], count: int) -> list[str]:
        """The ids with the `count` greatest values, in no order. Of equals, the first ids are taken."""
        if len(slots) <= count:
            return [self._ids[slot] for slot in slots.tolist()]
        least = np.partition(values, -count)[-count]
        above = [self._ids[slot] for slot in slots[values > least].tolist()]
        tied = map(self._ids.__getitem__, slots[values == least].tolist())
        return above + heapq.nsmallest(count - len(above), tied)
