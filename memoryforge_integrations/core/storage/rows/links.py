"""Reading and writing the links between memories. A link shows only while both of its ends do."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import ColumnElement, and_, exists, func, select

from ...records import Edge
from ...util.digests import digest
from ..db.tables import links, memories
from .branch import Head, Reader, Writer, chunks
from .memories import readable

_DIRECTIONS = ((links.c.source, links.c.target), (links.c.target, links.c.source))


def id_of(edge: Edge) -> str:
    return digest(edge.source, edge.target, edge.relation)


def put(writer: Writer, edges: Collection[Edge]) -> None:
    rows = [
        {"id": id_of(edge), "source": edge.source, "target": edge.target, "relation": edge.relation}
        for edge in set(edges)
    ]
    writer.put(links, rows)


def delete_between(writer: Writer, source: str, target: str, relation: str | None) -> int:
    """Delete the link of this relation, or of any if None. The writer must hold every shard."""
    query = select(links.c.id).where(
        writer.head.sees(links), links.c.source == source, links.c.target == target
    )
    if relation is not None:
        query = query.where(links.c.relation == relation)
    ids = writer.connection.scalars(query).all()
    writer.delete(links, ids)
    return len(ids)


def delete_touching(writer: Writer, memory_ids: Sequence[str]) -> None:
    """Delete every link to or from these memories. The writer must hold every shard."""
    writer.delete(links, touching(writer, memory_ids))


def touching(reader: Reader, memory_ids: Sequence[str]) -> set[str]:
    """The ids of the links to and from these memories."""
    query = select(links.c.id).where(reader.head.sees(links))
    return {
        id
        for batch in chunks(memory_ids)
        for end, _ in _DIRECTIONS
        for id in reader.connection.scalars(query.where(end.in_(batch)))
    }


def fetch(reader: Reader, ids: Sequence[str]) -> dict[str, Edge]:
    """These links, even if an end has expired."""
    query = select(links.c.id, links.c.source, links.c.target, links.c.relation).where(
        reader.head.sees(links)
    )
    return {
        id: Edge(*edge)
        for batch in chunks(ids)
        for id, *edge in reader.connection.execute(query.where(links.c.id.in_(batch)))
    }


def degrees(reader: Reader, ids: Sequence[str]) -> Counter[str]:
    """How many links each memory has, in both directions."""
    found: Counter[str] = Counter()
    for near, visible in _sides(reader.head, ids):
        query = select(near, func.count()).where(visible).group_by(near)
        found.update(dict(reader.connection.execute(query).tuples().all()))
    return found


def around(reader: Reader, ids: Sequence[str], limit: int) -> list[Edge]:
    """The links of these memories, at most `limit` of each in each direction."""
    found: set[Edge] = set()
    for near, visible in _sides(reader.head, ids):
        # Sorting on the bare id would tempt SQLite to walk every link in the primary key's order.
        position = func.row_number().over(partition_by=near, order_by=links.c.id + "").label("position")
        ranked = select(links.c.source, links.c.target, links.c.relation, position).where(visible).subquery()
        query = select(ranked.c.source, ranked.c.target, ranked.c.relation).where(ranked.c.position <= limit)
        found.update(Edge(*row) for row in reader.connection.execute(query))
    return sorted(found, key=lambda edge: (edge.source, edge.target, edge.relation))


def _sides(head: Head, ids: Sequence[str]) -> Iterator[tuple[ColumnElement[str], ColumnElement[bool]]]:
    for batch in chunks(ids):
        for near, far in _DIRECTIONS:
            far_is_readable = exists(select(1).where(readable(head), memories.c.id == far))
            yield near, and_(head.sees(links), near.in_(batch), far_is_readable)
