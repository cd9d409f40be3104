"""The latest calls of one tool, with its holds and probes, arranged for the questions that the guard asks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..failures.kind import ErrorKind, error_kind, is_about_the_call
from ..model.events import AnyEvent, CallEvent, GuardEvent, Status
from .counts import Counts
from .window import Window

# Each status has a window of its own, so that a flood of successes cannot push a rare failure out.
_CALL_WINDOWS = {Status.WORKED: 1000, Status.FAILED: 1000, Status.RETIRED: 200, Status.DOUBTFUL: 200}
WINDOWS = _CALL_WINDOWS | {Status.PROBE: 50, Status.HELD: 50}


class ToolHistory:
    def __init__(self, events: Iterable[AnyEvent] = ()) -> None:
        self.windows = {status: Window[CallEvent](WINDOWS[status]) for status in _CALL_WINDOWS}
        self.holds = Window[GuardEvent](WINDOWS[Status.HELD])
        self.probes = Window[GuardEvent](WINDOWS[Status.PROBE])
        self.counts = Counts()
        self._by_call: defaultdict[str, dict[str, CallEvent]] = defaultdict(dict)
        for event in events:
            self.put(event)

    def put(self, event: AnyEvent) -> None:
        """Add an event, or replace an earlier state of it."""
        if isinstance(event, GuardEvent):
            for status, uses in ((Status.HELD, self.holds), (Status.PROBE, self.probes)):
                uses.remove(event.order)
                if event.status is status:
                    uses.add(event.order, event)
            return
        for window in self.windows.values():
            self._forget(window.remove(event.order))
        if isinstance(event, CallEvent):
            self._by_call[event.call][event.id] = event
            if event.status is Status.WORKED or (event.status is Status.FAILED and _is_instructive(event)):
                self.counts.add(event)
            self._forget(self.windows[event.status].add(event.order, event))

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

    def _forget(self, event: CallEvent | None) -> None:
        if event is None:
            return
        self.counts.remove(event)
        del self._by_call[event.call][event.id]
        if not self._by_call[event.call]:
            del self._by_call[event.call]


def _is_instructive(failure: CallEvent) -> bool:
    """Whether it says something of other calls. An outage, a missing step or a user's state does not."""
    error = failure.error or ""
    if failure.step or (failure.user and not failure.fix and not is_about_the_call(error)):
        return False
    return failure.fix is not None or error_kind(error) in (ErrorKind.LASTING, ErrorKind.TIMEOUT)
