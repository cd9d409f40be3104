"""The parts of a mirror. Each keeps one aspect of every memory in arrays, by the memory's slot."""

import functools
import json
from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeAlias

import numpy as np
from sqlalchemy import BigInteger, LargeBinary, Select, Text, bindparam, case, func, select, type_coerce

from .. import clock
from ..filters import MISSING, Condition, Key, OneOf, canonical, value_at
from .arrays import Mask, Slots, fitting
from .branch import Head, Reader
from .prepared import Prepared
from .sketches import Sketched, Sketches, sketched
from .tables import memories, microseconds
from .vectors import VectorTable
from .visibility import ALIVE

Columns: TypeAlias = Sequence[Sequence[Any]]

_PAGE = 2048
_NEVER = int(np.iinfo(np.int64).max)
_ENDS = case(
    (memories.c.deleted, 0), else_=func.coalesce(type_coerce(memories.c.expires_at, BigInteger), _NEVER)
)


def pages(reader: Reader, query: Select[Any], since: Head | None) -> Iterator[Columns]:
    """The query's columns for the memories written since then, or for all that the branch holds."""
    head = reader.head
    if since is None:
        with reader.connection.execute(query.where(head.sees(memories))) as rows:
            yield from (list(zip(*page, strict=True)) for page in rows.partitions(_PAGE))
        return
    page: list[Any] = []
    for shard, tick in head.ticks.items():
        if tick != (known := since.ticks.get(shard, 0)):
            place = {"namespace": head.namespace, "line": head.line, "shard": shard, "tick": known}
            with closing(_in_log(query).cursor(reader.connection, **place)) as rows:
                while more := rows.fetchmany(_PAGE - len(page)):
                    page += more
                    if len(page) == _PAGE:
                        yield list(zip(*page, strict=True))
                        page = []
    if page:
        yield list(zip(*page, strict=True))


@functools.lru_cache(maxsize=64)
def _in_log(query: Select[Any]) -> Prepared:
    row = memories.c
    log = (row[name] == bindparam(name) for name in ("namespace", "line", "shard"))
    return Prepared(query.where(*log, row.tick > bindparam("tick"), row.died == ALIVE))


class Facet(ABC):
    head: Head | None
    query: Select[Any]  # Each memory's id, then the columns that `put` takes.

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.head = None

    @abstractmethod
    def put(self, slots: Slots, columns: Columns) -> None: ...


class KindsAndExpiries(Facet):
    query = select(memories.c.id, func.coalesce(memories.c.kind, ""), _ENDS)

    def clear(self) -> None:
        super().clear()
        self.deletions = 0
        self._codes: dict[str, int] = {}
        self._kinds = np.zeros(0, dtype=np.int16)
        self._expiries = np.zeros(0, dtype=np.int64)  # 0 once deleted.

    def put(self, slots: Slots, columns: Columns) -> None:
        kinds, expiries = columns
        self._make_room(int(slots.max()) + 1)
        codes = {kind: self._codes.setdefault(kind, len(self._codes)) for kind in set(kinds)}
        self._kinds[slots] = codes[kinds[0]] if len(codes) == 1 else list(map(codes.__getitem__, kinds))
        self._expiries[slots] = expiries
        self.deletions += kinds.count("") if "" in codes else 0

    def readable(self, size: int, kinds: Collection[str] | None = None) -> Mask:
        self._make_room(size)
        readable = self._expiries[:size] > microseconds(clock.now())
        for kind, code in self._codes.items():
            if kinds is not None and kind not in kinds:
                readable &= self._kinds[:size] != code
        return readable

    def _make_room(self, size: int) -> None:
        self._kinds, self._expiries = fitting(self._kinds, size), fitting(self._expiries, size)


class Matrix(Facet):
    def __init__(self, table: VectorTable) -> None:
        self.table, self.query = table, with_vectors(_IDS, table)
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self.sketches = Sketches(self.table.dimensions)

    def put(self, slots: Slots, columns: Columns) -> None:
        self.sketches.put(slots, sketches_of(columns[0], self.table))


_IDS = select(memories.c.id)


@functools.lru_cache(maxsize=64)
def with_vectors(query: Select[Any], table: VectorTable) -> Select[Any]:
    packed = type_coerce(table.table.c.embedding, LargeBinary)
    return query.add_columns(packed).outerjoin(table.table, table.of_memories())


def sketches_of(packed: Sequence[bytes | None], table: VectorTable) -> Sketched:
    nothing = bytes(4 * table.dimensions)
    joined = b"".join([vector or nothing for vector in packed])
    return sketched(np.frombuffer(joined, dtype="<f4").reshape(len(packed), table.dimensions))


class Postings(Facet):
    """An inverted index. Its lists only grow: they name *entries*, and a new text is a new entry."""

    query = select(memories.c.id, func.coalesce(memories.c.terms, ""))

    def clear(self) -> None:
        super().clear()
        self.superseded = 0
        self.lengths = np.zeros(0, dtype=np.int64)
        self._lists: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._entries = 0
        self._entry_of_slot = np.zeros(0, dtype=np.int32)  # Entries count from 1.
        self._slot_of_entry = np.zeros(0, dtype=np.intp)  # -1 once superseded.

    def put(self, slots: Slots, columns: Columns) -> None:
        (texts,), lists, size = columns, self._lists, int(slots.max()) + 1
        first, self._entries = self._entries + 1, self._entries + len(slots)
        self._entry_of_slot, self.lengths = fitting(self._entry_of_slot, size), fitting(self.lengths, size)
        self._slot_of_entry = fitting(self._slot_of_entry, self._entries + 1)
        earlier, entries = self._entry_of_slot[slots], np.arange(first, self._entries + 1)
        self._slot_of_entry[earlier] = -1
        self.superseded += int(np.count_nonzero(earlier))
        self._entry_of_slot[slots], self._slot_of_entry[entries] = entries, slots
        self.lengths[slots] = list(map(len, texts))
        for entry, terms in enumerate(texts, first):
            for term in set(terms.split()):
                lists[term].append(entry)

    def slots_with(self, term: str) -> Slots:
        slots = self._slot_of_entry.take(np.array(self._lists.get(term, ()), dtype=np.intp))
        return slots[slots >= 0] if self.superseded else slots


class MetadataColumn(Facet):
    """The values of one key, each distinct one kept once, so that a condition is tested once for each."""

    query = select(memories.c.id, func.coalesce(type_coerce(memories.c.metadata, Text), "{}"))

    def __init__(self, key: Key) -> None:
        self._key = key
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self._values: list[Any] = []
        self._codes: dict[str, int] = {}  # A value's place in `_values`, counting from 1.
        self._column = np.zeros(0, dtype=np.int32)  # 0 where the key is missing.

    def put(self, slots: Slots, columns: Columns) -> None:
        (texts,) = columns
        distinct = list(set(texts))
        codes = dict(zip(distinct, map(self._code, json.loads(f"[{','.join(distinct)}]")), strict=True))
        self._column = fitting(self._column, int(slots.max()) + 1)
        self._column[slots] = list(map(codes.__getitem__, texts))

    def passing(self, condition: Condition, size: int) -> Mask:
        column = fitting(self._column, size)[:size]
        accepted = np.zeros(len(self._values) + 1, dtype=np.bool_)
        if isinstance(condition, OneOf):
            codes = [self._codes[value] for value in condition.values if value in self._codes]
            if len(codes) == 1:
                equal: Mask = column == codes[0]
                return equal
            accepted[codes] = True
        else:
            accepted[1:] = [condition.accepts(value) for value in self._values]
        return accepted.take(column)

    def _code(self, metadata: dict[str, Any]) -> int:
        if (value := value_at(metadata, self._key)) is MISSING:
            return 0
        code = self._codes.setdefault(canonical(value), len(self._values) + 1)
        if code > len(self._values):
            self._values.append(value)
        return code
