"""A process's copy of one branch's lessons and latest calls. Every use first takes in what has changed."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ..records import LESSON_KIND
from ..storage.db.tables import microseconds
from ..storage.rows import events, memories
from ..storage.rows.branch import Branch, Head, Reader
from ..util import clock, memos, os_fork
from ..util.lru import LRU
from .model.codec import call_events, decode_event, decode_lesson
from .model.events import FEEDBACK, AnyEvent, CallEvent, Status
from .model.lesson import StoredLesson
from .risk import threshold, tool_history
from .risk.run_log import RunLog
from .risk.threshold import Calibration
from .risk.tool_history import ToolHistory

T = TypeVar("T")

_CACHED_TOOLS = 128
_CACHED_RUNS = 256
_RUNS_WITH_FEEDBACK = 1000
_LONGEST_CATCH_UP = 3000  # With more changes than this, reading the windows afresh is quicker.


class ExperienceCache:
    """Its lessons and histories may be used only inside `read`."""

    def __init__(self) -> None:
        self._lock = os_fork.lock()
        self._position = 0
        # None during a change, so that after one that was interrupted all is loaded again.
        self._head: Head | None = None
        self._feedback: dict[str | None, bool] | None = None  # Read at its first use.
        self.on_restart: list[Callable[[], None]] = []  # They empty what others keep of the branch's calls.
        self._reset()

    def clear(self) -> None:
        with self._lock:
            self._restart()

    def read(self, branch: Branch, work: Callable[[Reader], T]) -> T:
        """Run `work` once the cache is up to date, while no other thread can change it."""

        def when_current(reader: Reader) -> T:
            self._catch_up(branch, reader)
            return work(reader)

        with self._lock:
            return branch.read(when_current)

    def add_own_write(
        self, written: Head, changed: Iterable[AnyEvent], lessons: Iterable[StoredLesson]
    ) -> None:
        """Take in a write of this process's own without reading it back, if none came between."""
        with self._lock:
            if self._head and (head := self._head.advanced_by(written)):
                self._head = None
                self._put(changed)
                self.lessons.update((lesson.id, lesson) for lesson in lessons)
                self._head = head

    def history(self, reader: Reader, tool: str) -> ToolHistory:
        def load() -> ToolHistory:
            windows = (
                events.latest(reader, status, size, tool=tool)
                for status, size in tool_history.WINDOWS.items()
            )
            return ToolHistory(decode_event(row) for window in windows for row in window)

        return self._tools.obtain(tool, load)

    def run_log(self, reader: Reader, run: str | None) -> RunLog:
        if run is None:
            return RunLog([])
        return self._runs.obtain(run, lambda: RunLog(call_events(events.of_runs(reader, [run]))))

    def worked_before(self, reader: Reader, failure: CallEvent) -> set[str]:
        """The keys of the calls that a failure's run had already made, and so are not what it lacked."""
        return {
            each.call for each in self.run_log(reader, failure.run).worked if each.position < failure.position
        }

    def feedback(self, reader: Reader) -> dict[str | None, bool]:
        """Whether each of the latest runs that got feedback went well."""
        if self._feedback is None:
            rows = (row for status in FEEDBACK for row in events.latest(reader, status, _RUNS_WITH_FEEDBACK))
            newest_last = sorted(rows, key=lambda row: row.position)
            self._feedback = {row.run: row.status == Status.RUN_SUCCEEDED for row in newest_last}
        return self._feedback

    def lessons_of(self, tool: str) -> list[StoredLesson]:
        return [lesson for lesson in self.lessons.values() if lesson.tool == tool]

    def next_position(self) -> int:
        """Near the time, and after every event seen here, even one from a machine whose clock runs ahead."""
        self._position = max(self._position + 1, microseconds(clock.now()))
        return self._position

    def _reset(self) -> None:
        self._head = None
        self._tools: LRU[ToolHistory] = LRU(_CACHED_TOOLS)
        self._feedback = None
        self._runs: LRU[RunLog] = LRU(_CACHED_RUNS)
        self.lessons: dict[str, StoredLesson] = {}
        self.calibration = Calibration()

    def _restart(self) -> None:
        self._reset()
        for clear in (*self.on_restart, memos.clear):
            clear()

    def _catch_up(self, branch: Branch, reader: Reader) -> None:
        known = self._head
        if reader.head == known:
            return
        self._head = None
        if known and not branch.follows(known, reader):  # Rows may have been erased.
            known = None
            self._restart()
        applied = known and self._apply_changes(reader, known)
        if not (known and applied and branch.has_log_since(known, reader)):
            self._load(reader)
        self._head = reader.head

    def _load(self, reader: Reader) -> None:
        self._reset()
        for status, size in threshold.WINDOWS.items():
            for position, id, risk in events.latest_risks(reader, status, size):
                self.calibration.put((position, id), status, risk)
                self._position = max(self._position, position)
        for entry in memories.of_kind(reader, LESSON_KIND):
            self.lessons[entry.memory.id] = decode_lesson(entry)

    def _apply_changes(self, reader: Reader, since: Head) -> bool:
        rows = events.changes(reader, since, _LONGEST_CATCH_UP)
        if rows is None:
            return False
        self._put(map(decode_event, rows))
        for id, entry in memories.changes(reader, since, LESSON_KIND):
            if entry:
                self.lessons[id] = decode_lesson(entry)
            else:
                self.lessons.pop(id, None)
        return True

    def _put(self, changed: Iterable[AnyEvent]) -> None:
        for event in changed:
            self.calibration.put(event.order, event.status, event.risk)
            self._position = max(self._position, event.position)
            if tool := self._tools.get(event.tool):
                tool.put(event)
            if isinstance(event, CallEvent) and (run := self._runs.get(event.run)):
                run.put(event)
            if event.status in FEEDBACK and self._feedback is not None:
                self._feedback[event.run] = event.status is Status.RUN_SUCCEEDED
                if len(self._feedback) > 4 * _RUNS_WITH_FEEDBACK:
                    self._feedback = None
