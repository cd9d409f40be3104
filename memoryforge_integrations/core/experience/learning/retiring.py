"""Retiring a lesson by hand: as if each of its calls had worked again."""

from dataclasses import replace

from ...errors import InvalidInputError
from ...storage.rows import events, memories
from ...storage.rows.branch import Writer
from ..model.codec import encode_lesson
from ..model.events import Status
from ..model.lesson import StoredLesson
from .record import stored_lessons


def retire(writer: Writer, id: str) -> StoredLesson:
    """The writer must hold every shard."""
    if (lesson := stored_lessons(writer, [id]).get(id)) is None:
        raise InvalidInputError(f"There is no lesson {id!r}.")
    cited = events.fetch(writer, events.citing(writer, [id])).values()
    events.put(
        writer, [replace(each, status=Status.RETIRED) for each in cited if each.status == Status.FAILED]
    )
    cases = tuple(replace(case, retired=True) for case in lesson.cases)
    lesson = replace(lesson, cases=cases, retirements=lesson.failures)
    memories.put(writer, [encode_lesson(lesson)])
    return lesson
