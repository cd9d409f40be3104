"""A bounded window of one tool's past, arranged for the questions that the guard asks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..failures.kind import Nature, is_about_the_call, nature
from ..model.events import Attempt, Status
from .counts import Counts
from .window import Window

# Each status has a window of its own, so that a flood of successes cannot push a rare failure out.
WINDOWS = {
    Status.WORKED: 1000,
    Status.FAILED: 1000,
    Status.RETIRED: 200,
    Status.DOUBTFUL: 200,
    Status.PROBE: 50,
    Status.HELD: 50,
}


def is_instructive(failure: Attempt) -> bool:
    """Whether it says something of other calls. An outage, a missing step or a user's state does not."""
    if failure.step or (failure.user and not failure.fix and not is_about_the_call(failure.error or "")):
        return False
    return failure.fix is not None or nature(failure.error or "") in (
        Nature.LASTING,
        Nature.TIMEOUT,
    )


class ToolHistory:
    def __init__(self, attempts: Iterable[Attempt] = ()) -> None:
        self.windows = {status: Window[Attempt](size) for status, size in WINDOWS.items()}
        self.counts = Counts()
        self._by_call: defaultdict[str, dict[str, Attempt]] = defaultdict(dict)
        for attempt in attempts:
            self.put(attempt)

    def put(self, attempt: Attempt) -> None:
        """Add an attempt, or replace an earlier state of it."""
        for window in self.windows.values():
            self._unlist(window.remove(attempt.order))
        if attempt.status not in self.windows:
            return
        self._by_call[attempt.call][attempt.id] = attempt
        if attempt.status is Status.WORKED or (attempt.status is Status.FAILED and is_instructive(attempt)):
            self.counts.add(attempt)
        self._unlist(self.windows[attempt.status].add(attempt.order, attempt))

    def of_call(self, key: str, status: Status) -> list[Attempt]:
        """The attempts of exactly this call, oldest first."""
        found = [attempt for attempt in self._by_call.get(key, {}).values() if attempt.status is status]
        return sorted(found, key=lambda attempt: attempt.order)

    def newest_first(self, status: Status) -> Iterator[Attempt]:
        return reversed(self.windows[status])

    def has_worked(self, key: str, user: str | None = None) -> bool:
        """For this user, or for anyone."""
        attempts = (each for each in self._by_call.get(key, {}).values() if user in (None, each.user))
        return any(attempt.status in (Status.WORKED, Status.RETIRED) for attempt in attempts)

    def _unlist(self, attempt: Attempt | None) -> None:
        if attempt is None:
            return
        self.counts.remove(attempt)
        del self._by_call[attempt.call][attempt.id]
        if not self._by_call[attempt.call]:
            del self._by_call[attempt.call]
