"""When a call is held. `assess` goes through the reasons in order, and `docs/guard.md` explains each."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ...redaction import REDACTED
from ...util import clock
from ...util.digests import digest
from ...util.words import words_of_name
from ..cache import ExperienceCache
from ..calls.call import Call, as_text, is_whole, leaves
from ..calls.fix import Prerequisite
from ..calls.purpose import only_reads
from ..calls.spellings import other_spellings
from ..failures import cooldown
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
from ..model.events import CallEvent, Status
from ..model.lesson import StoredLesson
from ..risk import term_blame
from ..risk.run_log import RunLog, operation_of, parts_of, subjects_of
from ..risk.score import RiskScore, score_call
from ..risk.situations import MissingStep
from ..risk.tool_history import ToolHistory
from ..risk.traits import Traits, named_terms, traits_of
from ..rules.audience import words_in
from ..rules.safeguards import is_unsafe
from . import outages
from .showing import always_needs

_SURE = 0.8
_CALLS_REMEMBERED = 8
_ERROR_OPENING = 200
_RUNS_TO_DOUBT_A_RECOVERY = 3
_POLLING_TOOL = re.compile(r"\b(poll|status|wait|progress|ready|health)\b")
_LONGEST_POLL = 2  # A poll may take this many times as long as the longest that has cleared.


@dataclass(frozen=True)
class HoldReason:
    """Why a call would be held. Without `failures` it was taught, and no cool-down ends it."""

    cases: list[tuple[str, Case]]  # With their lessons' ids, the likeliest first.
    failures: Sequence[CallEvent] = ()  # The oldest first. The cool-down runs from the last.
    is_an_outage: bool = False
    may_pass_soon: bool = False
    failed_probes: int | None = None  # By default, as the failures' times tell.
    missing_step: str = ""

    def probe_id(self, chosen: timedelta | None) -> str | None:
        """The id that the next probe claims, which is new after each cool-down. None during the first."""
        if not self.failures:
            return None
        last = self.failures[-1]
        passed = (clock.now() - last.created_at) // max(self._cooldown(chosen), timedelta.resolution)
        return digest(Status.PROBE, last.id, passed) if passed > 0 else None

    def _cooldown(self, chosen: timedelta | None) -> timedelta:
        case, last = self.cases[0][1], self.failures[-1]
        if (asked := cooldown.retry_after(last.error or "", last.created_at)) is not None:
            return asked
        if self.is_an_outage:
            return cooldown.TRANSIENT if chosen is None else chosen
        usual = cooldown.first_cooldown(case.error, has_fix=case.has_remedy)
        first = chosen if chosen is not None else cooldown.TRANSIENT if self.may_pass_soon else usual
        if self.failed_probes is not None:
            return cooldown.doubled(first, self.failed_probes)
        return cooldown.doubled(
            first, cooldown.failed_probes(first, [each.created_at for each in self.failures])
        )


@dataclass(frozen=True)
class Assessment:
    """What the guard thought of a call before it ran. The call's event keeps this, to calibrate on."""

    run: str | None
    position: int  # When the call was chosen, in the order of events.
    untried_terms: dict[str, str]
    untried_values: dict[str, str]
    situations: tuple[str, ...]
    risk: float = 0
    reason: HoldReason | None = None
    signals: dict[str, float] | None = None  # Set if the risk is the statistical model's.


def assess(
    cache: ExperienceCache,
    call: Call,
    caller: Caller,
    false_alarms: float,
    reply: Sequence[Call],
) -> Assessment:
    """`reply` has all the calls that the model asked for together, since one may mend what another needs."""
    history, run = cache.history(call.tool), cache.run_log(caller.run)
    untried: tuple[dict[str, str], dict[str, str]] = {}, {}
    if not any(each.args == call.args for each in history.of_call(call.key, Status.WORKED)[-1:]):
        counts, traits = history.counts, traits_of(call.args)
        untried = term_blame.untried_terms(counts, traits), term_blame.untried_values(counts, traits)
    situations = history.situations.situations_of(call, run) if caller.run else ()
    allowed = Assessment(caller.run, cache.next_position(), *untried, situations)
    reasons = _Reasons(cache, history, run, cache.lessons_of(call.tool), call, caller, reply)

    if reason := reasons.taught() or reasons.remedy_not_followed():
        return replace(allowed, risk=1, reason=reason)
    failures = reasons.failures_of_this_call()
    if failures and (reason := reasons.repeat_of(failures, situations)):
        return replace(allowed, risk=1, reason=reason)
    step = history.situations.missing_step(situations) if situations else None
    # Until the step is known, calls that took it are held as repeats. That must not use up the false alarms.
    is_risky = (
        step
        and false_alarms
        and (step.risk >= _SURE or cache.calibration.is_exceeded_by(step.risk, false_alarms))
    )
    if step and is_risky and (reason := reasons.lacking(step)):
        return replace(allowed, risk=step.risk, reason=reason)
    if (
        failures
        or history.has_worked(call.key)
        or not (score := score_call(history, traits_of(call.args), *untried, situations))
    ):
        return allowed
    if not cache.calibration.is_exceeded_by(score.risk, false_alarms):
        return replace(allowed, risk=score.risk, signals=score.signals)
    reason = reasons.resemblance(score, traits_of(call.args))
    return replace(allowed, risk=score.risk, reason=reason, signals=score.signals) if reason else allowed


@dataclass
class _Reasons:
    """The reasons to hold one call."""

    cache: ExperienceCache
    history: ToolHistory
    run: RunLog
    lessons: list[StoredLesson]
    call: Call
    caller: Caller
    reply: Sequence[Call]

    def taught(self) -> HoldReason | None:
        """A person said that such a call is wrong."""
        cases = [(id, case) for id, case in self._taught_cases() if self._meets(case)]
        return HoldReason(sorted(cases, key=lambda pair: pair[1].at, reverse=True)) if cases else None

    def remedy_not_followed(self) -> HoldReason | None:
        """Another tool has replaced this one, or the run has not taken a step that must come first."""
        for lesson in self.lessons:
            if not (lesson.step or lesson.instead):
                continue
            failures = self._failures_of(lesson.id)
            if failures and (lesson.step is None or self._lacks(lesson, lesson.step, failures)):
                return HoldReason([(lesson.id, lesson.leading_case)], failures)
        return None

    def failures_of_this_call(self) -> list[CallEvent]:
        """Those of the call as it is written or, if it is new, of another way to write it."""
        if not self.history.windows[Status.FAILED]:
            return []
        is_known = self.history.has_worked(self.call.key)
        found = (
            self.history.of_call(each.key, Status.FAILED)
            for each in ([self.call] if is_known else self._spellings)
        )
        failures = next(filter(None, found), [])
        # Writing it this way may be the very fix.
        is_fixed = (
            failures
            and failures[0].call != self.call.key
            and any(each.fix and each.fix.is_in(self.call.args) for each in failures)
        )
        return [] if is_fixed else self._applicable(failures)

    def repeat_of(self, failures: list[CallEvent], situations: Sequence[str]) -> HoldReason | None:
        """This very call has failed, and nothing suggests that it would now work."""
        last = failures[-1]
        fixed = (failure for failure in failures if failure.fix)
        cited = [_cited(max(fixed, key=lambda failure: (failure.confirmed, failure.order), default=last))]
        wait = cooldown.retry_after(last.error or "", last.created_at)
        if wait is not None and error_kind(last.error or "") is not ErrorKind.PENDING:
            latest = {failure.user: failure for failure in failures}.values()
            return HoldReason(cited, failures) if any(map(self._must_wait_after, latest)) else None
        if not _would_fail_again(self.history, failures, self.caller.run) or self._may_be_mended(failures):
            return None
        step = self.history.situations.missing_step(last.situations)
        if (step and step.is_taken_in(situations)) or outages.may_be_chance(self.history, failures):
            return None
        if not cited[0][1].fix and outages.is_an_outage(self.history, failures):
            return (
                None
                if outages.is_over(self.history, last)
                else HoldReason(cited, failures, is_an_outage=True)
            )
        return HoldReason(cited, failures, may_pass_soon=outages.may_pass_soon(self.history, failures))

    def lacking(self, step: MissingStep) -> HoldReason | None:
        """By the tool's record, it fails in a run that has not called some other tool."""
        tools = self.caller.tools
        # A long run's situations do not list all of its tools.
        made = {each.tool for each in self.reply} | {each.tool for each in self.run.worked}
        if step.tool in made or step.tool == other_calls.EXCLUDED or (tools and step.tool not in tools.names):
            return None
        failures = self._applicable(self._failures_of(step.lesson_id))
        # One run's retries are one mistake, and a failure that other arguments cured lacked no step.
        runs = {each.run for each in failures if not (each.fix or step.is_taken_in(each.situations))}
        return HoldReason([_cited(failures[-1])], failures, missing_step=step.tool) if len(runs) > 1 else None

    def resemblance(self, score: RiskScore, traits: Traits) -> HoldReason | None:
        """The call is new, and its risk is above the threshold."""
        cases = score.cases()
        nearest = cases[0]
        if self.caller.run and nearest.run == self.caller.run and not self._repeats_what_was_blamed(traits):
            return None  # The model has just seen that error itself, and this is its correction.
        fixes = [
            nearest.fix,
            *(case.fix for _, case in self._taught_cases() if case.matches(nearest.tool, nearest.args)),
        ]
        if any(fix and fix.is_in(self.call.args) for fix in fixes):
            return None
        if self._was_about_another_subject(nearest) or not self._applicable(
            [nearest], with_skipped_steps=True
        ):
            return None
        if self.history.flakiness(nearest.lesson_id):
            return None
        # Until a shell has worked once, all of its calls look bad, though each program is another matter.
        if not self.history.windows[Status.WORKED] and operation_of(self.call) != operation_of(
            nearest.as_call()
        ):
            return None
        # The cool-down is the lesson's. Were it each case's, each old case would let a repeat through.
        latest = self._failures_of(nearest.lesson_id)[-1]
        probes = (
            probe
            for probe in reversed(self.history.probes)
            if probe.lesson_id == nearest.lesson_id and probe.position < latest.position
        )
        failed_probes = sum(1 for _ in itertools.takewhile(lambda probe: not probe.passed, probes))
        return HoldReason([_cited(case) for case in cases], [latest], failed_probes=failed_probes)

    @functools.cached_property
    def _spellings(self) -> list[Call]:
        return [self.call, *(other_spellings(self.call, self.caller.tools) if self.caller.tools else ())]

    def _meets(self, taught: Case) -> bool:
        tools = self.caller.tools
        return (
            any(map(taught.covers, self._spellings))
            and (not taught.step or self._has_skipped(taught.step))
            and (not taught.instead or tools is None or taught.instead in tools.names)
        )

    def _must_wait_after(self, failure: CallEvent) -> bool:
        """A quota may be one user's own, so nobody else waits long for it."""
        wait = cooldown.retry_after(failure.error or "", failure.created_at) or timedelta()
        is_own = failure.user == self.caller.user
        return clock.now() < failure.created_at + (wait if is_own else min(wait, cooldown.TRANSIENT))

    def _repeats_what_was_blamed(self, traits: Traits) -> bool:
        """Whether the call still has the terms that one of this run's latest errors named."""
        failures = (
            each for each in self.run.calls[-_CALLS_REMEMBERED:] if each.tool == self.call.tool and each.error
        )
        blamed = (named_terms(each.error or "", each.args, traits_of(each.args)) for each in failures)
        return any(terms and terms <= traits.places.keys() for terms in blamed)

    def _may_be_mended(self, failures: list[CallEvent]) -> bool:
        """Whether another call of this run may have removed the cause, or is about to in the same reply."""
        last, beside_others = failures[-1], len(self.reply) > 1
        if self.caller.run is None:
            return False
        steps = [each for each in self.run.worked if each.position > last.position]
        if last.run == self.caller.run:
            return beside_others or bool(steps)
        # Another run's failure stands, unless it needed a step that this run has taken and that one had not.
        error = last.error or ""
        any_step = needs_a_step(error)
        if any(failure.fix for failure in failures) or not (any_step or is_about_absence(error)):
            return False
        if any_step and beside_others:
            return True
        no_help = self.cache.worked_before(last) if steps else set()
        return any(step.call not in no_help and (any_step or _may_have_made(step, last)) for step in steps)

    def _applicable(self, failures: list[CallEvent], *, with_skipped_steps: bool = False) -> list[CallEvent]:
        """Those of the failures that say something of this user's call, and that no other call remedies."""
        # Format 1 may have a fix that turns a safeguard off. A hold would push the run to that.
        if not failures or any(each.fix and is_unsafe(each.args, each.fix) for each in failures):
            return []
        # Labels are not stored, so any label may be the one that such an error asked for.
        failures = [each for each in failures if not self._blames_a_label(each)]
        remedied = {
            lesson.id
            for lesson in self.lessons
            if lesson.instead or (lesson.step and not (with_skipped_steps and self._has_skipped(lesson.step)))
        }
        failures = [failure for failure in failures if failure.lesson_id not in remedied]
        # An error that several users got is about the call, unless it says that it is about them.
        users = {failure.user for failure in failures if not is_personal(failure.error or "")}
        return failures if len(users) > 1 else list(filter(self.caller.shares, failures))

    def _blames_a_label(self, failure: CallEvent) -> bool:
        said = words_in((failure.error or "")[:_ERROR_OPENING]) if self.call.labels else frozenset()
        return bool((said & self.call.labels.keys()) - words_in("", failure.args))

    def _taught_cases(self) -> list[tuple[str, Case]]:
        return [(lesson.id, case) for lesson in self.lessons for case in lesson.cases if case.is_in_force]

    def _failures_of(self, lesson_id: str | None) -> list[CallEvent]:
        return [each for each in self.history.windows[Status.FAILED] if each.lesson_id == lesson_id]

    def _lacks(self, lesson: StoredLesson, step: Prerequisite, failures: list[CallEvent]) -> bool:
        is_a_repeat = any(failure.call == self.call.key for failure in failures)
        return self._has_skipped(step) and (is_a_repeat or always_needs(self.cache, lesson, step))

    def _has_skipped(self, step: Prerequisite) -> bool:
        tools = self.caller.tools
        if self.caller.run is None or (tools is not None and step.tool not in tools.names):
            return False  # It could never get past the hold.
        made = filter(other_calls.leaves_it_done, self.run.calls)
        before = itertools.takewhile(lambda other: other.key != self.call.key, self.reply)
        return not other_calls.is_taken(step, self.call, itertools.chain(before, made))

    def _was_about_another_subject(self, failure: CallEvent) -> bool:
        """Whether the lesson's only failure was about an order or a file that this call does not name."""
        lesson = self.cache.lessons.get(failure.lesson_id or "")
        if lesson is None or lesson.failures > 1 or is_about_the_call(failure.error or ""):
            return False
        if REDACTED in (failure.error or "") and not is_whole(failure.args):
            return True  # The value that it named is not stored, and this is another call.
        blamed = Case.of(failure).blamed_subjects
        return bool(blamed) and {as_text(value) for _, value in leaves(self.call.args)}.isdisjoint(blamed)


def _cited(failure: CallEvent) -> tuple[str, Case]:
    return failure.lesson_id or "", Case.of(failure)


def _may_have_made(step: CallEvent, failure: CallEvent) -> bool:
    """Whether a call may have created what a failure found missing."""
    error, given = failure.error or "", [as_text(value) for _, value in leaves(step.args)]
    missing = {
        value for _, value in leaves(failure.args) if isinstance(value, str) and value and value in error
    }
    if missing.intersection(given):
        return True
    names = {parts[-1] for parts in subjects_of(failure.as_call()).values()} | {
        parts_of(each)[-1] for each in missing
    }
    return not only_reads(step.as_call()) and any(name and name in text for name in names for text in given)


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
