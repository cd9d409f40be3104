"""A *mirror*: an index of one branch that this process keeps in memory.

Each memory has a *slot*, which is its row number in the arrays of the mirror's columns. A column is loaded
when a search first needs it, and every search first applies the changes that the database has logged since.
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

from ...filters import AllOf, AnyOf, Filter, MetadataKey, Not, Selection, keys_of
from ...util import memos
from ...util.lru import LRU
from ..rows.branch import MAIN, Branch, Reader
from ..rows.vectors import VectorTable
from . import feed, warm_start
from .base import FetchedRow, QueryVector, fetch
from .columns import (
    KindAndExpiryColumn,
    MetadataColumn,
    MirrorColumn,
    TermColumn,
    TimeColumn,
    VectorColumn,
    query_of,
)
from .feed import FeedPosition, Page
from .slots import Mask, Slots, Subset

T = TypeVar("T")

_METADATA_KEYS = 32
_TOLERATED_WASTE = 1000
_LENGTH_BITS = 32
_MOST_NEAR_TIES = 10_000  # Rows that rounding cannot tell from the best are read, to be scored exactly.


class StillLoadingError(Exception):
    """The feed has not yet given all that the search needs."""


class Mirror:
    """The mirror for SQLite. It keeps no whole rows, since reading the few that a search returns is cheap."""

    _new_lock: Callable[[], AbstractContextManager[Any]] = staticmethod(threading.Lock)
    _feed = staticmethod(feed.from_sqlite)
    _new_vector_column = VectorColumn
    _most_pending = 2_000_000  # Characters of terms. The more are indexed together, the less each costs.
    _vectors: VectorColumn | None
    _last: tuple[object, Subset] | None

    def __init__(self, branch: Branch, table_in_use: Callable[[Connection], VectorTable | None]) -> None:
        self._branch, self._table_in_use = branch, table_in_use
        self._lock = self._new_lock()
        self._cut_short = False
        self._reset()

    def nearest(
        self, reader: Reader, query: QueryVector, selection: Selection, count: int
    ) -> list[FetchedRow]:
        ids = self._exclusively(lambda: self._possibly_nearest(reader, query, selection, count))
        return [found for found in fetch(reader, query, ids, count) if found.cosine is not None]

    def fetch(self, reader: Reader, query: QueryVector | None, ids: Sequence[str]) -> list[FetchedRow]:
        return fetch(reader, query, ids)

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        return self._exclusively(lambda: self._frequencies(reader, terms))

    def best_by_keywords(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        return self._exclusively(lambda: self._best_by_keywords(reader, weights, selection, count))

    def _exclusively(self, work: Callable[[], T]) -> T:
        """Run `work` under the lock. If an error or Ctrl-C cut the last one short, start from empty."""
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
        reader = self._checked_against_log(reader)
        self._update(reader, [self._kinds, self._terms])
        readable = self._kinds.readable(len(self._ids))
        counts = [int(np.count_nonzero(readable[self._terms.slots_with(term)])) for term in terms]
        return int(np.count_nonzero(readable)), counts

    def _best_by_keywords(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        reader = self._checked_against_log(reader)
        selected, terms = self._selected(reader, selection, self._terms), self._terms
        covered = np.zeros(len(self._ids), dtype=np.int32)
        for term, weight in weights.items():
            covered[terms.slots_with(term)] += weight
        slots = (selected & (covered > 0)).nonzero()[0]
        ranks = (covered[slots].astype(np.int64) << _LENGTH_BITS) - terms.lengths[slots]
        return self._best(slots, ranks, count)

    def _possibly_nearest(
        self, reader: Reader, query: QueryVector, selection: Selection, count: int
    ) -> list[str]:
        reader, vectors = self._checked_against_log(reader), self._vectors_in(query.table)
        among = self._with_vectors(reader, selection, vectors)
        return self._best(
            *vectors.matrix.possibly_nearest(query.vector, among, count), count + _MOST_NEAR_TIES
        )

    def _with_vectors(self, reader: Reader, selection: Selection, vectors: VectorColumn) -> Subset:
        """The selected memories that have a vector. The answer is reused while nothing changes."""
        asked = reader.head, selection, vectors, self._kinds.steady()
        if self._last and self._last[0] == asked:
            return self._last[1]
        selected = self._selected(reader, selection, vectors)
        if not (lacking := selected > vectors.matrix.filled(len(selected))).any():
            self._last = asked, Subset(selected)
            return self._last[1]
        # A lesson gets its vector after it is written, on whichever branch searches first, and in no log.
        ids = [self._ids[slot] for slot in lacking.nonzero()[0].tolist()]
        feed.by_ids(reader, query_of(*vectors.sources), ids, functools.partial(self._put, [vectors]))
        return Subset(selected & vectors.matrix.filled(len(selected)))

    def _reset(self) -> None:
        self._ids: list[str] = []
        self._slots: dict[str, int] = {}
        self._kinds = KindAndExpiryColumn()
        self._terms = TermColumn(self._most_pending)
        self._times = TimeColumn()
        self._vectors = None
        self._last = None
        self._metadata: LRU[MetadataColumn] = LRU(_METADATA_KEYS)

    def _checked_against_log(self, reader: Reader) -> Reader:
        """Empty the mirror if the log cannot bring it up to the reader's head.

        Returns the reader to go on with, which has a newer head if another thread has moved the mirror
        further.
        """
        known = self._kinds.progress and self._kinds.progress.head
        follows = reader.head == known or self._branch.follows(known, reader)
        if known and not follows:
            # Most likely another thread read the clock later and got here first.
            reader = self._branch.reader(reader.connection)
            if not (follows := self._branch.follows(known, reader)):
                memos.clear()  # Rows may have been erased.
        if not follows or self._is_wasteful():
            self._reset()
            self._warm_start(reader)
        return reader

    def _vectors_in(self, table: VectorTable) -> VectorColumn:
        if self._vectors is None or self._vectors.table != table:
            self._vectors = self._new_vector_column(table)
        return self._vectors

    def _is_wasteful(self) -> bool:
        return max(self._kinds.deletions, self._terms.superseded) > len(self._ids) // 2 + _TOLERATED_WASTE

    def _warm_start(self, reader: Reader) -> None:
        if self._branch.name != MAIN or (table := self._table_in_use(reader.connection)) is None:
            return
        vectors, head = VectorColumn(table), None
        for segment in warm_start.saved(reader, table):
            slots, head = self._slots_of(segment.ids), segment.head
            self._kinds.put_packed(slots, segment.kinds, segment.expiries)
            vectors.matrix.reserve(segment.total)
            vectors.matrix.put(slots, segment.quantized)
        if head is None or not reader.head.continues(head):
            self._reset()
            return
        self._vectors = vectors
        self._kinds.progress = vectors.progress = FeedPosition(head)
        self._kinds.deletions = 0  # Starting again would only bring these back.

    def _update(self, reader: Reader, columns: Sequence[MirrorColumn]) -> None:
        """Bring columns up to the reader's head. Those that have come equally far share a query."""
        current = FeedPosition(reader.head)
        while behind := [column for column in columns if column.progress != current]:
            known = behind[0].progress
            alike = [column for column in behind if column.progress == known]
            reached = None
            if known is None or reader.head.continues(known.head):
                query, take = query_of(*_sources_of(alike)), functools.partial(self._put, alike)
                reached = self._feed(self._branch, reader, query, known, take)
            for column in alike:
                if reached is None:
                    column.clear()
                column.progress = reached
            if reached and reached != current:
                raise StillLoadingError

    def _put(self, columns: Sequence[MirrorColumn], page: Page) -> None:
        self._last = None
        slots, values = self._slots_of(page[0]), dict(zip(_sources_of(columns), page[1:], strict=True))
        for column in columns:
            column.put(slots, [values[source] for source in column.sources])

    def _slots_of(self, ids: Sequence[str]) -> Slots:
        known, size = self._slots, len(self._ids)
        slots = list(map(known.setdefault, ids, range(size, size + len(ids))))
        if len(known) == size + len(ids):
            self._ids += ids
            return np.arange(size, len(known))
        for position, id in enumerate(ids):
            if slots[position] >= size:  # A new id. Close the gaps that the known ones left.
                slots[position] = known[id] = len(self._ids)
                self._ids.append(id)
        return np.array(slots, dtype=np.intp)

    def _selected(self, reader: Reader, selection: Selection, also: MirrorColumn) -> Mask:
        """A mask of the selection's memories, after updating its columns and the column `also`."""
        filter = selection.filter
        columns = {
            key: self._metadata.obtain(key, functools.partial(MetadataColumn, key)) for key in keys_of(filter)
        }
        for column in columns.values():
            if column.distinct > 2 * len(self._ids) + _TOLERATED_WASTE:
                column.clear()
        times = [self._times] if selection.since or selection.until or selection.as_of else []
        self._update(reader, [self._kinds, also, *times, *columns.values()])
        selected = self._kinds.readable(len(self._ids), selection)
        if times:
            selected &= self._times.passing(selection, len(self._ids))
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


def _sources_of(columns: Sequence[MirrorColumn]) -> list[ColumnElement[Any]]:
    return list(dict.fromkeys(source for column in columns for source in column.sources))


def _passing(filter: Filter, columns: Mapping[MetadataKey, MetadataColumn], size: int) -> Mask:
    if isinstance(filter, AllOf | AnyOf):
        join = np.logical_and if isinstance(filter, AllOf) else np.logical_or
        joined: Mask = join.reduce([_passing(part, columns, size) for part in filter.parts])
        return joined
    if isinstance(filter, Not):
        return ~_passing(filter.part, columns, size)
    return columns[filter.key].passing(filter, size)
