"""The columns of a mirror. Each keeps one aspect of every memory in arrays, indexed by the memory's slot."""

import functools
import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, Text, select, type_coerce

from ...filters import MISSING, Condition, MetadataKey, OneOf, Selection, canonical, value_at
from ...util import clock
from ...util.clock import microseconds
from ..db.tables import memories
from ..rows.memories import VALID_FROM
from ..rows.vectors import VectorTable
from .feed import FeedPosition, Page
from .postings import PostingLists
from .quantized import QuantizedMatrix, QuantizedVectors, quantize
from .slots import Mask, Slots, grown_to

NEVER = int(np.iinfo(np.int64).max)
METADATA = type_coerce(memories.c.metadata, Text)
DELETED = ""  # In place of a kind.
_ENDED = "-ended"  # After the kind of a memory that is history, so that a mask of kinds leaves it out.
_COPIES_OF_A_VALUE = 5  # Its ASCII text, and objects that take up to four times that.


class MirrorColumn(ABC):
    progress: FeedPosition | None
    sources: tuple[ColumnElement[Any], ...]  # What `put` takes. A deleted memory has None in each.

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.progress = None

    @abstractmethod
    def put(self, slots: Slots, page: Page) -> None: ...


@functools.lru_cache(maxsize=64)
def query_of(*columns: ColumnElement[Any]) -> Select[Any]:
    """Each memory's id, and these columns."""
    return select(memories.c.id, *(column.label(None) for column in columns))


@functools.lru_cache(maxsize=16)
def vector_in(table: VectorTable) -> ColumnElement[Any]:
    return select(table.table.c.embedding).where(table.of_memories()).scalar_subquery()


class KindAndExpiryColumn(MirrorColumn):
    sources = memories.c.kind, memories.c.expires_at, memories.c.valid_until

    def clear(self) -> None:
        super().clear()
        self.deletions = 0
        self._codes: dict[str, int] = {}
        self._kinds = np.zeros(0, dtype=np.int8)
        self._expiries = np.zeros(0, dtype=np.int64)  # 0 once deleted.
        self._unexpired = np.zeros(0, dtype=np.bool_)
        self._steady = range(0)  # The instants at which `_unexpired` holds.

    def put(self, slots: Slots, page: Page) -> None:
        self.put_packed(slots, *packed_expiries(*page))

    def put_packed(self, slots: Slots, kinds: Sequence[str], expiries: NDArray[np.int64]) -> None:
        self._make_room(int(slots.max()) + 1)
        codes = {kind: self._codes.setdefault(kind, len(self._codes)) for kind in set(kinds)}
        self._kinds[slots] = codes[kinds[0]] if len(codes) == 1 else list(map(codes.__getitem__, kinds))
        self._expiries[slots] = expiries
        self.deletions += kinds.count(DELETED) if DELETED in codes else 0
        if self._steady:
            self._mark_unexpired(slots, self._steady)

    def steady(self) -> range:
        """The span of time, in microseconds from about now, during which no further memory expires."""
        if (now := microseconds(clock.now())) not in self._steady:
            self._mark_unexpired(slice(None), range(now, NEVER))
        return self._steady

    def readable(self, size: int, selection: Selection | None = None) -> Mask:
        """The unexpired memories of the selection's kinds, or of any."""
        kinds = selection.kinds if selection else None
        if selection and not selection.only_current:
            kinds = (*selection.kinds, *(kind + _ENDED for kind in selection.kinds))
        self._make_room(size)
        self.steady()
        readable = self._unexpired[:size].copy()
        for kind, code in self._codes.items():
            if kinds is not None and kind not in kinds and kind != DELETED:
                readable &= self._kinds[:size] != code
        return readable

    def _mark_unexpired(self, slots: Slots | slice, during: range) -> None:
        expiries = self._expiries[slots]
        self._unexpired[slots] = lasting = expiries > during.start
        self._steady = range(during.start, int(expiries.min(initial=during.stop, where=lasting)))

    def _make_room(self, size: int) -> None:
        if size > len(self._kinds):
            self._kinds, self._expiries = grown_to(self._kinds, size), grown_to(self._expiries, size)
            self._unexpired = grown_to(self._unexpired, size)


def packed_expiries(
    kinds: Sequence[str | None], expiries: Sequence[int | None], valid_until: Sequence[object]
) -> tuple[list[str], NDArray[np.int64]]:
    """The sources of `KindAndExpiryColumn` as two columns with no None in them."""
    if valid_until.count(None) < len(valid_until):
        kinds = [
            kind if end is None else f"{kind}{_ENDED}" for kind, end in zip(kinds, valid_until, strict=True)
        ]
    ends = [(NEVER if end is None else end) if kind else 0 for kind, end in zip(kinds, expiries, strict=True)]
    return [kind or DELETED for kind in kinds], np.array(ends, dtype=np.int64)


class TimeColumn(MirrorColumn):
    sources = memories.c.created_at, VALID_FROM, memories.c.valid_until

    def clear(self) -> None:
        super().clear()
        self._times = [np.zeros(0, dtype=np.int64) for _ in self.sources]

    def put(self, slots: Slots, page: Page) -> None:
        self._times = [grown_to(times, int(slots.max()) + 1) for times in self._times]
        for times, given in zip(self._times, page, strict=True):
            times[slots] = [NEVER if time is None else time for time in given]

    def passing(self, selection: Selection, size: int) -> Mask:
        created_at, valid_from, valid_until = (grown_to(times, size)[:size] for times in self._times)
        passing = np.ones(size, dtype=np.bool_)
        if selection.since:
            passing &= created_at >= microseconds(selection.since)
        if selection.until:
            passing &= created_at < microseconds(selection.until)
        if selection.as_of:
            passing &= (valid_from <= (as_of := microseconds(selection.as_of))) & (as_of < valid_until)
        return passing


class VectorColumn(MirrorColumn):
    def __init__(self, table: VectorTable) -> None:
        self.table, self.sources = table, (vector_in(table),)
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self.matrix = QuantizedMatrix(self.table.dimensions)

    def put(self, slots: Slots, page: Page) -> None:
        self.matrix.put(slots, quantize_packed(page[0], self.table))


def quantize_packed(packed: Sequence[bytes | None], table: VectorTable) -> QuantizedVectors:
    nothing = bytes(4 * table.dimensions)
    joined = b"".join([vector or nothing for vector in packed])
    return quantize(np.frombuffer(joined, dtype="<f4").reshape(len(packed), table.dimensions))


class TermColumn(MirrorColumn):
    """An inverted index of the memories' terms.

    Its lists only grow. They hold entry numbers, and a memory whose text changes gets a new entry.
    """

    sources = (memories.c.terms,)

    def __init__(self, most_pending: int) -> None:
        self._most_pending = most_pending
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self.superseded = 0
        self.lengths = np.zeros(0, dtype=np.int64)
        self._lists = PostingLists(self._most_pending)
        self._entry_of_slot = np.zeros(0, dtype=np.int32)  # Entries count from 1.
        self._slot_of_entry = np.zeros(0, dtype=np.intp)  # -1 once superseded.

    def put(self, slots: Slots, page: Page) -> None:
        texts, size = [terms or "" for terms in page[0]], int(slots.max()) + 1
        entries = self._lists.add(texts)
        self._entry_of_slot, self.lengths = grown_to(self._entry_of_slot, size), grown_to(self.lengths, size)
        self._slot_of_entry = grown_to(self._slot_of_entry, int(entries[-1]) + 1)
        earlier = self._entry_of_slot[slots]
        self._slot_of_entry[earlier] = -1
        self.superseded += int(np.count_nonzero(earlier))
        self._entry_of_slot[slots], self._slot_of_entry[entries] = entries, slots
        self.lengths[slots] = list(map(len, texts))

    @property
    def vocabulary(self) -> int:
        return self._lists.vocabulary

    def slots_with(self, term: str) -> Slots:
        slots = self._slot_of_entry.take(self._lists.holding(term))
        return slots[slots >= 0] if self.superseded else slots


class MetadataColumn(MirrorColumn):
    """The values of one key, each distinct one kept once, so that a condition is tested once for each."""

    sources = (METADATA,)

    def __init__(self, key: MetadataKey) -> None:
        self._key = key
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self.size_in_bytes = 0  # About how many bytes the values take.
        self._values: list[Any] = []
        self._codes: dict[str, int] = {}  # A value's position in `_values`, counting from 1.
        self._code_of_slot = np.zeros(0, dtype=np.int32)  # 0 where the key is missing.

    def put(self, slots: Slots, page: Page) -> None:
        texts = [metadata or "{}" for metadata in page[0]]
        distinct = list(set(texts))
        codes = dict(zip(distinct, map(self._code, json.loads(f"[{','.join(distinct)}]")), strict=True))
        self._code_of_slot = grown_to(self._code_of_slot, int(slots.max()) + 1)
        self._code_of_slot[slots] = list(map(codes.__getitem__, texts))

    @property
    def distinct(self) -> int:
        """How many values it has met, those that no memory has any longer included."""
        return len(self._values)

    def passing(self, condition: Condition, size: int) -> Mask:
        code_of_slot = grown_to(self._code_of_slot, size)[:size]
        accepted = np.zeros(len(self._values) + 1, dtype=np.bool_)
        if isinstance(condition, OneOf):
            codes = [self._codes[value] for value in condition.values if value in self._codes]
            if len(codes) == 1:
                equal: Mask = code_of_slot == codes[0]
                return equal
            accepted[codes] = True
        else:
            accepted[1:] = [condition.accepts(value) for value in self._values]
        return accepted.take(code_of_slot)

    def _code(self, metadata: dict[str, Any]) -> int:
        if (value := value_at(metadata, self._key)) is MISSING:
            return 0
        code = self._codes.setdefault(text := canonical(value), len(self._values) + 1)
        if code > len(self._values):
            self._values.append(value)
            self.size_in_bytes += _COPIES_OF_A_VALUE * sys.getsizeof(text)
        return code
