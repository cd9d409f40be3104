"""A mirror of a branch on a server. It keeps whole rows, so that a search reads nothing but the clock."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Text, func, select, type_coerce

from ..filters import Selection
from . import feeds
from .arrays import Slots
from .branch import Reader
from .facets import Facet, Matrix
from .feeds import Columns
from .measuring import FOUND, Found, Probe, found_in_stored
from .mirror import Mirror
from .tables import JsonText, memories
from .vectors import VectorTable

# What a mirror takes, as measured, beyond the texts themselves.
_BYTES_PER_ROW = 750
_BYTES_PER_TERM = 170
_BYTES_PER_DIMENSION = 6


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

    columns = tuple(type_coerce(each, Text) if isinstance(each.type, JsonText) else each for each in FOUND)

    def clear(self) -> None:
        super().clear()
        self.rows: dict[int, Sequence[Any]] = {}
        self.weight = 0

    def put(self, slots: Slots, columns: Columns) -> None:
        for slot, row in zip(slots.tolist(), zip(*columns, strict=True), strict=True):
            self.weight += _length(row) - _length(self.rows.get(slot, ()))
            self.rows[slot] = row


class _ExactMatrix(Matrix):
    def clear(self) -> None:
        super().clear()
        self.packed: dict[int, bytes | None] = {}

    def put(self, slots: Slots, columns: Columns) -> None:
        super().put(slots, columns)
        self.packed.update(zip(slots.tolist(), columns[0], strict=True))


class ServerMirror(Mirror):
    """A search raises `StillLoadingError` until the feed has given all that it needs."""

    _feed = staticmethod(feeds.from_a_server)
    _new_matrix = _ExactMatrix

    @property
    def weight(self) -> int:
        dimensions = matrix.table.dimensions if (matrix := self._matrix) else 0
        rows = len(self._ids) * (_BYTES_PER_ROW + _BYTES_PER_DIMENSION * dimensions)
        return rows + self._entries.weight + self._postings.vocabulary * _BYTES_PER_TERM

    def measured(self, reader: Reader, probe: Probe | None, ids: Sequence[str]) -> list[Found]:
        with self._lock:
            reader = self._continuing(reader)
            self._update(reader, [self._matrix_of(probe.table)] if probe else [])
            readable = self._rows.readable(len(self._ids))
            return self._kept(probe, [id for id in ids if id in self._slots and readable[self._slots[id]]])

    def nearest(self, reader: Reader, probe: Probe, selection: Selection, count: int) -> list[Found]:
        with self._lock:
            return self._kept(probe, self._contenders(reader, probe, selection, count), count)

    def _kept(self, probe: Probe | None, ids: Sequence[str], limit: int | None = None) -> list[Found]:
        vectors = self._matrix.packed if isinstance(self._matrix, _ExactMatrix) else {}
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
        always = [self._rows, self._entries, self._postings, *filter(None, [self._matrix])]
        super()._update(reader, list(dict.fromkeys([*always, *facets])))


def _length(row: Sequence[Any]) -> int:
    return sum(len(value) for value in row if isinstance(value, str))
