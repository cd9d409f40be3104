"""A mirror of a branch on a server. It keeps whole rows, so that a search reads nothing but the clock."""

import sys
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Text, func, select, type_coerce

from ...filters import Selection
from ..db.tables import memories
from ..rows.branch import Reader
from ..rows.vectors import VectorTable
from . import feed
from .base import FOUND, Found, Probe, found_in_stored
from .columns import METADATA, Facet, Matrix, MetadataColumn
from .feed import Columns
from .mirror import Mirror, StillLoadingError
from .slots import Slots

# What a mirror takes, as measured, beyond the texts themselves.
_BYTES_PER_ROW = 550
_BYTES_PER_TERM = 170
_BYTES_PER_DIMENSION = 6

_LOCK_SECONDS = 0.1
_AS_TEXT = {"metadata": METADATA, "details": type_coerce(memories.c.details, Text)}


def weight_of(reader: Reader, table: VectorTable | None, at_most: int) -> int:
    """About how many bytes a mirror of the branch would take. Counting stops once that is over `at_most`."""
    per_row = _BYTES_PER_ROW + _BYTES_PER_DIMENSION * (table.dimensions if table else 0)
    texts = (memories.c[name] for name in ("content", "metadata", "details", "terms"))
    first, *rest = (func.coalesce(func.octet_length(text), 0) for text in texts)
    held = select(sum(rest, first).label("length")).where(reader.head.sees(memories))
    lengths = held.limit(at_most // per_row + 1).subquery()
    rows, length = reader.connection.execute(select(func.count(), func.sum(lengths.c.length))).one()
    return int(rows * per_row + (length or 0))


class _Entries(Facet):
    """What a search returns of each memory, as SQLite would store it."""

    columns = tuple(_AS_TEXT.get(each.name, each) for each in FOUND)

    def clear(self) -> None:
        super().clear()
        self.rows: dict[int, Sequence[Any]] = {}
        self.weight = 0

    def put(self, slots: Slots, columns: Columns) -> None:
        for slot, row in zip(slots.tolist(), zip(*columns, strict=True), strict=True):
            self.weight += _size(row) - _size(self.rows.get(slot, ()))
            self.rows[slot] = row

    def fill(self, column: MetadataColumn) -> None:
        if self.rows:
            place = [each.name for each in FOUND].index("metadata")
            column.put(np.fromiter(self.rows, dtype=np.intp), [[row[place] for row in self.rows.values()]])
        column.progress = self.progress


class _ExactMatrix(Matrix):
    def clear(self) -> None:
        super().clear()
        self.packed: dict[int, bytes | None] = {}

    def put(self, slots: Slots, columns: Columns) -> None:
        super().put(slots, columns)
        self.packed.update(zip(slots.tolist(), columns[0], strict=True))


class _BriefLock:
    """Its holder may be waiting for the server, which can answer another thread's search meanwhile."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        if not self._lock.acquire(timeout=_LOCK_SECONDS):
            raise StillLoadingError

    def __exit__(self, *_: object) -> None:
        self._lock.release()


class ServerMirror(Mirror):
    """A search raises `StillLoadingError` until the feed has given all that it needs."""

    _feed = staticmethod(feed.from_a_server)
    _new_matrix = _ExactMatrix
    _new_lock = _BriefLock
    _most_unfiled = 4000  # Until terms are filed, the weight leaves them out.
    _matrix: _ExactMatrix | None

    @property
    def weight(self) -> int:
        dimensions = matrix.table.dimensions if (matrix := self._matrix) else 0
        rows = len(self._ids) * (_BYTES_PER_ROW + _BYTES_PER_DIMENSION * dimensions)
        values = sum(column.weight for column in self._columns.values())
        return rows + self._entries.weight + self._postings.vocabulary * _BYTES_PER_TERM + values

    def measured(self, reader: Reader, probe: Probe | None, ids: Sequence[str]) -> list[Found]:
        return self._exclusively(lambda: self._kept(probe, self._readable_among(reader, probe, ids)))

    def nearest(self, reader: Reader, probe: Probe, selection: Selection, count: int) -> list[Found]:
        return self._exclusively(
            lambda: self._kept(probe, self._contenders(reader, probe, selection, count), count)
        )

    def _readable_among(self, reader: Reader, probe: Probe | None, ids: Sequence[str]) -> list[str]:
        reader = self._continuing(reader)
        self._update(reader, [self._matrix_of(probe.table)] if probe else [])
        readable = self._rows.readable(len(self._ids))
        return [id for id in ids if id in self._slots and readable[self._slots[id]]]

    def _kept(self, probe: Probe | None, ids: Sequence[str], limit: int | None = None) -> list[Found]:
        vectors = self._matrix.packed if self._matrix else {}
        slots = map(self._slots.__getitem__, ids)
        return found_in_stored(
            [(*self._entries.rows[slot], vectors.get(slot)) for slot in slots], probe, limit
        )

    def _reset(self) -> None:
        super()._reset()
        self._entries = _Entries()

    def _restore(self, reader: Reader) -> None:
        """A server keeps no segments."""

    def _update(self, reader: Reader, facets: Sequence[Facet]) -> None:
        # All in one query, which is one round trip, and gives a row's text and its vector at one instant.
        columns = [facet for facet in facets if isinstance(facet, MetadataColumn)] + self._columns.values()
        kept = (
            self._rows,
            self._entries,
            self._postings,
            self._matrix,
            *(each for each in columns if each.progress),
        )
        super()._update(reader, list(filter(None, dict.fromkeys(kept))))
        for column in columns:
            if column.progress is None:
                self._entries.fill(column)


def _size(row: Sequence[Any]) -> int:
    return sum(sys.getsizeof(value) for value in row if isinstance(value, str))
