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
from .base import FETCHED_COLUMNS, FetchedRow, QueryVector, from_stored_rows
from .columns import METADATA, MetadataColumn, MirrorColumn, VectorColumn
from .feed import Page
from .mirror import Mirror, StillLoadingError
from .slots import Slots

# What a mirror takes, as measured, beyond the texts themselves.
_BYTES_PER_ROW = 610
_BYTES_PER_TERM = 170
_BYTES_PER_DIMENSION = 6

_LOCK_SECONDS = 0.1
_AS_TEXT = {"metadata": METADATA, "details": type_coerce(memories.c.details, Text)}


def estimated_bytes(reader: Reader, table: VectorTable | None, at_most: int) -> int:
    """About how many bytes a mirror of the branch would take. Counting stops once that is over `at_most`."""
    per_row = _BYTES_PER_ROW + _BYTES_PER_DIMENSION * (table.dimensions if table else 0)
    texts = (memories.c[name] for name in ("content", "metadata", "details", "terms"))
    first, *rest = (func.coalesce(func.octet_length(text), 0) for text in texts)
    held = select(sum(rest, first).label("length")).where(reader.head.sees(memories))
    lengths = held.limit(at_most // per_row + 1).subquery()
    rows, length = reader.connection.execute(select(func.count(), func.sum(lengths.c.length))).one()
    return int(rows * per_row + (length or 0))


class _RowColumn(MirrorColumn):
    """What a search returns of each memory, as SQLite would store it."""

    sources = tuple(_AS_TEXT.get(each.name, each) for each in FETCHED_COLUMNS)

    def clear(self) -> None:
        super().clear()
        self.rows: dict[int, Sequence[Any]] = {}
        self.size_in_bytes = 0

    def put(self, slots: Slots, page: Page) -> None:
        for slot, row in zip(slots.tolist(), zip(*page, strict=True), strict=True):
            self.size_in_bytes += _size(row) - _size(self.rows.get(slot, ()))
            self.rows[slot] = row

    def fill(self, column: MetadataColumn) -> None:
        if self.rows:
            position = [each.name for each in FETCHED_COLUMNS].index("metadata")
            column.put(np.fromiter(self.rows, dtype=np.intp), [[row[position] for row in self.rows.values()]])
        column.progress = self.progress


class _ExactVectorColumn(VectorColumn):
    def clear(self) -> None:
        super().clear()
        self.packed: dict[int, bytes | None] = {}

    def put(self, slots: Slots, page: Page) -> None:
        super().put(slots, page)
        self.packed.update(zip(slots.tolist(), page[0], strict=True))


class _TimeoutLock:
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
    _new_vector_column = _ExactVectorColumn
    _new_lock = _TimeoutLock
    _most_pending = 4000  # Until terms are indexed, the size leaves them out.
    _vectors: _ExactVectorColumn | None

    @property
    def size_in_bytes(self) -> int:
        dimensions = vectors.table.dimensions if (vectors := self._vectors) else 0
        rows = len(self._ids) * (_BYTES_PER_ROW + _BYTES_PER_DIMENSION * dimensions)
        values = sum(column.size_in_bytes for column in self._metadata.values())
        return rows + self._rows.size_in_bytes + self._terms.vocabulary * _BYTES_PER_TERM + values

    def fetch(self, reader: Reader, query: QueryVector | None, ids: Sequence[str]) -> list[FetchedRow]:
        return self._exclusively(
            lambda: self._from_kept_rows(query, self._readable_among(reader, query, ids))
        )

    def nearest(
        self, reader: Reader, query: QueryVector, selection: Selection, count: int
    ) -> list[FetchedRow]:
        return self._exclusively(
            lambda: self._from_kept_rows(
                query, self._possibly_nearest(reader, query, selection, count), count
            )
        )

    def _readable_among(self, reader: Reader, query: QueryVector | None, ids: Sequence[str]) -> list[str]:
        reader = self._checked_against_log(reader)
        self._update(reader, [self._vectors_in(query.table)] if query else [])
        readable = self._kinds.readable(len(self._ids))
        return [id for id in ids if id in self._slots and readable[self._slots[id]]]

    def _from_kept_rows(
        self, query: QueryVector | None, ids: Sequence[str], limit: int | None = None
    ) -> list[FetchedRow]:
        vectors = self._vectors.packed if self._vectors else {}
        slots = map(self._slots.__getitem__, ids)
        return from_stored_rows([(*self._rows.rows[slot], vectors.get(slot)) for slot in slots], query, limit)

    def _reset(self) -> None:
        super()._reset()
        self._rows = _RowColumn()

    def _warm_start(self, reader: Reader) -> None:
        """A server keeps no segments."""

    def _update(self, reader: Reader, columns: Sequence[MirrorColumn]) -> None:
        # All in one query, which is one round trip, and gives a row's text and its vector at one instant.
        metadata = [
            column for column in columns if isinstance(column, MetadataColumn)
        ] + self._metadata.values()
        kept = (
            self._kinds,
            self._rows,
            self._terms,
            self._times,
            self._vectors,
            *(each for each in metadata if each.progress),
        )
        super()._update(reader, list(filter(None, dict.fromkeys(kept))))
        for column in metadata:
            if column.progress is None:
                self._rows.fill(column)


def _size(row: Sequence[Any]) -> int:
    return sum(sys.getsizeof(value) for value in row if isinstance(value, str))
