"""The SQL of `erase()`: finding rows in every version that a namespace keeps, and leaving no trace of them.

These changes are in no log. A transaction that makes any must hold every shard, and end with `finish`.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Text, delete, func, or_, select, type_coerce, update

from ...util import clock
from ..db.tables import events, ledger, ledger_batches, ledger_scopes, memories, schema
from ..index import warm_start
from ..rows import old_versions, task_vectors
from ..rows.branch import Reader, Writer, chunks
from ..rows.events import Event
from ..rows.memories import Entry, row_of
from ..rows.old_versions import Version
from ..rows.vectors import VectorTable
from . import dump
from .dump_rows import TABLES, RowType

T = TypeVar("T")

_PATTERNS_PER_STATEMENT = 50


class Stored(NamedTuple, Generic[T]):
    """One version of a row, on any branch."""

    version: Version
    value: T


def erase_namespace(connection: Connection, vectors: Iterable[VectorTable], namespace: str) -> None:
    """Delete every row of a namespace, its clock included."""
    for table in [*schema.tables.values(), *(each.table for each in vectors)]:
        if "namespace" in table.c:
            connection.execute(delete(table).where(table.c.namespace == namespace))


def count_ids(reader: Reader, but_kinds: Collection[str]) -> int:
    """How many memories and events any branch or snapshot has."""
    counted = (memories, memories.c.kind.not_in(but_kinds)), (events, ~events.c.deleted)
    return sum(
        reader.connection.execute(
            select(func.count(table.c.id.distinct())).where(reader.in_namespace(table), condition)
        ).scalar_one()
        for table, condition in counted
    )


def migrated_records(reader: Reader) -> int:
    """How many records the ledger says were sent to an outside service."""
    query = select(func.count()).select_from(ledger).where(reader.in_namespace(ledger))
    return reader.connection.execute(query).scalar_one()


def memories_with(reader: Reader, pairs: Collection[tuple[str, Any]]) -> list[Stored[Entry]]:
    """The memories whose metadata has any of these keys with its value."""
    found = _stored(reader, "memory", _mentioning(memories.c.metadata, pairs))
    return [each for each in found if _has_any(each.value.memory.metadata, pairs)]


def memories_where(reader: Reader, column: str, values: Collection[str]) -> list[Stored[Entry]]:
    return _stored(reader, "memory", (memories.c[column].in_(batch) for batch in chunks(sorted(values))))


def events_with(reader: Reader, pairs: Collection[tuple[str, Any]]) -> list[Stored[Event]]:
    """The events whose details have any of these keys with its value."""
    found = _stored(reader, "event", _mentioning(events.c.details, pairs))
    return [each for each in found if _has_any(each.value.details, pairs)]


def events_where(reader: Reader, column: str, values: Collection[str]) -> list[Stored[Event]]:
    return _stored(reader, "event", (events.c[column].in_(batch) for batch in chunks(sorted(values))))


def rewrite(writer: Writer, version: Version, value: Entry | Event) -> None:
    """Change a version in place, for every branch and snapshot that shows it."""
    table, columns = (memories, row_of(value)) if isinstance(value, Entry) else (events, asdict(value))
    key = table.c.id == version.id, table.c.line == version.line, table.c.died == version.died
    del columns["id"]
    writer.connection.execute(update(table).where(writer.in_namespace(table), *key).values(columns))


def remove(writer: Writer, row_type: RowType, versions: Sequence[Version]) -> None:
    """Of an id that has other versions, these become deletions. Of any other, not even the id stays."""
    table = TABLES[row_type]
    old_versions.blank(writer, table, versions)
    old_versions.drop_ids(writer, table, sorted({version.id for version in versions}))


def finish(writer: Writer, vectors: Iterable[VectorTable]) -> None:
    """Delete all that was derived from the rows as they were, and have every cache start again."""
    run = writer.connection.execute
    for each in vectors:
        run(delete(each.table).where(writer.in_namespace(each.table), ~each.is_joined()))
    warm_start.drop(writer)
    task_vectors.clear(writer)
    # A batch that a migration left unanswered holds texts. The ledger's own lines hold none, and by them
    # the next migration deletes the outside records.
    if run(delete(ledger_batches).where(writer.in_namespace(ledger_batches))).rowcount:
        run(update(ledger_scopes).where(writer.in_namespace(ledger_scopes)).values(doubted_at=clock.now()))
    old_versions.restart_caches(writer)


def _stored(reader: Reader, row_type: RowType, conditions: Iterable[ColumnElement[bool]]) -> list[Any]:
    table = TABLES[row_type]
    query = dump.versions(row_type).add_columns(table.c.shard, table.c.tick)
    found = {
        Version(row.row_id, row.line, row.born, row.died, False, row.shard, row.tick): row
        for condition in conditions
        for row in reader.connection.execute(
            query.where(reader.in_namespace(table), ~table.c.deleted, condition)
        )
    }
    return [Stored(version, dump.value_in(row_type, found[version])) for version in sorted(found)]


def _mentioning(column: ColumnElement[Any], pairs: Collection[tuple[str, Any]]) -> list[ColumnElement[bool]]:
    """Conditions on JSON text that every row with one of the pairs meets, and few others do."""
    texts = (json.dumps(dict([pair]), ensure_ascii=False, separators=(",", ":"))[1:-1] for pair in pairs)
    patterns = ["%" + re.sub(r"[%\\]", "_", text) + "%" for text in texts]
    return [
        or_(*map(type_coerce(column, Text).like, batch))
        for batch in chunks(patterns, _PATTERNS_PER_STATEMENT)
    ]


def _has_any(values: Mapping[str, Any], pairs: Collection[tuple[str, Any]]) -> bool:
    return any((key, value) in pairs for key, value in values.items() if type(value) in (str, int))
