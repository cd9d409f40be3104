"""A new event, with all that it changes about earlier events and their lessons."""

from collections.abc import Sequence
from dataclasses import dataclass

from .events import CallEvent, GroupEvent, GuardEvent
from .lesson import StoredLesson

NewEvent = CallEvent | GuardEvent | GroupEvent


@dataclass(frozen=True, eq=False)
class Change:
    event: NewEvent
    revised: Sequence[CallEvent | GuardEvent] = ()  # New states of earlier failures and probes.
    disproved: Sequence[str] = ()  # The lessons whose case of this call is retired.

    @property
    def events(self) -> list[NewEvent]:
        return [*self.revised, self.event]

    @property
    def lesson_ids(self) -> set[str]:
        cited = {each.lesson_id for each in self.events if isinstance(each, CallEvent) and each.lesson_id}
        return cited.union(self.disproved)

    def apply_to(self, lessons: dict[str, StoredLesson]) -> None:
        if not isinstance(outcome := self.event, CallEvent):
            return
        for failure in sorted(self.revised, key=lambda each: each.order):
            if isinstance(failure, CallEvent) and failure.lesson_id in lessons:
                lessons[failure.lesson_id] = lessons[failure.lesson_id].with_revision(failure)
        if id := outcome.lesson_id:
            lesson = lessons.get(id) or StoredLesson(id, outcome.tool, outcome.created_at)
            lessons[id] = lesson.with_failure(outcome)
        for id in self.disproved:
            if id in lessons:
                lessons[id] = lessons[id].with_success(outcome.call)
