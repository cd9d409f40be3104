"""Saved segments from which a new mirror of `main` starts on SQLite, without reading every row and vector.

A *segment* holds a stretch of the change log in the form that a mirror keeps, and writers add one for about
every thousand rows. They are checked against the clock before use, and deleting them loses nothing.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, func, select

from ...embeddings import Vectors
from ...util.clock import microseconds
from ..db.tables import memories, segments
from ..rows.branch import MAIN, Branch, Head, Reader, Writer, chunks
from ..rows.memories import MemoryColumns
from ..rows.vectors import VectorKey, VectorTable
from . import columns, feed
from .quantized import QuantizedVectors, quantize

_LEAST_ROWS = 1000
_LARGE_WRITE = 100
_WRITES_PER_LOOK = 128
_MOST_ROWS_FOR_A_SMALL_WRITE = 5000
_PAGES_WHILE_LOADING = 100

_HERE = segments.c.namespace == bindparam("namespace")
_LAST = select(segments.c.reach, segments.c.source, segments.c.ticks).where(_HERE)
_LAST = _LAST.order_by(segments.c.reach.desc()).limit(1)
_ALL = select(segments).where(_HERE).order_by(segments.c.reach)


class Segment(NamedTuple):
    ids: Sequence[str]
    kinds: Sequence[str]
    expiries: Any
    quantized: QuantizedVectors
    head: Head  # What it and those before it add up to, provided that it is the last.
    total: int  # About how many rows all of them hold.


class WrittenRows(NamedTuple):
    """All the memories that a write has just stored, with their vectors, so that none is read back."""

    head: Head  # The writer's.
    rows: MemoryColumns
    vectors: Mapping[VectorKey, Vectors]


class _Piece(NamedTuple):
    ids: Sequence[str]
    kinds: Sequence[str | None]
    expiries: Sequence[int | None]
    valid_until: Sequence[object]
    quantized: QuantizedVectors


def saved(reader: Reader, table: VectorTable) -> Iterator[Segment]:
    """The segments in order, if they lead up to the reader's head."""
    if (last := _last(reader, table)) is None:
        return
    # One statement sees one state of the table, which may be later than `last`.
    with (
        _with_small_page_cache(reader.connection),
        reader.connection.execute(_ALL, {"namespace": reader.head.namespace}) as rows,
    ):
        for row in rows:
            if row.source != _source(reader.head, table):
                return
            ids, codes = row.ids.split("\0"), np.frombuffer(row.codes, dtype=np.int8)
            quantized = QuantizedVectors(codes.reshape(len(ids), -1), np.frombuffer(row.steps, dtype="<f4"))
            kinds = row.kinds.split(" ")
            expiries = np.frombuffer(row.expiries, dtype="<i8")
            yield Segment(ids, kinds, expiries, quantized, _head(reader, row.ticks), last[1])


def after_write(
    branch: Branch, writer: Writer, table: VectorTable, written: int, written_rows: WrittenRows | None = None
) -> None:
    """After a write of `written` memories, add segments if enough rows are in none yet."""
    if not writer.backend.keeps_segments or branch.name != MAIN:
        return
    if written >= _LARGE_WRITE:
        _extend(branch.reader(writer.connection), table, None, written, written_rows)
    elif any(tick % _WRITES_PER_LOOK == 0 for tick in writer.head.ticks.values()):
        _extend(branch.reader(writer.connection), table, _MOST_ROWS_FOR_A_SMALL_WRITE)


def renew(branch: Branch, table_in_use: Callable[[Connection], VectorTable | None]) -> None:
    """Bring the segments up to date, and leave nothing in them of what `main` no longer holds."""

    def write(writer: Writer) -> None:
        table = table_in_use(writer.connection)
        last = _last(writer, table) if table else None
        if last is None or last[1] + _count(writer, last[0]) != _count(writer, None):
            drop(writer)
        if table:
            _extend(writer, table, None)

    if branch.database.backend.keeps_segments and branch.name == MAIN:
        branch.maintain(None, write)


def drop(reader: Reader) -> None:
    if reader.backend.keeps_segments:
        reader.connection.execute(delete(segments).where(_HERE), {"namespace": reader.head.namespace})


@contextmanager
def _with_small_page_cache(connection: Connection) -> Iterator[None]:
    """Filling SQLite's cache with pages that are read only once takes time and memory."""
    usual = connection.exec_driver_sql("PRAGMA cache_size").scalar_one()
    connection.exec_driver_sql(f"PRAGMA cache_size = {_PAGES_WHILE_LOADING}")
    try:
        yield
    finally:
        connection.exec_driver_sql(f"PRAGMA cache_size = {usual:d}")


def _extend(
    reader: Reader,
    table: VectorTable,
    most: int | None,
    written: int = 0,
    written_rows: WrittenRows | None = None,
) -> None:
    head, (since, rows) = reader.head, _last(reader, table) or (None, 0)
    missing = written if written >= _LEAST_ROWS else _count(reader, since, most or _LEAST_ROWS)
    if missing < _LEAST_ROWS or missing == most:
        return
    # Only each time that the segments double, so that counting costs a constant for each row.
    doubled = (rows + missing).bit_length() > rows.bit_length()
    if since is None or (doubled and rows > 2 * _count(reader, None)):
        drop(reader)
        since, rows = None, 0
    stamp = {"namespace": head.namespace, "source": _source(head, table), "ticks": json.dumps(head.ticks)}
    if written_rows and since and _lacks_only(written_rows.head, since, head):
        pieces = _pieces_of(written_rows)
    else:
        pieces = _pieces_read(reader, table, since)
    for piece in pieces:
        ids, (codes, steps) = piece.ids, piece.quantized
        kinds, expiries = columns.packed_expiries(piece.kinds, piece.expiries, piece.valid_until)
        rows += len(ids)
        content = {
            "ids": "\0".join(ids),
            "kinds": " ".join(kinds),
            "expiries": expiries.astype("<i8").tobytes(),
            "steps": steps.astype("<f4").tobytes(),
            "codes": codes.tobytes(),
        }
        reader.connection.execute(segments.insert(), {**stamp, "reach": rows, **content})


def _lacks_only(written: Head, since: Head, head: Head) -> bool:
    return all(
        tick == since.ticks.get(shard, 0) + (shard in written.ticks) for shard, tick in head.ticks.items()
    )


def _pieces_read(reader: Reader, table: VectorTable, since: Head | None) -> Iterator[_Piece]:
    query = columns.query_of(*columns.KindAndExpiryColumn.sources, columns.vector_in(table))
    for ids, kinds, expiries, valid_until, vectors in feed.pages(reader, query, since):
        yield _Piece(ids, kinds, expiries, valid_until, columns.quantize_packed(vectors, table))


def _pieces_of(written_rows: WrittenRows) -> Iterator[_Piece]:
    for positions in chunks(range(len(written_rows.rows.id)), feed.LOCAL_PAGE):
        rows = written_rows.rows.at(positions)
        vectors = [written_rows.vectors[key] for key in zip(rows.id, rows.digest, strict=True)]
        expiries = [microseconds(end) if end else None for end in rows.expires_at]
        yield _Piece(rows.id, rows.kind, expiries, rows.valid_until, quantize(np.array(vectors)))


def _last(reader: Reader, table: VectorTable) -> tuple[Head, int] | None:
    """The head that the segments reach and their number of rows, if the log leads on from there."""
    row = reader.connection.execute(_LAST, {"namespace": reader.head.namespace}).first()
    if row is None or row.source != _source(reader.head, table):
        return None
    return (head, row.reach) if reader.head.continues(head := _head(reader, row.ticks)) else None


def _count(reader: Reader, since: Head | None, limit: int | None = None) -> int:
    head = reader.head
    rows = select(1).where(head.changed_since(since, memories) if since else head.sees(memories))
    counted = select(func.count()).select_from(rows.select_from(memories).limit(limit).subquery())
    return reader.connection.execute(counted).scalar_one()


def _source(head: Head, table: VectorTable) -> str:
    return f"{table.table.name} {head.line}"


def _head(reader: Reader, ticks: str) -> Head:
    return replace(reader.head, ticks={int(shard): tick for shard, tick in json.loads(ticks).items()})
