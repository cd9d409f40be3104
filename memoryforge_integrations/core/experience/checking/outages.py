"""Telling the service's trouble from the call's own fault, mostly by the tool's record."""

from ..failures.kind import (
    ErrorKind,
    error_kind,
    is_about_absence,
    is_about_the_call,
    is_personal,
    needs_a_step,
)
from ..model.events import CallEvent, Status
from ..risk.tool_history import ToolHistory

_IMPROBABLE = 0.01


def is_an_outage(history: ToolHistory, failures: list[CallEvent]) -> bool:
    """Whether these failures of one call, the oldest first, are the service's trouble."""
    first, last = failures[0], failures[-1]
    has_worked = history.has_worked(last.call)
    successes = history.windows[Status.WORKED]
    if not has_worked and successes.count_since(first.order) > successes.count_since(last.order):
        return False  # It keeps failing while other calls work.
    if error_kind(last.error or "") is not ErrorKind.LASTING or history.flakiness(last.lesson_id):
        return True
    # Whatever the error says: calls that used to work have all been getting it.
    latest = next(reversed(successes), None)
    streak = history.windows[Status.FAILED].since(latest.order) if latest else []
    hit = {each.call for each in streak if each.lesson_id == last.lesson_id}
    return has_worked and sum(map(history.has_worked, hit)) > 1


def is_over(history: ToolHistory, failure: CallEvent) -> bool:
    """Whether the tool has worked since. That does not clear a timeout, as the call may ask for too much."""
    is_too_slow = error_kind(failure.error or "") is ErrorKind.TIMEOUT and not history.has_worked(
        failure.call
    )
    return not is_too_slow and history.windows[Status.WORKED].count_since(failure.order) > 0


def may_pass_soon(history: ToolHistory, failures: list[CallEvent]) -> bool:
    """Whether the error comes and goes, or gives no reason why a call that used to work now fails."""
    last = failures[-1]
    if any(failure.has_remedy for failure in failures):
        return False
    has_a_reason = any(
        says(last.error or "") for says in (is_about_the_call, is_about_absence, is_personal, needs_a_step)
    )
    return bool(history.flakiness(last.lesson_id)) or (history.has_worked(last.call) and not has_a_reason)


def may_be_chance(history: ToolHistory, failures: list[CallEvent]) -> bool:
    """Whether a flaky tool would now and then fail so many times in a row."""
    return history.flakiness(failures[-1].lesson_id) ** len(failures) > _IMPROBABLE
