"""Making a namespace the exact image of another, history included, in one transaction.

A transfer stamps every row that it brings or confirms with its *mark*, and at the end can sweep
away the rows that lack it. It leaves a note of the namespace's clocks, so a later transfer knows
whether anyone else has written since.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from sqlalchemy import Table, delete, false, func, select, update

from ..db import bulk_insert
from ..db.bulk_insert import upsert_into
from ..db.tables import clocks, names, origins, replicas
from ..index import warm_start
from ..rows import stamps, task_vectors
from ..rows.branch import MAIN, SHARDS, Reader, Writer, packed, shard_of
from ..rows.memories import Entry, row_of
from ..rows.vectors import VectorTable
from . import dump
from .dump_rows import TABLES, DumpedBranch, DumpRow, NamespaceHeader


class DestinationState(NamedTuple):
    """What a namespace holds before a transfer, and what the last transfer into it left."""

    empty: bool
    tokens: set[str | None]  # Those of its branches and snapshots.
    source: str | None  # Of the latest transfer, as are the rest.
    source_clock: int
    untouched: bool
    complete: bool  # False if an earlier release was stopped halfway.


def destination_state(reader: Reader) -> DestinationState:
    note = _note(reader)
    tokens = {tip.token for tip in dump.tips(reader) if tip.name != MAIN}
    rows = (
        select(t.c.id).where(reader.in_namespace(t), t.c.deleted == false()).limit(1) for t in TABLES.values()
    )
    empty = not tokens and not any(reader.connection.execute(query).first() for query in rows)
    if note is None:
        return DestinationState(empty, tokens, None, 0, untouched=False, complete=True)
    return DestinationState(
        empty, tokens, note.source, note.source_clock, note.ticks == _ticks(reader), note.complete
    )


@dataclass(frozen=True)
class Replica:
    """A transfer under way. Its writer must hold every shard."""

    writer: Writer
    mark: int

    @classmethod
    def begin(cls, writer: Writer, header: NamespaceHeader, source: str) -> Self:
        """Give the namespace the header's branches and snapshots. Every cache of it will start again."""
        connection, here = writer.connection, {"namespace": writer.head.namespace}
        tips = header.tips or (DumpedBranch(MAIN, 0, 0, (), frozen=False),)
        # The clock of main numbers new lines and epochs, so it must be past all that arrive.
        numbers = [
            *(tip.epoch for tip in tips),
            *(origin.at.epoch for origin in header.origins),
            header.clock,
        ]
        latest = connection.execute(
            select(func.max(clocks.c.tick)).where(writer.in_namespace(clocks))
        ).scalar_one()
        mark: int = max(latest, *numbers) + 1
        connection.execute(delete(clocks).where(writer.in_namespace(clocks), clocks.c.branch != MAIN))
        for table in (names, origins, replicas):
            connection.execute(delete(table).where(writer.in_namespace(table)))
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
        note = {"source": source, "source_clock": header.clock, "mark": mark, "complete": True}
        connection.execute(replicas.insert(), here | note | {"ticks": _ticks(writer)})
        return cls(writer, mark)

    def put(self, rows: Sequence[DumpRow]) -> tuple[list[DumpRow], list[DumpRow]]:
        """Store rows of one type. Returns those that were new and those that had changed."""
        known, connection = self._known(rows), self.writer.connection
        new = [row for row in rows if row.key not in known]
        changed = [row for row in rows if known.get(row.key) not in (None, _state(row.value, row.lifespan))]
        self._confirm([row for row in rows if row.key in known])
        if written := [self._columns(row) for row in (*new, *changed)]:
            into, by_column = TABLES[rows[0].row_type], {n: [r[n] for r in written] for n in written[0]}
            bound = bulk_insert.bound(connection, into, {}, by_column)
            self.writer.backend.insert_columns(connection, into, bound, replace=True)
        return new, changed

    def sweep(self, vectors: VectorTable | None) -> int:
        """Delete the rows that this transfer did not bring, and count those that were not tombstones."""
        writer, removed = self.writer, 0
        for table in TABLES.values():
            stale = delete(table).where(writer.in_namespace(table), table.c.tick < self.mark)
            swept = writer.connection.execute(stale.returning(table.c.id, table.c.deleted)).all()
            removed += sum(not row.deleted for row in swept)
            if vectors and table is TABLES["memory"]:
                vectors.drop_unused(writer, [row.id for row in swept])
        task_vectors.clear(writer)
        return removed

    def _known(self, rows: Sequence[DumpRow]) -> dict[tuple[str, int, int], str]:
        row_type, table = rows[0].row_type, TABLES[rows[0].row_type]
        query = dump.versions(row_type).where(
            self.writer.in_namespace(table), table.c.id.in_({row.id for row in rows})
        )
        return {
            (row.row_id, row.line, row.died): _state(dump.value_in(row_type, row), dump.lifespan_in(row))
            for row in self.writer.connection.execute(query)
        }

    def _confirm(self, rows: Sequence[DumpRow]) -> None:
        ids = defaultdict(list)
        for row in rows:
            ids[TABLES[row.row_type], row.lifespan.line, row.lifespan.died].append(row.id)
        for (table, line, died), group in ids.items():
            alike = (
                self.writer.in_namespace(table),
                table.c.line == line,
                table.c.died == died,
                table.c.id.in_(group),
            )
            self.writer.connection.execute(update(table).where(*alike).values(tick=self.mark))

    def _columns(self, row: DumpRow) -> dict[str, Any]:
        content = (
            row_of(row.value) if isinstance(row.value, Entry) else asdict(row.value) if row.value else {}
        )
        key = {"namespace": self.writer.head.namespace, "id": row.id, "shard": shard_of(row.id)}
        stamp = {"tick": self.mark, "deleted": row.value is None, **row.lifespan._asdict()}
        return _fitted(TABLES[row.row_type], content | key | stamp)


def _state(*parts: object) -> str:
    return repr(parts)  # Unlike equality, it tells 1 from True and notices the order of keys.


def _note(reader: Reader) -> Any:
    return reader.connection.execute(select(replicas).where(reader.in_namespace(replicas))).first()


def _ticks(reader: Reader) -> int:
    total = select(func.sum(clocks.c.tick)).where(reader.in_namespace(clocks))
    return int(reader.connection.scalar(total) or 0)


def _fitted(table: Table, values: Mapping[str, Any]) -> dict[str, Any]:
    return {column.name: values.get(column.name) for column in table.c}
