"""Searching in a copy of a branch that this process keeps.

Each memory has a *slot*, its place in the arrays of the *facets*. A facet is loaded when a search
first needs it, and every search first applies what the database's log says has changed.
"""

import functools
import heapq
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection

from ...filters import AllOf, AnyOf, Filter, Key, Not, Selection
from ...util.lru import LRU
from ..rows.branch import MAIN, Branch, Reader
from ..rows.vectors import VectorTable
from . import feed, warm_start
from .base import Found, Probe, measured
from .columns import Facet, KindsAndExpiries, Matrix, MetadataColumn, Postings, query_of
from .feed import Columns, Progress
from .slots import Mask, Slots, Subset

T = TypeVar("T")

_METADATA_KEYS = 32
_TOLERATED_WASTE = 1000
_LENGTH_BITS = 32
_MOST_NEAR_TIES = 10_000  # Rows that rounding cannot tell from the best are read, to be scored exactly.


class StillLoadingError(Exception):
    """The feed has not yet given all that the search needs."""


class Mirror:
    """As on SQLite, where the rows themselves are near at hand and are not kept."""

    _new_lock: Callable[[], AbstractContextManager[Any]] = staticmethod(threading.Lock)
    _feed = staticmethod(feed.from_sqlite)
    _new_matrix = Matrix
    _most_unfiled = 2_000_000  # Characters of terms. The more are filed together, the less each costs.
    _matrix: Matrix | None
    _last: tuple[object, Subset] | None

    def __init__(self, branch: Branch, table_in_use: Callable[[Connection], VectorTable | None]) -> None:
        self._branch, self._table_in_use = branch, table_in_use
        self._lock = self._new_lock()
        self._cut_short = False
        self._reset()

    def nearest(self, reader: Reader, probe: Probe, selection: Selection, count: int) -> list[Found]:
        ids = self._exclusively(lambda: self._contenders(reader, probe, selection, count))
        return [found for found in measured(reader, probe, ids, count) if found.cosine is not None]

    def measured(self, reader: Reader, probe: Probe | None, ids: Sequence[str]) -> list[Found]:
        return measured(reader, probe, ids)

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        return self._exclusively(lambda: self._frequencies(reader, terms))

    def covering(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        return self._exclusively(lambda: self._covering(reader, weights, selection, count))

    def _exclusively(self, work: Callable[[], T]) -> T:
        """Work that an error or Ctrl-C ends may leave the facets out of step, so the next starts again."""
        with self._lock:
            if self._cut_short:
                self._reset()
            self._cut_short = True
            try:
                result = work()
            except StillLoadingError:
                self._cut_short = False
                raise
            self._cut_short = False
            return result

    def _frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        reader = self._continuing(reader)
        self._update(reader, [self._rows, self._postings])
        readable = self._rows.readable(len(self._ids))
        counts = [int(np.count_nonzero(readable[self._postings.slots_with(term)])) for term in terms]
        return int(np.count_nonzero(readable)), counts

    def _covering(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        reader = self._continuing(reader)
        selected, postings = self._selected(reader, selection, self._postings), self._postings
        covered = np.zeros(len(self._ids), dtype=np.int32)
        for term, weight in weights.items():
            covered[postings.slots_with(term)] += weight
        slots = (selected & (covered > 0)).nonzero()[0]
        ranks = (covered[slots].astype(np.int64) << _LENGTH_BITS) - postings.lengths[slots]
        return self._best(slots, ranks, count)

    def _contenders(self, reader: Reader, probe: Probe, selection: Selection, count: int) -> list[str]:
        reader, matrix = self._continuing(reader), self._matrix_of(probe.table)
        among = self._with_vectors(reader, selection, matrix)
        return self._best(*matrix.sketches.contenders(probe.vector, among, count), count + _MOST_NEAR_TIES)

    def _with_vectors(self, reader: Reader, selection: Selection, matrix: Matrix) -> Subset:
        """Those of the selection that have a vector. A search that is like the last takes that one's."""
        asked = reader.head, selection, matrix, self._rows.steady()
        if self._last and self._last[0] == asked:
            return self._last[1]
        selected = self._selected(reader, selection, matrix)
        if not (lacking := selected > matrix.sketches.filled(len(selected))).any():
            self._last = asked, Subset(selected)
            return self._last[1]
        # A lesson gets its vector after it is written, on whichever branch searches first, and in no log.
        ids = [self._ids[slot] for slot in lacking.nonzero()[0].tolist()]
        feed.these(reader, query_of(*matrix.columns), ids, functools.partial(self._put, [matrix]))
        return Subset(selected & matrix.sketches.filled(len(selected)))

    def _reset(self) -> None:
        self._ids: list[str] = []
        self._slots: dict[str, int] = {}
        self._rows = KindsAndExpiries()
        self._postings = Postings(self._most_unfiled)
        self._matrix = None
        self._last = None
        self._columns: LRU[MetadataColumn] = LRU(_METADATA_KEYS)

    def _continuing(self, reader: Reader) -> Reader:
        """Start again if the log does not lead on to the reader's head, which may be read afresh."""
        known = self._rows.progress and self._rows.progress.head
        follows = reader.head == known or reader.head.continues(known)
        if known and not follows:
            # Most likely another thread read the clock later and got here first.
            reader = self._branch.reader(reader.connection)
            follows = reader.head.continues(known)
        if not follows or self._is_wasteful():
            self._reset()
            self._restore(reader)
        return reader

    def _matrix_of(self, table: VectorTable) -> Matrix:
        if self._matrix is None or self._matrix.table != table:
            self._matrix = self._new_matrix(table)
        return self._matrix

    def _is_wasteful(self) -> bool:
        return max(self._rows.deletions, self._postings.superseded) > len(self._ids) // 2 + _TOLERATED_WASTE

    def _restore(self, reader: Reader) -> None:
        if self._branch.name != MAIN or (table := self._table_in_use(reader.connection)) is None:
            return
        matrix, head = Matrix(table), None
        for segment in warm_start.saved(reader, table):
            slots, head = self._slots_of(segment.ids), segment.head
            self._rows.put_packed(slots, segment.kinds, segment.expiries)
            matrix.sketches.reserve(segment.total)
            matrix.sketches.put(slots, segment.sketches)
        if head is None or not reader.head.continues(head):
            self._reset()
            return
        self._matrix = matrix
        self._rows.progress = matrix.progress = Progress(head)
        self._rows.deletions = 0  # Starting again would only bring these back.

    def _update(self, reader: Reader, facets: Sequence[Facet]) -> None:
        """Bring facets up to the reader's head. Those that have come equally far share a query."""
        current = Progress(reader.head)
        while behind := [facet for facet in facets if facet.progress != current]:
            known = behind[0].progress
            alike = [facet for facet in behind if facet.progress == known]
            reached = None
            if known is None or reader.head.continues(known.head):
                query, take = query_of(*_columns_of(alike)), functools.partial(self._put, alike)
                reached = self._feed(self._branch, reader, query, known, take)
            for facet in alike:
                if reached is None:
                    facet.clear()
                facet.progress = reached
            if reached and reached != current:
                raise StillLoadingError

    def _put(self, facets: Sequence[Facet], page: Columns) -> None:
        self._last = None
        slots, values = self._slots_of(page[0]), dict(zip(_columns_of(facets), page[1:], strict=True))
        for facet in facets:
            facet.put(slots, [values[column] for column in facet.columns])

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

    def _selected(self, reader: Reader, selection: Selection, also: Facet) -> Mask:
        """The selection's memories, once the facets that tell, and `also`, are up to date."""
        filter = selection.filter
        columns = {
            key: self._columns.obtain(key, functools.partial(MetadataColumn, key)) for key in _keys(filter)
        }
        for column in columns.values():
            if column.distinct > 2 * len(self._ids) + _TOLERATED_WASTE:
                column.clear()
        self._update(reader, [self._rows, also, *columns.values()])
        selected = self._rows.readable(len(self._ids), selection.kinds)
        if filter is not None:
            selected &= _passing(filter, columns, len(self._ids))
        return selected

    def _best(self, slots: Slots, values: NDArray[Any], count: int) -> list[str]:
        """The ids with the `count` greatest values, in no order. Of equals, the first ids are taken."""
        if len(slots) <= count:
            return [self._ids[slot] for slot in slots.tolist()]
        least = np.partition(values, -count)[-count]
        above = [self._ids[slot] for slot in slots[values > least].tolist()]
        tied = map(self._ids.__getitem__, slots[values == least].tolist())
        return above + heapq.nsmallest(count - len(above), tied)


def _columns_of(facets: Sequence[Facet]) -> list[ColumnElement[Any]]:
    return list(dict.fromkeys(column for facet in facets for column in facet.columns))


def _keys(filter: Filter | None) -> set[Key]:
    if isinstance(filter, AllOf | AnyOf):
        return set().union(*map(_keys, filter.parts))
    if isinstance(filter, Not):
        return _keys(filter.part)
    return set() if filter is None else {filter.key}


def _passing(filter: Filter, columns: Mapping[Key, MetadataColumn], size: int) -> Mask:
    if isinstance(filter, AllOf | AnyOf):
        join = np.logical_and if isinstance(filter, AllOf) else np.logical_or
        joined: Mask = join.reduce([_passing(part, columns, size) for part in filter.parts])
        return joined
    if isinstance(filter, Not):
        return ~_passing(filter.part, columns, size)
    return columns[filter.key].passing(filter, size)
