"""The latest calls of one tool and uses of its lessons, arranged for the questions that the guard asks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ..failures.kind import ErrorKind, error_kind, is_about_the_call, is_personal
from ..model.events import FAILURES, AnyEvent, CallEvent, GuardEvent, Status
from .counts import Counts
from .situations import SituationCounts
from .window import Window

# Each status has a window of its own, so that a flood of successes cannot push a rare failure out.
_CALL_WINDOWS = {Status.WORKED: 1000, Status.FAILED: 1000, Status.RETIRED: 200, Status.DOUBTFUL: 200}
WINDOWS = _CALL_WINDOWS | {Status.PROBE: 50, Status.HELD: 50, Status.ADVISED: 200}

_HISTORY_BYTES, _EVENT_BYTES = 8000, 2200
_BLIPS_LOOKED_AT = 20
_FLAKIEST = 0.5


class ToolHistory:
    def __init__(self, events: Iterable[AnyEvent] = ()) -> None:
        self.windows = {status: Window[CallEvent](WINDOWS[status]) for status in _CALL_WINDOWS}
        self.advice = Window[GuardEvent](WINDOWS[Status.ADVISED])
        self.holds = Window[GuardEvent](WINDOWS[Status.HELD])
        self.probes = Window[GuardEvent](WINDOWS[Status.PROBE])
        self._counts: Counts | None = None
        self._situations: SituationCounts | None = None
        self._bytes = _HISTORY_BYTES
        self._by_call: defaultdict[str, dict[str, CallEvent]] = defaultdict(dict)
        for event in events:
            self.put(event)

    @property
    def counts(self) -> Counts:
        """Made when first needed. That takes far longer than reading the calls, and advice needs none."""
        if self._counts is None:
            self._counts = Counts()
            for event in filter(_is_counted, self._calls()):
                self._counts.add(event)
        return self._counts

    @property
    def situations(self) -> SituationCounts:
        if self._situations is None:
            self._situations = SituationCounts()
            for event in filter(_shows_its_situation, self._calls()):
                self._situations.count(event, 1)
        return self._situations

    def put(self, event: AnyEvent) -> None:
        """Add an event, or replace an earlier state of it."""
        if isinstance(event, GuardEvent):
            for status, uses in (
                (Status.ADVISED, self.advice),
                (Status.HELD, self.holds),
                (Status.PROBE, self.probes),
            ):
                uses.remove(event.order)
                if event.status is status:
                    uses.add(event.order, event)
            return
        for window in self.windows.values():
            self._forget(window.remove(event.order))
        if isinstance(event, CallEvent):
            self._by_call[event.call][event.id] = event
            self._bytes += _size_of(event)
            if self._counts and _is_counted(event):
                self._counts.add(event)
            if self._situations and _shows_its_situation(event):
                self._situations.count(event, 1)
            self._forget(self.windows[event.status].add(event.order, event))

    @property
    def bytes(self) -> int:
        """An estimate."""
        uses = len(self.advice) + len(self.holds) + len(self.probes)
        return self._bytes + _EVENT_BYTES * uses + (self._counts.bytes if self._counts else 0)

    def ids(self) -> Iterator[str]:
        windows: list[Window[Any]] = [*self.windows.values(), self.advice, self.holds, self.probes]
        return (id for window in windows for id in window.ids())

    def of_call(self, key: str, status: Status) -> list[CallEvent]:
        """The events of exactly this call, oldest first."""
        found = [event for event in self._by_call.get(key, {}).values() if event.status is status]
        return sorted(found, key=lambda event: event.order)

    def newest_first(self, status: Status) -> Iterator[CallEvent]:
        return reversed(self.windows[status])

    def has_worked(self, key: str, user: str | None = None) -> bool:
        """Whether the call has worked for this user or, with None, for anyone."""
        events = (each for each in self._by_call.get(key, {}).values() if user in (None, each.user))
        return any(event.status in (Status.WORKED, Status.RETIRED) for event in events)

    def flakiness(self, lesson_id: str | None) -> float:
        """The share of calls that get this error at random, or 0 if it does not come and go by itself."""
        retired = [each for each in self.windows[Status.RETIRED] if each.lesson_id == lesson_id]
        # The very same call worked before the failure, and again after it.
        blips = sum(
            any(other.position < each.position for other in self.of_call(each.call, Status.WORKED)[:1])
            for each in retired[-_BLIPS_LOOKED_AT:]
        )
        still_open = (
            sum(each.lesson_id == lesson_id for each in self.windows[Status.FAILED]) if blips > 1 else 0
        )
        if blips < 2 or 3 * blips < min(len(retired), _BLIPS_LOOKED_AT) + still_open:
            return 0
        # An outage also comes and goes, but its failures come together.
        worked = self.windows[Status.WORKED]
        streaks = len({worked.count_since(each.order) for each in retired})
        # The chance that a success is followed by a failure is that of any call.
        return min(streaks / (worked.count_since(retired[0].order) + 1), _FLAKIEST)

    def _calls(self) -> Iterator[CallEvent]:
        return (event for window in self.windows.values() for event in window)

    def _forget(self, event: CallEvent | None) -> None:
        if event is None:
            return
        self._bytes -= _size_of(event)
        if self._counts:
            self._counts.remove(event)
        if self._situations and _shows_its_situation(event):
            self._situations.count(event, -1)
        del self._by_call[event.call][event.id]
        if not self._by_call[event.call]:
            del self._by_call[event.call]


def _size_of(event: CallEvent) -> int:
    texts = len(str(event.args)) + len(event.output) + len(event.error or "") + len(event.task)
    return _EVENT_BYTES + texts + 120 * len(event.untried_terms)


def _is_counted(event: CallEvent) -> bool:
    return event.status is Status.WORKED or (event.status is Status.FAILED and _is_instructive(event))


def _shows_its_situation(event: CallEvent) -> bool:
    """A retired failure counts too, since a call that works in one situation may fail in another."""
    if event.status in FAILURES:
        error = event.error or ""
        is_one_users = event.user and is_personal(error)
        return not is_one_users and error_kind(error) in (ErrorKind.LASTING, ErrorKind.TIMEOUT)
    return event.status is Status.WORKED


def _is_instructive(failure: CallEvent) -> bool:
    """Whether it says something of other calls. An outage, a missing step or a user's state does not."""
    error = failure.error or ""
    if failure.step or (failure.user and not failure.fix and not is_about_the_call(error)):
        return False
    return failure.fix is not None or error_kind(error) in (ErrorKind.LASTING, ErrorKind.TIMEOUT)
