"""The guard's rules: whether anything speaks against a call, and until when. See `docs/guard.md`."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from ...storage.rows import events
from ...storage.rows.branch import Reader
from ...util import clock
from ...util.digests import digest
from ..cache import Evidence
from ..calls.call import Call, as_text, leaves
from ..calls.redaction import words_of_name
from ..failures.cooldown import cooldown_for
from ..failures.kind import Nature, is_about_absence, is_about_the_call, is_personal, nature, needs_a_step
from ..learning import other_calls
from ..model.caller import Caller
from ..model.case import Case
from ..model.codec import decode_event
from ..model.events import MAY_HAVE_WORKED, Attempt, Status
from ..model.lesson import StoredLesson
from ..risk import term_blame
from ..risk.score import resemblance
from ..risk.tool_history import ToolHistory
from ..risk.traits import traits_of
from ..rules.safeguards import is_unsafe
from .showing import always_needs


@dataclass(frozen=True)
class Suspicion:
    """Why a call would be held. Without a `failure` it was taught, and no cool-down ends it."""

    cases: list[tuple[str, Case]]  # With their lessons' ids, the likeliest first.
    failure: Attempt | None = None  # The cool-down runs from this one.
    strikes: int = 1

    def probe_id(self, chosen: timedelta | None) -> str | None:
        """The id that the next probe claims, which is new after each cool-down. None during the first."""
        if self.failure is None:
            return None
        case = self.cases[0][1]
        cooldown = cooldown_for(case.error, has_fix=case.has_remedy, strikes=self.strikes, chosen=chosen)
        passed = (clock.now() - self.failure.created_at) // max(cooldown, timedelta.resolution)
        return digest(Status.PROBE, self.failure.id, passed) if passed > 0 else None


@dataclass(frozen=True)
class Assessment:
    risk: float = 0
    suspicion: Suspicion | None = None
    untried_terms: dict[str, str] = field(default_factory=dict)
    untried_values: dict[str, str] = field(default_factory=dict)
    signals: dict[str, float] | None = None  # If the risk is the model's.


def assess(
    evidence: Evidence,
    reader: Reader,
    call: Call,
    caller: Caller,
    false_alarms: float,
    reply: Sequence[Call],
) -> Assessment:
    """Another call of the same `reply` may mend what this one needs."""
    history, lessons, run = evidence.history(reader, call.tool), evidence.lessons_of(call.tool), caller.run
    traits = traits_of(call.args)
    untried = (
        term_blame.untried_terms(history.counts, traits),
        term_blame.untried_values(history.counts, traits),
    )
    taught = [(lesson.id, case) for lesson in lessons for case in lesson.cases if case.is_in_force]

    if covering := [(id, case) for id, case in taught if case.covers(call)]:
        return Assessment(1, Suspicion(sorted(covering, key=lambda pair: pair[1].at, reverse=True)), *untried)
    with_remedies = [lesson for lesson in lessons if lesson.step or lesson.instead]
    within_reach = [lesson for lesson in with_remedies if _can_follow(caller, lesson)]
    if suspicion := _lacking_a_remedy(evidence, reader, within_reach, call, run, reply):
        return Assessment(1, suspicion, *untried)
    settled = {lesson.id for lesson in with_remedies}

    if failures := _standing(history.of_call(call.key, Status.FAILED), caller, settled):
        if not would_fail_again(history, failures, run) or has_moved_on(
            reader, failures, run, len(reply) > 1
        ):
            return Assessment(0, None, *untried)
        case = next((failure for failure in reversed(failures) if failure.fix), failures[-1])
        return Assessment(1, Suspicion([_cited(case)], failures[-1], len(failures)), *untried)
    if history.has_worked(call.key) or not (alike := resemblance(history.counts, traits, *untried)):
        return Assessment(0, None, *untried)

    if not evidence.calibration.is_exceeded_by(alike.risk, false_alarms):
        return Assessment(alike.risk, None, *untried, alike.signals)
    cases = alike.cases()
    nearest = cases[0]
    # The model has just seen that error itself, or has already made the change that fixed it.
    fixes = [nearest.fix, *(case.fix for _, case in taught if case.matches(nearest.args))]
    is_mended = (run and nearest.run == run) or any(fix and fix.is_in(call.args) for fix in fixes)
    if (
        is_mended
        or _was_anothers_bad_luck(nearest, call, evidence)
        or not _standing([nearest], caller, settled)
    ):
        return Assessment(0, None, *untried)
    return Assessment(alike.risk, _by_resemblance(history, cases), *untried, alike.signals)


def _standing(failures: list[Attempt], caller: Caller, settled: set[str]) -> list[Attempt]:
    """Those that speak against this caller's call."""
    # To hold a careful call would push the run to the careless one that an earlier release took for its fix.
    if any(failure.fix and is_unsafe(failure.args, failure.fix) for failure in failures):
        return []
    failures = [failure for failure in failures if failure.lesson_id not in settled]
    unexplained = {failure.user for failure in failures if not is_personal(failure.error or "")}
    return failures if len(unexplained) > 1 else list(filter(caller.shares, failures))


def _was_anothers_bad_luck(failure: Attempt, call: Call, evidence: Evidence) -> bool:
    """Whether the lesson's only failure was about an order or a file that this call does not name."""
    lesson = evidence.lessons.get(failure.lesson_id or "")
    if lesson is None or lesson.failures > 1 or is_about_the_call(failure.error or ""):
        return False
    blamed = Case.of(failure).blamed_subjects
    return bool(blamed) and {as_text(value) for _, value in leaves(call.args)}.isdisjoint(blamed)


def _can_follow(caller: Caller, lesson: StoredLesson) -> bool:
    """An agent that lacks a step's tool could never get past the hold."""
    return not lesson.step or caller.tools is None or lesson.step.tool in caller.tools.names


def _lacking_a_remedy(
    evidence: Evidence,
    reader: Reader,
    lessons: list[StoredLesson],
    call: Call,
    run: str | None,
    reply: Sequence[Call],
) -> Suspicion | None:
    """A tool that was replaced, or a call whose step this run has not taken."""
    history = evidence.history(reader, call.tool)
    for lesson in lessons:
        failures = [each for each in history.newest_first(Status.FAILED) if each.lesson_id == lesson.id]
        if (step := lesson.step) and failures:
            is_a_repeat = any(failure.call == call.key for failure in failures)
            if run is None or not (is_a_repeat or always_needs(evidence, reader, lesson, step)):
                continue
            made = filter(other_calls.leaves_it_done, map(decode_event, events.of_runs(reader, [run])))
            before = itertools.takewhile(lambda other: other.key != call.key, reply)
            if other_calls.is_taken(step, call, itertools.chain(before, made)):
                continue
        if failures:
            return Suspicion([(lesson.id, lesson.leading_case)], failures[0], len(failures))
    return None


def _by_resemblance(history: ToolHistory, cases: list[Attempt]) -> Suspicion:
    # The cool-down is the lesson's. Were it each case's, each old case would let a repeat through.
    lesson_id = cases[0].lesson_id
    latest = next(
        failure for failure in history.newest_first(Status.FAILED) if failure.lesson_id == lesson_id
    )
    probes = (
        probe
        for probe in history.newest_first(Status.PROBE)
        if probe.lesson_id == lesson_id and probe.position < latest.position
    )
    failed_probes = sum(1 for _ in itertools.takewhile(lambda probe: not probe.passed, probes))
    return Suspicion([_cited(case) for case in cases], latest, 1 + failed_probes)


def _cited(failure: Attempt) -> tuple[str, Case]:
    return failure.lesson_id or "", Case.of(failure)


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
