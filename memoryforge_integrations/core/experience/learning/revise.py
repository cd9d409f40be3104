"""What a new call changes about earlier failures: it may fix them, retire them, or disprove their fix."""

import functools
import itertools
from dataclasses import dataclass, replace

from ..cache import ExperienceCache
from ..calls.call import Call
from ..failures.kind import ErrorKind, error_kind
from ..model.caller import Caller
from ..model.change import Change
from ..model.events import FAILURES, CallEvent, Status
from ..risk.tool_history import ToolHistory
from . import other_calls
from .corrections import asks_for_other_data, fix_between, is_a_way_round

_FAILURES_ONE_SUCCESS_CAN_FIX = 10
_FAILURES_LOOKED_AT = 200


def change_by(
    cache: ExperienceCache, call: Call, outcome: CallEvent, caller: Caller, chosen_at: int
) -> Change:
    """`chosen_at` is the position at which the agent chose the call."""
    if outcome.status is Status.FAILED:
        return Change(outcome, _disproved_fixes(cache.history(call.tool), outcome))
    if outcome.status is Status.DOUBTFUL:
        return Change(outcome)
    return _Success(cache, call, outcome, caller, chosen_at).change()


@dataclass(frozen=True)
class _Success:
    cache: ExperienceCache
    call: Call
    outcome: CallEvent
    caller: Caller
    chosen_at: int

    def change(self) -> Change:
        probes = [
            each for each in self._history.probes if (each.call, each.run) == (self.call.key, self.caller.run)
        ]
        stepped = self._with_steps()
        # The call works because its step came first, which confirms the lesson.
        confirmed = {each.lesson_id for each in stepped if each.status is Status.FAILED} | {
            lesson.id
            for lesson in self.cache.lessons_of(self.call.tool)
            if lesson.step and other_calls.is_taken(lesson.step, self.call, self._earlier_in_the_run)
        }
        for failure in self._history.of_call(self.call.key, Status.FAILED):
            step = self._history.situations.missing_step(failure.situations)
            if step and step.lesson_id == failure.lesson_id and step.is_taken_in(self.outcome.situations):
                confirmed.add(failure.lesson_id)
        retired = [
            each for each in self._retired({p.case_id for p in probes}) if each.lesson_id not in confirmed
        ]
        passed = [replace(probe, passed=True) for probe in probes if not probe.passed]
        revised = {each.id: each for each in (*self._fixed(), *self._replaced(), *retired, *stepped)}
        disproved = [
            lesson.id
            for lesson in self.cache.lessons_of(self.call.tool)
            if lesson.id not in confirmed and lesson.has_open_case(self.call.key, self.caller.user)
        ]
        return Change(self.outcome, [*revised.values(), *passed], disproved)

    @functools.cached_property
    def _history(self) -> ToolHistory:
        return self.cache.history(self.call.tool)

    @functools.cached_property
    def _earlier_in_the_run(self) -> list[CallEvent]:
        return self.cache.run_log(self.caller.run).worked

    @functools.cached_property
    def _answered_here(self) -> list[CallEvent]:
        return self._answered(self._history)

    def _answered(self, history: ToolHistory) -> list[CallEvent]:
        """The open failures that this call may be an answer to: its run saw them, or was held for them."""
        if self.outcome.bad_news or self.caller.run is None:
            return []
        held = {hold.call for hold in history.holds if hold.run == self.caller.run}
        # A call chosen before the failure came back ran beside it, and cannot be an answer to it.
        newest = itertools.islice(history.newest_first(Status.FAILED), _FAILURES_LOOKED_AT)
        unanswered = [each for each in newest if each.position < self.chosen_at and not each.has_remedy]
        runs = self.caller.runs_it_goes_on_from(unanswered, self.call)
        answered = [
            each
            for each in unanswered
            if each.run == self.caller.run
            or each.call in held
            # Only its timing ties this run to that one, so the call must show that it is the same work.
            or (each.run in runs and not asks_for_other_data(each, self.outcome))
        ]
        return answered[:_FAILURES_ONE_SUCCESS_CAN_FIX]

    def _since(self, failure: CallEvent) -> list[CallEvent]:
        return [each for each in self._earlier_in_the_run if each.position > failure.position]

    def _new_since(self, failure: CallEvent) -> list[CallEvent]:
        """A call that another run had made before it failed is not what that run lacked."""
        no_help = set() if failure.run == self.caller.run else self.cache.worked_before(failure)
        return [each for each in self._since(failure) if each.call not in no_help]

    def _fixed(self) -> list[CallEvent]:
        fixed = []
        for failure in self._answered_here:
            error = failure.error or ""
            if is_a_way_round(failure, self.outcome):
                # To hold the careful call would push the next run to the careless one.
                fixed.append(replace(failure, status=Status.RETIRED))
            elif self._history.has_worked(failure.call) or error_kind(error) in (
                ErrorKind.OUTAGE,
                ErrorKind.PENDING,
            ):
                continue  # It would have worked again anyway, whatever changed in the call.
            elif self._history.flakiness(failure.lesson_id):
                continue
            elif fix := fix_between(failure, self.outcome, functools.partial(self._since, failure)):
                fixed.append(
                    replace(failure, fix=fix, fixed_by=self.outcome.id, fixed_call=self.outcome.call)
                )
        return fixed

    def _with_steps(self) -> list[CallEvent]:
        revised = []
        for failure in self._answered_here:
            retried = other_calls.is_a_retry_of(failure, self.outcome)
            if retried and (found := other_calls.first_step(failure, self._new_since(failure))):
                step, is_sure = found
                alike = (each for status in FAILURES for each in self._history.windows[status])
                seen_before = any((each.lesson_id, each.step) == (failure.lesson_id, step) for each in alike)
                status = Status.FAILED if is_sure or seen_before else Status.RETIRED
                cleared = failure.run == self.caller.run
                revised.append(
                    replace(
                        failure, step=step, fixed_by=self.outcome.id, status=status, cleared_in_run=cleared
                    )
                )
        return revised

    def _replaced(self) -> list[CallEvent]:
        """The failures of tools that are gone, whose job this call did."""
        return [
            replace(failure, instead=self.call.tool, fixed_by=self.outcome.id)
            for tool in self.cache.lessons.tools_that_are_gone() - {self.call.tool}
            for failure in self._answered(self.cache.history(tool))
            if other_calls.does_the_job_of(failure, self.outcome)
        ]

    def _retired(self, probed: set[str | None]) -> list[CallEvent]:
        """The failures that this success shows to be over."""
        history, success = self._history, self.outcome
        disproved = list(filter(self.caller.shares, history.of_call(success.call, Status.FAILED)))
        is_back = {lesson.id for lesson in self.cache.lessons_of(success.tool) if lesson.instead}
        if probed or is_back:
            failures = history.windows[Status.FAILED]
            disproved += [each for each in failures if each.id in probed or each.lesson_id in is_back]
        if not disproved:
            return []
        # If the tool has given nothing but this very error since it last worked, it was down as a whole.
        errors = {failure.error for failure in disproved}
        last_success = next(history.newest_first(Status.WORKED), None)
        streak = history.windows[Status.FAILED].since(last_success.order if last_success else (0, ""))
        disproved += [failure for failure in streak if failure.error in errors]
        return [
            replace(
                failure,
                status=Status.RETIRED,
                step=None,
                cleared_in_run=failure.call == success.call and failure.run_key == success.run_key,
            )
            for call in {failure.call for failure in disproved}
            for failure in filter(self.caller.shares, history.of_call(call, Status.FAILED))
        ]


def _disproved_fixes(history: ToolHistory, failure: CallEvent) -> list[CallEvent]:
    """A fix that fails twice in a row, and not through an outage, is a fix no longer."""
    if (
        not history.of_call(failure.call, Status.FAILED)
        or error_kind(failure.error or "") is not ErrorKind.LASTING
    ):
        return []
    return [
        replace(earlier, fix=None, fixed_by=None, fixed_call=None, confirmed=False)
        for earlier in history.windows[Status.FAILED]
        if earlier.fixed_call == failure.call
    ]
