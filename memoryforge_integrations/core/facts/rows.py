"""Writing turns, the facts drawn from them, and the marks that say what is yet to be done with a turn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from ..memories import history
from ..memories.confidence import UNRATED
from ..memories.drafts import batch_of, draft
from ..memories.remember import remember
from ..records import ASKED_KIND, DRAWN_FROM, DROPPED_KIND, PENDING_KIND, Memory, id_of_request
from ..storage.rows import memories
from ..storage.rows.branch import Writer
from ..storage.rows.memories import EMBEDDED_SPAN, Entry
from ..storage.store import Handle
from ..util import clock
from ..validation import storable
from .turns import REQUEST_LABEL, Speaker, Turn


def put_turn(handle: Handle, id: str, turn: Turn, metadata: Mapping[str, Any], said_at: datetime) -> Memory:
    new = draft(said_at, turn.text, id=id, kind="episodic", metadata=metadata)
    # An answer's courtesies would make all turns alike. Keywords still find it, as do a long one's parts.
    entry = replace(new.entry, details={EMBEDDED_SPAN: [len(REQUEST_LABEL), len(Turn(turn.request).text)]})
    remember(handle, batch_of([replace(new, entry=entry)]))
    return entry.memory


def put_fact(
    handle: Handle, speaker: Speaker, text: str, turn: Memory, *, replaces: str | None, pinned: bool
) -> str:
    new = draft(
        turn.created_at,
        text,
        id=speaker.id_of_fact(text),
        metadata=turn.metadata,
        links=[(turn.id, DRAWN_FROM)],
        replaces=replaces,
        pinned=pinned,
    )
    remember(handle, batch_of([replace(new, has_own_id=False)]))
    return new.entry.memory.id


def end(handle: Handle, id: str, at: datetime) -> None:
    def write(writer: Writer) -> None:
        if (entry := memories.fetch(writer, [id]).get(id)) and not entry.memory.valid_until:
            history.end(writer, entry, at)

    handle.branch.write(None, write)


def mark_dropped(handle: Handle, speaker: Speaker, turn_id: str) -> None:
    """A framework may hand a turn over again, long after it was forgotten."""
    _put(handle, _mark(DROPPED_KIND, turn_id, "", speaker))


def mark_asked(handle: Handle, speaker: Speaker, session_id: str, request: str) -> None:
    id = id_of_request(storable(session_id), storable(request)).removeprefix(f"{ASKED_KIND}-")
    _put(handle, _mark(ASKED_KIND, id, "", speaker))


def asked_by_others(handle: Handle, speaker: Speaker, session_id: str, requests: Sequence[str]) -> set[str]:
    ids = {id_of_request(storable(session_id), storable(each)): each for each in requests}
    marks = handle.branch.read(lambda reader: memories.fetch(reader, list(ids)))
    return {ids[id] for id, mark in marks.items() if not speaker.said(mark.memory)}


def unhandled(handle: Handle, speaker: Speaker, turns: Sequence[Turn]) -> list[Turn]:
    """Those of the turns that were neither stored nor dropped before."""
    ids = [prefix + speaker.id_of(turn) for turn in turns for prefix in ("", f"{DROPPED_KIND}-")]
    found = handle.branch.read(lambda reader: memories.stored_rows(reader, ids))
    handled = {id.removeprefix(f"{DROPPED_KIND}-") for id in found}
    return [turn for turn in turns if speaker.id_of(turn) not in handled]


def mark_pending(handle: Handle, turn_id: str, speaker: Speaker, unstored: str) -> None:
    """`unstored` is what the model must read of the request although the turn does not hold it."""
    _put(handle, _mark(PENDING_KIND, turn_id, unstored, speaker))


def pending(handle: Handle, speaker: Speaker) -> list[Entry]:
    """The marks of a speaker's turns from which no facts have been drawn yet, the oldest first."""
    found = handle.branch.read(lambda reader: memories.of_kind(reader, PENDING_KIND))
    return sorted((each for each in found if speaker.said(each.memory)), key=lambda e: e.memory.created_at)


def turn_id_of(mark: Entry) -> str:
    return mark.memory.id.removeprefix(f"{PENDING_KIND}-")


def settle(handle: Handle, done: Sequence[Entry], again: Sequence[Entry]) -> None:
    """Delete the marks that are done, and store those that are to be tried again."""

    def write(writer: Writer) -> None:
        held = memories.stored_rows(writer, ids)
        memories.delete(writer, [each.memory.id for each in done if each.memory.id in held])
        memories.put(writer, [each for each in again if each.memory.id in held])

    ids = [each.memory.id for each in (*done, *again)]
    handle.branch.write(ids, write)


def _mark(kind: str, turn_id: str, text: str, speaker: Speaker) -> Entry:
    return Entry(Memory(f"{kind}-{turn_id}", text, kind, dict(speaker.marks), UNRATED, clock.now(), None))


def _put(handle: Handle, mark: Entry) -> None:
    handle.branch.write([mark.memory.id], lambda writer: memories.put(writer, [mark]))
