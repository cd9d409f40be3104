"""A merge: finding what the other side changed since the two parted, and writing the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from ..errors import MergeConflictError
from ..memories import history
from ..records import ITEM_KIND, LESSON_KIND, PART_KIND, item_and_passage_ids
from ..storage.db import tables
from ..storage.rows import events, lineage, links, memories, old_versions, parts
from ..storage.rows.branch import Reader, Writer
from ..storage.rows.lineage import Editor
from ..storage.rows.visibility import Point
from ..util import clock
from . import diff, three_way
from .diff import Diff
from .graph import Graph
from .three_way import BranchRows, Merger, Side

T = TypeVar("T")
OnConflict = Literal["error", "ours", "theirs"]


@dataclass(frozen=True)
class _Scope:
    """The ids that a merge has to look at."""

    memories: list[str]
    links: list[str]
    events: list[str]

    def read(self, reader: Reader) -> BranchRows:
        held = memories.fetch(reader, self.memories)
        shown = {
            id: edge
            for id, edge in links.fetch(reader, self.links).items()
            if edge.source in held and edge.target in held
        }
        expired = old_versions.expired(reader, [id for id in self.memories if id not in held])
        return BranchRows(held, shown, events.fetch(reader, self.events), expired)


def merge(editor: Editor, name: str, on_conflict: OnConflict, merger: Merger) -> Diff:
    head = editor.open(editor.branch.name).head
    editor.branch.require_writable(head)
    own, other = editor.end_epoch(editor.branch.name, head), editor.seal(name)
    graph = Graph(lineage.origins_of(editor))
    ours, theirs = editor.at(own), editor.at(other)
    bases = graph.bases([own[-1]], other[-1])
    if bases == [other[-1]]:
        return Diff([], [], [])

    scope = _scope(ours, theirs, [editor.at(graph.layers(point)) for point in bases])
    base = _common(graph, tuple(bases), lambda point: scope.read(editor.at(graph.layers(point))), merger)
    before = scope.read(ours)
    winner: Side = "theirs" if on_conflict == "theirs" else "ours"
    after, conflicts = three_way.join(base, before, scope.read(theirs), merger, winner)

    writer = editor.writer()
    editor.include(writer.head.line, other[-1])
    _write(writer, before, after)
    ended = _end_rivals(writer, after, theirs if on_conflict == "theirs" else ours)
    if on_conflict == "error" and (conflicts or ended):
        raise MergeConflictError(sorted({*conflicts, *(id for pair in ended for id in pair)}))
    merger.restore_cited(writer, [ours, theirs])
    lost = [id for id, _ in ended]
    return diff.between(
        {**memories.fetch(ours, lost), **before.memories}, {**after.memories, **memories.fetch(writer, lost)}
    )


def _end_rivals(writer: Writer, after: BranchRows, winner: Reader) -> list[tuple[str, str]]:
    """Where each side has replaced one fact, end the loser's version. Returns its id with the winner's."""
    ended = []
    for fact_id in sorted({id for entry in after.memories.values() if (id := entry.memory.fact_id)}):
        current = [each for each in memories.versions(writer, fact_id) if not each.memory.valid_until]
        if len(current) > 1:
            won = [each.memory.id for each in memories.versions(winner, fact_id)[-1:]]
            kept = next((each for each in current if each.memory.id in won), current[-1])
            for loser in (each for each in current if each is not kept):
                history.end(writer, loser, clock.now())
                ended.append((loser.memory.id, kept.memory.id))
    return ended


def _common(
    graph: Graph, bases: tuple[Point, ...], read: Callable[[Point], BranchRows], merger: Merger
) -> BranchRows:
    """Several bases are first merged with each other, so that nothing in them counts twice."""
    # Crossing merges meet the same groups again and again, and go deeper than Python may recurse.
    merged: dict[tuple[Point, ...], BranchRows] = {}
    pending = [bases]
    while pending:
        if (group := pending.pop()) in merged:
            continue
        if len(group) == 1:
            merged[group] = read(group[0])
            continue
        parts = tuple(graph.bases(group[:-1], group[-1])), group[:-1], group[-1:]
        if missing := [part for part in parts if part not in merged]:
            pending += [group, *missing]
        else:
            base, one, other = (merged[part] for part in parts)
            merged[group], _ = three_way.join(base, one, other, merger, "base")
    return merged[bases]


def _scope(ours: Reader, theirs: Reader, bases: Sequence[Reader]) -> _Scope:
    """The ids that their side wrote, with those memories' links and events and those links' other ends."""
    memory_ids, link_ids, event_ids = (
        {
            id
            for base in bases
            for id in old_versions.written_between(ours, table, base.head.layers, theirs.head.layers)
        }
        for table in (tables.memories, tables.links, tables.events)
    )
    own, other = memories.fetch(ours, sorted(memory_ids)), memories.fetch(theirs, sorted(memory_ids))
    for side, held, lacking in ((ours, own, other), (theirs, other, own)):
        items = (entry for entry in held.values() if entry.memory.kind == ITEM_KIND)
        memory_ids.update(id for item in items for id in item_and_passage_ids(item.memory.id, item.details))
        alone = sorted(held.keys() - lacking.keys())
        link_ids |= links.touching(side, alone)
        event_ids.update(events.citing(side, [id for id in alone if held[id].memory.kind == LESSON_KIND]))
    for side in (ours, theirs, *bases):
        for edge in links.fetch(side, sorted(link_ids)).values():
            memory_ids |= {edge.source, edge.target}
        memory_ids |= events.lessons_cited(side, sorted(event_ids))
    # Parts follow the memory that they were cut from, so neither is merged without the other.
    cut = (entry for entry in (*own.values(), *other.values()) if entry.memory.kind == PART_KIND)
    memory_ids.update(parts.whole_of(entry)[0] for entry in cut)
    memory_ids.update(parts.ids_of(ours, sorted(memory_ids)))
    return _Scope(sorted(memory_ids), sorted(link_ids), sorted(event_ids))


def _write(writer: Writer, before: BranchRows, after: BranchRows) -> None:
    # A memory that comes back must not find the links that its expired self left behind.
    links.delete_touching(writer, sorted(after.memories.keys() - before.memories.keys()))
    memories.put(
        writer,
        [
            entry
            for id, entry in after.memories.items()
            if (old := before.memories.get(id)) != entry or (old and diff.differ(old, entry))
        ],
    )
    links.put(writer, _new(before.links, after.links))
    events.put(writer, _new(before.events, after.events))
    writer.delete(tables.memories, before.memories.keys() - after.memories.keys())
    writer.delete(tables.links, before.links.keys() - after.links.keys())
    writer.delete(tables.events, before.events.keys() - after.events.keys())


def _new(before: Mapping[str, T], after: Mapping[str, T]) -> list[T]:
    return [row for id, row in after.items() if before.get(id) != row]
