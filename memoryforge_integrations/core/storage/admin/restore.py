"""Making a namespace the exact image of another, history included, in transactions of bounded size.

A transfer stamps every row that it brings or confirms with its *mark*, and at the end can sweep
away the rows that lack it. It leaves a note of the namespace's clocks, so a later transfer knows
whether anyone else has written since.
"""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from sqlalchemy import Table, delete, false, func, select, update

from ...embeddings import Vectors
from ...errors import StorageError
from ..db import bulk_insert
from ..db.tables import clocks, names, origins, replicas
from ..index import warm_start
from ..rows import stamps, task_vectors
from ..rows.branch import MAIN, SHARDS, Branch, Reader, Writer, packed, shard_of, upsert_into
from ..rows.memories import Entry, row_of
from ..rows.vectors import VectorKey, VectorTable
from . import dump
from .dump_rows import TABLES, DumpedBranch, DumpRow, NamespaceHeader

_SWEPT_PER_TRANSACTION = 500


class DestinationState(NamedTuple):
    """What a namespace holds before a transfer, and what the last transfer into it left."""

    empty: bool
    tokens: set[str | None]  # Those of its branches and snapshots.
    source: str | None  # Of the latest transfer, as are the rest.
    source_clock: int
    untouched: bool
    complete: bool


def destination_state(reader: Reader) -> DestinationState:
    note = _note(reader)
    tokens = {tip.token for tip in dump.tips(reader) if tip.name != MAIN}
    rows = (select(t.c.id).where(_here(reader, t), t.c.deleted == false()).limit(1) for t in TABLES.values())
    empty = not tokens and not any(reader.connection.execute(query).first() for query in rows)
    if note is None:
        return DestinationState(empty, tokens, None, 0, untouched=False, complete=True)
    return DestinationState(
        empty, tokens, note.source, note.source_clock, note.ticks == _ticks(reader), note.complete
    )


def begin(writer: Writer, header: NamespaceHeader, source: str) -> int:
    """Give the namespace the header's branches and snapshots, and return the transfer's mark."""
    connection, here = writer.connection, {"namespace": writer.head.namespace}
    tips = header.tips or (DumpedBranch(MAIN, 0, 0, (), frozen=False),)
    # The clock of main numbers new lines and epochs, so it must be past all that arrive.
    numbers = [*(tip.epoch for tip in tips), *(origin.at.epoch for origin in header.origins), header.clock]
    latest = connection.execute(select(func.max(clocks.c.tick)).where(_here(writer, clocks))).scalar_one()
    mark: int = max(latest, *numbers) + 1
    connection.execute(delete(clocks).where(_here(writer, clocks), clocks.c.branch != MAIN))
    for table in (names, origins, replicas):
        connection.execute(delete(table).where(_here(writer, table)))
    warm_start.drop(writer)
    for tip in tips:
        row = here | tip._asdict() | {"branch": tip.name, "ancestors": packed(tip.ancestors)}
        clock = _fitted(clocks, row | {"tick": mark, "horizon": mark, "stamps": stamps.new()})
        connection.execute(upsert_into(clocks), [clock | {"shard": n} for n in range(SHARDS)])
        if tip.name != MAIN:
            connection.execute(names.insert(), _fitted(names, row))
    for at, (line, epoch) in header.origins:
        connection.execute(
            origins.insert(), here | at._asdict() | {"source_line": line, "source_epoch": epoch}
        )
    note = {"source": source, "source_clock": header.clock, "mark": mark, "complete": False}
    connection.execute(replicas.insert(), here | note | {"ticks": _ticks(writer)})
    return mark


@dataclass(frozen=True)
class Replica:
    branch: Branch
    mark: int

    def put(
        self, rows: Sequence[DumpRow], table: VectorTable | None, vectors: Mapping[VectorKey, Vectors]
    ) -> tuple[list[DumpRow], list[DumpRow]]:
        """Store rows of one type. Returns those that were new and those that had changed."""

        def write(writer: Writer) -> tuple[list[DumpRow], list[DumpRow]]:
            self._require_untouched(writer)
            known = self._known(writer, rows)
            new = [row for row in rows if row.key not in known]
            changed = [
                row for row in rows if known.get(row.key) not in (None, _state(row.value, row.lifespan))
            ]
            self._confirm(writer, [row for row in rows if row.key in known])
            if written := [self._columns(row) for row in (*new, *changed)]:
                into, by_column = TABLES[rows[0].row_type], {n: [r[n] for r in written] for n in written[0]}
                bound = bulk_insert.bound(writer.connection, into, {}, by_column)
                writer.backend.insert_columns(writer.connection, into, bound, replace=True)
            if table:
                table.put(writer, vectors)
                table.drop_unused(writer, [row.id for row in changed])
            if written:
                _restart_caches(writer)
            return new, changed

        return self.branch.maintain(None, write)

    def sweep(self, vectors: VectorTable | None) -> int:
        """Delete the rows that this transfer did not bring, and count those that were not tombstones."""
        removed = 0
        for table in TABLES.values():
            some = functools.partial(self._sweep_some, table, vectors if table is TABLES["memory"] else None)
            while tombstones := self.branch.maintain(None, some):
                removed += tombstones.count(False)
        return removed

    def finish(self) -> None:
        def write(writer: Writer) -> None:
            self._require_untouched(writer)
            _restart_caches(writer, complete=True)

        self.branch.maintain(None, write)

    def _require_untouched(self, reader: Reader) -> None:
        note = _note(reader)
        if note is None or note.mark != self.mark or note.ticks != _ticks(reader):
            raise StorageError(
                f"Something else wrote to the namespace {self.branch.namespace!r} while it was being "
                "filled. Stop that writer, and run this again."
            )

    def _known(self, reader: Reader, rows: Sequence[DumpRow]) -> dict[tuple[str, int, int], str]:
        row_type, table = rows[0].row_type, TABLES[rows[0].row_type]
        query = dump.versions(row_type).where(_here(reader, table), table.c.id.in_({row.id for row in rows}))
        return {
            (row.row_id, row.line, row.died): _state(dump.value_in(row_type, row), dump.lifespan_in(row))
            for row in reader.connection.execute(query)
        }

    def _confirm(self, writer: Writer, rows: Sequence[DumpRow]) -> None:
        ids = defaultdict(list)
        for row in rows:
            ids[TABLES[row.row_type], row.lifespan.line, row.lifespan.died].append(row.id)
        for (table, line, died), group in ids.items():
            alike = _here(writer, table), table.c.line == line, table.c.died == died, table.c.id.in_(group)
            writer.connection.execute(update(table).where(*alike).values(tick=self.mark))

    def _columns(self, row: DumpRow) -> dict[str, Any]:
        content = (
            row_of(row.value) if isinstance(row.value, Entry) else asdict(row.value) if row.value else {}
        )
        key = {"namespace": self.branch.namespace, "id": row.id, "shard": shard_of(row.id)}
        stamp = {"tick": self.mark, "deleted": row.value is None, **row.lifespan._asdict()}
        return _fitted(TABLES[row.row_type], content | key | stamp)

    def _sweep_some(self, table: Table, vectors: VectorTable | None, writer: Writer) -> list[bool]:
        self._require_untouched(writer)
        stale = _here(writer, table), table.c.tick < self.mark
        ids = writer.connection.scalars(select(table.c.id).where(*stale).limit(_SWEPT_PER_TRANSACTION)).all()
        if not ids:
            return []
        sweep = delete(table).where(*stale, table.c.id.in_(ids)).returning(table.c.deleted)
        tombstones = list(writer.connection.scalars(sweep))
        if vectors:
            vectors.drop_unused(writer, ids)
        task_vectors.clear(writer)
        _restart_caches(writer)
        return tombstones


def _restart_caches(writer: Writer, **note: object) -> None:
    """Copied rows are not in the log, so every cache must start again. The note takes the new clocks."""
    writer.connection.execute(update(clocks).where(_here(writer, clocks)).values(stamps.restart()))
    writer.connection.execute(
        update(replicas).where(_here(writer, replicas)).values(ticks=_ticks(writer), **note)
    )


def _state(*parts: object) -> str:
    return repr(parts)  # Unlike equality, it tells 1 from True and notices the order of keys.


def _note(reader: Reader) -> Any:
    return reader.connection.execute(select(replicas).where(_here(reader, replicas))).first()


def _ticks(reader: Reader) -> int:
    total = select(func.sum(clocks.c.tick)).where(_here(reader, clocks))
    return int(reader.connection.scalar(total) or 0)


def _here(reader: Reader, table: Table) -> Any:
    return table.c.namespace == reader.head.namespace


def _fitted(table: Table, values: Mapping[str, Any]) -> dict[str, Any]:
    return {column.name: values.get(column.name) for column in table.c}
