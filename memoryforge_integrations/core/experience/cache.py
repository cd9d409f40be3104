"""A process's copy of one branch's lessons and latest calls. Every use first takes in what has changed.

Its lock is never held while the database is read. Work that needs a part which is not here yet is stopped,
and is run again once that part has been fetched.
"""

import itertools
from collections import OrderedDict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeVar
from weakref import WeakSet

from ..errors import MemoryForgeError
from ..records import LESSON_KIND
from ..storage.rows import events, memories
from ..storage.rows.branch import Branch, Head, Reader
from ..util import clock, memos, os_fork
from ..util.clock import microseconds
from .access import Access
from .model.change import Change
from .model.codec import decode_event, decode_lesson
from .model.events import FEEDBACK, AnyEvent, CallEvent, Status
from .model.lesson import StoredLesson
from .model.lessons import Lessons
from .risk import threshold, tool_history
from .risk.run_log import RunLog
from .risk.threshold import Calibration
from .risk.tool_history import ToolHistory

T = TypeVar("T")

RUNS_WITH_FEEDBACK = 1000

_CACHED_TOOLS = 128
_CACHED_RUNS = 256
_LONGEST_CATCH_UP = 3000  # With more changes than this, reading the windows afresh is quicker.
_OWN_WRITES_REMEMBERED = 64


@dataclass(frozen=True)
class Written:
    """What a transaction of this process stored."""

    head: Head
    events: Sequence[AnyEvent]
    lessons: Sequence[StoredLesson]


class _ReadAt(Protocol):
    def __call__(self, head: Head, work: Callable[[Reader], T], /) -> T: ...


class _CacheMiss(BaseException):
    """Stops work that needs a part of the cache. It is no error, so no handler of errors may catch it."""

    def __init__(self, fetch: Callable[[_ReadAt], None]) -> None:
        self.fetch = fetch


@dataclass(eq=False)
class _ConcurrentChanges:
    """What the cache took in while a part of it was being fetched."""

    events: list[AnyEvent]
    writes: list[Written] = field(default_factory=list)
    was_reset: bool = False
    saw_a_deletion: bool = False


class ExperienceCache:
    """Its lessons and histories may be used only inside `read`."""

    def __init__(self) -> None:
        self._lock = os_fork.lock()
        self._catching_up, self._loading_a_tool = os_fork.lock(), os_fork.lock()
        self._numbers = itertools.count(1)  # They tell which of two things began first.
        self._caught_up_at = 0
        self._position = 0
        self._head: Head | None
        self._fetches: WeakSet[_ConcurrentChanges] = WeakSet()
        self._unwritten: list[Change] = []  # Shown already, and not stored yet.
        self.deferred: deque[Callable[[], None]] = deque()  # Before any other work, in order.
        self.being_written: Head | None = None
        self.has_grown = False  # By a part that was fetched, since `size` was last called.
        self.on_restart: list[Callable[[], None]] = []
        self._is_consistent = True
        self._reset()
        os_fork.watch(self)

    def read(self, access: Access, work: Callable[[], T], *, fresh: bool = True) -> T:
        """Run `work` while no other thread can change the cache. It may be run several times."""
        if fresh:
            access.reading(partial(self._refresh, access.branch))
        while True:
            with self._changing():
                try:
                    if self._head is None:
                        raise _CacheMiss(lambda _: self._refresh(access.branch))
                    while self.deferred:
                        self.deferred[0]()
                        self.deferred.popleft()
                    result = work()
                except _CacheMiss as missing:
                    fetch = missing.fetch
                else:
                    self._trim()
                    return result
            access.reading(partial(fetch, access.branch.read_at))

    def read_through(self, reader: Reader, work: Callable[[], T]) -> T:
        """For a transaction's own cache: `work` sees the calls that the reader does, and no lessons."""
        self._head = reader.head
        while True:
            try:
                return work()
            except _CacheMiss as missing:
                missing.fetch(lambda _, read: read(reader))

    def history(self, tool: str) -> ToolHistory:
        if tool not in self._tools:
            raise _CacheMiss(partial(self._fetch_tool, tool))
        self._tools.move_to_end(tool)
        return self._tools[tool]

    def run_log(self, run: str | None) -> RunLog:
        if run is None:
            return RunLog([])
        if run not in self._runs:
            raise _CacheMiss(partial(self._fetch_run, run))
        self._runs.move_to_end(run)
        return self._runs[run]

    def worked_before(self, failure: CallEvent) -> set[str]:
        """The keys of the calls that a failure's run had already made, and so are not what it lacked."""
        return {each.call for each in self.run_log(failure.run).worked if each.position < failure.position}

    def feedback(self) -> dict[str | None, bool]:
        """Whether each of the latest runs that got feedback went well."""
        if self._feedback is None:
            raise _CacheMiss(self._fetch_feedback)
        return self._feedback

    def lessons_of(self, tool: str) -> list[StoredLesson]:
        return self.lessons.of_tool(tool)

    @property
    def is_frozen(self) -> bool:
        return bool(self._head and self._head.frozen)

    def next_position(self) -> int:
        """Near the time, and after every event seen here, even one from a machine whose clock runs ahead."""
        self._position = max(self._position + 1, microseconds(clock.now()))
        return self._position

    def show_early(self, change: Change) -> None:
        """Inside `read`, take in a change before it is stored. `settle` must follow."""
        self._unwritten.append(change)
        self._put(change.events)
        self._put_lessons_of(change)

    def settle(self, changes: Iterable[Change], written: Written | None) -> None:
        """Take in a write of this process's own without reading it back. None if it was given up."""
        with self._changing():
            settled = set(changes)
            early = [each for each in self._unwritten if each in settled]
            self._unwritten = [each for each in self._unwritten if each not in settled]
            shown = {event.id: event for change in early for event in change.events}
            stored = {event.id: event for event in written.events} if written else {}
            if any(stored.get(id) is not event for id, event in shown.items()):
                self._reset()
            if written:
                for fetch in self._fetches:
                    fetch.writes.append(written)
                self._apply_write(written, shown)
            self._restore_lessons(id for change in early for id in change.lesson_ids)

    def begin_run(self, run: str) -> None:
        """Note that a run has no events yet, which saves looking for them."""
        with self._changing():
            self._runs.setdefault(run, RunLog([]))
            self._trim()

    def size(self) -> int:
        """An estimate, in bytes."""
        with self._lock:
            self.has_grown = False
            parts = itertools.chain[ToolHistory | RunLog](self._tools.values(), self._runs.values())
            fixed = self.lessons.bytes + self.calibration.bytes + 150 * len(self._feedback or ())
            return fixed + sum(part.bytes for part in parts)

    def shrink(self) -> None:
        """Drop the less recently used half of the tools and runs."""
        with self._changing():
            self._trim(max(len(self._tools) // 2, 1), max(len(self._runs) // 2, 1))

    def clear(self) -> None:
        with self._changing():
            self._reset()

    def restart(self) -> None:
        """Also empty whatever else keeps something of the branch's calls."""
        self.clear()
        for clear in (*self.on_restart, memos.clear):
            clear()

    def after_fork_in_child(self) -> None:
        if self._unwritten:  # The parent stores them.
            self._is_consistent = False
        self._unwritten, self.being_written = [], None
        self._fetches.clear()
        self.deferred.clear()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            if not self._is_consistent:  # The last change was interrupted.
                self._reset()
            self._is_consistent = False
            try:
                yield
            except MemoryForgeError:  # A refusal, which has changed nothing.
                self._is_consistent = True
                raise
            self._is_consistent = True

    def _reset(self) -> None:
        self._head = None
        self._own_heads: deque[tuple[int, Head]] = deque(maxlen=_OWN_WRITES_REMEMBERED)
        self._tools: OrderedDict[str, ToolHistory] = OrderedDict()
        self._runs: OrderedDict[str | None, RunLog] = OrderedDict()
        self._feedback: dict[str | None, bool] | None = None
        self._stored: dict[str, StoredLesson] = {}
        self.lessons = Lessons()  # With the unwritten changes.
        self.calibration = Calibration()
        for fetch in self._fetches:
            fetch.was_reset = True

    def _trim(self, tools: int = _CACHED_TOOLS, runs: int = _CACHED_RUNS) -> None:
        while len(self._tools) > tools:
            self._tools.popitem(last=False)
        while len(self._runs) > runs:
            self._runs.popitem(last=False)

    def _refresh(self, branch: Branch) -> None:
        began, known = next(self._numbers), self._head
        seen = branch.read(lambda reader: reader.head)
        if seen == known or self._has_passed(seen, began):
            return
        with self._catching_up:
            if self._head is known and self._caught_up_at < began:
                branch.read_at(seen, partial(self._catch_up, branch))
                self._caught_up_at = began
            # Unless a thread that began later has been here, the cache may have got ahead of `seen`.
            elif self._head is None or self._caught_up_at < began:
                began = next(self._numbers)
                branch.read(partial(self._catch_up, branch))
                self._caught_up_at = began

    def _has_passed(self, seen: Head, began: int) -> bool:
        """Whether only this process's own writes came between the cache and the clock."""
        with self._lock:
            head, expected = self._head, self.being_written
            if head is None or head == seen or (expected and head.advanced_by(expected) == seen):
                return head is not None
            return any(number > began and left == seen for number, left in self._own_heads)

    def _catch_up(self, branch: Branch, reader: Reader) -> None:
        with self._changing():
            known, concurrent = self._head, self._watch()
        if reader.head == known:
            return
        if known and not branch.follows(known, reader):  # Rows may have been erased.
            self.restart()
        elif known:
            rows = events.changes(reader, known, _LONGEST_CATCH_UP)
            entries = [] if rows is None else list(memories.changes(reader, known, LESSON_KIND))
            if rows is not None and branch.has_log_since(known, reader):
                changed = [decode_event(row) for row in rows if row.status is not None]
                lessons = {id: decode_lesson(entry) if entry else None for id, entry in entries}
                with self._changing():
                    if (
                        self._forget({row.id for row in rows if row.status is None})
                        and not concurrent.was_reset
                    ):
                        self._advance_to(reader.head, changed, lessons, concurrent)
                        return
        self._load(reader, concurrent)

    def _load(self, reader: Reader, concurrent: _ConcurrentChanges) -> None:
        risks = {
            status: events.latest_risks(reader, status, size) for status, size in threshold.WINDOWS.items()
        }
        lessons = {entry.memory.id: decode_lesson(entry) for entry in memories.of_kind(reader, LESSON_KIND)}
        with self._changing():
            self._reset()
            self.calibration, self.has_grown = Calibration(risks), True
            self._position = max([self._position, *(rows[0][0] for rows in risks.values() if rows)])
            self._put(event for change in self._unwritten for event in change.events)
            self._advance_to(reader.head, [], lessons, concurrent)
            self._restore_lessons(id for change in self._unwritten for id in change.lesson_ids)

    def _advance_to(
        self,
        head: Head,
        changed: list[AnyEvent],
        lessons: Mapping[str, StoredLesson | None],
        concurrent: _ConcurrentChanges,
    ) -> None:
        self._head = head
        self._put_stored(changed, lessons)
        for written in concurrent.writes:
            self._apply_write(written)

    def _apply_write(self, written: Written, shown: Container[str] = ()) -> None:
        if (head := self._head) is None:
            return
        if all(head.ticks.get(shard, 0) >= tick for shard, tick in written.head.ticks.items()):
            return  # It has been read back already.
        new = [event for event in written.events if event.id not in shown]
        self._put_stored(new, {lesson.id: lesson for lesson in written.lessons})
        if advanced := head.advanced_by(written.head):
            self._own_heads.append((next(self._numbers), head))
            self._head = advanced

    def _put_stored(self, changed: list[AnyEvent], lessons: Mapping[str, StoredLesson | None]) -> None:
        newer = {event.id for change in self._unwritten for event in change.events} if changed else ()
        self._put(event for event in changed if event.id not in newer)
        for id, lesson in lessons.items():
            if lesson:
                self._stored[id] = lesson
            else:
                self._stored.pop(id, None)
        self._restore_lessons(lessons)

    def _restore_lessons(self, ids: Iterable[str]) -> None:
        """Make these what is stored, with the unwritten changes on top."""
        if not (wanted := set(ids)):
            return
        lessons = {id: self._stored[id] for id in wanted if id in self._stored}
        for change in self._unwritten:
            if not wanted.isdisjoint(change.lesson_ids):
                change.apply_to(lessons)
        for id in sorted(wanted):
            self.lessons.put(id, lessons.get(id))

    def _put_lessons_of(self, change: Change) -> None:
        lessons = {id: self.lessons[id] for id in change.lesson_ids if id in self.lessons}
        change.apply_to(lessons)
        for id, lesson in lessons.items():
            self.lessons.put(id, lesson)

    def _put(self, changed: Iterable[AnyEvent]) -> None:
        for event in changed:
            self.calibration.put(event.order, event.status, event.risk)
            self._position = max(self._position, event.position)
            if tool := self._tools.get(event.tool):
                tool.put(event)
            if run := self._runs.get(event.run):
                run.put(event)
            if self._feedback is not None:
                _note_feedback(self._feedback, event)
                if len(self._feedback) > 4 * RUNS_WITH_FEEDBACK:
                    self._feedback = None
            for fetch in self._fetches:
                fetch.events.append(event)

    def _forget(self, deleted: set[str]) -> bool:
        """Drop the parts that hold deleted events. False if the whole cache must be loaded again."""
        if deleted:
            self._tools = OrderedDict(
                each for each in self._tools.items() if deleted.isdisjoint(each[1].ids())
            )
            self._runs = OrderedDict(each for each in self._runs.items() if deleted.isdisjoint(each[1].ids()))
            self._feedback = None
            for fetch in self._fetches:
                fetch.saw_a_deletion = True
        return not deleted or deleted.isdisjoint(self.calibration.ids())

    def _watch(self) -> _ConcurrentChanges:
        concurrent = _ConcurrentChanges([event for change in self._unwritten for event in change.events])
        self._fetches.add(concurrent)
        return concurrent

    def _fetch(
        self, read_at: _ReadAt, read: Callable[[Reader], T], keep: Callable[[T, list[AnyEvent]], None]
    ) -> None:
        """Rows that are newer than the cache do no harm, since taking one in twice changes nothing."""
        with self._changing():
            head, concurrent = self._head, self._watch()
        if head is None:
            return
        found = read_at(head, read)
        with self._changing():
            self._fetches.discard(concurrent)
            if not (concurrent.was_reset or concurrent.saw_a_deletion):
                keep(found, concurrent.events)
                self.has_grown = True

    def _fetch_tool(self, tool: str, read_at: _ReadAt) -> None:
        def read(reader: Reader) -> ToolHistory:
            windows = (
                events.latest(reader, status, size, tool=tool)
                for status, size in tool_history.WINDOWS.items()
            )
            return ToolHistory(decode_event(row) for window in windows for row in window)

        def keep(history: ToolHistory, later: list[AnyEvent]) -> None:
            for event in later:
                if event.tool == tool:
                    history.put(event)
            self._tools[tool] = history

        with self._loading_a_tool:
            if tool not in self._tools:
                self._fetch(read_at, read, keep)

    def _fetch_run(self, run: str, read_at: _ReadAt) -> None:
        def keep(stored: list[AnyEvent], later: list[AnyEvent]) -> None:
            self._runs.setdefault(run, RunLog([*stored, *(each for each in later if each.run == run)]))

        self._fetch(read_at, lambda reader: list(map(decode_event, events.of_runs(reader, [run]))), keep)

    def _fetch_feedback(self, read_at: _ReadAt) -> None:
        def read(reader: Reader) -> dict[str | None, bool]:
            rows = (row for status in FEEDBACK for row in events.latest(reader, status, RUNS_WITH_FEEDBACK))
            newest_last = sorted(rows, key=lambda row: row.position)
            return {row.run: row.status == Status.RUN_SUCCEEDED for row in newest_last}

        def keep(went_well: dict[str | None, bool], later: list[AnyEvent]) -> None:
            for event in later:
                _note_feedback(went_well, event)
            self._feedback = went_well

        self._fetch(read_at, read, keep)


def _note_feedback(went_well: dict[str | None, bool], event: AnyEvent) -> None:
    if event.status in FEEDBACK:
        went_well[event.run] = event.status is Status.RUN_SUCCEEDED
