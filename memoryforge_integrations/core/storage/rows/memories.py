"""Reading and writing the rows of memories."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Select,
    Text,
    and_,
    bindparam,
    func,
    or_,
    select,
    true,
    union_all,
)

from ...filters import Filter, Selection, passes
from ...records import PART_KIND, Memory
from ...terms import stored_terms
from ...util import clock
from ...util.digests import digest
from ..db.backend import Backend
from ..db.statement_cache import built_once
from ..db.tables import memories
from .branch import Head, Reader, Writer, chunks
from .visibility import Layers, in_layers

GIVEN_VECTOR = "given_vector"  # In a memory's details: the checksum of a vector that its writer supplied.
EMBEDDED_SPAN = "embedded_span"  # There too: where the characters that its vector stands for start and stop.

_VALIDITY = ("pinned", "valid_until", "fact_id", "first_created_at")
COLUMNS = [
    memories.c[name]
    for name in ("id", "content", "kind", "metadata", "confidence", "created_at", "expires_at", "details")
] + [memories.c[name] for name in _VALIDITY]
VALID_FROM = func.coalesce(memories.c.first_created_at, memories.c.created_at)
# For statements that are built once, and given the time as the parameter `now`.
UNEXPIRED = or_(memories.c.expires_at.is_(None), memories.c.expires_at > bindparam("now"))

_SINCE = memories.c.created_at >= bindparam("since")
_BEFORE = and_(
    memories.c.created_at <= bindparam("before"),
    or_(memories.c.created_at < bindparam("before"), memories.c.id < bindparam("before_id")),
)
_ENTRIES = select(*COLUMNS)
_STORED_ROWS = select(
    *(memories.c[name] for name in ("id", "kind", "digest", "confidence", "details")),
    *(memories.c.pinned, memories.c.fact_id, VALID_FROM, memories.c.valid_until, memories.c.expires_at),
)


@dataclass(slots=True)  # Never changed, but a frozen one takes several times as long to make.
class Entry:
    """A memory with the details that its kind keeps beside it, such as a lesson's cases."""

    memory: Memory
    details: dict[str, Any] | None = None
    _digest: str = field(default="", init=False, repr=False, compare=False)

    @property
    def searched_text(self) -> str:
        memory = self.memory
        return "\n".join([memory.text, *memory.steps]) if memory.steps else memory.text

    @property
    def embedded_text(self) -> str:
        return embedded_part(self.searched_text, self.details)

    @property
    def vector_key(self) -> tuple[str, str]:
        if not self._digest:
            self._digest = digest_of(self.searched_text, self.details)
        return self.memory.id, self._digest


class MemoryColumns(NamedTuple):
    """Memories to be written, by column. Objects for each would be a fifth of the cost of a large batch."""

    id: list[str]
    kind: list[str]
    content: list[str]
    metadata: list[dict[str, Any]]
    details: list[dict[str, Any] | None]  # With a procedure's steps.
    terms: list[str]
    digest: list[str]
    confidence: list[float]
    created_at: list[datetime]
    expires_at: list[datetime | None]
    pinned: list[bool | None]
    valid_until: list[datetime | None]
    fact_id: list[str | None]
    first_created_at: list[datetime | None]

    def at(self, positions: Collection[int]) -> "MemoryColumns":
        columns: Iterable[list[Any]] = self
        return MemoryColumns._make(list(map(column.__getitem__, positions)) for column in columns)


class StoredRow(NamedTuple):
    """What a write needs to know about the row that it replaces, which may have expired."""

    kind: str
    digest: str
    confidence: float
    details: dict[str, Any] | None
    pinned: bool | None
    fact_id: str | None
    valid_from: datetime
    valid_until: datetime | None
    expires_at: datetime | None
    expired: bool


def digest_of(searched_text: str, details: Mapping[str, Any] | None) -> str:
    # A vector that the caller computed may change while the text does not.
    if details and GIVEN_VECTOR in details:
        return digest(searched_text, details[GIVEN_VECTOR])
    return digest(searched_text)


def embedded_part(searched_text: str, details: Mapping[str, Any] | None) -> str:
    if details and EMBEDDED_SPAN in details:
        return searched_text[slice(*details[EMBEDDED_SPAN])]
    return searched_text


def readable(head: Head, kinds: Collection[str] | None = None) -> ColumnElement[bool]:
    """The memories that a read may return: visible, not expired, and of these kinds (None: any)."""
    unexpired = or_(memories.c.expires_at.is_(None), memories.c.expires_at > clock.now())
    of_kind = [] if kinds is None else [memories.c.kind.in_(kinds)]
    return and_(head.sees(memories), unexpired, *of_kind)


@built_once
def selected(selection: Selection, visible: ColumnElement[bool]) -> ColumnElement[bool]:
    """A selection's memories that are readable at the parameter `now`. A filter is for servers only."""
    row = memories.c
    tests = [visible, UNEXPIRED, row.kind.in_([bindparam(None, kind, Text) for kind in selection.kinds])]
    if selection.since:
        tests.append(row.created_at >= selection.since)
    if selection.until:
        tests.append(row.created_at < selection.until)
    if as_of := selection.as_of:
        tests += [as_of >= VALID_FROM, or_(row.valid_until.is_(None), row.valid_until > as_of)]
    if selection.only_current:
        tests.append(row.valid_until.is_(None))
    if selection.filter:
        from .filter_sql import compiled  # A SQLite user never pays for loading PostgreSQL's dialect.

        tests.append(compiled(selection.filter))
    return and_(*tests)


def fetch(reader: Reader, ids: Sequence[str]) -> dict[str, Entry]:
    entries, now = map(entry_from, _by_id(reader, _ENTRIES, ids)), clock.now()
    return {each.memory.id: each for each in entries if not (end := each.memory.expires_at) or end > now}


def stored_rows(reader: Reader, ids: Sequence[str] | None) -> dict[str, StoredRow]:
    """Those of these memories that the branch holds, even if expired; all of them if `ids` is None."""
    now = clock.now()
    if ids is None:
        rows: Iterable[Sequence[Any]] = reader.connection.execute(
            _STORED_ROWS.where(reader.head.sees(memories))
        )
    else:
        rows = _by_id(reader, _STORED_ROWS, ids)
    return {id: StoredRow._make((*row, row[-1] is not None and row[-1] <= now)) for id, *row in rows}


def expired(reader: Reader, limit: int) -> list[str]:
    query = select(memories.c.id).where(reader.head.sees(memories), memories.c.expires_at <= clock.now())
    return list(reader.connection.scalars(query.limit(limit)))


def matching(reader: Reader, selection: Selection) -> list[str]:
    """The ids of the selection's memories."""
    if selection.filter is None or reader.backend.filters_in_sql:
        query = select(memories.c.id).where(selected(selection, reader.head.sees(memories)))
        return list(reader.connection.scalars(query, {"now": clock.now()}))
    unfiltered = selected(replace(selection, filter=None), reader.head.sees(memories))
    query = select(memories.c.id, memories.c.metadata).where(unfiltered)
    rows = reader.connection.execute(query, {"now": clock.now()})
    return [id for id, metadata in rows if passes(selection.filter, metadata)]


def pinned(reader: Reader) -> list[Memory]:
    """The current memories that are pinned, the oldest first."""
    rows = reader.connection.execute(_pinned(reader.head.sees(memories)), {"now": clock.now()})
    return sorted((entry_from(row).memory for row in rows), key=lambda each: (each.created_at, each.id))


@functools.lru_cache(maxsize=256)
def _pinned(visible: ColumnElement[bool]) -> Select[Any]:
    return _ENTRIES.where(visible, UNEXPIRED, memories.c.pinned == true(), memories.c.valid_until.is_(None))


def versions(reader: Reader, fact_id: str) -> list[Entry]:
    """The versions of a fact, the oldest first."""
    rows = reader.connection.execute(_ENTRIES.where(readable(reader.head), memories.c.fact_id == fact_id))
    found = sorted(map(entry_from, rows), key=lambda each: (each.memory.valid_from, each.memory.id))
    return sorted(found, key=lambda each: (each.memory.valid_until is None, each.memory.valid_until))


def newest(
    reader: Reader,
    selection: Selection,
    since: datetime | None,
    before: tuple[datetime, str] | None,
    limit: int,
) -> list[Memory]:
    visible, filter = reader.head.sees(memories), selection.filter
    bounds = (*([] if since is None else [_SINCE]), *([] if before is None else [_BEFORE]))
    given: dict[str, Any] = {"now": clock.now(), "limit": limit, "since": since}
    if before is not None:
        given["before"], given["before_id"] = before
    if filter is None or reader.backend.filters_in_sql:
        query = _newest(selection, visible, bounds)
        return [entry_from(each).memory for each in reader.connection.execute(query, given)]
    found: list[Memory] = []
    for kind in selection.kinds:
        with reader.connection.execute(_newest_first(visible, kind, None, bounds), given) as rows:
            passing = (entry_from(each).memory for each in rows if passes(filter, each.metadata))
            found += itertools.islice(passing, limit)
    return sorted(found, key=lambda memory: (memory.created_at, memory.id), reverse=True)[:limit]


@built_once
def _newest(
    selection: Selection, visible: ColumnElement[bool], bounds: tuple[ColumnElement[bool], ...]
) -> Select[Any]:
    # Joined by the database, so that its one order of ids decides both a page and where the next begins.
    limit = bindparam("limit", type_=BigInteger)
    parts = (_newest_first(visible, kind, selection.filter, bounds).limit(limit) for kind in selection.kinds)
    joined = union_all(*(part.subquery().select() for part in parts)).subquery()
    return joined.select().order_by(joined.c.created_at.desc(), joined.c.id.desc()).limit(limit)


def _newest_first(
    visible: ColumnElement[bool], kind: str, filter: Filter | None, bounds: Iterable[ColumnElement[bool]]
) -> Select[Any]:
    """One kind at a time is in the order of an index."""
    query = select(*COLUMNS).where(selected(Selection((kind,), filter), visible), *bounds)
    return query.order_by(memories.c.created_at.desc(), memories.c.id.desc())


def of_kind(reader: Reader, kind: str) -> list[Entry]:
    return [
        entry_from(row)
        for row in reader.connection.execute(select(*COLUMNS).where(readable(reader.head, [kind])))
    ]


def changes(reader: Reader, since: Head, kind: str) -> Iterator[tuple[str, Entry | None]]:
    """Memories of a kind written since then. None marks a deletion, which may be of any kind."""
    query = select(*COLUMNS, memories.c.deleted).where(
        reader.head.changed_since(since, memories), func.coalesce(memories.c.kind, kind) == kind
    )
    return ((row.id, None if row.deleted else entry_from(row)) for row in reader.connection.execute(query))


def count(reader: Reader, selection: Selection) -> int:
    if selection.filter is not None and not reader.backend.filters_in_sql:
        return len(matching(reader, selection))
    query = select(func.count()).where(selected(selection, reader.head.sees(memories)))
    return reader.connection.execute(query, {"now": clock.now()}).scalar_one()


def put(writer: Writer, entries: Sequence[Entry]) -> None:
    put_rows(writer, rows_of(entries))


def put_rows(writer: Writer, rows: MemoryColumns) -> None:
    filterable = {"filterable": rows.metadata} if writer.backend.filters_in_sql else {}
    writer.put_columns(memories, rows._asdict() | filterable)


def delete(writer: Writer, ids: Sequence[str]) -> None:
    writer.delete(memories, ids)


def entry_from(row: Sequence[Any]) -> Entry:
    return entry_of(*row[: len(COLUMNS)])


def entry_of(
    id: str,
    text: str,
    kind: str,
    metadata: dict[str, Any],
    confidence: float,
    created_at: datetime,
    expires_at: datetime | None,
    details: dict[str, Any] | None,
    pinned: bool | None,
    valid_until: datetime | None,
    fact_id: str | None,
    first_created_at: datetime | None,
) -> Entry:
    steps = details.pop("steps", []) if details and kind == "procedural" else []
    validity = bool(pinned), valid_until, fact_id, first_created_at
    memory = Memory(id, text, kind, metadata, confidence, created_at, expires_at, steps, *validity)
    return Entry(memory, details)


def _by_id(reader: Reader, query: Select[Any], ids: Sequence[str]) -> Iterator[Sequence[Any]]:
    """The query's rows for those of these memories that the branch holds, even if expired."""
    head, backend = reader.head, reader.backend
    query = _versions_of_ids(query, head.namespace, head.layers, backend)
    for batch in chunks(ids):
        versions = reader.connection.execute(query, {"ids": backend.ids_parameter(batch)})
        # Choosing the newest here spares a server the planning of `visible_in`'s subquery.
        newest = {row[0]: row for row in sorted(versions, key=itemgetter(-2))}
        yield from (row[:-2] for row in newest.values() if not row[-1])


@functools.lru_cache(maxsize=256)
def _versions_of_ids(query: Select[Any], namespace: str, layers: Layers, backend: Backend) -> Select[Any]:
    row = memories.c
    versions = query.add_columns(row.line, row.deleted).where(
        row.namespace == namespace, in_layers(layers, memories)
    )
    return versions.where(backend.in_ids(row.id))


def rows_of(entries: Sequence[Entry]) -> MemoryColumns:
    plain = [entry.memory for entry in entries]
    return MemoryColumns(
        id=[memory.id for memory in plain],
        kind=[memory.kind for memory in plain],
        content=[memory.text for memory in plain],
        metadata=[memory.metadata for memory in plain],
        details=list(map(_details_with_steps, entries)),
        # Keywords find the whole of a long memory, and so would find it twice.
        terms=["" if each.memory.kind == PART_KIND else stored_terms(each.searched_text) for each in entries],
        digest=[entry.vector_key[1] for entry in entries],
        confidence=[memory.confidence for memory in plain],
        created_at=[memory.created_at for memory in plain],
        expires_at=[memory.expires_at for memory in plain],
        pinned=[memory.pinned or None for memory in plain],
        valid_until=[memory.valid_until for memory in plain],
        fact_id=[memory.fact_id for memory in plain],
        first_created_at=[memory.first_created_at for memory in plain],
    )


def row_of(entry: Entry) -> dict[str, Any]:
    row = {name: value for name, (value,) in rows_of([entry])._asdict().items()}
    return row | {"filterable": entry.memory.metadata}


def _details_with_steps(entry: Entry) -> dict[str, Any] | None:
    steps = entry.memory.steps
    return {**(entry.details or {}), "steps": steps} if steps else entry.details
