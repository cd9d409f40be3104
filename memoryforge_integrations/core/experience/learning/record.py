"""Writing an outcome, with all that it changes, in one transaction."""

from dataclasses import replace

from ...errors import InvalidInputError
from ...records import LESSON_KIND
from ...storage.rows import events, memories
from ...storage.rows.branch import Branch, Head, Writer
from ..cache import ExperienceCache
from ..model.codec import call_events, decode_lesson, encode_event, encode_lesson
from ..model.events import AnyEvent, CallEvent, GuardEvent, Status
from ..model.lesson import StoredLesson
from .revise import Changes


def record_call(branch: Branch, cache: ExperienceCache, outcome: CallEvent, changes: Changes) -> CallEvent:
    """Store the outcome, once, with what it changes. Returns it as it is stored."""
    revised: list[CallEvent | GuardEvent] = [*changes.revised, *changes.passed]
    event_ids = [outcome.id, *(each.id for each in revised)]
    cited = {each.lesson_id for each in (outcome, *revised) if each.lesson_id}
    lesson_ids = sorted(cited.union(changes.disproved))

    def write(writer: Writer) -> CallEvent | tuple[Head, list[AnyEvent], list[StoredLesson]]:
        # A plain success under a new id counts nothing up, so writing it twice does no harm.
        stored = events.fetch(writer, event_ids) if outcome.has_call_id or revised or lesson_ids else {}
        if earlier := stored.get(outcome.id):
            return next(iter(call_events([earlier])), replace(outcome, created_at=earlier.created_at))
        # Another process may have retired or deleted some of them since they were read.
        open_ids = {id for id, event in stored.items() if event.status in (Status.FAILED, Status.PROBE)}
        valid = [each for each in revised if each.id in open_ids]
        events.put(writer, [encode_event(each) for each in (outcome, *valid)])
        failures = [each for each in valid if isinstance(each, CallEvent)]
        lessons = _update_lessons(writer, lesson_ids, outcome, replace(changes, revised=failures))
        return writer.head, [*valid, outcome], lessons

    written = branch.write(event_ids + lesson_ids, write)
    if isinstance(written, CallEvent):
        return written
    cache.add_own_write(*written)
    return outcome


def stored_lessons(writer: Writer, ids: list[str]) -> dict[str, StoredLesson]:
    entries = memories.fetch(writer, ids)
    if taken := [id for id, entry in entries.items() if entry.memory.kind != LESSON_KIND]:
        raise InvalidInputError(f"The id {taken[0]!r} is needed for a lesson. Forget the memory that has it.")
    return {id: decode_lesson(entry) for id, entry in entries.items()}


def _update_lessons(
    writer: Writer, ids: list[str], outcome: CallEvent, changes: Changes
) -> list[StoredLesson]:
    if not ids:
        return []
    lessons = stored_lessons(writer, ids)
    for failure in sorted(changes.revised, key=lambda each: each.order):
        if failure.lesson_id in lessons:
            lessons[failure.lesson_id] = lessons[failure.lesson_id].with_revision(failure)
    if id := outcome.lesson_id:
        lesson = lessons.get(id) or StoredLesson(id, outcome.tool, outcome.created_at)
        lessons[id] = lesson.with_failure(outcome)
    for id in lessons.keys() & changes.disproved:
        lessons[id] = lessons[id].with_success(outcome.call)
    memories.put(writer, [encode_lesson(lesson) for lesson in lessons.values()])
    return list(lessons.values())
