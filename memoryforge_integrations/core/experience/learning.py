"""What a new outcome changes about earlier ones, and writing it all in one transaction."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

from ..errors import InvalidInputError
from ..records import LESSON_KIND
from ..storage import events, memories
from ..storage.branch import Branch, Head, Writer
from .attempts import Attempt, Status
from .codec import decode_event, decode_lesson, encode_event, encode_lesson
from .corrections import fix_between
from .evidence import Evidence
from .history import ToolHistory
from .lessons import StoredLesson
from .natures import Nature, nature

_FAILURES_ONE_SUCCESS_CAN_FIX = 10


def revisions(history: ToolHistory, outcome: Attempt, chosen_at: int) -> list[Attempt]:
    """New states of earlier attempts. `chosen_at` is the position at which the agent chose the call."""
    if outcome.status is Status.FAILED:
        return _disproved_fixes(history, outcome)
    if outcome.status is Status.DOUBTFUL:
        return []
    probes = [probe for probe in history.of_call(outcome.call, Status.PROBE) if probe.run == outcome.run]
    retired = _retired(history, outcome, {probe.case_id for probe in probes})
    fixed = [failure for failure in _fixed(history, outcome, chosen_at) if failure.id not in retired]
    return [*retired.values(), *fixed, *(replace(probe, passed=True) for probe in probes if not probe.passed)]


def commit(
    branch: Branch,
    evidence: Evidence,
    outcome: Attempt,
    revised: list[Attempt],
    lessons_to_retire: Iterable[str],
) -> Attempt:
    """Store the outcome, once, with what it changes. Returns it as it is stored."""
    event_ids = [outcome.id, *(attempt.id for attempt in revised)]
    cited = {attempt.lesson_id for attempt in (outcome, *revised) if attempt.lesson_id}
    lesson_ids = sorted(cited.union(lessons_to_retire))

    def write(writer: Writer) -> Attempt | tuple[Head, list[Attempt], list[StoredLesson]]:
        # A plain success under a new id counts nothing up, so writing it twice does no harm.
        stored = events.fetch(writer, event_ids) if outcome.keyed or revised or lesson_ids else {}
        if earlier := stored.get(outcome.id):
            pruned = earlier.status == Status.PRUNED
            return replace(outcome, created_at=earlier.created_at) if pruned else decode_event(earlier)
        # Another process may have retired or deleted some of them since they were read.
        open_ids = {id for id, event in stored.items() if event.status in (Status.FAILED, Status.PROBE)}
        valid = [each for each in revised if each.id in open_ids]
        events.put(writer, [encode_event(attempt) for attempt in (outcome, *valid)])
        lessons = _update_lessons(writer, lesson_ids, outcome, valid) if lesson_ids else []
        return writer.head, [*valid, outcome], lessons

    written = branch.write(event_ids + lesson_ids, write)
    if isinstance(written, Attempt):
        return written
    evidence.absorb(*written)
    return outcome


def stored_lessons(writer: Writer, ids: list[str]) -> dict[str, StoredLesson]:
    entries = memories.fetch(writer, ids)
    if taken := [id for id, entry in entries.items() if entry.memory.kind != LESSON_KIND]:
        raise InvalidInputError(f"The id {taken[0]!r} is needed for a lesson. Forget the memory that has it.")
    return {id: decode_lesson(entry) for id, entry in entries.items()}


def _update_lessons(
    writer: Writer, ids: list[str], outcome: Attempt, revised: list[Attempt]
) -> list[StoredLesson]:
    lessons = stored_lessons(writer, ids)
    for failure in sorted(revised, key=lambda attempt: attempt.order):
        if failure.status is not Status.PROBE and failure.lesson_id in lessons:
            lessons[failure.lesson_id] = lessons[failure.lesson_id].with_revision(failure)
    if id := outcome.lesson_id:
        lesson = lessons.get(id) or StoredLesson(id, outcome.tool, outcome.created_at)
        lessons[id] = lesson.with_failure(outcome)
    else:
        lessons = {id: lesson.with_success(outcome.call) for id, lesson in lessons.items()}
    memories.put(writer, [encode_lesson(lesson) for lesson in lessons.values()])
    return list(lessons.values())


def _retired(history: ToolHistory, success: Attempt, probed: set[str | None]) -> dict[str, Attempt]:
    """The failures that the world no longer bears out."""
    disproved = history.of_call(success.call, Status.FAILED)
    if probed:
        disproved += [failure for failure in history.windows[Status.FAILED] if failure.id in probed]
    if not disproved:
        return {}
    # If the tool has given nothing but this very error since it last worked, it was down as a whole.
    errors = {failure.error for failure in disproved}
    last_success = next(history.newest_first(Status.WORKED), None)
    streak = history.windows[Status.FAILED].since(last_success.order if last_success else (0, ""))
    disproved += [failure for failure in streak if failure.error in errors]
    calls = {failure.call for failure in disproved}
    return {
        failure.id: replace(
            failure,
            status=Status.RETIRED,
            cleared_in_run=failure.call == success.call and failure.occasion == success.occasion,
        )
        for call in calls
        for failure in history.of_call(call, Status.FAILED)
    }


def _fixed(history: ToolHistory, success: Attempt, chosen_at: int) -> list[Attempt]:
    if success.run is None or success.bad_news:
        return []
    # A call chosen before the failure came back ran beside it, and cannot be an answer to it.
    open_failures = (
        failure
        for failure in history.newest_first(Status.FAILED)
        if failure.run == success.run and failure.position < chosen_at and not failure.fix
    )
    fixed = []
    for failure in itertools.islice(open_failures, _FAILURES_ONE_SUCCESS_CAN_FIX):
        error = failure.error or ""
        if history.has_worked(failure.call) or nature(error) in (Nature.OUTAGE, Nature.PENDING):
            continue  # Time mended that one, whatever changed in the call.
        if fix := fix_between(failure.args, success.args, error=error, task=failure.task):
            fixed.append(replace(failure, fix=fix, fixed_by=success.id, fixed_call=success.call))
    return fixed


def _disproved_fixes(history: ToolHistory, failure: Attempt) -> list[Attempt]:
    """A fix that fails twice in a row, and not through an outage, is a fix no longer."""
    if not history.of_call(failure.call, Status.FAILED) or nature(failure.error or "") is not Nature.LASTING:
        return []
    return [
        replace(earlier, fix=None, fixed_by=None, fixed_call=None)
        for earlier in history.windows[Status.FAILED]
        if earlier.fixed_call == failure.call
    ]
