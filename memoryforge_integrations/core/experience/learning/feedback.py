"""Feedback on a whole run: storing it, and confirming or taking back the remedies that the run found."""

from dataclasses import replace

from ...errors import InvalidInputError
from ...storage.rows import events, memories
from ...storage.rows.branch import Reader, Writer
from ...telemetry import count
from ...util import clock
from ...util.digests import digest
from ..access import Access
from ..cache import ExperienceCache
from ..model.caller import Caller
from ..model.case import NO_REMEDY
from ..model.codec import call_events, encode_event, encode_lesson, guard_events, run_events
from ..model.events import FAILURES, FEEDBACK, CallEvent, GuardEvent, RunEvent, Status, comments_key
from .other_calls import EXCLUDED
from .record import stored_lessons

MAX_COMMENT = 1000

_COMMENTS_KEPT = 50
NOBODY = "(nobody)"


def check_feedback(success: object, comment: object) -> None:
    if not isinstance(success, bool):
        raise InvalidInputError(f"success must be True or False, not {success!r}.")
    if comment is not None and not isinstance(comment, str):
        raise InvalidInputError(f"comment must be text, not {type(comment).__name__}.")


def record_feedback(
    access: Access, cache: ExperienceCache, caller: Caller, went_well: bool, comment: str | None
) -> None:
    """Later feedback on a run replaces the earlier. The caller's user and task default to the run's own."""

    rows = access.read(lambda reader: events.of_runs(reader, [caller.run or ""]))

    def prepare() -> tuple[RunEvent, set[str], list[CallEvent], list[str]]:
        calls, earlier = call_events(rows), run_events(rows)
        user = caller.user or _user_of([*calls, *guard_events(rows), *earlier], caller)
        tasks = [caller.task, *(each.task for each in earlier), *(each.task for each in reversed(calls))]
        kept = (each.comment for each in earlier if (_went_well(each), each.user) == (went_well, user))
        said = next(kept, "") if comment is None else comment
        event = RunEvent(
            id=digest("feedback", caller.run),
            status=Status.RUN_SUCCEEDED if went_well else Status.RUN_FAILED,
            tool=comments_key(user) if said else "",
            run=caller.run,
            lesson_id=None,
            position=earlier[0].position if earlier else cache.next_position(),
            risk=None,
            created_at=clock.now(),
            user=user,
            task=next(filter(None, tasks), ""),
            comment=said,
            reflected=any(each.reflected and each.comment == said for each in earlier),
        )
        successes = {each.id for each in calls if each.status is Status.WORKED}
        lessons = [
            each for each in cache.lessons.values() if any(c.fixed_by in successes for c in each.cases)
        ]
        # A retired failure may hold a step that is waiting to be seen a second time.
        remedied = [
            each
            for tool in {each.tool for each in calls} | {each.tool for each in lessons}
            for status in FAILURES
            for each in cache.history(tool).windows[status]
            if each.has_remedy
        ]
        return event, successes, remedied, sorted(each.id for each in lessons)

    event, successes, remedied, lesson_ids = cache.read(access, prepare)
    failure_ids = [each.id for each in remedied if each.fixed_by in successes]
    of_other_runs = [each for each in remedied if each.fixed_by not in successes]

    def write(writer: Writer) -> None:
        change = {"confirmed": True} if went_well else NO_REMEDY | {"fixed_call": None}
        failures = call_events(events.fetch(writer, failure_ids).values())
        revised = [replace(each, **change) for each in failures if each.fixed_by in successes]
        stored = run_events(events.fetch(writer, [event.id]).values())
        is_known = stored and stored[0] == replace(event, created_at=stored[0].created_at)
        events.put(writer, [encode_event(each) for each in (*(() if is_known else [event]), *revised)])
        lessons = stored_lessons(writer, lesson_ids).values()
        judged = (each.with_verdict_on(successes, of_other_runs, went_well=went_well) for each in lessons)
        memories.put(writer, list(map(encode_lesson, judged)))

    access.branch.write([event.id, *failure_ids, *lesson_ids], write)
    count("memoryforge.feedback", {"memoryforge.success": went_well})


def comments_of(reader: Reader, user: str) -> list[RunEvent]:
    """A user's latest comments, the oldest first."""
    rows = (
        row
        for status in FEEDBACK
        for row in events.latest(reader, status, _COMMENTS_KEPT, tool=comments_key(user))
    )
    return sorted(run_events(rows), key=lambda event: event.created_at)


def _user_of(traces: list[CallEvent | GuardEvent | RunEvent], caller: Caller) -> str:
    """With several users under one run's id, or no trace of the run, a comment is shown to nobody."""
    users = {each.user for each in traces if each.tool != EXCLUDED} - {NOBODY}
    if named := users - {""}:
        return named.pop() if len(named) == 1 else NOBODY
    return "" if users or caller.task else NOBODY


def _went_well(event: RunEvent) -> bool:
    return event.status is Status.RUN_SUCCEEDED
