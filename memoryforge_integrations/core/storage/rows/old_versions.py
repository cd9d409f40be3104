"""Every version of a namespace's rows, on any branch: comparing them, and removing them for good."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Table,
    and_,
    bindparam,
    delete,
    exists,
    false,
    or_,
    select,
    true,
    update,
)

from ...filters import Selection, passes
from ...records import ITEM_KIND, LESSON_KIND, item_and_passage_ids
from ...util import clock
from ..db.tables import BOOKKEEPING, VERSIONED, clocks, events, links, memories
from . import lineage, parts, stamps, task_vectors
from .branch import Reader, Writer, chunks
from .memories import COLUMNS, Entry, entry_from
from .visibility import ALIVE, Layers, Point, after_first_epoch, cutoff


class Version(NamedTuple):
    id: str
    line: int
    born: int
    died: int
    deleted: bool
    shard: int
    tick: int


def written_between(reader: Reader, table: Table, one: Layers, other: Layers) -> set[str]:
    """The ids that were written in the history of one of these and not of the other."""
    row, found = table.c, set[str]()
    query = select(row.id).where(reader.in_namespace(table), after_first_epoch(table))
    ours, theirs = dict(one), dict(other)
    for line in ours.keys() | theirs.keys():
        low, high = sorted((ours.get(line, 0), theirs.get(line, 0)))
        if low < high:
            found.update(
                reader.connection.scalars(query.where(row.line == line, row.born > low, row.born <= high))
            )
    return found


def maybe_unused(reader: Reader, table: Table, reach: Iterable[Point], after: str, limit: int) -> list[str]:
    """The next ids with a version that may be garbage: a tombstone, a replaced one, or one beyond `reach`."""
    row = table.c
    unusual = or_(row.deleted, row.shadowed, row.died < ALIVE, row.born > cutoff(reach, table))
    query = select(row.id).distinct().where(reader.in_namespace(table), row.id > after, unusual)
    return list(reader.connection.scalars(query.order_by(row.id).limit(limit)))


def expired_everywhere(reader: Reader, limit: int) -> list[str]:
    """The ids of memories of which every version has expired."""
    row, other, now = memories.c, memories.alias().c, clock.now()
    lasting = select(1).where(
        other.namespace == row.namespace,
        other.id == row.id,
        other.deleted == false(),
        or_(other.expires_at.is_(None), other.expires_at > now),
    )
    query = select(row.id).where(reader.in_namespace(memories), row.expires_at <= now, ~exists(lasting))
    return list(reader.connection.scalars(query.distinct().limit(limit)))


def expired(reader: Reader, ids: Sequence[str]) -> dict[str, Entry]:
    """Those of these memories that the reader would show, had they not expired."""
    query = select(*COLUMNS).where(reader.head.sees(memories), memories.c.expires_at <= clock.now())
    return {
        row.id: entry_from(row)
        for batch in chunks(ids)
        for row in reader.connection.execute(query.where(memories.c.id.in_(batch)))
    }


def versions_of(reader: Reader, table: Table, ids: Sequence[str]) -> list[Version]:
    query = select(*(table.c[name] for name in Version._fields)).where(reader.in_namespace(table))
    return [
        Version(*row)
        for batch in chunks(ids)
        for row in reader.connection.execute(query.where(table.c.id.in_(batch)))
    ]


def passages_of(reader: Reader, ids: Sequence[str]) -> list[str]:
    """The ids of the passages that any version of these has, if it is an item."""
    row = memories.c
    query = select(row.id, row.kind, row.details).where(reader.in_namespace(memories))
    return sorted(
        {
            passage
            for batch in chunks([id for id in ids if id.startswith(ITEM_KIND)])
            for id, kind, details in reader.connection.execute(query.where(row.id.in_(batch)))
            if kind == ITEM_KIND
            for passage in item_and_passage_ids(id, details)[1:]
        }
    )


def is_empty(reader: Reader) -> bool:
    rows = (select(table.c.id).where(reader.in_namespace(table), ~table.c.deleted) for table in VERSIONED)
    return not reader.connection.scalar(select(or_(*map(exists, rows))))


def drop(writer: Writer, table: Table, versions: Sequence[Version]) -> None:
    """Delete versions that no read would return. The writer must hold every shard."""
    if not versions:
        return
    writer.connection.execute(delete(table).where(_is_version(writer, table)), _keys(versions))
    # A cache that had not yet read one of these from the log now never will, and has to start again.
    horizons: dict[tuple[int, int], int] = {}
    for version in versions:
        if version.died == ALIVE:
            log = version.line, version.shard
            horizons[log] = max(horizons.get(log, 0), version.tick)
    for (line, shard), tick in horizons.items():
        behind = and_(clocks.c.line == line, clocks.c.shard == shard, clocks.c.horizon < tick)
        writer.connection.execute(
            update(clocks).where(writer.in_namespace(clocks), behind).values(horizon=tick)
        )


def drop_events(writer: Writer, ids: Sequence[str]) -> None:
    """Delete events that a cache may go on holding. Only those that another view shows leave a tombstone."""
    here = writer.head.line, writer.head.epoch
    shared = {each.id for each in versions_of(writer, events, ids) if (each.line, each.born) != here}
    writer.delete(events, sorted(shared))
    for batch in chunks([id for id in ids if id not in shared]):
        writer.connection.execute(delete(events).where(writer.in_namespace(events), events.c.id.in_(batch)))


def drop_links(writer: Writer, memory_ids: Sequence[str]) -> None:
    """Delete every version of the links to and from these memories."""
    for batch in chunks(memory_ids):
        for end in (links.c.source, links.c.target):
            writer.connection.execute(delete(links).where(writer.in_namespace(links), end.in_(batch)))


def erase(writer: Writer, ids: Sequence[str]) -> None:
    """Delete all that any branch or snapshot has of memories that the writer's branch has forgotten."""
    row = memories.c
    contents = delete(memories).where(writer.in_namespace(memories), row.deleted == false())
    erased = [
        found
        for batch in chunks(ids)
        for found in writer.connection.execute(contents.where(row.id.in_(batch)).returning(row.id, row.kind))
    ]
    drop_links(writer, ids)
    for batch in chunks(sorted({id for id, kind in erased if kind == LESSON_KIND})):
        task_vectors.clear(writer)
        writer.connection.execute(
            delete(events).where(writer.in_namespace(events), events.c.lesson_id.in_(batch))
        )


def replace_with_tombstones(writer: Writer, selection: Selection, among: Sequence[str] | None) -> list[str]:
    """Turn the selection's versions into deletions, and return their ids.

    The writer's branch must have forgotten the selection, so that none of these is a row that it shows.
    """
    row = memories.c
    query = select(row.metadata, *(row[name] for name in Version._fields)).where(
        writer.in_namespace(memories),
        row.kind.in_(selection.kinds),
        or_(~writer.head.latest(memories), row.expires_at.is_not(None)),
    )
    queries = [query] if among is None else [query.where(row.id.in_(batch)) for batch in chunks(among)]
    versions = [
        Version(*version)
        for each in queries
        for metadata, *version in writer.connection.execute(each)
        if selection.filter is None or passes(selection.filter, metadata)
    ]
    if not versions:
        return []
    pieces = versions_of(writer, memories, parts.ids_of(writer, {version.id for version in versions}))
    versions += [each for each in pieces if (each.line, each.died) != (writer.head.line, ALIVE)]
    blank(writer, memories, versions)
    return sorted({version.id for version in versions})


def blank(writer: Writer, table: Table, versions: Sequence[Version]) -> None:
    """Turn versions into deletions in place. A memory's links go with it."""
    _make_tombstones(writer, table, versions)
    if table is not memories:
        return
    ids = sorted({version.id for version in versions})
    remaining = {version.id for version in versions_of(writer, memories, ids) if not version.deleted}
    drop_links(writer, [id for id in ids if id not in remaining])
    _make_tombstones(writer, links, list(_links_made_to(writer, [v for v in versions if v.id in remaining])))


def _links_made_to(reader: Reader, versions: Sequence[Version]) -> Iterator[Version]:
    """The versions of links that were written while one of their ends was one of these."""
    ids, wanted = sorted({each.id for each in versions}), {(v.id, v.line, v.died) for v in versions}
    parents = {origin.at.line: origin.source for origin in lineage.origins_of(reader) if origin.is_fork}
    on_line: defaultdict[tuple[str, int], list[Version]] = defaultdict(list)
    for each in versions_of(reader, memories, ids):
        on_line[each.id, each.line].append(each)

    def is_wanted(id: str, point: Point | None) -> bool:
        while point:
            for each in on_line[id, point.line]:
                if each.born <= point.epoch < each.died:
                    return (id, each.line, each.died) in wanted
            point = parents.get(point.line)
        return False

    for end in (links.c.source, links.c.target):
        query = select(end, *(links.c[name] for name in Version._fields)).where(reader.in_namespace(links))
        for batch in chunks(ids):
            for id, *fields in reader.connection.execute(query.where(end.in_(batch))):
                link = Version(*fields)
                if is_wanted(id, Point(link.line, link.born)):
                    yield link


def _make_tombstones(writer: Writer, table: Table, versions: Sequence[Version]) -> None:
    if versions:
        nothing = {column.name: None for column in table.c if column.name not in BOOKKEEPING}
        tombstones = update(table).where(_is_version(writer, table)).values(nothing | {"deleted": true()})
        writer.connection.execute(tombstones, _keys(versions))


def drop_ids(writer: Writer, table: Table, ids: Sequence[str]) -> None:
    """Delete those of these ids that have only deletions left. No cache learns of it before a restart."""
    known = versions_of(writer, table, ids)
    remaining = {version.id for version in known if not version.deleted}
    for batch in chunks(sorted({version.id for version in known} - remaining)):
        writer.connection.execute(delete(table).where(writer.in_namespace(table), table.c.id.in_(batch)))


def restart_caches(writer: Writer) -> None:
    """After a change that is in no log, every branch's caches must load again."""
    writer.connection.execute(update(clocks).where(writer.in_namespace(clocks)).values(stamps.restart()))


def _is_version(reader: Reader, table: Table) -> ColumnElement[bool]:
    key = (table.c[name] == bindparam(f"its_{name}") for name in ("id", "line", "died"))
    return and_(reader.in_namespace(table), *key)


def _keys(versions: Iterable[Version]) -> list[dict[str, object]]:
    return [{"its_id": each.id, "its_line": each.line, "its_died": each.died} for each in versions]
