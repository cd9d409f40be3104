"""Removing for good what versioned rows leave behind: deletion markers and earlier versions."""

from collections.abc import Sequence

from sqlalchemy import Table, and_, delete, not_, select, true, update

from .branch import Branch, Writer, chunks
from .tables import clocks, links, memories


def drop_markers(branch: Branch, table: Table, writer: Writer, limit: int) -> int:
    """Remove up to `limit` markers from the log. The writer must hold every shard."""
    head, columns = writer.head, table.c
    is_marker = and_(head.latest(table), columns.deleted == true())
    markers = writer.connection.execute(
        select(columns.id, columns.shard, columns.tick).where(is_marker).limit(limit)
    ).all()
    for batch in chunks([marker.id for marker in markers]):
        writer.connection.execute(delete(table).where(is_marker, columns.id.in_(batch)))
    # A cache that had not yet read one of these markers now never will, and has to start again.
    horizons = dict(head.horizons)
    for _, shard, tick in markers:
        horizons[shard] = max(horizons[shard], tick)
    of_branch = and_(clocks.c.namespace == branch.namespace, clocks.c.branch == branch.name)
    for shard, horizon in horizons.items() - head.horizons.items():
        writer.connection.execute(
            update(clocks).where(of_branch, clocks.c.shard == shard).values(horizon=horizon)
        )
    return len(markers)


def erase(writer: Writer, ids: Sequence[str]) -> None:
    """Delete the earlier versions of these memories and of their links."""
    head = writer.head
    for table, column in ((memories, memories.c.id), (links, links.c.source), (links, links.c.target)):
        earlier = and_(
            table.c.namespace == head.namespace, table.c.line == head.line, not_(head.latest(table))
        )
        for batch in chunks(ids):
            writer.connection.execute(delete(table).where(earlier, column.in_(batch)))
