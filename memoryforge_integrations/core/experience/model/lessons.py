"""A branch's lessons, by id and by tool."""

from collections.abc import Iterator, Mapping, Set

from ..failures.kind import says_the_tool_is_gone
from .lesson import StoredLesson

_LESSON_BYTES, _CASE_BYTES, _TASK_BYTES = 1000, 1200, 60


class Lessons(Mapping[str, StoredLesson]):
    def __init__(self) -> None:
        self._by_id: dict[str, StoredLesson] = {}
        self._by_tool: dict[str, dict[str, StoredLesson]] = {}
        self._gone: dict[str, str] = {}
        self.bytes = 0  # An estimate.
        self.version = object()  # A new one after each change.

    def put(self, id: str, lesson: StoredLesson | None) -> None:
        """None deletes it."""
        if (old := self._by_id.get(id)) == lesson:
            return
        self.version = object()
        self.bytes += _bytes_of(lesson) - _bytes_of(old)
        if old and not (lesson and lesson.tool == old.tool):
            del self._by_id[id], self._by_tool[old.tool][id]
            if not self._by_tool[old.tool]:
                del self._by_tool[old.tool]
        self._gone.pop(id, None)
        if lesson:
            self._by_id[id] = self._by_tool.setdefault(lesson.tool, {})[id] = lesson
            if not lesson.instead and says_the_tool_is_gone(lesson.cases[0].error):
                self._gone[id] = lesson.tool

    def tools(self) -> Set[str]:
        return self._by_tool.keys()

    def of_tool(self, tool: str) -> list[StoredLesson]:
        return list(self._by_tool.get(tool, {}).values())

    def tools_that_are_gone(self) -> set[str]:
        """Those that an error says so of, and whose replacement is not known yet."""
        return set(self._gone.values())

    def __getitem__(self, id: str) -> StoredLesson:
        return self._by_id[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)


def _bytes_of(lesson: StoredLesson | None) -> int:
    if lesson is None:
        return 0
    cases = (_CASE_BYTES + len(each.error) + len(each.task) + len(str(each.args)) for each in lesson.cases)
    return _LESSON_BYTES + sum(cases) + sum(_TASK_BYTES + len(task) for task in lesson.tasks)
