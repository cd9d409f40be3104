"""When a call is held. `assess` goes through the reasons in order, and `docs/guard.md` explains each."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ...storage.rows import events
from ...storage.rows.branch import Reader
from ...util import clock
from ...util.digests import digest
from ..cache import ExperienceCache
from ..calls.call import Call, as_text, leaves
from ..calls.fix import Prerequisite
from ..calls.redaction import words_of_name
from ..failures.cooldown import cooldown_for
from ..failures.kind import (
    ErrorKind,
    error_kind,
    is_about_absence,
    is_about_the_call,
    is_personal,
    needs_a_step,
)
from ..learning import other_calls
from ..model.caller import Caller
from ..model.case import Case
from ..model.codec import call_events
from ..model.events import MAY_HAVE_WORKED, CallEvent, Status
from ..model.lesson import StoredLesson
from ..risk import term_blame
from ..risk.score import RiskScore, score_call
from ..risk.tool_history import ToolHistory
from ..risk.traits import traits_of
from ..rules.safeguards import is_unsafe
from .showing import always_needs

_RUNS_TO_DOUBT_A_RECOVERY = 3
_POLLING_TOOL = re.compile(r"\b(poll|status|wait|progress|ready|health)\b")
_LONGEST_POLL = 2  # A poll may take this many times as long as the longest that has cleared.


@dataclass(frozen=True)
class HoldReason:
    """Why a call would be held. Without a `failure` it was taught, and no cool-down ends it."""

    cases: list[tuple[str, Case]]  # With their lessons' ids, the likeliest first.
    failure: CallEvent | None = None  # The cool-down runs from this one.
    failures_in_a_row: int = 1

    def probe_id(self, chosen: timedelta | None) -> str | None:
        """The id that the next probe claims, which is new after each cool-down. None during the first."""
        if self.failure is None:
            return None
        case = self.cases[0][1]
        cooldown = cooldown_for(
            case.error, has_fix=case.has_remedy, failures_in_a_row=self.failures_in_a_row, chosen=chosen
        )
        passed = (clock.now() - self.failure.created_at) // max(cooldown, timedelta.resolution)
        return digest(Status.PROBE, self.failure.id, passed) if passed > 0 else None


@dataclass(frozen=True)
class Assessment:
    """What the guard thought of a call before it ran. The call's event keeps this, to calibrate on."""

    run: str | None
    position: int  # When the call was chosen, in the order of events.
    untried_terms: dict[str, str]
    untried_values: dict[str, str]
    risk: float = 0
    reason: HoldReason | None = None
    signals: dict[str, float] | None = None  # Set if the risk is the statistical model's.


def assess(
    cache: ExperienceCache,
    reader: Reader,
    call: Call,
    caller: Caller,
    false_alarms: float,
    reply: Sequence[Call],
) -> Assessment:
    """`reply` has all the calls that the model asked for together, since one may mend what another needs."""
    history, traits = cache.history(reader, call.tool), traits_of(call.args)
    untried = (
        term_blame.untried_terms(history.counts, traits),
        term_blame.untried_values(history.counts, traits),
    )
    allowed = Assessment(caller.run, cache.next_position(), *untried)
    reasons = _Reasons(cache, reader, history, cache.lessons_of(call.tool), call, caller, reply)

    if reason := reasons.taught() or reasons.remedy_not_followed():
        return replace(allowed, risk=1, reason=reason)
    if failures := reasons.applicable(history.of_call(call.key, Status.FAILED)):
        reason = reasons.repeat_of(failures)
        return replace(allowed, risk=1, reason=reason) if reason else allowed
    if history.has_worked(call.key) or not (score := score_call(history.counts, traits, *untried)):
        return allowed
    if not cache.calibration.is_exceeded_by(score.risk, false_alarms):
        return replace(allowed, risk=score.risk, signals=score.signals)
    reason = reasons.resemblance(score)
    return replace(allowed, risk=score.risk, reason=reason, signals=score.signals) if reason else allowed


@dataclass
class _Reasons:
    """The reasons to hold one call."""

    cache: ExperienceCache
    reader: Reader
    history: ToolHistory
    lessons: list[StoredLesson]
    call: Call
    caller: Caller
    reply: Sequence[Call]

    def taught(self) -> HoldReason | None:
        """A person said that such a call is wrong."""
        cases = [(id, case) for id, case in self._taught_cases() if case.covers(self.call)]
        return HoldReason(sorted(cases, key=lambda pair: pair[1].at, reverse=True)) if cases else None

    def remedy_not_followed(self) -> HoldReason | None:
        """Another tool has replaced this one, or the run has not taken a step that must come first."""
        for lesson in self.lessons:
            if not (lesson.step or lesson.instead):
                continue
            failures = self._failures_of(lesson.id)
            if failures and (lesson.step is None or self._lacks(lesson, lesson.step, failures)):
                return HoldReason([(lesson.id, lesson.leading_case)], failures[0], len(failures))
        return None

    def repeat_of(self, failures: list[CallEvent]) -> HoldReason | None:
        """This very call has failed, and nothing suggests that it would now work."""
        run = self.caller.run
        if not _would_fail_again(self.history, failures, run):
            return None
        if _may_be_mended(self.reader, failures, run, beside_others=len(self.reply) > 1):
            return None
        case = next((failure for failure in reversed(failures) if failure.fix), failures[-1])
        return HoldReason([_cited(case)], failures[-1], len(failures))

    def resemblance(self, score: RiskScore) -> HoldReason | None:
        """The call is new, and its risk is above the threshold."""
        cases = score.cases()
        nearest = cases[0]
        if self.caller.run and nearest.run == self.caller.run:
            return None  # The model has just seen that error itself.
        fixes = [nearest.fix, *(case.fix for _, case in self._taught_cases() if case.matches(nearest.args))]
        if any(fix and fix.is_in(self.call.args) for fix in fixes):
            return None
        if self._was_about_another_subject(nearest) or not self.applicable([nearest]):
            return None
        # The cool-down is the lesson's. Were it each case's, each old case would let a repeat through.
        latest = self._failures_of(nearest.lesson_id)[0]
        probes = (
            probe
            for probe in reversed(self.history.probes)
            if probe.lesson_id == nearest.lesson_id and probe.position < latest.position
        )
        failed_probes = sum(1 for _ in itertools.takewhile(lambda probe: not probe.passed, probes))
        return HoldReason([_cited(case) for case in cases], latest, 1 + failed_probes)

    def applicable(self, failures: list[CallEvent]) -> list[CallEvent]:
        """Those of the failures that say something of this user's call, and that no other call remedies."""
        # Format 1 may have a fix that turns a safeguard off. A hold would push the run to that.
        if not failures or any(each.fix and is_unsafe(each.args, each.fix) for each in failures):
            return []
        remedied = {lesson.id for lesson in self.lessons if lesson.step or lesson.instead}
        failures = [failure for failure in failures if failure.lesson_id not in remedied]
        # An error that several users got is about the call, unless it says that it is about them.
        users = {failure.user for failure in failures if not is_personal(failure.error or "")}
        return failures if len(users) > 1 else list(filter(self.caller.shares, failures))

    def _taught_cases(self) -> list[tuple[str, Case]]:
        return [(lesson.id, case) for lesson in self.lessons for case in lesson.cases if case.is_in_force]

    def _failures_of(self, lesson_id: str | None) -> list[CallEvent]:
        return [each for each in self.history.newest_first(Status.FAILED) if each.lesson_id == lesson_id]

    def _lacks(self, lesson: StoredLesson, step: Prerequisite, failures: list[CallEvent]) -> bool:
        run, tools = self.caller.run, self.caller.tools
        if run is None or (tools is not None and step.tool not in tools.names):
            return False  # It could never get past the hold.
        is_a_repeat = any(failure.call == self.call.key for failure in failures)
        if not (is_a_repeat or always_needs(self.cache, self.reader, lesson, step)):
            return False
        made = filter(other_calls.leaves_it_done, call_events(events.of_runs(self.reader, [run])))
        before = itertools.takewhile(lambda other: other.key != self.call.key, self.reply)
        return not other_calls.is_taken(step, self.call, itertools.chain(before, made))

    def _was_about_another_subject(self, failure: CallEvent) -> bool:
        """Whether the lesson's only failure was about an order or a file that this call does not name."""
        lesson = self.cache.lessons.get(failure.lesson_id or "")
        if lesson is None or lesson.failures > 1 or is_about_the_call(failure.error or ""):
            return False
        blamed = Case.of(failure).blamed_subjects
        return bool(blamed) and {as_text(value) for _, value in leaves(self.call.args)}.isdisjoint(blamed)


def _cited(failure: CallEvent) -> tuple[str, Case]:
    return failure.lesson_id or "", Case.of(failure)


def _would_fail_again(history: ToolHistory, failures: list[CallEvent], run: str | None) -> bool:
    """False for a poll, and for a call that usually works."""
    last = failures[-1]
    kind = error_kind(last.error or "")
    if kind is ErrorKind.PENDING or (kind is ErrorKind.LASTING and _is_polling(history, failures, run)):
        return False
    # That it works for others says nothing of a user whose own state is the trouble.
    if not history.has_worked(last.call, None if is_about_the_call(last.error or "") else last.user):
        return True
    if len(failures) == 1:
        return False  # A blip.
    if kind is not ErrorKind.LASTING:
        return True
    # A call that worked before depends on state, so one run's failures say little about the next run.
    runs = {failure.run_key for failure in failures}
    recovered = bool(history.of_call(last.call, Status.RETIRED))
    return len(runs) >= (_RUNS_TO_DOUBT_A_RECOVERY if recovered else 1 if run in (None, *runs) else 2)


def _may_be_mended(
    reader: Reader, failures: list[CallEvent], run: str | None, *, beside_others: bool
) -> bool:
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
    both = call_events(events.of_runs(reader, [run, last.run_key]))
    worked = [each for each in both if each.status in MAY_HAVE_WORKED]
    no_help = {each.call for each in worked if each.run == last.run and each.position < last.position}
    steps = [each for each in worked if each.run == run and each.position > last.position]
    missing = {value for _, value in leaves(last.args) if isinstance(value, str) and value and value in error}
    return any(
        step.call not in no_help
        and (any_step or missing.intersection(str(value) for _, value in leaves(step.args)))
        for step in steps
    )


def _is_polling(history: ToolHistory, failures: list[CallEvent], run: str | None) -> bool:
    """Whether a run repeats a call whose tool is for waiting, or whose error has mostly cleared by itself."""
    last = failures[-1]
    if last.run != run:
        return False
    if run and _POLLING_TOOL.search(words_of_name(last.tool)):
        return True
    cleared = Counter(
        (other.run_key, other.call)
        for other in history.windows[Status.RETIRED]
        if other.lesson_id == last.lesson_id and other.cleared_in_run
    )
    stuck = {other.run_key for other in history.windows[Status.FAILED] if other.lesson_id == last.lesson_id}
    return len(cleared) >= len(stuck) and len(failures) < _LONGEST_POLL * max(cleared.values(), default=0)
