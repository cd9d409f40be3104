"""Whether a call that has itself failed would fail again, or is a poll or a retry that makes sense."""

import re
from collections import Counter

from ...storage.rows import events
from ...storage.rows.branch import Reader
from ..calls.call import leaves
from ..calls.redaction import words_of_name
from ..failures.kind import Nature, is_about_absence, is_about_the_call, nature, needs_a_step
from ..model.codec import decode_event
from ..model.events import MAY_HAVE_WORKED, Attempt, Status
from ..risk.tool_history import ToolHistory

_RUNS_TO_DOUBT_A_RECOVERY = 3
_POLLING_TOOL = re.compile(r"\b(poll|status|wait|progress|ready|health)\b")
_PATIENCE = 2  # A poll may take this many times as long as the longest that has cleared.


def would_fail_again(history: ToolHistory, failures: list[Attempt], run: str | None) -> bool:
    last = failures[-1]
    kind = nature(last.error or "")
    if kind is Nature.PENDING or (kind is Nature.LASTING and _is_polling(history, failures, run)):
        return False
    # That it works for others says nothing of a user whose own state is the trouble.
    if not history.has_worked(last.call, None if is_about_the_call(last.error or "") else last.user):
        return True
    if len(failures) == 1:
        return False  # A blip.
    if kind is not Nature.LASTING:
        return True
    # A call that worked before depends on state, so one run's failures say little about the next run.
    runs = {failure.occasion for failure in failures}
    recovered = bool(history.of_call(last.call, Status.RETIRED))
    return len(runs) >= (_RUNS_TO_DOUBT_A_RECOVERY if recovered else 1 if run in (None, *runs) else 2)


def has_moved_on(reader: Reader, failures: list[Attempt], run: str | None, beside_others: bool) -> bool:
    """Whether another call of this run may have removed the cause, or is about to in the same reply."""
    last = failures[-1]
    if run is None:
        return False
    if last.run == run:
        return beside_others or events.has_later(reader, run, MAY_HAVE_WORKED, last.position)
    # Another run's failure stands, unless it asked for a step that this run has taken and that one had not.
    error = last.error or ""
    any_step = needs_a_step(error)
    if any(failure.fix for failure in failures) or not (any_step or is_about_absence(error)):
        return False
    if any_step and beside_others:
        return True
    both = map(decode_event, events.of_runs(reader, [run, last.occasion]))
    worked = [attempt for attempt in both if attempt.status in MAY_HAVE_WORKED]
    no_help = {each.call for each in worked if each.run == last.run and each.position < last.position}
    steps = [each for each in worked if each.run == run and each.position > last.position]
    missing = {value for _, value in leaves(last.args) if isinstance(value, str) and value and value in error}
    return any(
        step.call not in no_help
        and (any_step or missing.intersection(str(value) for _, value in leaves(step.args)))
        for step in steps
    )


def _is_polling(history: ToolHistory, failures: list[Attempt], run: str | None) -> bool:
    """Whether a run repeats a call whose tool is for waiting, or whose error has mostly cleared by itself."""
    last = failures[-1]
    if last.run != run:
        return False
    if run and _POLLING_TOOL.search(words_of_name(last.tool)):
        return True
    cleared = Counter(
        (other.occasion, other.call)
        for other in history.windows[Status.RETIRED]
        if other.lesson_id == last.lesson_id and other.cleared_in_run
    )
    stuck = {other.occasion for other in history.windows[Status.FAILED] if other.lesson_id == last.lesson_id}
    return len(cleared) >= len(stuck) and len(failures) < _PATIENCE * max(cleared.values(), default=0)
