"""Writing a batch of new events, with all that they change, in one transaction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from ...errors import InvalidInputError
from ...records import LESSON_KIND
from ...storage.rows import events, memories
from ...storage.rows.branch import Branch, Writer
from ..cache import ExperienceCache, Written
from ..model.change import Change, NewEvent
from ..model.codec import decode_event, decode_lesson, encode_event, encode_lesson
from ..model.events import CallEvent, Status
from ..model.lesson import StoredLesson

_OPEN = (Status.FAILED, Status.PROBE)


def store(
    branch: Branch, cache: ExperienceCache, changes: Sequence[Change], *, is_a_retry: bool
) -> list[NewEvent]:
    """Store each change's event once. Returns them as they are stored."""
    rows = {id(event): encode_event(event) for change in changes for event in change.events}
    lesson_ids = sorted({each for change in changes for each in change.lesson_ids})
    # A call under a new random id cannot be there yet.
    unsure = [
        event.id
        for change in changes
        for event in change.events
        if is_a_retry or event is not change.event or not isinstance(event, CallEvent) or event.has_call_id
    ]

    def write(writer: Writer) -> tuple[list[NewEvent], Written]:
        cache.being_written = writer.head
        known = events.fetch(writer, unsure)
        lessons = stored_lessons(writer, lesson_ids) if lesson_ids else {}
        results, new, touched = list[NewEvent](), dict[str, NewEvent](), set[str]()
        for change in changes:
            if earlier := known.get(change.event.id):
                results.append(_as_stored(change.event, earlier))
                continue
            # Another process may have retired or deleted some of them since they were read.
            still_open = [
                each for each in change.revised if each.id in known and known[each.id].status in _OPEN
            ]
            valid = replace(change, revised=still_open)
            valid.apply_to(lessons)
            touched |= valid.lesson_ids
            new |= {each.id: each for each in valid.events}
            known |= {each.id: rows[id(each)] for each in valid.events}
            results.append(change.event)
        changed = [lessons[each] for each in sorted(touched & lessons.keys())]
        events.put(writer, [rows[id(each)] for each in new.values()])
        if changed:
            memories.put(writer, list(map(encode_lesson, changed)))
        return results, Written(writer.head, list(new.values()), changed)

    try:
        results, written = branch.write([row.id for row in rows.values()] + lesson_ids, write)
        cache.settle(changes, written)
    finally:
        cache.being_written = None
    return results


def stored_lessons(writer: Writer, ids: list[str]) -> dict[str, StoredLesson]:
    entries = memories.fetch(writer, ids)
    if taken := [id for id, entry in entries.items() if entry.memory.kind != LESSON_KIND]:
        raise InvalidInputError(f"The id {taken[0]!r} is needed for a lesson. Forget the memory that has it.")
    return {id: decode_lesson(entry) for id, entry in entries.items()}


def _as_stored(event: NewEvent, row: events.Event) -> NewEvent:
    if row.status == Status.PRUNED:
        return replace(event, created_at=row.created_at)
    return cast(NewEvent, decode_event(row))
