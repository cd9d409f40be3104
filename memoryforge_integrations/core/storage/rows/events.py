"""Reading and writing events: the outcomes of tool calls, and what the guard did before them."""

import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Select, bindparam, func, select

from ..db.tables import events
from . import task_vectors
from .branch import Head, Reader, Writer, chunks
from .visibility import Layers, visible_in


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    status: str
    tool: str
    run: str | None
    lesson_id: str | None
    position: int  # Orders events even when the writers' clocks disagree.
    details: dict[str, Any]
    risk: float | None
    created_at: datetime


_FIELDS = [field.name for field in fields(Event)]
_SELECT = select(*(events.c[name] for name in _FIELDS))
_RISKS: Select[Any] = select(events.c.position, events.c.id, events.c.risk)


def fetch(reader: Reader, ids: Sequence[str]) -> dict[str, Event]:
    return {event.id: event for event in _having(reader, "id", ids)}


def _having(reader: Reader, column: str, values: Sequence[str]) -> list[Event]:
    query = _one_of(reader.head.namespace, reader.head.layers, column)
    return [
        Event(*row) for batch in chunks(values) for row in reader.connection.execute(query, {"values": batch})
    ]


@functools.lru_cache(maxsize=512)
def _one_of(namespace: str, layers: Layers, column: str) -> Select[Any]:
    wanted = events.c[column].in_(bindparam("values", expanding=True))
    return _SELECT.where(visible_in(namespace, layers, events), wanted)


def latest(
    reader: Reader, status: str, limit: int, *, tool: str | None = None, lesson_id: str | None = None
) -> list[Event]:
    """The newest events of a status, oldest first."""
    given = {"status": status, "tool": tool, "lesson_id": lesson_id}
    values = {name: value for name, value in given.items() if value is not None}
    query = _newest(_SELECT, reader.head.namespace, reader.head.layers, tuple(values), limit)
    return [Event(*row) for row in reader.connection.execute(query, values)][::-1]


def latest_risks(reader: Reader, status: str, limit: int) -> list[tuple[int, str, float | None]]:
    """The position, id and risk of the newest events of a status, the newest first."""
    query = _newest(_RISKS, reader.head.namespace, reader.head.layers, ("status",), limit)
    return [
        (position, id, risk) for position, id, risk in reader.connection.execute(query, {"status": status})
    ]


@functools.lru_cache(maxsize=1024)
def _newest(
    query: Select[Any], namespace: str, layers: Layers, keys: tuple[str, ...], limit: int
) -> Select[Any]:
    matching = (events.c[key] == bindparam(key) for key in keys)
    return (
        query.where(visible_in(namespace, layers, events), *matching)
        .order_by(events.c.position.desc())
        .limit(limit)
    )


def counts_above(reader: Reader, least: int) -> dict[tuple[str, str], int]:
    """By status and tool."""
    keys = events.c.status, events.c.tool
    query = select(*keys, func.count()).where(reader.head.sees(events)).group_by(*keys)
    rows = reader.connection.execute(query.having(func.count() > least))
    return {(status, tool): count for status, tool, count in rows}


def before_newest(reader: Reader, tool: str, status: str, newest: int, after: int, limit: int) -> list[Event]:
    """A tool's events of a status past the position `after`, oldest first, short of the `newest`."""
    alike = reader.head.sees(events), events.c.tool == tool, events.c.status == status
    positions = select(events.c.position).where(*alike).order_by(events.c.position.desc())
    edge = reader.connection.scalar(positions.offset(newest - 1).limit(1)) or 0
    query = _SELECT.where(*alike, events.c.position > after, events.c.position < edge)
    return [Event(*row) for row in reader.connection.execute(query.order_by(events.c.position).limit(limit))]


def of_runs(reader: Reader, runs: Sequence[str]) -> list[Event]:
    return sorted(_having(reader, "run", runs), key=lambda event: (event.position, event.id))


def by_run(reader: Reader, since: datetime | None) -> Iterator[Event]:
    """Every event from then on, run by run. It is one statement, so it sees all of a write or none."""
    query = _SELECT.where(reader.head.sees(events)).order_by(events.c.run, events.c.position, events.c.id)
    query = query if since is None else query.where(events.c.created_at >= since)
    return (Event(*row) for row in reader.connection.execute(query))


def citing(reader: Reader, lesson_ids: Sequence[str]) -> list[str]:
    """The ids of these lessons' failures and receipts."""
    query = select(events.c.id).where(reader.head.sees(events))
    batches = (query.where(events.c.lesson_id.in_(batch)) for batch in chunks(lesson_ids))
    return [id for each in batches for id in reader.connection.scalars(each)]


def lessons_cited(reader: Reader, ids: Sequence[str]) -> set[str]:
    """The ids of the lessons that these events belong to."""
    query = select(events.c.lesson_id).where(reader.head.sees(events))
    batches = (query.where(events.c.id.in_(batch)) for batch in chunks(ids))
    return {id for each in batches for id in reader.connection.scalars(each) if id}


def changes(reader: Reader, since: Head, limit: int) -> list[Event] | None:
    """The events written since then, oldest first, or None if over `limit`. A deleted one has no status."""
    query = _SELECT.where(reader.head.changed_since(since, events)).limit(limit + 1)
    found = [Event(*row) for row in reader.connection.execute(query)]
    return None if len(found) > limit else sorted(found, key=lambda event: (event.position or 0, event.id))


def put(writer: Writer, written: Sequence[Event]) -> None:
    writer.put(events, [{name: getattr(event, name) for name in _FIELDS} for event in written])


def delete(writer: Writer, lesson_ids: Collection[str] | None) -> None:
    """Delete the events that cite these lessons; all events if None. The writer must hold every shard."""
    if lesson_ids is None:
        ids = writer.connection.scalars(select(events.c.id).where(writer.head.sees(events))).all()
    else:
        ids = citing(writer, list(lesson_ids))
    if lesson_ids is None or lesson_ids:
        task_vectors.clear(writer)
    writer.delete(events, ids)
