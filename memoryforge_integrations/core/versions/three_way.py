"""The three-way merge of two sets of rows that grew from a common base. It uses no database."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Protocol, TypeAlias, TypeVar

from ..memories import confidence
from ..records import ITEM_KIND, LESSON_KIND, PART_KIND, PASSAGE_KIND, USER_KINDS, Edge, item_and_passage_ids
from ..storage.rows import parts
from ..storage.rows.branch import Reader, Writer
from ..storage.rows.events import Event
from ..storage.rows.memories import Entry
from .diff import stated_content

T = TypeVar("T")
Side = Literal["base", "ours", "theirs"]
Sides: TypeAlias = tuple[T | None, T, T]  # What the base had, if anything, and what both sides have.


class Merger(Protocol):
    """How lessons and outcomes merge, which only the failure loop knows."""

    def lesson(self, sides: Sides[Entry], shared: Sequence[Sides[Event]]) -> Entry:
        """One lesson from both sides' own. `shared` are those of its events that both sides have."""

    def lesson_of(self, event: Event) -> str | None:
        """The id of the lesson that an event belongs to, or did before it was pruned."""

    def event(self, base: Event | None, ours: Event | None, theirs: Event | None) -> Event | None: ...

    def restore_cited(self, writer: Writer, sides: Sequence[Reader]) -> None:
        """Bring back the outcomes that one side pruned and a merged lesson cites."""


@dataclass(frozen=True)
class BranchRows:
    memories: Mapping[str, Entry]
    links: Mapping[str, Edge]
    events: Mapping[str, Event]
    expired: Mapping[str, Entry]  # Gone, but a side that renewed one in time still keeps its ratings.


class _ConflictError(Exception):
    """Both sides changed what a memory says, and differently."""


def join(
    base: BranchRows, ours: BranchRows, theirs: BranchRows, merger: Merger, winner: Side
) -> tuple[BranchRows, list[str]]:
    """The merged rows, and the ids of the memories in conflict, which are taken from the `winner`."""
    shared: defaultdict[str | None, list[Sides[Event]]] = defaultdict(list)
    for id in ours.events.keys() & theirs.events.keys():
        own, other = ours.events[id], theirs.events[id]
        shared[merger.lesson_of(own) or merger.lesson_of(other)].append((base.events.get(id), own, other))

    memories, conflicts = {}, []
    for id in sorted(ours.memories.keys() | theirs.memories.keys()):
        earlier, mine, yours = (side.memories.get(id) for side in (base, ours, theirs))
        if any(side and side.memory.kind in (PASSAGE_KIND, PART_KIND) for side in (mine, yours)):
            continue
        try:
            entry = _memory(earlier, mine, yours, base.expired.get(id), merger, shared[id])
        except _ConflictError:
            conflicts.append(id)
            entry = {"base": earlier, "ours": mine, "theirs": yours}[winner]
        if entry:
            memories[id] = entry
            memories |= _passages(entry, (ours, theirs, base))

    def holders(ends: set[str]) -> list[BranchRows]:
        """The sides that decide on a link or an event: those that have the memories which it refers to."""
        if not ends <= memories.keys():
            return []
        return [side for side in (ours, theirs) if ends <= side.memories.keys()]

    links = {}
    for id, edge in {**ours.links, **theirs.links}.items():
        votes = [id in side.links for side in holders({edge.source, edge.target})]
        if votes and (all(votes) or (any(votes) and id not in base.links)):
            links[id] = edge

    events = {}
    for id in ours.events.keys() | theirs.events.keys():
        versions = [side.events.get(id) for side in (base, ours, theirs)]
        voters = holders({event.lesson_id for event in versions if event and event.lesson_id})
        event = merger.event(*versions) if len(voters) == 2 else voters[0].events.get(id) if voters else None
        if event:
            events[id] = event
    expired = sorted([*ours.expired.values(), *theirs.expired.values()], key=confidence.rating_count)
    return BranchRows(memories, links, events, {entry.memory.id: entry for entry in expired}), conflicts


def _passages(entry: Entry, sides: Sequence[BranchRows]) -> dict[str, Entry]:
    """Passages and parts are not merged one by one: they follow what they belong to."""
    if entry.memory.kind in USER_KINDS:
        # A part that neither side has would have no vector.
        return {
            part.memory.id: part
            for part in parts.of(entry)
            for side in sides
            if (held := side.memories.get(part.memory.id)) and held.vector_key == part.vector_key
        }
    if entry.memory.kind != ITEM_KIND:
        return {}
    id, *passage_ids = item_and_passage_ids(entry.memory.id, entry.details)
    source = next(
        side.memories for side in sides if stated_content(side.memories.get(id)) == stated_content(entry)
    )
    return {each: source[each] for each in passage_ids if each in source}


def _memory(
    base: Entry | None,
    ours: Entry | None,
    theirs: Entry | None,
    expired_base: Entry | None,
    merger: Merger,
    shared: Sequence[Sides[Event]],
) -> Entry | None:
    if theirs == base and stated_content(theirs) == stated_content(base):
        return ours
    if ours == base and stated_content(ours) == stated_content(base):
        return theirs
    if ours and theirs and ours.memory.kind == theirs.memory.kind == LESSON_KIND:
        return merger.lesson(
            (base if base and base.memory.kind == LESSON_KIND else None, ours, theirs), shared
        )
    chosen = _winning_content(base, ours, theirs)
    if chosen is None or chosen.memory.kind not in USER_KINDS:
        return chosen
    # Ratings are about a text, so only the sides that have the chosen one bring theirs.
    earlier, own, other = (
        side if side and side.vector_key == chosen.vector_key else None
        for side in (base or expired_base, ours, theirs)
    )
    return confidence.with_merged_ratings(chosen, earlier, own, other) if own and other else chosen


def _winning_content(base: Entry | None, ours: Entry | None, theirs: Entry | None) -> Entry | None:
    before, own, other = map(stated_content, (base, ours, theirs))
    if own != other and before in (own, other):
        return theirs if own == before else ours
    said_before, we_say, they_say = (each and each[0] for each in (before, own, other))
    if base and we_say != they_say and said_before in (we_say, they_say):
        # One side only moved the expiry. Reading an item does that, so it does not stand against a deletion.
        changed = theirs if we_say == said_before else ours
        if changed or base.memory.kind == ITEM_KIND:
            return changed
    if not (ours and theirs and own and other) or own[0] != other[0]:
        raise _ConflictError
    # Both say the same. Whoever wants it for longer has it.
    expiries: list[datetime] = list(filter(None, [ours.memory.expires_at, theirs.memory.expires_at]))
    newer = max(ours, theirs, key=lambda entry: entry.memory.created_at)
    return replace(newer, memory=replace(newer.memory, expires_at=max(expiries) if expiries[1:] else None))
