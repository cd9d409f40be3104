"""Writing an outcome, with all that it changes, in one transaction."""

from dataclasses import replace

from ...errors import InvalidInputError
from ...records import LESSON_KIND
from ...storage.rows import events, memories
from ...storage.rows.branch import Branch, Head, Writer
from ..cache import Evidence
from ..model.codec import decode_event, decode_lesson, encode_event, encode_lesson
from ..model.events import Attempt, Status
from ..model.lesson import StoredLesson
from .revise import Changes


def commit(branch: Branch, evidence: Evidence, outcome: Attempt, changes: Changes) -> Attempt:
    """Store the outcome, once, with what it changes. Returns it as it is stored."""
    revised = changes.revised
    event_ids = [outcome.id, *(attempt.id for attempt in revised)]
    cited = {attempt.lesson_id for attempt in (outcome, *revised) if attempt.lesson_id}
    lesson_ids = sorted(cited.union(changes.disproved))

    def write(writer: Writer) -> Attempt | tuple[Head, list[Attempt], list[StoredLesson]]:
        # A plain success under a new id counts nothing up, so writing it twice does no harm.
        stored = events.fetch(writer, event_ids) if outcome.keyed or revised or lesson_ids else {}
        if earlier := stored.get(outcome.id):
            pruned = earlier.status == Status.PRUNED
            return replace(outcome, created_at=earlier.created_at) if pruned else decode_event(earlier)
        # Another process may have retired or deleted some of them since they were read.
        open_ids = {id for id, event in stored.items() if event.status in (Status.FAILED, Status.PROBE)}
        valid = [each for each in revised if each.id in open_ids]
        events.put(writer, [encode_event(attempt) for attempt in (outcome, *valid)])
        lessons = (
            _update_lessons(writer, lesson_ids, outcome, replace(changes, revised=valid))
            if lesson_ids
            else []
        )
        return writer.head, [*valid, outcome], lessons

    written = branch.write(event_ids + lesson_ids, write)
    if isinstance(written, Attempt):
        return written
    evidence.absorb(*written)
    return outcome


def stored_lessons(writer: Writer, ids: list[str]) -> dict[str, StoredLesson]:
    entries = memories.fetch(writer, ids)
    if taken := [id for id, entry in entries.items() if entry.memory.kind != LESSON_KIND]:
        raise InvalidInputError(f"The id {taken[0]!r} is needed for a lesson. Forget the memory that has it.")
    return {id: decode_lesson(entry) for id, entry in entries.items()}


def _update_lessons(writer: Writer, ids: list[str], outcome: Attempt, changes: Changes) -> list[StoredLesson]:
    lessons = stored_lessons(writer, ids)
    for failure in sorted(changes.revised, key=lambda attempt: attempt.order):
        if failure.status is not Status.PROBE and failure.lesson_id in lessons:
            lessons[failure.lesson_id] = lessons[failure.lesson_id].with_revision(failure)
    if id := outcome.lesson_id:
        lesson = lessons.get(id) or StoredLesson(id, outcome.tool, outcome.created_at)
        lessons[id] = lesson.with_failure(outcome)
    for id in lessons.keys() & changes.disproved:
        lessons[id] = lessons[id].with_success(outcome.call)
    memories.put(writer, [encode_lesson(lesson) for lesson in lessons.values()])
    return list(lessons.values())
